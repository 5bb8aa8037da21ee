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

/-- The fact that `h` lies under the upper line of a tighter envelope. -/
def roof (facts : Facts) (kink : Kink) (slope : Nat) (lower upper : Combination) : Nat := raw%
  let low := frame.tighten facts lower (frame.excess kink)
    (kink.value.spread + kink.value.up + (kink.sum.spread + kink.sum.down) - frame.offset)
  frame.above (frame.envelope kink.sum slope (frame.high facts upper kink.value) low) +
    frame.below kink.value

/-- Is the combination of facts negative on all of the variables' box? -/
def contradicts (facts : Facts) (combination : Combination) : Bool := raw%
  frame.peak (combine combination facts) frame.offset + 1 ≤ frame.offset

/-- Does the tree show that the facts cannot all hold? -/
def refutes (kinks : List Kink) : Branches → Facts → Bool
  | .leaf combination, facts => frame.contradicts facts combination
  | .split index inactive active, facts =>
    (after kinks index).casesOn false fun kink _ =>
      refutes kinks inactive (facts.push (frame.inactive kink)) &&
        refutes kinks active (facts.push (frame.active kink))
  | .tighten index slope lower upper rest, facts =>
    (after kinks index).casesOn false fun kink _ =>
      refutes kinks rest (facts.push (frame.roof facts kink slope lower upper))

end Frame
end Steering.Rounded
