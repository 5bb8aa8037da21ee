import Steering.Packed.Kernel

/-!
# Vectors as lanes of one number

A vector is the digits of a natural number in base `2 ^ w`, so that one operation of the kernel acts
on all its entries.
-/

namespace Steering.Packed

/-- The number whose `n` lanes of `w` bits hold `f 0, f 1, …`, least first. -/
def pack (w : Nat) : (n : Nat) → (f : Nat → Nat) → Nat
  | 0, _ => 0
  | n + 1, f => f 0 + 2 ^ w * pack w n fun i => f (i + 1)

/-- `f 0 + … + f (n - 1)`. -/
def total : (n : Nat) → (f : Nat → Nat) → Nat
  | 0, _ => 0
  | n + 1, f => total n f + f n

/-- Lane `i` of `x`. -/
def lane (w x i : Nat) : Nat := raw% x >>> (w * i) % (1 <<< w)

/-- `n` lanes that all hold 1. -/
def ones (w n : Nat) : Nat := raw% (1 <<< (w * n) - 1) / (1 <<< w - 1)

/-- Lanes of `bits + 1` bits hold numbers raised by `2 ^ bits`, and `middle` holds that in every lane.
This keeps the positive parts of the numbers. -/
def positives (bits middle x : Nat) : Nat := raw% x &&& (x &&& middle) - (x &&& middle) >>> bits

/-- The distance of each lane from `2 ^ bit`, where `middle` holds `2 ^ bit` in every lane. -/
def distances (bit middle x : Nat) : Nat := raw% positives bit middle x * 2 + middle - x

end Steering.Packed
