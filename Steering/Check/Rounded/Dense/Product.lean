import Steering.Packed.Basic

/-!
# Weights times coefficients

A column of weights, with one in each row of a sheet, times a *run* of a source's coefficients is their
outer product. This adds those up over the sources, modulo `top`, the size of a sheet. A run is `stride`
bits of a row, and `blankRow` is the row whose coefficients are all zero.
-/

namespace Steering.Rounded
open Packed

/-- A source whose row is not zero. -/
structure Live where
  /-- The row. -/
  row : Nat
  /-- Its weights, with their signs, in the first lane of each row of a sheet, modulo the sheet's size. -/
  column : Nat

variable (top stride blankRow : Nat) (live : List Live)

/-- The product for the run at bit `start`, with no test on any source. `negated` is minus the sum of the
columns, and takes off the offsets of all the coefficients at once. -/
def denseProduct (negated start : Nat) : Nat := raw%
  foldWith live 0 (x := start) (fun start source sum => sum + source.row >>> start % (1 <<< stride) * source.column) +
    blankRow >>> start % (1 <<< stride) * negated

/-- The same product, where most sources have only zeros in the run. -/
def sparseProduct (start : Nat) : Nat := raw%
  foldWith live 0 (x := (start, blankRow >>> start % (1 <<< stride))) fun (start, blank) source sum =>
    let run := source.row >>> start % (1 <<< stride)
    bif run == blank then sum
    else bif run ≤ blank then sum + (blank - run) * (top - source.column % top)
    else sum + (run - blank) * source.column

/-- Has the source a coefficient that is not zero in the `size` bits from `start` on? -/
@[inline] def Live.touches (source : Live) (start size : Nat) : Bool := raw%
  bif source.row >>> start % (1 <<< size) == blankRow >>> start % (1 <<< size) then false else true

/-- The sources that touch the eight runs from number `8 * window` on. -/
def touching (window : Nat) : List Live := raw%
  fold live [] fun source rest =>
    bif source.touches blankRow (stride * 8 * window) (stride * 8) then source :: rest else rest

/-- Minus the sum of the columns. -/
def negatedColumns : Nat := raw% top - fold live 0 (fun source sum => sum + source.column) % top

/-- The product for one of so many `runs`. The variables of earlier nodes are in all the sources, and a
source's own variable is in no other, so the first source and the last tell which kind the run holds.
The other two ways each take one more walk over the sources, which pays only over several runs. -/
def product (negated runs run : Nat) : Nat := raw%
  let touches (live : List Live) := live.casesOn false fun source _ => source.touches blankRow (stride * run) stride
  bif 5 ≤ runs && touches live && touches (reversed live) then denseProduct stride blankRow live negated (stride * run)
  else bif runs ≤ 16 then sparseProduct top stride blankRow live (stride * run)
  else force (run / 8) fun window =>
    sparseProduct top stride blankRow (touching stride blankRow live window) (stride * run)

end Steering.Rounded
