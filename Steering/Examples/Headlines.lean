import Steering.Check
import Steering.Examples.Controlled
import Steering.Examples.Fold
import Steering.Examples.Kink
import Steering.Examples.Notch
import Steering.Examples.Regions
import Steering.Theory.Testing

/-!
# The headline theorems

When can steering change one behaviour without changing another? Each main result is restated here,
for any ordered field `K`, with the axioms that it rests on. The build fails if those change.
-/

namespace Steering.Headlines
open Lean.Grind Std Examples
open scoped Classical

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {problem : Problem} {pattern : Pattern} {site : Nat} {shift x : List K}

/-! ## Deciding a claim -/

/-- If each of a problem's queries has a certificate that passes the checker, then at every input of the
box and every strength the target flips and the guards hold. -/
theorem certified (passes : ∀ query ∈ problem.queries .exact, ∃ certificate, check query certificate)
    (α x : List K) (allowed : problem.strengths.Contains α) (inside : problem.box.Contains x) :
    problem.target.value (problem.network.eval x) ≤ -ofRat problem.target.before ∧
      ofRat problem.target.after ≤ problem.target.value (problem.steered α x) ∧
      ∀ guard ∈ problem.guards, 0 < guard.value (problem.network.eval x) ∧ 0 < guard.value (problem.steered α x) :=
  have works := problem.selective_of_impossible (K := K) fun query mem =>
    (passes query mem).elim (check_sound query)
  ⟨works.target_before x inside, works.target_after α x allowed inside, fun guard mem =>
    ⟨works.guard_before guard mem x inside, works.guard_after guard mem α x allowed inside⟩⟩

/-- info: 'Steering.Headlines.certified' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms certified

/-- What is selective stays so on a smaller box, with lower thresholds. -/
theorem monotone {weak : Problem} (works : problem.Selective K) (weaker : weak.Weaker problem) :
    weak.Selective K :=
  works.mono weaker

/-- info: 'Steering.Headlines.monotone' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms monotone

/-! ## While no ReLU switches -/

/-- A shift that switches no ReLU moves a margin by its product with the gradient. -/
theorem linear_effect {margin : Margin} (oneRival : margin.against.length ≤ 1)
    (keeps : problem.network.Keeps pattern site shift x) :
    margin.value (problem.network.shifted site shift x) = margin.value (problem.network.eval x) +
      sum (problem.network.width site) fun j =>
        ofRat ((problem.network.gradient pattern site margin).getD j 0) * shift.getD j 0 :=
  keeps.margin_shifted problem.network_ok oneRival

/-- info: 'Steering.Headlines.linear_effect' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms linear_effect

/-- On a box of radius `ε`, the patterns are fixed and the steering is selective exactly when every row
`c + a·(x - center)` has `ε ‖a‖₁ ≤ c`, strictly for the guards. -/
theorem region_condition {center : List Rat} {ε : Rat} (before after : Pattern) (centred : problem.Centred center ε) :
    problem.PatternsFixed before after K ∧ problem.Selective K ↔ ∀ row ∈ problem.rows center before after,
      if row.strict then ε * row.norm center.length < row.const else ε * row.norm center.length ≤ row.const :=
  Problem.fixed_and_selective_iff centred

/-- info: 'Steering.Headlines.region_condition' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms region_condition

/-- The target can be raised with no effect on any guard exactly when its gradient has a part `p ≠ 0`
orthogonal to theirs. `selectivity` is `‖p‖²`. -/
theorem direction_exists (oneRival : problem.LinearMargins) (interior : problem.network.Interior pattern x) :
    (∃ shift, problem.network.Keeps pattern site shift x ∧
      (∀ guard ∈ problem.guards, problem.effect site guard.toMargin shift x = 0) ∧
      0 < problem.effect site problem.target.toMargin shift x) ↔ problem.selectivity pattern site ≠ 0 :=
  Problem.exists_selective_shift_iff oneRival interior

/-- info: 'Steering.Headlines.direction_exists' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms direction_exists

/-- Raising it by `δ` in that way takes a squared length of at least `δ² / ‖p‖²`. -/
theorem price {δ : Rat} (oneRival : problem.LinearMargins) (pos : 0 < δ)
    (keeps : problem.network.Keeps pattern site shift x)
    (still : ∀ guard ∈ problem.guards, problem.effect site guard.toMargin shift x = 0)
    (reaches : ofRat δ ≤ problem.effect site problem.target.toMargin shift x) :
    ofRat (δ ^ 2 / problem.selectivity pattern site) ≤ normSq shift :=
  (Problem.price_of_selectivity oneRival pos keeps still reaches).1

/-- info: 'Steering.Headlines.price' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms price

/-- Even the guards' labels cannot be kept exactly when their gradients `g` cancel the target's `t`, with
weights under which their margins `m` come to no more than the rise `δ` that the target needs. -/
theorem labels_impossible {n guards : Nat} {t : List Rat} {g : Nat → List Rat} {m : Nat → K} {δ : K}
    (needs : 0 < δ) (holds : ∀ i < guards, 0 < m i) :
    (¬ ∃ v : Nat → K, δ ≤ inner n t v ∧ ∀ i < guards, 0 < m i + inner n (g i) v) ↔
      ∃ μ : Nat → K, (∀ i < guards, 0 ≤ μ i) ∧
        (∀ j < n, sum guards (fun i => μ i * vector (g i) j) + vector t j = 0) ∧
        sum guards (fun i => μ i * m i) ≤ δ :=
  no_direction_iff needs holds

