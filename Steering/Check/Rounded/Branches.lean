import Steering.Check.Rounded.Facts

/-! # Refuting facts by cases on the signs of ReLUs -/

namespace Steering.Rounded
open Packed

/-- A ReLU that was relaxed: `value` encloses the ReLU of what `sum` encloses. -/
structure Kink where
  /-- The form before the ReLU. -/
  sum : Form
  /-- The form after it. -/
  value : Form
  deriving Inhabited

namespace Frame
variable (frame : Frame)

/-- The bound on `h - z`. -/
def excess (kink : Kink) : Nat := raw% frame.above kink.value + frame.below kink.sum

/-- The fact `-h ≥ 0`, true where the ReLU is inactive. -/
def inactive (kink : Kink) : Nat := frame.below kink.value

/-- The fact `z - h ≥ 0`, true where the ReLU is active. -/
def active (kink : Kink) : Nat := raw% frame.above kink.sum + frame.below kink.value

/-- Is the sum of facts negative on all of the variables' box? -/
@[inline] def contradicts (sum : Nat) : Bool := raw% frame.peak sum frame.offset + 1 ≤ frame.offset

/-- Does the tree show that the facts and the assumptions cannot all hold? -/
def refutes (kinks : List Kink) (facts : Facts) : Branches → (assumed : List Nat) → Bool
  | .leaf combination multipliers, assumed =>
    frame.contradicts (combineAssumed multipliers (combine combination facts) assumed)
  | .split index inactive active, assumed =>
    (after kinks index).casesOn false fun kink _ =>
      refutes kinks facts inactive (frame.inactive kink :: assumed) &&
        refutes kinks facts active (frame.active kink :: assumed)

end Frame
end Steering.Rounded
