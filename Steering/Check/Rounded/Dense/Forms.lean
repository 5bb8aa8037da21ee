import Steering.Check.Rounded.Dense.Tiling

/-! # Arithmetic on single forms -/

namespace Steering.Rounded
open Packed

/-- The least number that is too large for a row. -/
def Frame.top (frame : Frame) : Nat := raw% 1 <<< (frame.width * frame.capacity)

/-- A bound on the magnitude of what the form encloses, raised by the offset. -/
def Form.size (form : Form) : Nat := raw%
  form.casesOn fun _ up down spread => spread + (up + (down - up))

/-- The form of a sum. Fails if a coefficient overflows. -/
def Form.plus (frame : Frame) (left right : Form) : Option Form := raw%
  left.casesOn fun row up down spread => right.casesOn fun row' up' down' spread' =>
    let up := up + up' - frame.offset
    let down := down + down' - frame.offset
    bif row' == frame.zero then some ⟨row, up, down, spread⟩
    else bif row == frame.zero then some ⟨row', up, down, spread'⟩
    else (rescale frame.bits 0 frame.ones frame.top (row + row' + (frame.top - frame.zero) * 2)).casesOn
      none fun row => some ⟨row, up, down, frame.spread row⟩

/-- The form of a multiple. Fails if a coefficient overflows. -/
def Form.times (frame : Frame) (weight : Scalar) (form : Form) : Option Form := raw%
  weight.casesOn fun plus minus error =>
    bif plus == frame.unit && minus + error == 0 then some form else
    form.casesOn fun row up down _ =>
      let raise := error * (form.size - frame.offset) + (frame.slack + 1 + frame.offset) * frame.unit
      let excess := (plus + minus) * frame.offset
      let up' := (plus * up + minus * down + raise - excess) >>> frame.fraction
      let down' := (plus * down + minus * up + raise - excess) >>> frame.fraction
      (rescale frame.bits frame.fraction frame.ones frame.top
        (plus * (row + (frame.top - frame.zero)) + minus * (frame.top + frame.zero - row))).casesOn
          none fun row => some ⟨row, up', down', frame.spread row⟩

/-- The form of any number that is no larger in magnitude than what `form` encloses. -/
def Form.hull (frame : Frame) (form : Form) : Form := raw% ⟨frame.zero, form.size, form.size, 0⟩

/-- A tolerance in fixed point. -/
structure Allowance where
  /-- The numerator of the relative error. -/
  numerator : Nat
  /-- Its denominator. -/
  denominator : Nat
  /-- The absolute error, rounded up. -/
  absolute : Nat
  /-- Magnitudes must stay below this. -/
  limit : Nat
  deriving DecidableEq, Repr, Inhabited

/-- Rounds a tolerance, on the safe side. -/
def Allowance.of (precision : Precision) (tolerance : Tolerance) : Allowance :=
  ⟨tolerance.relative.num.toNat, tolerance.relative.den,
    (Scalar.of precision.fraction tolerance.absolute).plus + 1,
    (Scalar.of precision.fraction tolerance.limit).plus⟩

/-- Loosens the form of a sum by the error allowed for the magnitude that `sizes` encloses. -/
def Allowance.loosen (allowance : Allowance) (frame : Frame) (form sizes : Form) : Option Form := raw%
  let size := sizes.size - frame.offset
  let error := size * allowance.numerator / allowance.denominator + 1 + allowance.absolute
  bif allowance.limit ≤ size then none
  else form.casesOn fun row up down spread => some ⟨row, up + error, down + error, spread⟩

end Steering.Rounded
