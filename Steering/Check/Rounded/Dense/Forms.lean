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

/-- A block's tolerance in fixed point. The relative error of a sum is spread over what it adds up, so the
magnitude of the sum is never computed. -/
structure Allowance where
  /-- The relative error, times `2 ^ 64` and rounded up. -/
  factor : Nat
  /-- For each neuron, the relative error of its bias and the absolute error, rounded up. -/
  errors : List Nat
  /-- At most the relative error of the greatest magnitude allowed. -/
  limit : Nat
  deriving DecidableEq, Repr, Inhabited

/-- `factor / 2 ^ 64` of `size`, rounded up. -/
@[inline] def portion (factor size : Nat) : Nat := raw% (size * factor) >>> 64 + 1

/-- Rounds the tolerance of a block with this bias, on the safe side. -/
def Allowance.of (precision : Precision) (bias : List Bias) (tolerance : Tolerance) : Allowance := raw%
  let factor := (Scalar.of 64 tolerance.relative).plus + 1
  let absolute := (Scalar.of precision.fraction tolerance.absolute).plus + 1
  ⟨factor, fold bias [] fun bias rest => bias.casesOn fun up down =>
      (portion factor (up + (down - up) - precision.offset) + absolute) :: rest,
    ((Scalar.of precision.fraction tolerance.limit).plus * factor) >>> 64⟩

/-- The form with `error` more room on each side. -/
@[inline] def Form.widen (form : Form) (error : Nat) : Form := raw%
  form.casesOn fun row up down spread => ⟨row, up + error, down + error, spread⟩

/-- Widens the form of a source by its relative error. -/
def Form.blur (frame : Frame) (factor : Nat) (form : Form) : Form := raw%
  form.widen (portion factor (form.size - frame.offset))

/-- Adds the `error` that the blurred sources of a sum leave out. Their part of the error is in the form,
so a small form shows that the magnitude is within the limit. -/
def Form.loosen (frame : Frame) (limit : Nat) (form : Form) (error : Nat) : Option Form := raw%
  bif limit ≤ form.size - frame.offset + error then none else some (form.widen error)

end Steering.Rounded
