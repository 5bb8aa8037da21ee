import Steering.Theory.Float32

/-! The rounding hypothesis admits what float32 does, and the tolerance is not vacuous. -/

namespace Test.Float32
open Steering Binary32

local instance (z bound : Rat) : Decidable (Within z bound) := inferInstanceAs (Decidable (_ ∧ _))
local instance (exact rounded : Rat) : Decidable (Rounds exact rounded) := inferInstanceAs (Decidable (_ → _))
local instance (k : Nat) (terms : List Rat) (computed : Rat) : Decidable (Arithmetic.float32.Sums k terms computed) :=
  inferInstanceAs (Decidable (_ → _))

-- The nearest float32 to a tenth, and the neighbour beyond it.
example : Rounds (0.1 : Rat) (13421773 / 2 ^ 27) := by decide +kernel
example : ¬ Rounds (0.1 : Rat) (13421774 / 2 ^ 27) := by decide +kernel

-- A subnormal result may be flushed to zero, and a larger one may not.
example : Rounds (1 / 2 ^ 127 : Rat) 0 := by decide +kernel
example : ¬ Rounds (1 / 2 ^ 125 : Rat) 0 := by decide +kernel

theorem term (t : Rat) : Adds 0 [t] t := .fused (.exact 0)

/-- From the left, the 1 is lost. -/
theorem lost : Adds 0 [(2 ^ 24 : Rat), 1, -2 ^ 24] 0 :=
  have first : Adds 0 [(2 ^ 24 : Rat), 1] (2 ^ 24) := .add (term (2 ^ 24)) (term 1) (by decide +kernel)
  first.add (term (-2 ^ 24)) (by decide +kernel)

/-- In another order it is kept. -/
example : Adds 0 [(2 ^ 24 : Rat), 1, -2 ^ 24] 1 :=
  .reorder (.add (.add (total := 0) (term (2 ^ 24)) (term (-2 ^ 24)) (by decide +kernel)) (term 1) (by decide +kernel))
    (.cons _ (.swap ..))

example : Arithmetic.float32.Sums 3 [(2 ^ 24 : Rat), 1, -2 ^ 24] 0 := lost.sums (Nat.le_refl 3)

/-- No order gives a result far from the sum. -/
example : ¬ Adds 0 [(2 ^ 24 : Rat), 1, -2 ^ 24] 8 := fun adds =>
  absurd (adds.sums (Nat.le_refl 3)) (by decide +kernel)

/-- A site whose strength of a tenth is converted before it is used. -/
example : Site.Executes { value := 0, direction := [2] } .float32 (0.1 : Rat) [0] [13421773 / 2 ^ 26] := by
  have converts : Converts (ofRat 1 * 0.1 : Rat) 2 ((1 + 1 / 2 ^ 26) * (ofRat 1 * 0.1)) :=
    .step _ (.exact 1) (by decide +kernel)
  refine Site.executes_of_adds rfl (.fused converts) rfl fun | 0, _ => ?_
  exact .add (left := [_]) (.fused (.exact 1)) (.fused (.exact 1)) (by decide +kernel)

/-- Ablating the only neuron, where `h·v`, the factor and the result all happen to be exact. -/
example : Site.Executes { value := 0, direction := [2], edit := .ablate } .float32 (0 : Rat) [3] [0] := by
  refine Site.executes_of_addsAmount (amount := -3 / 2) ⟨6, ?_, ?_⟩ rfl fun | 0, _ => ?_
  · exact .rounded (.exact 1) (by decide +kernel)
  all_goals exact .add (left := [_]) (.fused (.exact _)) (.fused (.exact _)) (by decide +kernel)

end Test.Float32
