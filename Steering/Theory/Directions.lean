import Steering.Theory.Cast
import Steering.Theory.Farkas
import Steering.Theory.Gradient
import Steering.Theory.Projection
import Steering.Theory.Rotation

/-!
# Selective directions

Within a region, the shifts that leave every guard's margin alone see only the part `p` of the target's
gradient that is orthogonal to the guards' gradients. Keeping only the guards' labels asks less, and
Farkas' lemma says when even that is impossible.
-/

namespace Steering
open Lean.Grind Std

namespace Problem
variable (problem : Problem) (pattern : Pattern) (site : Nat)

/-- The target and every guard have at most one rival. -/
def LinearMargins : Prop := problem.target.Linear ∧ ∀ guard ∈ problem.guards, guard.Linear

instance : Decidable problem.LinearMargins := by unfold LinearMargins; infer_instance

/-- The part `p` of the target's gradient that is orthogonal to the gradients of the guards. -/
def selectivePart : List Rat :=
  orthogonalPart (problem.network.width site)
    (problem.guards.map fun guard => problem.network.gradient pattern site guard.toMargin)
    (problem.network.gradient pattern site problem.target.toMargin)

/-- `‖p‖²`. -/
def selectivity : Rat :=
  overlap (problem.network.width site) (problem.selectivePart pattern site) (problem.selectivePart pattern site)

/-- `δ p / ‖p‖²`. -/
def selectiveShift (δ : Rat) : List Rat :=
  scaledTo (problem.network.width site) (problem.selectivePart pattern site) δ

/-- The region's walls, the target and the guards after a shift, as rows in the shift and the input. -/
def labelRows : List Inequality :=
  let output := problem.network.outputRows pattern (problem.network.shiftChart site)
  problem.network.signRows pattern (problem.network.shiftChart site) ++
    ⟨(problem.target.row output).sub { const := problem.target.after }, false⟩ ::
      problem.guards.map fun guard => ⟨guard.row output, true⟩

variable {K : Type} [Field K] [LE K] [LT K] [DecidableLE K]

/-- How far the shift moves a margin at `x`. -/
def effect (margin : Margin) (shift x : List K) : K :=
  margin.value (problem.network.shifted site shift x) - margin.value (problem.network.eval x)

/-- The shift moves no guard's margin at `x`. -/
def NoDrift (shift x : List K) : Prop := ∀ guard ∈ problem.guards, problem.effect site guard.toMargin shift x = 0

/-- With the shift, the target has flipped at `x` and every guard has its label. -/
def KeepsLabels (shift x : List K) : Prop :=
  ofRat problem.target.after ≤ problem.target.value (problem.network.shifted site shift x) ∧
    ∀ guard ∈ problem.guards, 0 < guard.value (problem.network.shifted site shift x)

