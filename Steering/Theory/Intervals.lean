import Steering.Theory.Cast

/-!
# Interval bounds

The simplest sound method: one interval for each neuron, forgetting how neurons depend on each
other. It is the baseline that the checker is compared with.
-/

namespace Steering
open Lean.Grind Std

/-- The sums of a point of each interval. -/
def Interval.plus (a b : Interval) : Interval := ⟨a.lower + b.lower, a.upper + b.upper⟩

/-- The interval times `c`. -/
def Interval.times (a : Interval) (c : Rat) : Interval :=
  if 0 ≤ c then ⟨c * a.lower, c * a.upper⟩ else ⟨c * a.upper, c * a.lower⟩

/-- Interval `i`; past the end, like a vector, a box reads as zero. -/
def Box.side (box : Box) (i : Nat) : Interval := box.getD i ⟨0, 0⟩

/-- Bounds on the block's value, from bounds on the earlier ones. -/
def Block.intervals (block : Block) (earlier : List Box) : Box :=
  let total (parts : List Interval) := parts.foldr Interval.plus ⟨0, 0⟩
  (List.range block.width).map fun i =>
    let z := total (block.terms.map fun term => total ((List.range term.weights.columns).map fun j =>
      ((earlier.getD term.source []).side j).times (term.weights.entry i j)))
    ⟨block.activate (z.lower + block.bias.getD i 0), block.activate (z.upper + block.bias.getD i 0)⟩

/-- Bounds on the output over `box`, where `edit k` bounds the edit of value `k`. -/
def Network.intervals (network : Network) (edit : Nat → Box → Box) (box : Box) : Box :=
  (network.blocks.foldl (fun earlier block => earlier ++ [edit earlier.length (block.intervals earlier)])
    [edit 0 box]).getLastD []

/-- Bounds on `h + α v` at the site, for `α` in `range`. -/
def Site.intervals (site : Site) (range : Interval) (k : Nat) (h : Box) : Box :=
  if site.value = k then
    (List.range h.length).map fun i => (h.side i).plus (range.times (site.weight * site.direction.getD i 0))
  else h

/-- Bounds on the margin, from bounds on the output. -/
def Margin.interval (margin : Margin) (y : Box) : Interval :=
  let lead (rival : Nat) := (y.side margin.label).plus ((y.side rival).times (-1))
  match margin.against with
  | [] => (y.side margin.label).times margin.sign
  | first :: others => others.foldl (init := lead first) fun least rival =>
    ⟨min least.lower (lead rival).lower, min least.upper (lead rival).upper⟩

/-- Do interval bounds prove the claim? They are tried for one additive site, with no bound on drift. -/
def Problem.byIntervals (problem : Problem) : Bool :=
  match problem.steers with
  | [⟨[site], range⟩] =>
    let before := problem.network.intervals (fun _ h => h) problem.box
    let after := problem.network.intervals (site.intervals range) problem.box
    site.edit == .add && (problem.target.interval before).upper ≤ -problem.target.before &&
      problem.target.after ≤ (problem.target.interval after).lower && problem.guards.all fun guard =>
        0 < (guard.interval before).lower && 0 < (guard.interval after).lower && guard.maxDrift.isNone
  | _ => false

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- Adding intervals is sound. -/
theorem Interval.Contains.plus {a b : Interval} {y z : K} (left : a.Contains y) (right : b.Contains z) :
    (a.plus b).Contains (y + z) := by
  simp only [Contains, Interval.plus, ofRat_add] at *; grind

/-- Scaling an interval is sound. -/
theorem Interval.Contains.times {a : Interval} {z : K} (h : a.Contains z) (c : Rat) :
    (a.times c).Contains (ofRat c * z) := by
  unfold Interval.times
  split <;> simp only [Contains, ofRat_mul]
  next nonneg =>
    exact ⟨OrderedRing.mul_le_mul_of_nonneg_left h.1 (ofRat_nonneg nonneg),
      OrderedRing.mul_le_mul_of_nonneg_left h.2 (ofRat_nonneg nonneg)⟩
  next negative =>
    have nonpos : (ofRat c : K) ≤ 0 := by rw [← ofRat_zero, ofRat_le]; grind
    exact ⟨OrderedRing.mul_le_mul_of_nonpos_left h.2 nonpos, OrderedRing.mul_le_mul_of_nonpos_left h.1 nonpos⟩

omit [LT K] [LawfulOrderLT K] [OrderedRing K] in
private theorem contains_zero : Interval.Contains ⟨0, 0⟩ (0 : K) := by
  simp only [Interval.Contains, ofRat_zero, le_refl, and_self]

private theorem contains_total {ι : Type} {f : ι → Interval} {g : ι → K} (h : ∀ i, (f i).Contains (g i))
    (parts : List ι) : ((parts.map f).foldr Interval.plus ⟨0, 0⟩).Contains (parts.map g).sum := by
  induction parts with
  | nil => exact contains_zero
  | cons i _ ih => exact (h i).plus ih

omit [LT K] [LawfulOrderLT K] [OrderedRing K] in
/-- Each coordinate lies in its side, past the end too. -/
theorem Box.Contains.side {box : Box} {h : List K} (inside : box.Contains h) (i : Nat) :
    (box.side i).Contains (h.getD i 0) := by
  by_cases bound : i < box.length
  · simpa [Box.side, bound] using inside.2 i bound
  · simpa [Box.side, bound, inside.1] using contains_zero

