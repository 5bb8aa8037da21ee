import Steering.Theory.Values

/-!
# Curvature and the limit on strength

A ReLU network has no second derivative to measure, so the curvature `κ` of a guard is the width of
a parabola that encloses its margin.
-/

namespace Steering
open Lean.Grind Std

variable {K : Type} [Field K] [LE K] [DecidableLE K]

/-- At `x`, steering with any strength `α ≥ 0` moves the margin by at most `κ α² / 2`. There is no
linear term, so the direction is orthogonal to the margin's gradient. -/
def Problem.CurvatureLE (problem : Problem) (margin : Margin) (x : List K) (κ : K) : Prop :=
  ∀ α : K, 0 ≤ α →
    Within (margin.value (problem.steered [α] x) - margin.value (problem.network.eval x)) (κ * α ^ 2 / 2)

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- **The curvature limit.** A guard with margin `m` and curvature `κ` holds while `κ α² < 2 m`. -/
theorem Problem.guard_of_curvature {problem : Problem} {margin : Margin} {x : List K} {κ α : K}
    (curved : problem.CurvatureLE margin x κ) (nonneg : 0 ≤ α)
    (small : κ * α ^ 2 < 2 * margin.value (problem.network.eval x)) :
    0 < margin.value (problem.steered [α] x) := by
  have := (curved α nonneg).1
  grind

omit [DecidableLE K] in
/-- A hundred times the curvature leaves a tenth of the guaranteed strength. -/
theorem curvature_limit_scale (κ m α : K) : 100 * κ * (α / 10) ^ 2 < 2 * m ↔ κ * α ^ 2 < 2 * m := by
  rw [show 100 * κ * (α / 10) ^ 2 = κ * α ^ 2 by grind]

/-- **The curvature of one kink.** A slope `s` that sets in at distance `a` has `κ = s / (2 a)`: the
parabola touches the line at `α = 2 a`. -/
theorem kink_within_iff {s a κ : K} (slope : 0 ≤ s) (distance : 0 < a) :
    (∀ α : K, 0 ≤ α → Within (-(s * relu (α - a))) (κ * α ^ 2 / 2)) ↔ s ≤ 2 * a * κ := by
  constructor
  · intro enclosed
    have touch := (enclosed (2 * a) (by grind)).1
    rw [show relu (2 * a - a) = a by grind [relu]] at touch
    exact (Field.IsOrdered.mul_le_mul_iff_of_pos_left distance).mp (by grind)
  · intro wide α _
    have curved : 0 ≤ κ := (Field.IsOrdered.mul_le_mul_iff_of_pos_left distance).mp (by grind)
    have := OrderedRing.mul_nonneg curved (OrderedRing.sq_nonneg (a := α))
    unfold relu
    split
    next past =>
      have := OrderedRing.mul_nonneg curved (OrderedRing.sq_nonneg (a := α - 2 * a))
      have := OrderedRing.mul_nonneg (show 0 ≤ 2 * a * κ - s by grind) past
      have := OrderedRing.mul_nonneg slope past
      constructor <;> grind
    next => constructor <;> grind

end Steering