end Problem

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- **When labels cannot be kept.** Let the target need to rise by `δ > 0`, and let guard `i` have margin
`mᵢ > 0`. No `v` has `t·v ≥ δ` and every `mᵢ + gᵢ·v > 0` iff `t + Σ μᵢ gᵢ = 0` for some `μ ≥ 0` with
`Σ μᵢ mᵢ ≤ δ`: the target can only gain what the guards lose, and they have too little. -/
theorem no_direction_iff {n count : Nat} {t : List Rat} {g : Nat → List Rat} {m : Nat → K} {δ : K}
    (needs : 0 < δ) (holds : ∀ i < count, 0 < m i) :
    (¬ ∃ v : Nat → K, δ ≤ inner n t v ∧ ∀ i < count, 0 < m i + inner n (g i) v) ↔
      ∃ μ : Nat → K, (∀ i < count, 0 ≤ μ i) ∧
        (∀ j < n, sum count (fun i => μ i * vector (g i) j) + vector t j = 0) ∧ sum count (fun i => μ i * m i) ≤ δ := by
  let c (i : Nat) := if i < count then m i else -δ
  let a (i j : Nat) : K := if i < count then vector (g i) j else vector t j
  have total (w f : Nat → K) (z : K) :
      sum (count + 1) (fun i => w i * if i < count then f i else z) = sum count (fun i => w i * f i) + w count * z := by
    rw [sum_succ, if_neg (Nat.lt_irrefl _), sum_congr fun i lt => by rw [if_pos lt]]
  refine Iff.trans (not_congr (exists_congr fun v => ?_))
    ((farkas (m := count + 1) (n := n) (c := c) (a := a) (strict := (· < count))).trans ⟨?_, ?_⟩)
  · rw [Nat.forall_lt_succ_right, and_comm]
    refine and_congr (forall₂_congr fun i lt => ?_) ?_
    · simp only [Positive, c, a, lt, decide_true, if_true, inner, vector]
    · simp only [Positive, c, a, Nat.lt_irrefl, decide_false, Bool.false_eq_true, if_false, inner, vector]
      rw [Semiring.add_comm, ← Ring.sub_eq_add_neg, OrderedAdd.sub_nonneg_iff]
  · intro ⟨w, nonneg, cancel, absurd⟩
    simp only [c, a, total] at cancel absurd
    have terms (i : Nat) (lt : i < count) := OrderedRing.mul_nonneg (nonneg i (by omega)) (le_of_lt (holds i lt))
    have used : 0 < w count := lt_of_le_of_ne (nonneg count (by omega)) fun zero => by
      rw [← zero, Semiring.zero_mul, Semiring.add_zero] at absurd
      rcases absurd with negative | ⟨nonpos, i, _, lt, pos⟩
      · exact not_le_of_gt negative (sum_nonneg terms)
      · have lt := decide_eq_true_iff.mp lt
        exact not_le_of_gt (OrderedRing.mul_pos pos (holds i lt)) (le_trans (le_sum_of_nonneg terms lt) nonpos)
    have inverse := le_of_lt (Field.IsOrdered.inv_pos_iff.mpr used)
    have one := Field.inv_mul_cancel (ne_of_lt used).symm
    refine ⟨fun i => (w count)⁻¹ * w i, fun i lt => OrderedRing.mul_nonneg inverse (nonneg i (by omega)),
      fun j lt => ?_, ?_⟩ <;> simp only [Semiring.mul_assoc, sum_mul_left]
    · have := congrArg ((w count)⁻¹ * ·) (cancel j lt)
      simpa only [Semiring.left_distrib, ← Semiring.mul_assoc, one, Semiring.one_mul, Semiring.mul_zero] using this
    · have := OrderedRing.mul_le_mul_of_nonneg_left (absurd.elim le_of_lt And.left) inverse
      rw [Semiring.left_distrib, ← Semiring.mul_assoc, one, Semiring.one_mul, Semiring.mul_zero] at this
      generalize (w count)⁻¹ * sum count (fun i => w i * m i) = z at this
      clear absurd cancel nonneg terms total one inverse used holds; grind only
  · intro ⟨μ, nonneg, cancel, small⟩
    have own (f : Nat → K) : sum count (fun i => (if i < count then μ i else 1) * f i) = sum count fun i => μ i * f i :=
      sum_congr fun i lt => by rw [if_pos lt]
    refine ⟨fun i => if i < count then μ i else 1, fun i _ => ?_, fun j lt => ?_, ?_⟩
    · split
      · exact nonneg i ‹_›
      · exact le_of_lt OrderedRing.zero_lt_one
    · simpa only [a, total, own, Nat.lt_irrefl, if_false, Semiring.one_mul] using cancel j lt
    simp only [c, total, own, Nat.lt_irrefl, if_false, Semiring.one_mul]
    by_cases used : ∃ i < count, 0 < μ i
    · have ⟨i, lt, pos⟩ := used
      exact .inr ⟨by clear own total cancel nonneg holds; grind only, i, by omega, decide_eq_true lt, by rwa [if_pos lt]⟩
    · rw [sum_eq_zero fun i lt => by
        rw [le_antisymm (not_lt.mp fun pos => used ⟨i, lt, pos⟩) (nonneg i lt), Semiring.zero_mul]]
      exact .inl (by clear own total cancel nonneg holds used; grind only)

