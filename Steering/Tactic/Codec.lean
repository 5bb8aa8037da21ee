import Steering.Spec.Field

/-!
# Data as bytes

Everything is a sequence of natural numbers, each in groups of seven bits, least first, with the high
bit set on all groups but the last. A list starts with its length, and a variant with its number.
-/

namespace Steering.Tactic

/-- Reads from a position in some bytes. -/
abbrev Decoder := ReaderT ByteArray (EStateM String Nat)

/-- Types that are stored in certificate files. -/
class Codec (α : Type) where
  /-- Appends a value. -/
  put : α → ByteArray → ByteArray
  /-- Reads one back. -/
  next : Decoder α

namespace Codec

/-- The most bytes in one number. -/
def maxBytes : Nat := 2 ^ 14

/-- The deepest that a tree may nest. -/
def maxDepth : Nat := 2 ^ 16

private def putNat (n : Nat) (bytes : ByteArray) : ByteArray :=
  if n < 128 then bytes.push n.toUInt8 else putNat (n / 128) (bytes.push (n.toUInt8 ||| 128))

private def getNat (shift := 0) (low := 0) : (fuel : Nat) → Decoder Nat
  | 0 => throw "holds a number that is too long"
  | fuel + 1 => do
    let some byte := (← read)[← modifyGet fun i => (i, i + 1)]? | throw "ends too early"
    let value := if shift < 49 then low ||| ((byte &&& 127).toUInt64 <<< shift.toUInt64).toNat
      else low ||| (byte &&& 127).toNat <<< shift
    if byte < 128 then return value else getNat (shift + 7) value fuel

instance : Codec Nat := ⟨putNat, getNat 0 0 maxBytes⟩

/-- Appends the number of a variant. -/
def tag (n : Nat) : ByteArray → ByteArray := put n

/-- Reads the number of a variant. -/
def getTag : Decoder Nat := next

/-- For the number of a variant that does not exist. -/
def unknown {α : Type} : Decoder α := throw "is damaged"

/-- Stores a type as another. -/
@[instance_reducible] def via {α β : Type} [Codec β] (to : α → β) (back : β → α) : Codec α :=
  ⟨put ∘ to, back <$> next⟩

instance : Codec Int :=
  via (fun n : Int => if n < 0 then 2 * n.natAbs - 1 else 2 * n.natAbs)
    fun n : Nat => if n % 2 = 0 then .ofNat (n / 2) else .negSucc (n / 2)

instance {α β : Type} [Codec α] [Codec β] : Codec (α × β) :=
  ⟨fun pair bytes => put pair.2 (put pair.1 bytes), return (← next, ← next)⟩

instance : Codec Rat := via (fun q : Rat => (q.num, q.den)) fun (num, den) => mkRat num den

instance : Codec Interval := via (fun range : Interval => (range.lower, range.upper)) fun (l, u) => ⟨l, u⟩

instance {α : Type} [Codec α] : Codec (List α) where
  put items bytes := items.foldl (fun bytes item => put item bytes) (put items.length bytes)
  next := do
    let length : Nat ← next
    if (← read).size < length then throw "ends too early"
    let mut items := #[]
    for _ in [:length] do items := items.push (← next)
    return items.toList

end Codec

end Steering.Tactic
