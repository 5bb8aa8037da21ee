/-! # Very long numbers, to and from their digits -/

namespace Steering.Tactic

/-- The number whose digits in base `2 ^ bits`, least first, are `digit start, …`. Halving keeps the cost
near linear, where adding one digit at a time would be quadratic. -/
@[specialize] def joinDigits (bits : Nat) (digit : Nat → Nat) (start count : Nat) : Nat :=
  if count ≤ 1 then if count = 0 then 0 else digit start else
    joinDigits bits digit start (count / 2) |||
      joinDigits bits digit (start + count / 2) (count - count / 2) <<< (bits * (count / 2))

/-- The number that hexadecimal digits in lower case spell. -/
def ofHex? (text : String) : Option Nat := do
  guard (!text.isEmpty && text.all fun c => c.isDigit || 'a' ≤ c && c ≤ 'f')
  let bytes := text.toUTF8
  let digit (i : Nat) :=
    let byte := bytes.get! (bytes.size - 1 - i)
    (if byte ≤ 57 then byte - 48 else byte - 87).toNat
  return joinDigits 4 digit 0 bytes.size

/-- Appends the last `count` hexadecimal digits of `n`. -/
def pushHex (text : String) (n count : Nat) : String :=
  if count ≤ 15 then count.foldRev (fun i _ text => text.push (n >>> (4 * i) % 16).digitChar) text else
    let high := n >>> (4 * (count / 2))
    pushHex (pushHex text high (count - count / 2)) (n - high <<< (4 * (count / 2))) (count / 2)

end Steering.Tactic