namespace Problem
variable [DecidableLE K] {problem : Problem} {pattern : Pattern} {site : Nat} {shift x : List K} {δ : Rat}

private theorem effect_eq {margin : Margin} (keeps : problem.network.Keeps pattern site shift x)
    (linear : margin.Linear) : problem.effect site margin shift x =
      inner (problem.network.width site) (problem.network.gradient pattern site margin) (shift.getD · 0) := by
  rw [effect, keeps.margin_shifted problem.network_ok linear, Semiring.add_comm, AddCommGroup.add_sub_cancel]

private theorem noDrift_iff (linear : problem.LinearMargins) (keeps : problem.network.Keeps pattern site shift x) :
    problem.NoDrift site shift x ↔
      ∀ g ∈ problem.guards.map (fun guard => problem.network.gradient pattern site guard.toMargin),
        inner (problem.network.width site) g (shift.getD · 0) = 0 := by
  rw [List.forall_mem_map]
  exact forall₂_congr fun guard mem => by rw [effect_eq keeps (linear.2 guard mem)]

/-- Within a region, a shift with no drift moves the target by `p·s`. -/
theorem effect_of_noDrift (linear : problem.LinearMargins) (keeps : problem.network.Keeps pattern site shift x)
    (still : problem.NoDrift site shift x) : problem.effect site problem.target.toMargin shift x =
      inner (problem.network.width site) (problem.selectivePart pattern site) (shift.getD · 0) := by
  rw [effect_eq keeps linear.1, selectivePart, inner_orthogonalPart ((noDrift_iff linear keeps).mp still)]

/-- **A selective direction exists iff `p ≠ 0`.** Inside a region, some shift that keeps the pattern
raises the target with no drift of any guard iff the target's gradient is not in the guards' span. -/
theorem exists_selective_shift_iff (linear : problem.LinearMargins) (interior : problem.network.Interior pattern x) :
    (∃ shift, problem.network.Keeps pattern site shift x ∧ problem.NoDrift site shift x ∧
      0 < problem.effect site problem.target.toMargin shift x) ↔ problem.selectivity pattern site ≠ 0 := by
  refine Iff.trans ⟨fun ⟨shift, keeps, still, moves⟩ => ?_, fun ⟨v, orthogonal, moves⟩ => ?_⟩
    (exists_direction_iff (K := K))
  · exact ⟨_, (noDrift_iff linear keeps).mp still, effect_eq keeps linear.1 ▸ moves⟩
  have ⟨α, pos, keeps⟩ := interior.exists_keeps problem.network_ok site v
  have scaled (a : List Rat) : inner (problem.network.width site) a
      (((List.range (problem.network.width site)).map (α * v ·)).getD · 0) = α * inner (problem.network.width site) a v :=
    (inner_congr fun j lt => by rw [getD_map_range, if_pos lt]).trans (inner_mul ..)
  refine ⟨_, keeps, (noDrift_iff linear keeps).mpr fun g mem => ?_, ?_⟩
  · rw [scaled, orthogonal g mem, Semiring.mul_zero]
  · rw [effect_eq keeps linear.1, scaled]; exact OrderedRing.mul_pos pos moves

