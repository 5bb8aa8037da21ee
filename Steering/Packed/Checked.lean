import Steering.Packed.Basic

/-! # Steps that can fail -/

namespace Steering.Packed

variable {α β γ : Type}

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
