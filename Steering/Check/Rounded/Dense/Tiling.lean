import Steering.Check.Rounded.Dense.Matrix
import Steering.Packed.Respace
import Steering.Spec.Rounding

/-! # Rounding weights, a tile at a time -/

namespace Steering.Rounded
open Packed

/-- A rational in fixed point, rounded towards zero. -/
structure Scalar where
  /-- Its positive part. -/
  plus : Nat
  /-- Its negative part. -/
  minus : Nat
  /-- 0 if nothing was lost, and otherwise 1. -/
  error : Nat
  deriving DecidableEq, Repr, Inhabited

/-- Rounds `q` to `fraction` bits after the point. -/
def Scalar.of (fraction : Nat) (q : Rat) : Scalar := raw%
  q.casesOn fun num den _ _ => num.casesOn
    (fun n => ⟨n <<< fraction / den, 0, 1 - (1 - n <<< fraction % den)⟩)
    fun n => ⟨0, (n + 1) <<< fraction / den, 1 - (1 - (n + 1) <<< fraction % den)⟩

/-- Rounds a weight. Fails if it is out of range. -/
def Scalar.inRange (precision : Precision) (q : Rat) : Option Scalar := raw%
  (Scalar.of precision.fraction q).casesOn fun plus minus error =>
    bif precision.offset ≤ plus + minus then none else some ⟨plus, minus, error⟩

/-- Encloses `q`. -/
def Bias.of (precision : Precision) (q : Rat) : Bias := raw%
  (Scalar.of precision.fraction q).casesOn fun plus minus error =>
    ⟨precision.offset + error + plus - minus, precision.offset + error + minus - plus⟩

/-- How to read weights from rows of digits: `(digit * factor + addend) >>> shift` is the rounded weight,
raised by the offset. -/
structure Digits where
  /-- The bits of a digit. -/
  bits : Nat
  /-- What a digit is multiplied by. -/
  factor : Nat
  /-- What is then added. -/
  addend : Nat
  /-- How many bits are then dropped. -/
  shift : Nat

/-- The width of the lanes in which digits are rounded. -/
def Digits.width (digits : Digits) (precision : Precision) : Nat :=
  max (max digits.bits precision.width) (digits.shift + precision.bits + 1)

/-- The rounded weights, as `count` sheets of `2 ^ depth` columns. -/
@[inline] def Digits.sheets (digits : Digits) (precision : Precision) (height depth count : Nat)
    (rows : List Nat) : List Nat := raw%
  let wide := digits.width precision
  let lanes := 2 ^ depth
  let unit := ones wide (lanes * height)
  let up := widening digits.bits wide depth height
  let down := bif wide == precision.width then []
    else widening precision.width wide ((lanes * height).log2 + 1) 1
  fold (toSheets (digits.bits * lanes) (lanes * wide) height count rows) [] fun sheet rest =>
    narrow down ((widen up sheet * digits.factor + unit * digits.addend) >>> digits.shift &&&
      unit * (1 <<< (precision.bits + 1) - 1)) :: rest

/-- The tile of the first `columns` columns of a sheet of raised weights. -/
def Tile.of (precision : Precision) (layout : Layout) (columns sheet : Nat) : Tile := raw%
  let kept := layout.firsts * (1 <<< (precision.width * columns) - 1)
  let plus := positives precision.bits layout.zero sheet
  ⟨plus &&& kept, plus + layout.zero - sheet &&& kept,
    force columns fun columns => fold (List.range columns) [] fun column rest => precision.width * column :: rest⟩

/-- The base-2 logarithm of the lanes in a row of a sheet. A product costs time for each lane in
proportion to this length, and a fixed time for each sheet. -/
def sheetDepth (height : Nat) : Nat := raw% bif height ≤ 16 then 6 else bif height ≤ 96 then 5 else 4

/-- The matrix whose weights are the first `columns` digits of `rows`, in tiles of `2 ^ depth` lanes. `height` is
the length of `bias`. -/
def Matrix.of (precision : Precision) (depth : Nat) (digits : Digits) (height columns : Nat) (rows : List Nat)
    (bias : List Bias) : Option Matrix := raw%
  let lanes := 2 ^ depth
  let layout := Layout.of precision height lanes
  let count := (columns + lanes - 1) / lanes
  let tiles := zipped (fun tile => Tile.of precision layout (min lanes (columns - lanes * tile))) (List.range count)
    (digits.sheets precision height depth count rows)
  bif height == lengthOf rows && columns ≤ 1 <<< precision.headroom then
    some ⟨height, columns, lanes, tiles, fold tiles 0 fun tile sum => sum + tile.excess precision layout, bias⟩
  else none

/-- How to round the digits of `Weights.packed`. Fails if some digit would be out of range. -/
def Digits.of (precision : Precision) (bits denominator : Nat) : Option Digits := raw%
  let exact := denominator.log2 - precision.fraction
  let shift := bif (precision.unit <<< exact) % denominator == 0 then exact else bits
  let factor := precision.unit <<< shift / denominator
  let reach := 2 ^ (bits - 1) * factor
  bif 1 ≤ bits && 1 ≤ denominator && reach + 1 <<< shift ≤ precision.offset <<< shift then
    some ⟨bits, factor, precision.offset <<< shift + 1 <<< shift / 2 - reach, shift⟩
  else none

/-- A row of rationals as digits of a lane's width. Fails if one is out of range. -/
def packRow (precision : Precision) (row : List Rat) : Option Nat := raw%
  fold row (some 0) fun q rest => (Scalar.of precision.fraction q).casesOn fun plus minus _ =>
    bif precision.offset ≤ plus + minus then none
    else rest.casesOn none fun above => some (precision.offset + plus - minus + above <<< precision.width)

end Steering.Rounded