/-- Wherever it keeps the pattern, `δ p / ‖p‖²` raises the target by exactly `δ`, with no drift. Its squared
length is `δ² / ‖p‖²`. -/
theorem selectiveShift_works (linear : problem.LinearMargins) (nonzero : problem.selectivity pattern site ≠ 0)
    (keeps : problem.network.Keeps pattern site ((problem.selectiveShift pattern site δ).map ofRat) x) :
    let shift : List K := (problem.selectiveShift pattern site δ).map ofRat
    problem.NoDrift site shift x ∧ problem.effect site problem.target.toMargin shift x = ofRat δ ∧
      normSq shift = ofRat (δ ^ 2 / problem.selectivity pattern site) := by
  have product (a : List Rat) : inner (problem.network.width site) a
      (((problem.selectiveShift pattern site δ).map (ofRat : Rat → K)).getD · 0) =
      ofRat (overlap (problem.network.width site) a (problem.selectiveShift pattern site δ)) :=
    (inner_congr fun j _ => getD_map_ofRat ..).trans inner_vector
  refine ⟨(noDrift_iff linear keeps).mpr fun g mem => ?_, ?_, ?_⟩
  · rw [product, selectiveShift, overlap_scaledTo, selectivePart, orthogonalPart_orthogonal g mem, Rat.mul_zero,
      ofRat_zero]
  · rw [effect_eq keeps linear.1, product, selectiveShift, overlap_scaledTo, selectivePart, overlap_part]
    exact congrArg _ (Rat.div_mul_cancel nonzero)
  · rw [selectivity, ← overlap_scaledTo_self nonzero, normSq, keeps.2.1]
    exact Eq.trans (sum_congr fun j _ => congrArg (· * _) (getD_map_ofRat ..)) (product _)

/-- **The price of selectivity.** Within a region, a shift that raises the target by `δ` with no drift has
squared length at least `δ² / ‖p‖²`, and only `δ p / ‖p‖²` is that short. -/
theorem price_of_selectivity (linear : problem.LinearMargins) (pos : 0 < δ)
    (keeps : problem.network.Keeps pattern site shift x) (still : problem.NoDrift site shift x)
    (reaches : ofRat δ ≤ problem.effect site problem.target.toMargin shift x) :
    ofRat (δ ^ 2 / problem.selectivity pattern site) ≤ normSq shift ∧
      (normSq shift ≤ ofRat (δ ^ 2 / problem.selectivity pattern site) →
        shift = (problem.selectiveShift pattern site δ).map ofRat) := by
  have nonzero : problem.selectivity pattern site ≠ 0 := exists_direction_iff.mp
    ⟨_, (noDrift_iff linear keeps).mp still, effect_eq keeps linear.1 ▸ lt_of_lt_of_le (ofRat_pos pos) reaches⟩
  have longer := scaledTo_shortest nonzero (Rat.le_of_lt pos) (effect_of_noDrift linear keeps still ▸ reaches)
  rw [← selectivity, ← selectiveShift] at longer
  rw [normSq, keeps.2.1]
  generalize (ofRat (δ ^ 2 / problem.selectivity pattern site) : K) = price at longer
  have nonneg := sum_nonneg (n := problem.network.width site) fun j _ =>
    square_nonneg (shift.getD j 0 - vector (problem.selectiveShift pattern site δ) j)
  have zero := sum_squares_le_zero (n := problem.network.width site)
    (v := fun j => shift.getD j 0 - vector (problem.selectiveShift pattern site δ) j)
  generalize sum (problem.network.width site) (fun j => shift.getD j 0 * shift.getD j 0) = length at longer
  generalize sum (K := K) (problem.network.width site) _ = distance at longer nonneg zero
  clear still reaches nonzero
  refine ⟨by clear zero; grind only, fun short => ?_⟩
  refine List.ext_getElem (by simpa [selectiveShift, scaledTo] using keeps.2.1) fun j lt _ => ?_
  rw [List.getElem_eq_getD 0, List.getElem_eq_getD 0, getD_map_ofRat]
  exact AddCommGroup.sub_eq_zero_iff.mp (zero.mp (by clear zero; grind only) j (keeps.2.1 ▸ lt))

