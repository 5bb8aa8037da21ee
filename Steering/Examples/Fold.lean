import Steering.Tactic
import Steering.Theory.Intervals

/-!
# Inconclusive is not refuted

Interval bounds forget that `relu c` and `relu (-c)` are never positive together.
-/

namespace Steering.Examples
open Lean.Grind Std

/-- The target is `s - 1/2` and the guard `3/2 - relu c - relu (-c)`, on `-1 ≤ c ≤ 1` and `s = 0`. -/
def fold : Problem where
  network := network% [
    relu [[1, 0], [-1, 0]],
    linear [[0, 1], [0, 0]] from 0 + [[0, 0], [-1, -1]] + [-1/2, 3/2]]
  box := [⟨-1, 1⟩, ⟨0, 0⟩]
  steers := [.add 0 [0, 1] 1]
  target := { label := 0, before := 1/4, after := 1/4 }
  guards := [{ label := 1 }]

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- **A true claim that intervals cannot prove**, and the checker can. -/
theorem fold_beyond_intervals : fold.byIntervals = false ∧ fold.Selective K :=
  ⟨by decide +kernel, by certify⟩

end Steering.Examples
