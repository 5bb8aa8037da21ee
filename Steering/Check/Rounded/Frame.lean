import Steering.Check.Certificate
import Steering.Packed.Basic

/-! # The layout of packed rows on one box -/

namespace Steering
open Packed

namespace Precision
variable (precision : Precision)

/-- The bits of a magnitude. -/
def bits : Nat := raw% precision.fraction + precision.integer

/-- The width of a lane, with room for a sum of products. -/
def width : Nat := raw% precision.bits * 2 + precision.headroom + 4

/-- The fixed-point 1. -/
def unit : Nat := raw% 1 <<< precision.fraction

/-- What is added to a signed number, to store it as a natural one. -/
def offset : Nat := raw% 1 <<< precision.bits

end Precision

namespace Rounded

/-- The number format and the variables of one box. -/
structure Frame extends Precision where
  /-- The number of variables, and of lanes in a row. -/
  capacity : Nat
  /-- Their radii, packed last first, so that one product gives a dot product with them. -/
  radii : Nat
  deriving DecidableEq, Repr, Inhabited

namespace Frame
variable (frame : Frame)

/-- The radius of variable `v`. -/
def radius (v : Nat) : Nat := raw% lane frame.width frame.radii (frame.capacity - 1 - v)

/-- A 1 for each variable. -/
def ones : Nat := Packed.ones frame.width frame.capacity

/-- The row whose coefficients are all zero. -/
def zero : Nat := raw% frame.ones <<< frame.bits

/-- The bits that a row may use. -/
def mask : Nat := raw% frame.zero * 2 - frame.ones

/-- The sum of the lanes of `x`, each times its variable's radius. -/
def dot (x : Nat) : Nat := raw%
  (x * frame.radii) >>> (frame.width * (frame.capacity - 1)) % (1 <<< frame.width)

/-- The most that a row's value changes when each coefficient moves by one unit. -/
def slack : Nat := raw% frame.dot frame.ones >>> frame.fraction + 1

/-- A bound on the magnitude of a row's value. -/
def spread (row : Nat) : Nat := raw%
  frame.dot (distances frame.bits frame.zero row) >>> frame.fraction + 1

/-- The number 1 is a coefficient, and no dot product overflows its lane. -/
def valid : Bool := raw%
  1 ≤ frame.integer && frame.capacity ≤ 1 <<< frame.headroom &&
    frame.radii &&& frame.mask == frame.radii

end Frame

/-- An enclosure of a neuron `h` in fixed point: with `a` the value of `row` at the variables,
`a - down ≤ h ≤ a + up`. The coefficients, `up` and `down` are stored raised by the offset. Raising
`up` or `down` only loosens the enclosure, so they may be rounded up and saturate at 0. -/
structure Form where
  /-- One lane for the coefficient of each variable. -/
  row : Nat
  /-- How far the neuron can be above the row's value. -/
  up : Nat
  /-- How far it can be below. -/
  down : Nat
  /-- A bound on the magnitude of the row's value. -/
  spread : Nat
  deriving DecidableEq, Repr, Inhabited

end Rounded
end Steering
