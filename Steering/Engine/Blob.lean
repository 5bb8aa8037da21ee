import Steering.Spec.Network
import Steering.Tactic.Digits

/-! # Stored floats, and their exact values -/

namespace Steering.Engine
open Tactic

/-- Floats as they lie in the blob. -/
structure Stored where
  /-- The blob. -/
  bytes : ByteArray
  /-- Where the first float starts. -/
  offset : Nat
  /-- How many there are. -/
  count : Nat
  /-- Do they have 64 bits, and not 32? -/
  double : Bool

/-- The value `± mantissa · 2 ^ (exponent - 1075)`. -/
structure Binary where
  /-- Is the sign bit set? -/
  negative : Bool
  /-- The integer that the digits spell. -/
  mantissa : UInt64
  /-- As in a double, with 2047 for what is not finite. -/
  exponent : UInt64

/-- The bits of float `i` as a double. -/
@[inline] def Stored.bits (stored : Stored) (i : Nat) : UInt64 :=
  let word (start : Nat) : UInt32 :=
    let byte (k : Nat) := (stored.bytes.get! (start + k)).toUInt32
    byte 0 ||| byte 1 <<< 8 ||| byte 2 <<< 16 ||| byte 3 <<< 24
  if stored.double then (word (stored.offset + 8 * i)).toUInt64 ||| (word (stored.offset + 8 * i + 4)).toUInt64 <<< 32
  else (Float32.ofBits (word (stored.offset + 4 * i))).toFloat.toBits

/-- Float `i`, taken apart. -/
@[inline] def Stored.get (stored : Stored) (i : Nat) : Binary :=
  let bits := stored.bits i
  let exponent := bits >>> 52 &&& 0x7ff
  let digits := bits &&& 0xfffffffffffff
  { negative := bits >>> 63 == 1, exponent := max exponent 1
    mantissa := if exponent == 0 then digits else digits ||| 0x10000000000000 }

/-- The exact value. -/
def Binary.toRat (x : Binary) : Rat :=
  let size := mkRat (x.mantissa.toNat <<< (x.exponent.toNat - 1075) : Nat) (1 <<< (1075 - x.exponent.toNat))
  if x.negative then -size else size

/-- The place of the highest set bit of `0 < n < 2 ^ 53`. `UInt64.log2` takes a step for each place. -/
@[inline] private def highest (n : UInt64) : UInt64 := n.toInt64.toFloat.toBits >>> 52 - 1023

/-- The least and the greatest place of a set bit, where the place 1075 is worth 1. -/
def Stored.places (stored : Stored) : UInt64 × UInt64 := go stored.count 1075 0 where
  /-- Scans the first `count` floats. -/
  go : (count : Nat) → (least greatest : UInt64) → UInt64 × UInt64
    | 0, least, greatest => (least, max least greatest)
    | i + 1, least, greatest =>
      let x := stored.get i
      if x.mantissa == 0 then go i least greatest else
        go i (min least (x.exponent + highest (x.mantissa &&& (0 - x.mantissa))))
          (max greatest (x.exponent + highest x.mantissa))

/-- The floats as a matrix over their least common denominator, bit for bit. -/
def Stored.pack (stored : Stored) (height columns : Nat) (least : UInt64) (bits : Nat) : Weights :=
  let middle := 1 <<< (bits - 1)
  let digit (k : Nat) :=
    let x := stored.get k
    let size := if x.mantissa == 0 then 0
      else if x.exponent ≤ least then (x.mantissa >>> (least - x.exponent)).toNat
      -- Shifting a `Nat` allocates, however small it is.
      else if bits ≤ 64 then (x.mantissa <<< (x.exponent - least)).toNat
      else x.mantissa.toNat <<< (x.exponent - least).toNat
    if x.negative then middle - size else middle + size
  .packed columns bits (1 <<< (1075 - least.toNat))
    ((List.range height).map fun i => joinDigits bits digit (i * columns) columns)

end Steering.Engine
