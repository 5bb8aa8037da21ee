import Steering.Packed.Basic

/-!
# Between rows and sheets

A *sheet* holds a few lanes of every row of a matrix, one row after another. So to cut rows into sheets,
or sheets into rows, is to transpose a matrix whose entries are runs of bits. Entry by entry that would
take the kernel a step for each. Swapping halves takes about one for each row and each sheet.
-/

namespace Steering.Packed

/-- Joins each of the first `n` numbers with its partner among the `others`, or with 0. -/
@[inline] def pairUp (join : Nat → Nat → Nat) (n : Nat) (list others : List Nat) : List Nat := raw%
  fold list (fun _ _ => []) (fun a next left others => bif left == 0 then [] else
    others.casesOn (join a 0 :: next (left - 1) []) fun b rest => join a b :: next (left - 1) rest) n others

/-- Transposes squares of `2 ^ depth` by `2 ^ depth` entries of `size` bits. Each square takes one line from
each of the `rows`, at a bit of `firsts`. Its columns start at the same bit, with their entries `stride` bits
apart. Gives the first `wanted` columns, in front of `later`. -/
def transpose (size stride : Nat) : (depth wanted firsts : Nat) → (rows later : List Nat) → List Nat
  | 0, wanted, firsts, rows, later => raw%
    bif wanted == 0 then later else (rows.headD 0 &&& firsts <<< size - firsts) :: later
  | depth + 1, wanted, firsts, rows, later => raw%
    let half := 2 ^ depth
    let (low, high) := (size * half, stride * half)
    let mask := firsts <<< low - firsts
    let firsts := firsts + firsts <<< high
    bif wanted == 0 then later else
      transpose size stride depth wanted firsts
        (pairUp (fun a b => (a &&& mask) + (b &&& mask) <<< high) half rows (after rows half)) <|
        transpose size stride depth (wanted - half) firsts
          (pairUp (fun a b => (a >>> low &&& mask) + (b >>> low &&& mask) <<< high) half rows (after rows half)) later

/-- Lays `2 ^ depth` squares of `side` rows side by side, `length` bits apart, from row number `first` on. -/
def abreast (side length : Nat) (rows : List Nat) : (depth first : Nat) → List Nat
  | 0, first => force first (after rows)
  | depth + 1, first => raw%
    let bits := length * 2 ^ depth
    pairUp (fun a b => a % (1 <<< bits) + b <<< bits) side (abreast side length rows depth first)
      (abreast side length rows depth (first + side * 2 ^ depth))

/-- The least depth whose squares have `n` lines. -/
def depthFor (n : Nat) : Nat := raw% (2 * n - 1).log2

/-- `count` sheets, whose rows are `stride` bits apart. Each takes the next `size` bits of the `height` rows.
A few small sheets are quicker to fill row by row. -/
def toSheets (size stride height count : Nat) (rows : List Nat) : List Nat := raw%
  bif count ≤ 2 && height ≤ 64 then
    fold (List.range count) [] fun c later =>
      fold rows 0 (fun row above => row >>> (size * c) % (1 <<< size) + above <<< stride) :: later
  else force (depthFor (count + (8 - count))) fun depth =>
    let length := stride * 2 ^ depth
    let squares := (height + 2 ^ depth - 1) / 2 ^ depth
    transpose size stride depth count (ones length squares) (abreast (2 ^ depth) length rows (depthFor squares) 0) []

/-- The first `height` rows of the sheets, and perhaps some more, each with `stride` bits from every sheet.
A square has a price of its own, so a few sheets are padded. A shift copies its number, so sixteen squares
share one. -/
def toRows (stride height : Nat) (sheets : List Nat) : List Nat := raw%
  force (depthFor (lengthOf sheets + ((bif height ≤ 96 then 4 else 8) - lengthOf sheets))) fun depth =>
    let length := stride * 2 ^ depth
    let squares := (height + 2 ^ depth - 1) / 2 ^ depth
    let columns := transpose stride stride depth (2 ^ depth) (ones length squares) sheets []
    fold (List.range squares) [] fun square later => force (square / 16) fun window =>
      fold columns later fun column rest =>
        (column >>> (length * 16 * window) % (1 <<< (length * 16))) >>> (length * (square % 16)) % (1 <<< length) :: rest

/-- Applies `f` to each of the `height` items and its row. A few small sheets are quicker to read one by one. -/
@[inline] def withRows {α β : Type} (stride height : Nat) (sheets : List Nat) (f : α → Nat → β) (items : List α) :
    List β := raw%
  bif lengthOf sheets ≤ 3 && height ≤ 64 then
    fold items (fun _ => []) (fun item next i => f item (foldWith sheets 0 (x := stride * i) fun start sheet above =>
      sheet >>> start % (1 <<< stride) + above <<< stride) :: next (i + 1)) 0
  else zipped f items (toRows stride height sheets)

end Steering.Packed
