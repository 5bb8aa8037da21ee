/-! # Exact numbers as text -/

namespace Steering.Decimal

/-- The most digits that a number may have, and its largest exponent. -/
def limit : Nat := 2000

private def natural? (text : String) : Option Nat :=
  if text.all Char.isDigit then text.toNat? else none

private def signed (text : String) : Int × String :=
  if text.startsWith "-" then (-1, (text.drop 1).copy) else (1, (text.dropPrefix "+").copy)

private def mantissa? (text : String) : Option Rat :=
  match text.splitOn "." with
  | [whole] => (natural? whole).map fun n : Nat => (n : Rat)
  | [whole, part] => (natural? (whole ++ part)).map fun n : Nat => mkRat n (10 ^ part.length)
  | _ => none

/-- The exact value of `0.1`, `-1e-3` or `1/3`. -/
def parse? (text : String) : Option Rat := do
  guard (text.utf8ByteSize ≤ 2 * limit)
  let (sign, text) := signed text
  let size ← match text.splitOn "/", text.toLower.splitOn "e" with
    | [above, below], _ => pure (mkRat (← natural? above) (← (natural? below).filter (0 < ·)))
    | _, [digits] => mantissa? digits
    | _, [digits, exponent] =>
      let (sign, exponent) := signed exponent
      pure ((← mantissa? digits) * 10 ^ (sign * (← (natural? exponent).filter (· ≤ limit))))
    | _, _ => none
  return sign * size

/-- How many digits `q` has after the point, if they end. -/
def places? (q : Rat) : Option Nat := do
  let twos := (q.den ^^^ (q.den - 1)).log2
  let odd := q.den >>> twos
  -- 5 ^ k has between 2.32 k and 2.33 k bits.
  let fives ← [odd.log2 * 1000 / 2322, odd.log2 * 1000 / 2322 + 1].find? (5 ^ · == odd)
  return max twos fives

/-- A decimal where that is finite, and otherwise `a/b`. -/
def format (q : Rat) : String :=
  match places? q with
  | none => s!"{q.num}/{q.den}"
  | some 0 => toString q.num
  | some places =>
    let digits := q.num.natAbs * 10 ^ places / q.den
    let part := toString (digits % 10 ^ places)
    s!"{if q < 0 then "-" else ""}{digits / 10 ^ places}.{"".pushn '0' (places - part.length)}{part}"

end Steering.Decimal
