import Steering.Examples.Kink
import Steering.Examples.NoShift
import Steering.Theory.AffineTail
import Steering.Theory.Intervals
import Steering.Theory.Rotation
import Steering.Theory.Testing

/-!
# The hypotheses can be met

Each general theorem about intervals, tests, rotation, curvature and affine tails is applied to a small
network. Where a hypothesis looks optional, a second example shows that it is not.
-/

namespace Steering.Examples

/-! ## Intervals -/

private def narrow : Problem := { window 1 4 with box := [⟨1, 3/2⟩], box_ok := by decide +kernel }

private theorem narrow_selective : narrow.Selective Rat :=
  Problem.selective_of_byIntervals (by decide +kernel)

/-! ## Testing: a selective problem has a twin that passes the same tests and is not selective -/

example : narrow.Selective Rat ∧ ∃ other : Problem, other.box = narrow.box ∧
    other.steered [4] [(5/4 : Rat)] = narrow.steered [4] [5/4] ∧ ¬ other.Selective Rat := by
  obtain ⟨other, box, _, _, _, _, agrees, fails⟩ :=
    narrow.exists_agrees_not_selective (K := Rat) (by decide +kernel) [([4], [5/4])]
  exact ⟨narrow_selective, other, box, (agrees _ _ (.head _) rfl).2, fails⟩

/-! ## Rotation -/

private def turn : Site := { value := 0, direction := [0, 5], edit := .rotate (3/5) (4/5) }

example : normSq (turn.apply 0 [5, 0]) = normSq [(5 : Rat), 0] :=
  (Site.normSq_rotate_eq_iff (site := turn) (h := [5, 0]) rfl (by decide +kernel) rfl).mpr (.inr (by decide +kernel))

example : normSq (turn.apply 0 [1, 0]) ≠ normSq [(1 : Rat), 0] :=
  mt (Site.normSq_rotate_eq_iff (site := turn) (h := [1, 0]) rfl (by decide +kernel) rfl).mp
    (by decide +kernel)

/-- The two sides of `Network.rotate_eq_add`, for the angle with cosine 3/5. -/
private abbrev RotatesAsAdds (network : Network) (k : Nat) (v : List Rat) (x : List Rat) : Prop :=
  network.evalWith (intervene [⟨[{ value := k, direction := v, edit := .rotate (3/5) (4/5) }], ⟨0, 0⟩⟩] [0]) x =
    ((network.divideBiases k (3/5)).evalWith
      (intervene [⟨[{ value := k, direction := v }], ⟨0, 0⟩⟩] [(ofRat (4/5) + 0) / ofRat (3/5)]) x).map
      (ofRat (3/5) * ·)

example (v x : List Rat) : RotatesAsAdds narrow.network 1 v x :=
  Network.rotate_eq_add narrow.network_ok (by unfold Network.CutAt; decide +kernel) (by decide +kernel) ..

-- The kink's output reads its input too, so value 1 is no cut.
example : ¬ RotatesAsAdds (kink 1 1 1 1).network 1 [1] [1, 0] := by decide +kernel

/-! ## Curvature: margin 1 and curvature 1/2 keep the guard up to strength 2, and no further -/

example : 0 < Margin.value { label := 2 } ((kink 1 1 1 1).steered [(199/100 : Rat)] [1, 0]) :=
  Problem.guard_of_curvature (κ := 1/2)
    ((kink_curvature_iff (by decide +kernel) (by decide +kernel)).mpr (by decide +kernel))
    (by decide +kernel) (by decide +kernel)

example : Margin.value { label := 2 } ((kink 1 1 1 1).steered [(2 : Rat)] [1, 0]) = 0 := by decide +kernel

example := curvature_limit_tight (K := Rat) (κ := 1/2) (m := 1) (α := 2)
  (by decide +kernel) (by decide +kernel) (by decide +kernel)

/-! ## Affine tails -/

example (α x : Rat) : (narrow.steered [α] [x]).getD 0 0 - (narrow.network.eval [x]).getD 0 0 = α * 1 :=
  (Network.effect_of_affineAfter narrow.network_ok (site := { value := 1, direction := [1] }) rfl
    (by unfold Network.AffineAfter; decide +kernel) ⟨4, 4⟩ α (x := [x]) (x' := [0]) rfl 0).trans
    (congrArg _ (by decide +kernel))

-- With a ReLU after the site, the effect depends on the input.
example : let effect (content : Rat) :=
      ((kink 1 1 1 1).steered [1] [content, 0]).getD 2 0 - ((kink 1 1 1 1).network.eval [content, 0]).getD 2 0
    effect 0 = -1 ∧ effect 1 = 0 := by
  decide +kernel

end Steering.Examples
