import Steering.Examples.NoShift
import Steering.Theory.Directions
import Steering.Theory.Radius

/-!
# Regions and directions, on small networks

Each theorem about regions and directions, applied to a network that meets its hypotheses.
-/

namespace Steering.Examples
open Lean.Grind Std

/-- With `h = relu x`, near `(1, 1)` the target is `h₀ + h₁ - 3` and the guard is `h₀ - 4/5`. A later ReLU,
which is off there, enters the guard once `h₀ + h₁ > 10`. The steering adds 2 to `h₁`. -/
def corner (radius : Rat) (box_ok : (Box.around [1, 1] radius).wellFormed := by decide +kernel) : Problem where
  network := {
    inputs := 2
    blocks := [
      { terms := [⟨0, .dense [[1, 0], [0, 1]]⟩], bias := [0, 0], rectified := true },
      { terms := [⟨1, .dense [[1, 0], [0, 1], [1, 1]]⟩], bias := [0, 0, -10], rectified := true },
      { terms := [⟨2, .dense [[1, 1, 0], [1, 0, -1]]⟩], bias := [-3, -4/5], rectified := false }] }
  box := .around [1, 1] radius
  steers := [.add 1 [0, 1] 2]
  target := { label := 0, before := 1/2, after := 1/2 }
  guards := [{ label := 1 }]
  box_ok := Bool.and_eq_true_iff.mpr ⟨rfl, box_ok⟩

/-- The pattern of `corner` at its centre, with or without steering. -/
def cornerPattern : Pattern := ⟨[[], [true, true], [true, true, false]]⟩

/-- The gradients at the site are `t = (1, 1)` and `g = (1, 0)`, so `p = (0, 1)`. -/
theorem corner_gradients :
    (corner 0).network.gradient cornerPattern 1 { label := 0 } = [1, 1] ∧
    (corner 0).network.gradient cornerPattern 1 { label := 1 } = [1, 0] ∧
    (corner 0).selectivePart cornerPattern 1 = [0, 1] := by
  decide +kernel

/-- The steering keeps the pattern at the centre, so the target moves by `α ⟨t, v⟩`. -/
example : (corner 0).target.value ((corner 0).steered [2] [1, 1]) =
    (corner 0).target.value ((corner 0).network.eval [1, 1]) + (2 : Rat) *
      inner 2 ((corner 0).network.gradient cornerPattern 1 { label := 0 }) (vector [0, 1]) :=
  Problem.margin_steered (problem := corner 0) (site := 1) rfl (by decide) rfl (by decide +kernel) (by decide +kernel)

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- Every row fits a box of radius `1/6`. -/
theorem corner_selective : (corner (1/6)).Selective K := Problem.selective_of_byRegion (by decide +kernel)

/-- So a smaller box and a lower threshold do too. -/
example : ({ corner (1/8) with
    target := { label := 0, before := 1/4, after := 1/2 }, target_ok := by decide +kernel } : Problem).Selective K :=
  corner_selective.mono {}

