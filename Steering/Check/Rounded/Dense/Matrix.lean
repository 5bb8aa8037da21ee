import Steering.Check.Rounded.Dense.Emit
import Steering.Check.Rounded.Dense.Product
import Steering.Packed.Checked

/-!
# A matrix times forms

All the work is done on *sheets*: numbers with one row of `lanes` lanes for each neuron. The weights are
cut into such sheets, the *tiles*, and the result is computed as one sheet for each `lanes` variables.

* A column of a tile times `lanes` coefficients of a source is their outer product, as a sheet.
* A tile times `lanes` numbers, packed last first, has a dot product in the last lane of each row.
-/

namespace Steering.Rounded
open Packed

/-- Consecutive columns of the rounded weights. -/
structure Tile where
  /-- The sheet of their positive parts. -/
  plus : Nat
  /-- The sheet of their negative parts. -/
  minus : Nat
  /-- The bit at which each column starts. -/
  starts : List Nat
  deriving DecidableEq, Repr, Inhabited

/-- Weights, each within one unit of the true one, and a bias. -/
structure Matrix where
  /-- The number of neurons. -/
  height : Nat
  /-- The number of sources. -/
  columns : Nat
  /-- The lanes in a row of a sheet. -/
  lanes : Nat
  /-- The weights. -/
  tiles : List Tile
  /-- The magnitudes of the weights times the offset, as dot products. -/
  excess : Nat
  /-- One for each neuron. -/
  bias : List Bias
  deriving DecidableEq, Repr, Inhabited

/-- What one pass over the sources collects. -/
structure Reading where
  /-- For each neuron's `up`, a dot product with the sources' `up` and `down`. -/
  up : Nat
  /-- The same for its `down`. -/
  down : Nat
  /-- The sum of the sources' magnitudes, each raised by the offset. -/
  size : Nat
  /-- The sources that have coefficients. -/
  live : List Live

/-- The constants of the sheets of one matrix. -/
structure Layout where
  /-- The bits of a row. -/
  stride : Nat
  /-- The least number that is too large for a sheet. -/
  top : Nat
  /-- A 1 in the first lane of each row. -/
  firsts : Nat
  /-- A 1 in every lane. -/
  ones : Nat
  /-- The offset in every lane. -/
  zero : Nat

/-- The layout of `height` rows of `lanes` lanes. -/
def Layout.of (precision : Precision) (height lanes : Nat) : Layout := raw%
  let stride := precision.width * lanes
  let ones := Packed.ones precision.width (lanes * height)
  ⟨stride, 1 <<< (stride * height), Packed.ones stride height, ones, ones <<< precision.bits⟩

/-- The tile's weights, raised by the offset. -/
def Tile.raised (layout : Layout) (tile : Tile) : Nat := raw% tile.plus + layout.zero - tile.minus

/-- The magnitudes of the tile's weights times the offset, as dot products. -/
def Tile.excess (precision : Precision) (layout : Layout) (tile : Tile) : Nat := raw%
  (tile.plus + tile.minus) *
    fold tile.starts 0 fun start sum => sum + precision.offset <<< (layout.stride - precision.width - start)

/-- Reads the sources of one tile, then goes on to `next` with the rest. `ups` and `downs` are packed
last first. -/
def Tile.read (frame : Frame) (layout : Layout) (tile : Tile)
    (next : List Form → (ups downs size : Nat) → List Live → Option Reading) :
    List Form → (ups downs size : Nat) → List Live → Option Reading := raw%
  let blank := frame.zero
  let last := layout.stride - frame.width
  let raised := tile.raised layout
  let mask := layout.firsts * (1 <<< frame.width - 1)
  let lower := layout.top - layout.firsts * frame.offset
  fold tile.starts next fun start next forms ups downs size live =>
    forms.casesOn none fun form rest => form.casesOn fun row up down spread =>
      next rest (ups + up <<< (last - start)) (downs + down <<< (last - start))
        (size + (spread + (up + (down - up))))
        (bif row == blank then live else ⟨row, (raised >>> start &&& mask) + lower⟩ :: live)

/-- Reads the sources of all the tiles. Fails if they run out. -/
def read (frame : Frame) (layout : Layout) (tiles : List Tile) :
    List Form → (up down size : Nat) → List Live → Option Reading := raw%
  fold tiles (fun _ up down size live => some ⟨up, down, size, live⟩)
    fun tile next forms up down size live =>
      tile.read frame layout (fun rest ups downs =>
        next rest (up + (tile.plus * ups + tile.minus * downs))
          (down + (tile.plus * downs + tile.minus * ups))) forms 0 0 size live

/-- Are the first `columns` forms the variables themselves, from the one whose coefficient 1 is `unit`? -/
def areVariables (frame : Frame) (columns : Nat) (forms : List Form) : Bool := raw%
  let blank := frame.zero
  let width := frame.width
  fold forms (fun index => columns ≤ index) (fun form next index =>
    bif columns ≤ index then true
    else bif form.row == blank + frame.unit <<< (width * index) then next (index + 1) else false) 0

/-- The coefficients of the result, as sheets. -/
def Matrix.sheets (matrix : Matrix) (frame : Frame) (layout : Layout) (count : Nat) (forms : List Form)
    (live : List Live) : Option (List Nat) := raw%
  bif matrix.columns ≤ count && areVariables frame matrix.columns forms then
    some (fold matrix.tiles [] fun tile rest => tile.raised layout :: rest)
  else bif live.isEmpty then some [] else
    let runs := (count + matrix.lanes - 1) / matrix.lanes
    let negated := negatedColumns layout.top live
    mapAll (fun run => rescale frame.bits frame.fraction layout.ones layout.top
        (product layout.top layout.stride frame.zero live negated runs run)) (List.range runs)

/-- The magnitudes of the coefficients times the radii, as dot products. -/
def spreads (frame : Frame) (layout : Layout) (sheets : List Nat) : Nat := raw%
  let radii := frame.radii <<< layout.stride
  fold sheets (fun _ => 0) (fun sheet next start =>
    distances frame.bits layout.zero sheet * (radii >>> start % (1 <<< layout.stride)) +
      next (start - layout.stride)) (frame.width * frame.capacity)

/-- The forms of `weights · sources + bias`, where the sources use the first `count` variables. -/
def Matrix.apply (matrix : Matrix) (frame : Frame) (count : Nat) (forms : List Form) :
    Option (List Form) := raw%
  let layout := Layout.of frame.toPrecision matrix.height matrix.lanes
  (read frame layout matrix.tiles forms 0 0 0 []).casesOn none fun reading =>
    reading.casesOn fun up down size live =>
      bif 1 <<< frame.width ≤ size * frame.offset * 2 || matrix.lanes ≤ 3 then none else
      (matrix.sheets frame layout count forms live).casesOn none fun sheets =>
        let error := size - matrix.columns * frame.offset + (frame.slack + 1) * frame.unit
        some (emit frame layout.stride matrix.height error up down matrix.excess (spreads frame layout sheets)
          sheets matrix.bias)

end Steering.Rounded
