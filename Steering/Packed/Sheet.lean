import Steering.Packed.Basic

/-!
# Matrices as one number

A *sheet* holds the rows of a matrix one after another. The kernel keeps every number that it computes,
so rows go into a sheet by halves, and come out of it a group at a time: one by one, each would cost a copy.
-/

namespace Steering.Packed

variable {α β γ : Type}

/-- Consecutive items of a list. -/
structure Group (α : Type) where
  /-- How many there are. -/
  size : Nat
  /-- The items. -/
  items : List α
  deriving DecidableEq, Repr

/-- Cuts a list into groups of at most `limit` items. -/
def groups (limit : Nat) (list : List α) : List (Group α) := raw%
  fold list [] fun item later => later.casesOn [⟨1, [item]⟩] fun group rest =>
    group.casesOn fun size items =>
      bif limit ≤ size then ⟨1, [item]⟩ :: later else ⟨size + 1, item :: items⟩ :: rest

/-- Some rows that are ready to be stacked, and those after them. -/
structure Stacker where
  /-- The sheet of their bits from `coarse + fine` on. -/
  sheet : (coarse fine : Nat) → Nat
  /-- The later rows. -/
  rest : List Nat

/-- Stacks `size` bits of each of the first `2 ^ depth` rows, `stride` bits apart. -/
def stacker (stride size : Nat) : (depth : Nat) → List Nat → Stacker
  | 0, rows => raw% rows.casesOn ⟨fun _ _ => 0, []⟩ fun row rest =>
    ⟨fun coarse fine => (row >>> coarse % (1 <<< (size * 9))) >>> fine % (1 <<< size), rest⟩
  | depth + 1, rows => raw%
    let first := stacker stride size depth rows
    first.rest.casesOn first fun _ _ =>
      let second := stacker stride size depth first.rest
      ⟨fun coarse fine => first.sheet coarse fine + second.sheet coarse fine <<< (stride * 2 ^ depth), second.rest⟩

/-- The sheet whose rows, `stride` bits apart, are the `size` bits from `start` on of each of `rows`.
Eight neighbouring sheets share one copy of each row. -/
@[inline] def stack (stride size : Nat) (rows : List Nat) (start : Nat) : Nat := raw%
  force (start / (size * 8) * (size * 8)) fun coarse =>
    (stacker stride size (rows.length.log2 + 1) rows).sheet coarse (start - coarse)

/-- Divides signed lanes by `2 ^ shift`, rounding down, and raises them by `2 ^ bits`. Fails unless they
then fit in `bits + 1` bits. `x` matters only modulo `top`, and `unit` has a 1 in each lane below it. -/
def rescale (bits shift unit top x : Nat) : Option Nat := raw%
  let raised := (x + unit <<< (bits + shift)) % top
  bif raised &&& unit * (1 <<< (bits + shift + 1) - 1) == raised then
    some (raised >>> shift &&& unit * (1 <<< (bits + 1) - 1))
  else none

/-- Applies `f` to each item. Fails if `f` does. -/
def mapAll (f : α → Option β) (list : List α) : Option (List β) :=
  fold list (some []) fun item rest => (f item).casesOn none fun head =>
    rest.casesOn none fun tail => some (head :: tail)

/-- Applies `f` to each item and its partner. Fails if `f` does, or if partners run out. -/
def zipAll (f : α → β → Option γ) (list : List α) : List β → Option (List γ) :=
  fold list (fun _ => some []) fun item next partners => partners.casesOn none fun partner rest =>
    (f item partner).casesOn none fun head => (next rest).casesOn none fun tail => some (head :: tail)

end Steering.Packed
