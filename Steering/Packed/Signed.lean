import Steering.Packed.Grid
import Steering.Packed.Checked

/-!
# Lanes of either sign

Modulo the size of a row, a number is a polynomial in `2 ^ w` with integer coefficients. Sums and
products need no range condition: only `rescale`, which reads the lanes back, has one.
-/

namespace Steering.Packed

/-- `s 0 + 2 ^ w * s 1 + …`, with `n` terms. -/
def packInt (w : Nat) : (n : Nat) → (s : Nat → Int) → Int
  | 0, _ => 0
  | n + 1, s => s 0 + 2 ^ w * packInt w n fun i => s (i + 1)

variable {w m n lanes height : Nat} {s t : Nat → Int}

theorem packInt_congr (h : ∀ i < n, s i = t i) : packInt w n s = packInt w n t := by
  induction n generalizing s t with
  | zero => rfl
  | succ n ih => rw [packInt, packInt, h 0 (by omega), ih fun i hi => h (i + 1) (by omega)]

theorem natCast_pack (f : Nat → Nat) : (pack w n f : Int) = packInt w n fun i => f i := by
  induction n generalizing f with
  | zero => rfl
  | succ n ih => simp [pack, packInt, ih]

theorem packInt_add : packInt w n s + packInt w n t = packInt w n fun i => s i + t i := by
  induction n generalizing s t with
  | zero => rfl
  | succ n ih => simp only [packInt, ← ih, Int.mul_add]; omega

theorem mul_packInt (c : Int) : c * packInt w n s = packInt w n fun i => c * s i := by
  induction n generalizing s with
  | zero => exact Int.mul_zero c
  | succ n ih => simp only [packInt, ← ih, Int.mul_add, Int.mul_left_comm c]

theorem packInt_sub : packInt w n s - packInt w n t = packInt w n fun i => s i - t i := by
  simp only [Int.sub_eq_add_neg, ← packInt_add]
  simpa using mul_packInt (w := w) (n := n) (s := t) (-1)

theorem packInt_append :
    packInt w (m + n) s = packInt w m s + 2 ^ (w * m) * packInt w n fun i => s (i + m) := by
  induction m generalizing s with
  | zero => simp [packInt]
  | succ m ih =>
    rw [Nat.add_right_comm, packInt, packInt, ih, Nat.mul_succ, Int.pow_add, Int.mul_add, Int.add_assoc,
      Int.mul_comm _ (2 ^ w), Int.mul_assoc]
    rfl

/-- A column times a row is their outer product. -/
theorem packInt_mul_packInt : packInt (w * lanes) height s * packInt w lanes t =
    packInt w (lanes * height) fun k => s (k / lanes) * t (k % lanes) := by
  rcases Nat.eq_zero_or_pos lanes with rfl | positive
  · simp [packInt]
  induction height generalizing s with
  | zero => exact Int.zero_mul _
  | succ height ih =>
    rw [packInt, Int.add_mul, Int.mul_assoc, ih, Nat.mul_succ, Nat.add_comm _ lanes, packInt_append, mul_packInt]
    simp only [Nat.add_div_right _ positive, Nat.add_mod_right]
    exact congrArg (· + _) (packInt_congr fun i hi => by rw [Nat.div_eq_of_lt hi, Nat.mod_eq_of_lt hi])

theorem eq_zero_of_dvd_packInt (small : ∀ i < n, (s i).natAbs < 2 ^ w) (dvd : 2 ^ (w * n) ∣ packInt w n s) :
    ∀ i < n, s i = 0 := by
  induction n generalizing s with
  | zero => omega
  | succ n ih =>
    rw [packInt, Nat.mul_succ, Int.pow_add, Int.mul_comm] at dvd
    have first : s 0 = 0 := Int.eq_zero_of_dvd_of_natAbs_lt_natAbs
      ((Int.dvd_add_left (Int.dvd_mul_right ..)).mp (Int.dvd_trans (Int.dvd_mul_right ..) dvd))
      (by simpa [Int.natAbs_pow] using small 0 (by omega))
    rw [first, Int.zero_add, Int.mul_dvd_mul_iff_left (Int.pow_ne_zero (by omega))] at dvd
    exact fun | 0, _ => first | i + 1, hi => ih (fun i hi => small (i + 1) (by omega)) dvd i (by omega)

/-- Modulo the size of `n` lanes, those of `x` are `s`. -/
def Signed (w n x : Nat) (s : Nat → Int) : Prop := ∃ q : Int, x = packInt w n s + 2 ^ (w * n) * q

/-- `s / 2 ^ shift`, rounded down and raised by `2 ^ bits`. -/
def stored (bits shift : Nat) (s : Int) : Nat := (s / (2 ^ shift : Nat) + (2 ^ bits : Nat)).toNat

