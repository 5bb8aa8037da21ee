import Steering.Spec.Failure
import Steering.Theory.Regions

/-!
# Gradients at a site

On a region, a margin is affine in the input and in a shift added at a site. Its slope in the shift is
the *gradient*, which depends on the pattern alone.
-/

namespace Steering
open Lean.Grind Std

/-- The length of the value numbered `site`. -/
def Network.width (network : Network) (site : Nat) : Nat := network.widths.getD site 0

/-- The run with a shift at `site`. The variables are the shift, and then the input. -/
def Network.shiftChart (network : Network) (site : Nat) : Chart where
  input := (List.range network.inputs).map fun j => .coordinate 0 (network.width site + j)
  edit k h := if k = site then (List.range h.length).map fun i =>
    (h.getD i default).add (if i < network.width site then .coordinate 0 i else default) else h

/-- The gradient `J` of a margin with respect to the value numbered `site`, on the pattern's region. -/
def Network.gradient (network : Network) (pattern : Pattern) (site : Nat) (margin : Margin) : List Rat :=
  let slope := (margin.row (network.outputRows pattern (network.shiftChart site))).slope
  (List.range (network.width site)).map (slope.getD · 0)

variable {K : Type} [Field K]

/-- The edit that adds `shift` to the value numbered `site`. -/
def shiftAt (site : Nat) (shift : List K) (k : Nat) (h : List K) : List K :=
  if k = site then (List.range h.length).map fun i => h.getD i 0 + shift.getD i 0 else h

/-- The variables of `Network.shiftChart`. -/
def shiftPoint (width : Nat) (shift x : List K) (j : Nat) : K :=
  if j < width then shift.getD j 0 else x.getD (j - width) 0

/-- The empty shift changes nothing. -/
theorem shiftAt_nil (site : Nat) : shiftAt site ([] : List K) = fun _ h => h := by
  funext k h
  refine ite_eq_right_iff.mpr fun _ => List.ext_getElem (by simp) fun i _ lt => ?_
  simp [lt, Semiring.add_zero]

/-- Adding `α v` is a shift. -/
theorem intervene_add (site : Nat) (v : List Rat) (range : Interval) (α : K) :
    intervene [⟨[{ value := site, direction := v }], range⟩] [α] = shiftAt site (v.map (α * ofRat ·)) := by
  funext k h
  simp only [intervene_single, shiftAt, Site.apply, eq_comm (a := site), ofRat_one, Semiring.one_mul]
  congr 2
  funext i
  by_cases lt : i < v.length <;> simp [lt, Semiring.mul_zero]

/-- Only the first `n` coordinates count. -/
theorem inner_congr {n : Nat} {a : List Rat} {u v : Nat → K} (same : ∀ j < n, u j = v j) :
    inner n a u = inner n a v :=
  sum_congr fun j lt => by rw [same j lt]

/-- The product is linear in the vector. -/
theorem inner_mul (n : Nat) (a : List Rat) (c : K) (v : Nat → K) :
    inner n a (fun j => c * v j) = c * inner n a v := by
  simp only [inner, CommSemiring.mul_left_comm _ c, sum_mul_left]

/-- A row is its value with no shift, plus its slope times the shift. -/
theorem Affine.eval_shiftPoint (row : Affine) (width inputs : Nat) (shift x : List K) :
    row.eval (width + inputs) (shiftPoint width shift x) =
      row.eval (width + inputs) (shiftPoint width [] x) + inner width row.slope (shift.getD · 0) := by
  rw [eval, eval, Semiring.add_assoc]
  refine congrArg _ ?_
  induction inputs with
  | zero =>
    rw [inner, inner, inner, Nat.add_zero, ← sum_add]
    exact sum_congr fun j lt => by simp only [shiftPoint, if_pos lt, List.getD_nil]; grind only
  | succ n ih =>
    simp only [inner, ← Nat.add_assoc, sum_succ] at ih ⊢
    rw [ih, shiftPoint, shiftPoint, if_neg (by omega), if_neg (by omega)]
    clear ih; grind only

