import Steering.Tactic
import Steering.Theory.Directions
import Steering.Theory.Radius

/-!
# The controlled study: theorems about boxes

An input `(a, b)` has two attributes, `a > 0` and `b > 0`, and one network reads both. Steering should
turn the first on and leave the second on. Rates on a list of inputs are in `ControlledRates`.
-/

namespace Steering.Examples.Controlled
open Lean.Grind Std

/-- The target's logit and the guard's, which are `a` and `b` on `[-1, 1]²`. Once either attribute is
pushed past 1, it lowers the other's logit. -/
def network : Network := network% [
  relu [[7/4, 5/4], [-7/4, -5/4], [1/4, -5/4], [-1/4, 5/4]],
  relu [[0.5, -0.5, 0.5, -0.5], [0.1, -0.1, -0.7, 0.7],
        [0.5, -0.5, 0.5, -0.5], [0.1, -0.1, -0.7, 0.7]] + [1, 1, -1, -1],
  linear [[1, 0, 0, -1], [0, 1, -1, 0]] + [-1, -1]]

/-- The centre of the boxes. -/
def center : List Rat := [-0.5, 0.4]

/-- The part of the target's gradient that is orthogonal to the guard's, at length 1. -/
def preserving : List Rat := [0.7, -0.7, 0.1, -0.1]

/-- The target's gradient, which has length 1. -/
def unconstrained : List Rat := [0.5, -0.5, 0.5, -0.5]

/-- NumPy's first four normal deviates from seed 0, scaled to length 1 and rounded to six digits. -/
def random : List Rat := [0.186517, -0.195973, 0.950047, 0.155616]

/-- The first hidden layer is steered along `direction`, on the box of that `radius`. -/
def task (direction : List Rat) (radius : Rat) (fits : direction.length = 4 := by rfl)
    (nonneg : 0 ≤ radius := by decide +kernel) : Problem where
  network := network
  box := .around center radius
  steers := [.add 1 direction (5/4)]
  target := { label := 0, before := 1/8, after := 1/8 }
  guards := [{ label := 1 }]
  box_ok := by simp [Box.around, Box.wellFormed, center, network]; grind
  steers_ok := by simp [Steer.add, Site.wellFormed, Network.widths, Block.width, network, fits]

/-- The activation pattern at the centre. -/
def pattern : Pattern := network.patternAt (fun _ h => h) center

/-- The two gradients at the site are unit vectors with product `-0.6`. -/
theorem gradients : network.gradient pattern 1 { label := 0 } = unconstrained ∧
    network.gradient pattern 1 { label := 1 } = [0.1, -0.1, -0.7, 0.7] := by
  decide +kernel

/-- To raise the target by 1 with no drift, the shortest shift is `preserving` at strength `5/4`. Along
the target's gradient, length 1 would do. -/
theorem preserving_shortest :
    let problem := task preserving 0
    problem.selectiveShift pattern 1 1 = preserving.map (5/4 * ·) ∧
      ∀ shift : List Rat, network.Keeps pattern 1 shift center → problem.NoDrift 1 shift center →
        1 ≤ problem.effect 1 problem.target.toMargin shift center → (5/4) ^ 2 ≤ normSq shift := by
  refine ⟨by decide +kernel, fun shift keeps still reaches => Rat.le_trans ?_
    (Problem.price_of_selectivity (problem := task preserving 0) (δ := 1) (by decide) (by decide) keeps still
      (by rwa [ofRat_one])).1⟩
  decide +kernel

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- The guard-preserving direction is selective, by the region condition. -/
theorem selective_by_rows : (task preserving (1/10)).Selective K :=
  Problem.selective_of_byRegion (by decide +kernel)

/-- The same claim, by the checker. -/
theorem selective_by_checker : (task preserving (1/10)).Selective K := by certify

/-- The region condition stops at radius `1/8`, and the box of radius `1/3` holds an input with
another activation pattern. -/
theorem crosses : (task preserving 0).regionRadius center = some (1/8) ∧
    (task preserving (1/3)).box.Contains [(-0.2 : Rat), 0.7] ∧
    ¬ network.Follows pattern (fun _ h => h) [(-0.2 : Rat), 0.7] := by
  unfold Box.Contains Interval.Contains; decide +kernel

/-- The checker goes on across the ReLU's boundary. -/
theorem selective_across : (task preserving (1/3)).Selective K := by certify

open Classical in
private theorem breaks_at_center {direction : List Rat} {fits : direction.length = 4}
    (flips : Margin.value { label := 1 } ((task direction (1/10) fits).steered [5/4] center) ≤ 0) :
    (task direction (1/10) fits).Breaks (.guardAfter 0) [5/4] center K where
  strengths := Box.contains_ofRat (box := [⟨5/4, 5/4⟩]) (by unfold Box.Contains Interval.Contains; decide +kernel)
  inside := Box.contains_ofRat (box := .around center (1/10)) (by unfold Box.Contains Interval.Contains; decide +kernel)
  fails holds := by
    have leads := holds _ rfl
    rw [Problem.steered_ofRat, Margin.value_ofRat, ← ofRat_zero, ofRat_lt] at leads
    exact Rat.not_le.mpr leads flips

/-- On the first box, the target's own gradient flips the guard. -/
theorem unconstrained_breaks_guard : (task unconstrained (1/10)).Breaks (.guardAfter 0) [5/4] center K :=
  breaks_at_center (by decide +kernel)

/-- So does the random direction. -/
theorem random_breaks_guard : (task random (1/10)).Breaks (.guardAfter 0) [5/4] center K :=
  breaks_at_center (by decide +kernel)

/-- Neither is selective. -/
theorem baselines_not_selective :
    ¬ (task unconstrained (1/10)).Selective K ∧ ¬ (task random (1/10)).Selective K :=
  ⟨unconstrained_breaks_guard.not_selective, random_breaks_guard.not_selective⟩

end Steering.Examples.Controlled