/-- If the guards' gradients can cancel the target's, with weights `μ ≥ 0` under which the guards have no
more margin than the target needs, then no shift within the region keeps even their labels. -/
theorem not_keepsLabels (linear : problem.LinearMargins) (keeps : problem.network.Keeps pattern site shift x)
    (trails : problem.target.value (problem.network.eval x) < ofRat problem.target.after)
    (leads : ∀ guard ∈ problem.guards, 0 < guard.value (problem.network.eval x)) (μ : Nat → K)
    (nonneg : ∀ i < problem.guards.length, 0 ≤ μ i)
    (cancel : ∀ j < problem.network.width site, sum problem.guards.length (fun i =>
        μ i * vector (problem.network.gradient pattern site (problem.guards.getD i default).toMargin) j) +
      vector (problem.network.gradient pattern site problem.target.toMargin) j = 0)
    (small : sum problem.guards.length (fun i => μ i * (problem.guards.getD i default).value (problem.network.eval x)) ≤
      ofRat problem.target.after - problem.target.value (problem.network.eval x)) :
    ¬ problem.KeepsLabels site shift x := fun ⟨flips, holds⟩ => by
  have mem {i : Nat} (lt : i < problem.guards.length) : problem.guards.getD i default ∈ problem.guards :=
    List.getElem_eq_getD (h := lt) default ▸ List.getElem_mem lt
  refine (no_direction_iff (OrderedAdd.sub_pos_iff.mpr trails) fun i lt => leads _ (mem lt)).mpr
    ⟨μ, nonneg, cancel, small⟩ ⟨(shift.getD · 0), ?_, fun i lt => ?_⟩
  · rw [keeps.margin_shifted problem.network_ok linear.1] at flips
    clear holds small cancel nonneg leads mem; grind only
  · exact keeps.margin_shifted problem.network_ok (linear.2 _ (mem lt)) ▸ holds _ (mem lt)

/-- **Farkas' condition, with the region's walls.** No shift that lands in the pattern's region flips the
target and keeps the guards' labels iff multipliers refute the rows. The input may lie in another region. -/
theorem no_shift_iff_refutes (linear : problem.LinearMargins) (fits : x.length = problem.network.inputs) :
    let n := problem.network.width site
    let row (i : Nat) := (problem.labelRows pattern site).getD i default
    (¬ ∃ shift : List K, shift.length = n ∧ problem.network.Follows pattern (shiftAt site shift) x ∧
      problem.KeepsLabels site shift x) ↔
    ∃ w, Refutes (problem.labelRows pattern site).length n
      (fun i => (row i).eval (n + problem.network.inputs) (shiftPoint n [] x)) (fun i => vector (row i).slope)
      (fun i => (row i).strict) w := by
  intro n row
  have rows {shift : List K} (length : shift.length = n) :
      problem.network.Follows pattern (shiftAt site shift) x ∧ problem.KeepsLabels site shift x ↔
      ∀ i < (problem.labelRows pattern site).length, Positive (row i).strict
        ((row i).eval (n + problem.network.inputs) (shiftPoint n [] x) + inner n (row i).slope (shift.getD · 0)) := by
    have gives := Network.shiftChart_gives (site := site) fits (Nat.le_of_eq length)
    refine Iff.trans (b := ∀ row ∈ problem.labelRows pattern site,
      Positive row.strict (row.eval (n + problem.network.inputs) (shiftPoint n shift x))) ?_ ?_
    · rw [labelRows, List.forall_mem_append, ← Network.follows_iff problem.network_ok gives, List.forall_mem_cons,
        List.forall_mem_map]
      refine and_congr_right fun follows => and_congr ?_ (forall₂_congr fun guard mem => ?_)
      · rw [Affine.eval_sub, Affine.eval_const, ← follows.margin_eq problem.network_ok gives linear.1]
        exact OrderedAdd.sub_nonneg_iff.symm
      · rw [← follows.margin_eq problem.network_ok gives (linear.2 guard mem)]; exact Iff.rfl
    · rw [List.forall_mem_iff_forall_getElem]
      exact forall₂_congr fun i lt => by rw [Affine.eval_shiftPoint, List.getElem_eq_getD default]
  refine Iff.trans (not_congr ⟨fun ⟨_, length, works⟩ => ⟨_, (rows length).mp works⟩, fun ⟨s, holds⟩ => ?_⟩) farkas
  have length : ((List.range n).map s).length = n := by simp
  refine ⟨_, length, (rows length).mpr fun i lt => ?_⟩
  rw [inner_congr (v := s) fun j lt => by rw [getD_map_range, if_pos lt]]
  exact holds i lt

end Problem
end Steering