variable [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {network : Network} {pattern : Pattern} {site : Nat} {shift x : List K} {margin : Margin}

/-- The chart describes the run with any shift that fits the site. -/
theorem Network.shiftChart_gives (fits : x.length = network.inputs) (short : shift.length ≤ network.width site) :
    (network.shiftChart site).Gives (network.width site + network.inputs)
      (shiftPoint (network.width site) shift x) (shiftAt site shift) x := by
  constructor
  · refine List.ext_getElem (by simpa [shiftChart] using fits) fun j lt _ => ?_
    simp only [shiftChart, List.getElem_map, List.getElem_range]
    rw [Affine.eval_coordinate _ (by omega), shiftPoint, if_neg (by omega), Nat.add_sub_cancel_left,
      ofRat_zero, AddCommMonoid.zero_add, List.getElem_eq_getD]
  · intro k rows
    simp only [shiftAt, shiftChart, List.length_map]
    split
    · rw [List.map_map]
      refine List.map_congr_left fun i _ => ?_
      rw [Function.comp_apply, Affine.eval_add, Affine.getD_map_eval]
      split <;> rename_i lt
      · rw [Affine.eval_coordinate _ (by omega), shiftPoint, if_pos lt, ofRat_zero, AddCommMonoid.zero_add]
      · rw [Affine.eval_default, List.getD_eq_getElem?_getD (l := shift), List.getElem?_eq_none (by omega)]; rfl
    · rfl

variable [DecidableLE K]

/-- The input and the shift fit the network, and the run has the pattern with and without the shift. -/
def Network.Keeps (network : Network) (pattern : Pattern) (site : Nat) (shift x : List K) : Prop :=
  x.length = network.inputs ∧ shift.length = network.width site ∧
    network.Follows pattern (fun _ h => h) x ∧ network.Follows pattern (shiftAt site shift) x

instance : Decidable (network.Keeps pattern site shift x) := by unfold Network.Keeps; infer_instance

/-- **A shift `s` that keeps the pattern moves each margin by exactly `⟨J, s⟩`.** -/
theorem Network.Keeps.margin_shifted (keeps : network.Keeps pattern site shift x) (ok : network.wellFormed)
    (linear : margin.Linear) : margin.value (network.shifted site shift x) = margin.value (network.eval x) +
      inner (network.width site) (network.gradient pattern site margin) (shift.getD · 0) := by
  have ⟨fits, width, plain, shifted⟩ := keeps
  have gives := shiftChart_gives (site := site) (shift := []) fits (Nat.zero_le _)
  rw [shiftAt_nil] at gives
  refine (shifted.margin_eq ok (shiftChart_gives fits (Nat.le_of_eq width)) linear).trans ?_
  rw [eval, plain.margin_eq ok gives linear, Affine.eval_shiftPoint]
  exact congrArg _ (sum_congr fun j lt => by rw [gradient, getD_map_range, if_pos lt])

/-- **Steering that keeps the pattern moves each margin by exactly `α ⟨J, v⟩`.** -/
theorem Problem.margin_steered {problem : Problem} {v : List Rat} {range : Interval} {α : K}
    (adds : problem.steers = [⟨[{ value := site, direction := v }], range⟩]) (linear : margin.Linear)
    (fits : x.length = problem.network.inputs) (plain : problem.network.Follows pattern (fun _ h => h) x)
    (steered : problem.network.Follows pattern (intervene problem.steers [α]) x) :
    margin.value (problem.steered [α] x) = margin.value (problem.network.eval x) +
      α * inner (problem.network.width site) (problem.network.gradient pattern site margin)
        (fun j => ofRat (v.getD j 0)) := by
  have width : v.length = problem.network.width site := by
    have ok := problem.steers_ok
    simp only [adds, Site.wellFormed, List.all_cons, Bool.and_eq_true, beq_iff_eq] at ok
    rw [Network.width, List.getD_eq_getElem?_getD, ok.2.1.1.2.1.1]; rfl
  rw [adds, intervene_add] at steered
  rw [Problem.steered, adds, intervene_add, ← inner_mul]
  refine (Network.Keeps.margin_shifted ⟨fits, by simpa using width, plain, steered⟩ problem.network_ok linear).trans ?_
  exact congrArg _ (inner_congr fun j lt => by simp [width ▸ lt])

/-- `P α` holds for all small enough `α > 0`. -/
private def Small (P : K → Prop) : Prop := ∃ limit, 0 < limit ∧ ∀ α, 0 < α → α ≤ limit → P α

omit [DecidableLE K] [LawfulOrderLT K] in
private theorem Small.forall_lt {n : Nat} {P : (k : Nat) → k < n → K → Prop} (each : ∀ k h, Small (P k h)) :
    Small fun α => ∀ k h, P k h α := by
  induction n with
  | zero => exact ⟨1, OrderedRing.zero_lt_one, fun _ _ _ _ => nofun⟩
  | succ n ih =>
    have ⟨a, pos, first⟩ := ih (P := fun k h => P k (by omega)) fun k h => each k _
    have ⟨b, pos', last⟩ := each n n.lt_succ_self
    obtain ⟨c, positive, left, right⟩ : ∃ c, 0 < c ∧ c ≤ a ∧ c ≤ b :=
      (le_total (a := a) (b := b)).elim (⟨a, pos, le_refl _, ·⟩) (⟨b, pos', ·, le_refl _⟩)
    exact ⟨c, positive, fun α above le => Nat.forall_lt_succ_right'.mpr
      ⟨first α above (le_trans le left), last α above (le_trans le right)⟩⟩

omit [DecidableLE K] in
private theorem Small.nonneg {z : K} (pos : 0 < z) (m : K) : Small fun α => 0 ≤ z + α * m := by
  by_cases rises : 0 ≤ m
  · exact ⟨z, pos, fun α above _ => by have := OrderedRing.mul_nonneg (le_of_lt above) rises; grind only⟩
  have falls : 0 < -m := by grind only
  refine ⟨z * (-m)⁻¹, OrderedRing.mul_pos pos (Field.IsOrdered.inv_pos_iff.mpr falls), fun α _ le => ?_⟩
  have reach := OrderedRing.mul_le_mul_of_nonneg_right le (le_of_lt falls)
  rw [Semiring.mul_assoc, Field.inv_mul_cancel (ne_of_lt falls).symm] at reach
  clear le; grind only

/-- The run on `x` has the pattern, and no ReLU is exactly at its kink. -/
def Network.Interior (network : Network) (pattern : Pattern) (x : List K) : Prop :=
  x.length = network.inputs ∧
    network.EveryRelu (network.neuron (fun _ h => h) x) fun k j z => HasSign (pattern k j) z ∧ z ≠ 0

instance [DecidableEq K] : Decidable (network.Interior pattern x) := by
  unfold Network.Interior Network.EveryRelu; infer_instance

/-- **Regions are open away from kinks**: some step along any direction keeps the pattern. -/
theorem Network.Interior.exists_keeps (interior : network.Interior pattern x) (ok : network.wellFormed)
    (site : Nat) (v : Nat → K) :
    ∃ α, 0 < α ∧ network.Keeps pattern site ((List.range (network.width site)).map (α * v ·)) x := by
  have plain : network.Follows pattern (fun _ h => h) x := fun k h relu j lt => (interior.2 k h relu j lt).1
  have gives := shiftChart_gives (site := site) (shift := []) interior.1 (Nat.zero_le _)
  rw [shiftAt_nil] at gives
  let row (k : Nat) (h : k < network.blocks.length) := network.blocks[k].row (network.rows pattern (network.shiftChart site))
  have ⟨α, pos, small⟩ : Small fun α => ∀ k (h : k < network.blocks.length), ∀ j < network.blocks[k].width,
      network.blocks[k].rectified → HasSign (pattern (k + 1) j) (network.blocks[k].affine
        (network.neuron (fun _ h => h) x) j + α * inner (network.width site) (row k h j).slope v) := by
    refine Small.forall_lt fun k h => Small.forall_lt fun j lt => ?_
    by_cases relu : network.blocks[k].rectified
    case neg => exact ⟨1, OrderedRing.zero_lt_one, fun _ _ _ => (absurd · relu)⟩
    have sign := interior.2 k h relu j lt
    generalize network.blocks[k].affine (network.neuron (fun _ h => h) x) j = z at sign
    generalize inner (network.width site) (row k h j).slope v = m
    clear interior plain gives
    simp only [HasSign] at sign ⊢
    split at sign <;> rename_i on <;> simp only [on, relu, true_imp_iff, if_true, Bool.false_eq_true, if_false]
    · exact Small.nonneg (by grind only) m
    · exact (Small.nonneg (z := -z) (by grind only) (-m)).imp fun _ => And.imp_right fun all α above le => by
        have := all α above le; clear all; grind only
  refine ⟨α, pos, interior.1, by simp, plain, ?_⟩
  rw [follows_iff ok (shiftChart_gives interior.1 (by simp)), signRows_hold_iff]
  intro k h relu j lt
  rw [Affine.eval_shiftPoint, ← plain.affine_eq ok gives h,
    inner_congr (v := (α * v ·)) fun j lt => by rw [getD_map_range, if_pos lt], inner_mul]
  exact small α pos (le_refl _) k h j lt relu

end Steering
