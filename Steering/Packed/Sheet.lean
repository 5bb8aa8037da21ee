import Steering.Packed.Basic

/-!
# Matrices as one number

A *sheet* holds the rows of a matrix one after another. The kernel keeps every number that it computes,
so rows go into a sheet, and come out of it, a group at a time: one by one, each would cost a copy.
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

/-- The sheet whose rows, `stride` bits apart, are `row >>> start % modulus` for each of `rows`. -/
def stack (stride start modulus : Nat) (rows : List (Group Nat)) : Nat := raw%
  fold rows 0 fun group above =>
    (fold group.items 0 fun row above => row >>> start % modulus + above <<< stride) +
      above <<< (stride * group.size)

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