/-- `stored bits shift s` does not saturate, and has `bits + 1` bits. -/
def Fits (bits shift : Nat) (s : Int) : Prop :=
  (stored bits shift s : Int) = s / (2 ^ shift : Nat) + (2 ^ bits : Nat) ∧ stored bits shift s < 2 * 2 ^ bits

theorem stored_mul {bits shift : Nat} (a : Nat) :
    stored bits shift ((a - (2 ^ bits : Nat)) * (2 ^ shift : Nat)) = a := by
  rw [stored, Int.mul_ediv_cancel _ (by have := Nat.two_pow_pos shift; omega)]; omega

theorem fits_mul {bits shift a : Nat} (small : a < 2 * 2 ^ bits) :
    Fits bits shift ((a - (2 ^ bits : Nat)) * (2 ^ shift : Nat)) := by
  rw [Fits, stored_mul, Int.mul_ediv_cancel _ (by have := Nat.two_pow_pos shift; omega)]; omega

@[simp] theorem stored_zero (bits shift : Nat) : stored bits shift 0 = 2 ^ bits := by
  simpa using stored_mul (bits := bits) (shift := shift) (2 ^ bits)

theorem fits_zero (bits shift : Nat) : Fits bits shift 0 := by
  simpa using fits_mul (bits := bits) (shift := shift) (a := 2 ^ bits) (by have := Nat.two_pow_pos bits; omega)

theorem rescale_eq_some {bits shift x y bound : Nat} (signed : Signed w n x s)
    (small : ∀ i < n, (s i).natAbs ≤ bound) (room : bound + 2 * (2 ^ bits * 2 ^ shift) ≤ 2 ^ w)
    (result : rescale bits shift (ones w n) (2 ^ (w * n)) x = some y) :
    y = pack w n (fun i => stored bits shift (s i)) ∧ ∀ i < n, Fits bits shift (s i) := by
  have double : 2 ^ (bits + shift + 1) = 2 * (2 ^ bits * 2 ^ shift) := by rw [Nat.pow_succ', Nat.pow_add]
  have narrow : bits + shift + 1 ≤ w := (Nat.pow_le_pow_iff_right (a := 2) (by omega)).mp (by omega)
  unfold_raw [rescale, Nat.shiftLeft_eq, Nat.one_mul, ones_mul (show 0 < w by omega),
    Option.ite_none_right_eq_some, Option.some.injEq] at result
  generalize eq : (x + _) % 2 ^ (w * n) = raised at result
  obtain ⟨test, rfl⟩ := result
  obtain ⟨packed, short⟩ := eq_pack_of_and_mask narrow test
  generalize lane w raised = f at packed short
  subst packed
  have lanes := eq_zero_of_dvd_packInt (w := w) (n := n) (s := fun i => s i + (2 ^ (bits + shift) : Nat) - f i)
    (fun i hi => by
      have := small i hi; have := short i hi; have := Nat.two_pow_pos (bits + shift)
      rw [Nat.pow_add] at this ⊢; omega) <| by
    obtain ⟨q, signed⟩ := signed
    rw [← packInt_sub, ← packInt_add, ← natCast_pack, ← natCast_pack, ← eq, Int.natCast_emod, Int.emod_def]
    generalize ((x + _ : Nat) : Int) / _ = d
    refine ⟨d - q, ?_⟩
    rw [Int.natCast_add, signed, Int.mul_sub, Int.natCast_pow 2 (w * n)]
    simp only [Int.cast_ofNat_Int]; omega
  have quotient (i) (hi : i < n) : s i / (2 ^ shift : Nat) + (2 ^ bits : Nat) = (f i / 2 ^ shift : Nat) := by
    rw [← Int.add_mul_ediv_right _ _ (by have := Nat.two_pow_pos shift; omega), Int.natCast_ediv,
      ← Int.natCast_mul, ← Nat.pow_add]
    exact congrArg (· / _) (by have := lanes i hi; omega)
  have value (i) (hi : i < n) : stored bits shift (s i) = f i / 2 ^ shift := by rw [stored, quotient i hi]; rfl
  refine ⟨?_, fun i hi => ⟨by rw [value i hi, quotient i hi], ?_⟩⟩
  · rw [pack_congr value]
    exact shift_and_mask_pack (by omega) fun i hi => by
      rw [Nat.pow_succ', Nat.mul_assoc, ← double]; exact short i hi
  · rw [value i hi, Nat.div_lt_iff_lt_mul (Nat.two_pow_pos _), Nat.mul_assoc, ← double]; exact short i hi

end Steering.Packed