omit [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
private theorem contains_map {f : Nat → Interval} {g : Nat → K} (h : ∀ i, (f i).Contains (g i)) (n : Nat) :
    Box.Contains ((List.range n).map f) ((List.range n).map g) :=
  ⟨by simp, fun i bound => by simpa [show i < n by simpa using bound] using h i⟩

variable [DecidableLE K]

/-- A block's value lies in its bounds if the earlier ones do. -/
theorem Block.intervals_sound (block : Block) {bounds : List Box} {earlier : List (List K)}
    (inside : ∀ k, (bounds.getD k []).Contains (earlier.getD k [])) :
    (block.intervals bounds).Contains (block.eval earlier) := by
  refine contains_map (fun i => ?_) _
  have activate {z : Interval} {y : K} (h : z.Contains y) (b : Rat) : Interval.Contains
      ⟨block.activate (z.lower + b), block.activate (z.upper + b)⟩ (block.activate (y + ofRat b)) := by
    simp only [Interval.Contains, Block.activate, apply_ite ofRat, ofRat_relu, ofRat_add] at h ⊢
    grind [relu]
  exact activate (contains_total (fun term => contains_total (fun j => ((inside _).side j).times _) _) _) _

/-- The output lies in its bounds, if `widen` bounds each edit. -/
theorem Network.intervals_sound (network : Network) {widen : Nat → Box → Box} {edit : Nat → List K → List K}
    (covers : ∀ k box h, box.Contains h → (widen k box).Contains (edit k h)) {box : Box} {x : List K}
    (inside : box.Contains x) : (network.intervals widen box).Contains (network.evalWith edit x) := by
  let Encloses (bounds : List Box) (earlier : List (List K)) :=
    bounds.length = earlier.length ∧ ∀ k, (bounds.getD k []).Contains (earlier.getD k [])
  have snoc {bounds earlier box h} (old : Encloses bounds earlier) (new : Box.Contains box h) :
      Encloses (bounds ++ [box]) (earlier ++ [h]) :=
    ⟨by simp [old.1], fun k => by have := old.1; have := old.2 k; grind⟩
  have last {bounds earlier} (all : Encloses bounds earlier) :
      (bounds.getLastD []).Contains (earlier.getLastD []) := by
    simpa [List.getLast?_eq_getElem?, all.1] using all.2 (earlier.length - 1)
  exact last <| List.foldl_rel (r := Encloses)
    (snoc (bounds := []) (earlier := []) ⟨rfl, fun _ => ⟨rfl, nofun⟩⟩ (covers 0 _ _ inside))
    fun block _ _ _ old => snoc old (old.1 ▸ covers _ _ _ (block.intervals_sound old.2))

/-- A margin lies in its interval. -/
theorem Margin.interval_sound (margin : Margin) {box : Box} {y : List K} (inside : box.Contains y) :
    (margin.interval box).Contains (margin.value y) := by
  have lead (rival : Nat) := (inside.side margin.label).plus ((inside.side rival).times (-1))
  simp only [ofRat_neg, ofRat_one, Ring.neg_mul, Semiring.one_mul, ← Ring.sub_eq_add_neg] at lead
  unfold interval value
  cases margin.against with
  | nil => exact (inside.side _).times _
  | cons first others =>
    refine List.foldl_rel (r := Interval.Contains) (lead first) fun rival _ a z old => ?_
    have new := lead rival
    simp only [Interval.Contains, Rat.min_def, apply_ite ofRat, ← ofRat_le (K := K)] at old new ⊢
    grind

omit [DecidableLE K] in
open Classical in
/-- Interval bounds are sound. -/
theorem Problem.selective_of_byIntervals {problem : Problem} (h : problem.byIntervals) :
    problem.Selective K := by
  unfold byIntervals at h
  split at h
  next site range steers =>
    simp only [Bool.and_eq_true, beq_iff_eq, decide_eq_true_eq, List.all_eq_true] at h
    obtain ⟨⟨⟨adds, trails⟩, leads⟩, guards⟩ := h
    have before (margin : Margin) {x : List K} (inside : problem.box.Contains x) := margin.interval_sound
      (problem.network.intervals_sound (widen := fun _ h => h) (fun _ _ _ => id) inside)
    have after (margin : Margin) {α x : List K} (allowed : problem.strengths.Contains α)
        (inside : problem.box.Contains x) :
        (margin.interval (problem.network.intervals (site.intervals range) problem.box)).Contains
          (margin.value (problem.steered α x)) := by
      refine margin.interval_sound (problem.network.intervals_sound (fun k box h inside => ?_) inside)
      rw [strengths, steers] at allowed
      obtain ⟨α, rfl⟩ := List.length_eq_one_iff.mp allowed.1
      simp only [steers, intervene_single, Site.intervals, Site.apply, adds, inside.1]
      split
      · refine contains_map (fun i => (inside.side i).plus ?_) _
        rw [show ofRat site.weight * α * ofRat (site.direction.getD i 0) =
          ofRat (site.weight * site.direction.getD i 0) * α by rw [ofRat_mul]; grind]
        exact (allowed.side 0).times _
      · exact inside
    exact {
      target_before := fun _ inside => le_trans (before _ inside).2 (ofRat_neg (K := K) _ ▸ ofRat_le.mpr trails)
      target_after := fun _ _ allowed inside => le_trans (ofRat_le.mpr leads) (after _ allowed inside).1
      guard_before := fun guard mem _ inside =>
        lt_of_lt_of_le (ofRat_pos (guards guard mem).1.1) (before _ inside).1
      guard_after := fun guard mem _ _ allowed inside =>
        lt_of_lt_of_le (ofRat_pos (guards guard mem).1.2) (after _ allowed inside).1
      guard_drift := fun guard mem _ given => by simp [Option.isNone_iff_eq_none.mp (guards guard mem).2] at given }
  next => contradiction

end Steering