/-- info: 'Steering.Headlines.labels_impossible' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms labels_impossible

/-! ## Once one does -/

/-- A direction can be orthogonal to the guard's gradient, and flip the guard. -/
theorem orthogonal_flips : ∃ (problem : Problem) (guard : Margin) (x : List Rat),
    problem.steers = [.add 0 [0, 1] 2] ∧
      problem.network.gradient (problem.network.patternAt (fun _ h => h) x) 0 guard = [1, 0] ∧
      guard.value (problem.network.eval x) = 1 ∧ guard.value (problem.steered [2] x) = -1 :=
  have ⟨_, gradient, _, margins⟩ := notch_orthogonal_flips
  ⟨notch 2, _, _, rfl, gradient, margins⟩

/-- info: 'Steering.Headlines.orthogonal_flips' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms orthogonal_flips

/-- One direction can be selective at a small strength and a large one, and not between. -/
theorem strengths_gap : (notch 1).Selective K ∧ ¬ (notch 2).Selective K ∧ (notch 4).Selective K :=
  notch_gap

/-- info: 'Steering.Headlines.strengths_gap' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms strengths_gap

/-- There may be no selective shift of any size. -/
theorem no_shift : ∃ problem : Problem, ∀ norm, problem.Unsteerable 1 norm K :=
  ⟨_, window_unsteerable⟩

/-- info: 'Steering.Headlines.no_shift' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms no_shift

/-- A claim can be true where interval bounds do not prove it. -/
theorem intervals_incomplete : ∃ problem : Problem, problem.byIntervals = false ∧ problem.Selective K :=
  ⟨_, fold_beyond_intervals⟩

/-- info: 'Steering.Headlines.intervals_incomplete' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms intervals_incomplete

/-- On a box that is not a point, some network with three more ReLUs passes the same finitely many tests,
and is not selective. -/
theorem tests_cannot_certify (wide : ∃ side ∈ problem.box, side.lower < side.upper)
    (tests : List (List K × List K)) :
    ∃ other : Problem, other.box = problem.box ∧ other.steers = problem.steers ∧
      other.target = problem.target ∧ other.guards = problem.guards ∧
      other.network.reluCount = problem.network.reluCount + 3 ∧
      (∀ α x, (α, x) ∈ tests → x.length = problem.network.inputs →
        other.network.eval x = problem.network.eval x ∧ other.steered α x = problem.steered α x) ∧
      ¬ other.Selective K :=
  problem.exists_agrees_not_selective wide tests

/-- info: 'Steering.Headlines.tests_cannot_certify' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms tests_cannot_certify

/-! ## Rotation and limits on strength -/

/-- Where every path passes through the site, `g (c·h + s·v) = c · g′ (h + (s / c)·v)`, and `g′` is `g` with
its biases divided by `c`. -/
theorem rotation_is_addition (cut : problem.network.CutAt site) {c : Rat} (pos : 0 < c) (s : Rat) (v : List Rat) :
    problem.network.evalWith (intervene [⟨[{ value := site, direction := v, edit := .rotate c s }], ⟨0, 0⟩⟩] [0]) x =
      ((problem.network.divideBiases site c).shifted site (v.map (ofRat s / ofRat c * ofRat ·)) x).map
        (ofRat c * ·) := by
  rw [Network.rotate_eq_add problem.network_ok cut pos, intervene_add, Semiring.add_zero]; rfl

/-- info: 'Steering.Headlines.rotation_is_addition' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms rotation_is_addition

/-- A guard that stays within `κ α² / 2` of its margin `m` holds while `κ α² < 2 m`. -/
theorem curvature_limit {guard : Margin} {κ α : K} (nonneg : 0 ≤ α)
    (curved : ∀ β : K, 0 ≤ β →
      Within (guard.value (problem.steered [β] x) - guard.value (problem.network.eval x)) (κ * β ^ 2 / 2))
    (small : κ * α ^ 2 < 2 * guard.value (problem.network.eval x)) : 0 < guard.value (problem.steered [α] x) :=
  Problem.guard_of_curvature curved nonneg small

/-- info: 'Steering.Headlines.curvature_limit' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms curvature_limit

/-- With content and style in separate coordinates, the limit on strength is 0.3 at content 0.29, and 0.03
at content 0.02. -/
theorem tenfold_limits (α : Rat) :
    ((kink (1/100) 1 (29/100) α).Selective K ↔ 1/50 ≤ α ∧ α < 3/10) ∧
      ((kink (1/100) 1 (2/100) α).Selective K ↔ 1/50 ≤ α ∧ α < 3/100) :=
  cross_domain_limits α

/-- info: 'Steering.Headlines.tenfold_limits' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms tenfold_limits

/-! ## The controlled study -/

open Controlled

/-- The guard-preserving direction is selective across a ReLU's boundary. The target's gradient and a
random direction are not, even on a smaller box. -/
theorem controlled : (task preserving (1/3)).Selective K ∧
    ¬ (task unconstrained (1/10)).Selective K ∧ ¬ (task random (1/10)).Selective K :=
  ⟨selective_across, baselines_not_selective⟩

/-- info: 'Steering.Headlines.controlled' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms controlled

end Steering.Headlines
