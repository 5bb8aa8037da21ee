import Steering.Examples.Unfold
import Steering.Spec.Failure

/-!
# A box on which no shift is selective

Each input of the box can be steered selectively, and one shift flips the target on all of it. But
the box is wider than the window in which the target has flipped and the guard has not.
-/

namespace Steering.Examples
open Lean.Grind Std

/-- With `h = relu x` on `1 ≤ x ≤ 3`, the target is `h - 4` and the guard is `6 - h`. -/
def window (direction strength : Rat) : Problem where
  network := {
    inputs := 1
    blocks := [
      { terms := [⟨0, .dense [[1]]⟩], bias := [0], rectified := true },
      { terms := [⟨1, .dense [[1], [-1]]⟩], bias := [-4, 6], rectified := false }] }
  box := [⟨1, 3⟩]
  steers := [.add 1 [direction] strength]
  target := { label := 0, before := 1, after := 1 }
  guards := [{ label := 1 }]
  steers_ok := by simp [Steer.add, Site.wellFormed, Network.widths, Block.width]

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

section
variable [DecidableLE K]

/-- The target and guard margins of `window` at `x`, with any element of the field added to `h`. -/
def shifted (shift x : K) : K × K :=
  let y := (window 1 0).steered [shift] [x]
  ((window 1 0).target.value y, Margin.value { label := 1 } y)

/-- The two margins in closed form. -/
theorem shifted_eq (shift x : K) : shifted shift x = (relu x + shift - 4, 6 - relu x - shift) := by
  unfold_network [shifted, window]; grind

/-- Both conditions before steering hold, the shift 4 flips the target on the whole box, and each
input has a selective shift of its own. Still every shift fails somewhere on the box. -/
theorem window_no_shift :
    (∀ x : K, 1 ≤ x → x ≤ 3 → (shifted 0 x).1 ≤ -1 ∧ 0 < (shifted 0 x).2 ∧ 1 ≤ (shifted 4 x).1 ∧
      ∃ shift, 1 ≤ (shifted shift x).1 ∧ 0 < (shifted shift x).2) ∧
    ∀ shift : K, (shifted shift 1).1 < 1 ∨ (shifted shift 3).2 ≤ 0 := by
  simp only [shifted_eq]
  exact ⟨fun x _ _ => ⟨by grind [relu], by grind [relu], by grind [relu], 5 - x, by grind [relu]⟩,
    by grind [relu]⟩

end

omit [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
private theorem inside {direction strength : Rat} (x : K) (low : 1 ≤ x) (high : x ≤ 3) :
    (window direction strength).box.Contains [x] :=
  contains_one.mpr ⟨x, rfl, by simpa only [Interval.Contains, ofRat_numeral] using ⟨low, high⟩⟩

/-- However large a shift of `h` is allowed, none works. -/
theorem window_unsteerable (norm : Rat) : (window 1 0).Unsteerable 1 norm K := by
  intro shift _
  by_cases small : shift[0]?.getD 0 < 4
  · refine ⟨[1], .targetAfter, inside 1 (by grind) (by grind), ?_⟩
    unfold_network [window, Problem.Meets, Network.shifted]; grind [relu]
  · refine ⟨[3], .guardAfter 0, inside 3 (by grind) (by grind), ?_⟩
    unfold_network [window, Problem.Meets, Network.shifted]; grind [relu]

/-- **No direction and no strength is selective** for `window`. -/
theorem window_not_selective (direction strength : Rat) : ¬ (window direction strength).Selective K := by
  intro selective
  have fixed : (window direction strength).strengths.Contains [(ofRat strength : K)] :=
    contains_one.mpr ⟨_, rfl, le_refl _, le_refl _⟩
  have flips := selective.target_after _ _ fixed (inside 1 (by grind) (by grind))
  have holds := selective.guard_after _ (.head _) _ _ fixed (inside 3 (by grind) (by grind))
  revert flips holds
  unfold_network [window]; grind [relu]

end Steering.Examples
