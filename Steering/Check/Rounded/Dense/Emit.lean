import Steering.Check.Rounded.Frame
import Steering.Packed.Transpose

/-! # From sheets to forms -/

namespace Steering.Rounded
open Packed

/-- The `up` and `down` of a constant's form. -/
structure Bias where
  /-- The constant, rounded up and raised by the offset. -/
  up : Nat
  /-- Its negative, likewise. -/
  down : Nat
  deriving DecidableEq, Repr, Inhabited

/-- One sheet whose rows start with the last lanes of the rows of these sheets. -/
def lastLanes (width stride height : Nat) (sheets : List Nat) : Nat := raw%
  let mask := ones stride height * (1 <<< width - 1)
  fold sheets 0 fun sheet later => (sheet >>> (stride - width) &&& mask) + later <<< width

/-- Cuts the sheets of coefficients into forms. The other four hold dot products, and need rows of four lanes.
`error` is added to each `up` and `down`, before they are rounded down. -/
def emit (frame : Frame) (stride height error up down excess spread : Nat) (sheets : List Nat)
    (bias : List Bias) : List Form := raw%
  let above := frame.zero >>> (stride * lengthOf sheets) <<< (stride * lengthOf sheets)
  let (width, fraction) := (frame.width, frame.fraction)
  let dot (line k : Nat) := (line % (1 <<< stride)) >>> (width * k) % (1 <<< width)
  withRows stride height (lastLanes width stride height [up, down, excess, spread] :: sheets) (items := bias)
    fun (bias : Bias) line =>
      let excess := dot line 2
      ⟨(line >>> stride + above) % (1 <<< (width * frame.capacity)),
        (dot line 0 + error + bias.up <<< fraction - excess) >>> fraction,
        (dot line 1 + error + bias.down <<< fraction - excess) >>> fraction, dot line 3 >>> fraction + 1⟩

end Steering.Rounded
