import Steering.Tactic
import Steering.Theory.Gradient

/-!
# A notch in the guard

Near the input, the guard reads only `content` and the target only `style`. Further along `style`,
three ReLUs cut a notch in the guard, which no gradient at the input can show.
-/

namespace Steering.Examples
open Lean.Grind Std

/-- The target is `style - 1/2`. The guard is `content`, less a notch of depth 2 over `1 ≤ style ≤ 3`.
Style is steered, on a box around `(content, style) = (1, 0)`. -/
def notch (strength : Rat) : Problem where
  network := network% [
    relu [[0, 1], [0, 1], [0, 1]] + [-1, -2, -3],
    linear [[0, 1], [1, 0]] from 0 + [[0, 0, 0], [-2, 4, -2]] + [-1/2, 0]]
  box := .around [1, 0] (1/10)
  steers := [.add 0 [0, 1] strength]
  target := { label := 0, before := 1/4, after := 1/4 }
  guards := [{ label := 1 }]
  steers_ok := by simp [Steer.add, Site.wellFormed, Network.widths]

/-- **Orthogonal is not enough.** At the centre of the box the direction `(0, 1)` is orthogonal to the
guard's gradient. At strength 2 it has crossed a ReLU's boundary, and the guard has flipped. -/
theorem notch_orthogonal_flips :
    let network := (notch 2).network
    let pattern := network.patternAt (fun _ h => h) [1, 0]
    network.Interior pattern [(1 : Rat), 0] ∧ network.gradient pattern 0 { label := 1 } = [1, 0] ∧
      ¬ network.Keeps pattern 0 [(0 : Rat), 2] [1, 0] ∧
      Margin.value { label := 1 } (network.eval [(1 : Rat), 0]) = 1 ∧
      Margin.value { label := 1 } ((notch 2).steered [(2 : Rat)] [1, 0]) = -1 := by
  decide +kernel

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- **The selective strengths are no interval**: 1 and 4 are selective, and 2 is not. -/
theorem notch_gap : (notch 1).Selective K ∧ ¬ (notch 2).Selective K ∧ (notch 4).Selective K :=
  ⟨by certify, by refute, by certify⟩

end Steering.Examples