/-- The guard binds first, at `1/5`: the steering is selective on every smaller box, and not on that one. -/
theorem corner_selective_iff {ε : Rat} (nonneg : 0 ≤ ε) (ok) : (corner ε ok).Selective K ↔ ε < 1/5 := by
  have works : ∀ row ∈ (corner 0).regionRows [1, 1], row.Fits 2 0 := by decide +kernel
  have binds : (corner 0).MarginBindsFirst [1, 1] (1/2) := by decide +kernel
  have radius : (corner 0).regionRadius [1, 1] = some (1/5) := by decide +kernel
  have open' : ¬ ∀ row ∈ (corner 0).regionRows [1, 1], row.strict → row.Fits 2 (1/5) := by decide +kernel
  have rest : (corner 0).Centred [1, 1] 0 := by decide +kernel
  refine (Problem.selective_iff_radius (problem := corner ε ok) (center := [1, 1])
    ⟨nonneg, rfl, rest.2.2⟩ works binds).trans ?_
  exact ⟨fun within => (within _ radius).resolve_right (open' ·.2),
    fun less _ same => .inl (Option.some.inj (radius.symm.trans same) ▸ less)⟩

/-- The centre is inside its region and `p ≠ 0`, so a selective direction exists. -/
example : ∃ shift : List Rat, (corner 0).network.Keeps cornerPattern 1 shift [1, 1] ∧
    (corner 0).NoDrift 1 shift [1, 1] ∧ 0 < (corner 0).effect 1 (corner 0).target.toMargin shift [1, 1] :=
  (Problem.exists_selective_shift_iff (by decide) (by decide +kernel)).mpr (by decide +kernel)

/-- Raising the target by 2 with no drift costs a squared length of 4. Along `t` it would cost 2. -/
theorem corner_price : (corner 0).selectiveShift cornerPattern 1 2 = [0, 2] ∧
    ofRat (2 ^ 2 / (corner 0).selectivity cornerPattern 1) ≤ normSq ([0, 2] : List Rat) := by
  have same : (corner 0).selectiveShift cornerPattern 1 2 = [0, 2] := by decide +kernel
  have keeps : (corner 0).network.Keeps cornerPattern 1
      (((corner 0).selectiveShift cornerPattern 1 2).map ofRat : List Rat) [1, 1] := by decide +kernel
  have ⟨still, moves, _⟩ := Problem.selectiveShift_works (by decide) (by decide +kernel) keeps
  have price := (Problem.price_of_selectivity (δ := 2) (by decide) (by decide) keeps still (le_of_eq moves.symm)).1
  exact ⟨same, by simpa only [same, List.map, ofRat_rat] using price⟩

/-- `window`, where the target must reach `after`. -/
def windowTo (after : Rat) (pos : 0 < after := by decide) : Problem :=
  { window 1 0 with
    target := { label := 0, before := 1, after }
    target_ok := Bool.and_eq_true_iff.mpr ⟨by show (_ && decide ((0 : Rat) < 1)) = true; rfl, decide_eq_true pos⟩ }

/-- **Keeping the label asks less than zero drift.** In `window` the gradients are opposite, so `p = 0`;
yet at `x = 2` the shift 3 flips the target within the region, and the guard keeps its label. -/
theorem label_weaker_than_noDrift : (windowTo 1).selectivity ⟨[[], [true]]⟩ 1 = 0 ∧
    (windowTo 1).network.Keeps ⟨[[], [true]]⟩ 1 [3] [(2 : Rat)] ∧ (windowTo 1).KeepsLabels 1 [3] [(2 : Rat)] := by
  unfold Problem.KeepsLabels; decide +kernel

/-- If the target must reach 2, it needs all of the guard's margin, and `μ = 1` shows that no shift will do. -/
theorem label_impossible {shift : List Rat} (keeps : (windowTo 2).network.Keeps ⟨[[], [true]]⟩ 1 shift [2]) :
    ¬ (windowTo 2).KeepsLabels 1 shift [2] :=
  Problem.not_keepsLabels (by decide) keeps (by decide +kernel) (by decide +kernel) (fun _ => 1)
    (by decide +kernel) (by decide +kernel) (by decide +kernel)

/-- The same with the region's wall: the multipliers are 0 on the wall, and 1 on the target and the guard. -/
example : ¬ ∃ shift : List Rat, shift.length = 1 ∧
    (windowTo 2).network.Follows ⟨[[], [true]]⟩ (shiftAt 1 shift) [2] ∧ (windowTo 2).KeepsLabels 1 shift [2] :=
  (Problem.no_shift_iff_refutes (problem := windowTo 2) (site := 1) (by decide) rfl).mpr
    ⟨fun i => if i = 0 then 0 else 1, by decide +kernel, by decide +kernel, by decide +kernel⟩

end Steering.Examples
