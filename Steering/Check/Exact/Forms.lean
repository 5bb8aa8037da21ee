import Steering.Check.Exact.Basic
import Steering.Theory.Field

/-! # What an exact form means, and its greatest value -/

namespace Steering.Exact
open Lean.Grind Std

attribute [local instance] Semiring.natCast Ring.intCast

section Field
variable {K : Type} [Field K] {half size : Nat} {ξ ξ' : List K} {code : Int} {y z : K} {f g : Form}

/-- `code` has one signed digit of at most `size` for each entry of `ξ`, and with these as coefficients
the entries sum to `z`. -/
def Digits (half size : Nat) : (ξ : List K) → (code : Int) → (z : K) → Prop
  | [], code, z => code = 0 ∧ z = 0
  | t :: ξ, code, z => ∃ (digit rest : Int) (y : K), digit.natAbs ≤ size ∧
      code = digit + 2 * half * rest ∧ z = digit * t + y ∧ Digits half size ξ rest y

theorem Digits.zero (ξ : List K) : Digits half size ξ 0 0 := by
  induction ξ with
  | nil => exact ⟨rfl, rfl⟩
  | cons t ξ ih => exact ⟨0, 0, 0, by omega, by omega, by grind, ih⟩

theorem Digits.mono {larger : Nat} (h : Digits half size ξ code z) (le : size ≤ larger) (more : List K) :
    Digits half larger (ξ ++ more) code z := by
  induction ξ generalizing code z with
  | nil => rw [h.1, h.2]; exact zero _
  | cons t ξ ih =>
    obtain ⟨digit, rest, y, small, split, value, tail⟩ := h
    exact ⟨digit, rest, y, by omega, split, value, ih tail⟩

theorem Digits.add {size' : Nat} {code' : Int} (left : Digits half size ξ code y)
    (right : Digits half size' ξ code' z) : Digits half (size + size') ξ (code + code') (y + z) := by
  induction ξ generalizing code code' y z with
  | nil => rw [left.1, left.2, right.1, right.2]; exact ⟨rfl, Semiring.add_zero 0⟩
  | cons t ξ ih =>
    obtain ⟨a, _, _, _, rfl, rfl, left⟩ := left
    obtain ⟨b, _, _, _, rfl, rfl, right⟩ := right
    exact ⟨a + b, _, _, by omega, by grind, by rw [Ring.intCast_add]; grind, ih left right⟩

theorem Digits.times (n : Int) (h : Digits half size ξ code z) :
    Digits half (n.natAbs * size) ξ (n * code) (n * z) := by
  induction ξ generalizing code z with
  | nil => rw [h.1, h.2]; exact ⟨Int.mul_zero n, Semiring.mul_zero _⟩
  | cons t ξ ih =>
    obtain ⟨a, _, _, small, rfl, rfl, tail⟩ := h
    exact ⟨n * a, _, _, Int.natAbs_mul n a ▸ Nat.mul_le_mul_left _ small, by grind,
      by rw [Ring.intCast_mul]; grind, ih tail⟩

theorem Digits.last (ξ : List K) (t : K) : Digits half 1 (ξ ++ [t]) ((2 * half) ^ ξ.length : Nat) t := by
  induction ξ with
  | nil => exact ⟨1, 0, 0, by omega, by simp, by grind, rfl, rfl⟩
  | cons _ ξ ih =>
    exact ⟨0, _, _, by omega, by simp [Nat.pow_succ, Int.mul_comm], by grind, ih⟩

/-- The form has the value `z` where the variables are `ξ`. -/
def Form.Denotes (half : Nat) (ξ : List K) (f : Form) (z : K) : Prop :=
  Digits half f.size (1 :: ξ) f.code z

theorem Form.Denotes.extend (h : f.Denotes half ξ z) (longer : ξ <+: ξ') : f.Denotes half ξ' z := by
  obtain ⟨more, rfl⟩ := longer
  exact Digits.mono h (Nat.le_refl _) more

theorem Form.Denotes.congr (h : f.Denotes half ξ y) (same : y = z) : f.Denotes half ξ z := same ▸ h

theorem Form.denotes_const (n : Int) : (const n).Denotes half ξ (n : K) :=
  ⟨n, 0, 0, Nat.le_refl _, by simp [const], by grind, .zero ξ⟩

theorem Form.denotes_zero : (const 0).Denotes half ξ (0 : K) := Digits.zero _

theorem Form.denotes_lane (ξ : List K) (t : K) : (lane half ξ.length).Denotes half (ξ ++ [t]) t :=
  Digits.last (1 :: ξ) t

theorem Form.Denotes.add (left : f.Denotes half ξ y) (right : g.Denotes half ξ z) :
    (f.add g).Denotes half ξ (y + z) :=
  Digits.add left right

theorem Form.Denotes.times (n : Int) (h : f.Denotes half ξ z) : (f.times n).Denotes half ξ (n * z) :=
  Digits.times n h

theorem Form.Denotes.natTimes (n : Nat) (h : f.Denotes half ξ z) :
    (f.times n).Denotes half ξ (n * z) :=
  (h.times n).congr (by rw [Ring.intCast_natCast])

theorem Form.Denotes.neg (h : f.Denotes half ξ z) : f.neg.Denotes half ξ (-z) := by
  have same : f.neg = f.times (-1) := by simp [Form.neg, Form.times]; rfl
  exact same ▸ (h.times (-1)).congr (by grind)

end Field

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
variable {half size : Nat} {ξ : List K} {code : Int} {z : K} {f : Form}

/-- Every variable lies in `[0, 1]`. -/
def InCube (ξ : List K) : Prop := ∀ t ∈ ξ, 0 ≤ t ∧ t ≤ 1

/-- The offset makes one more digit unsigned, so it can be split off. -/
private theorem split_digit {digit rest : Int} {count digits : Nat} (small : digit.natAbs < half)
    (tail : rest + offset half count = digits) :
    ∃ all : Nat, digit + 2 * half * rest + offset half (count + 1) = all ∧
      (all % (2 * half) : Nat) = digit + half ∧ all / (2 * half) = digits := by
  obtain ⟨low, same⟩ := Int.eq_ofNat_of_zero_le (a := digit + half) (by omega)
  have lt : low < 2 * half := by omega
  refine ⟨low + 2 * half * digits, ?_, ?_, ?_⟩
  · simp only [offset, Nat.add_eq, Nat.mul_eq]; grind
  · rw [Nat.add_mul_mod_self_left, Nat.mod_eq_of_lt lt, same]
  · rw [Nat.add_mul_div_left _ _ (by omega), Nat.div_eq_of_lt lt, Nat.zero_add]

theorem Digits.le_excess (h : Digits half size ξ code z) (small : size < half) (cube : InCube ξ) :
    ∃ digits : Nat, code + offset half ξ.length = digits ∧ z ≤ (excess half ξ.length digits : Nat) := by
  induction ξ generalizing code z with
  | nil => rw [h.1, h.2]; exact ⟨0, rfl, OrderedRing.natCast_nonneg⟩
  | cons t ξ ih =>
    obtain ⟨digit, rest, y, _, rfl, rfl, tail⟩ := h
    obtain ⟨digits, raised, bound⟩ := ih tail fun t mem => cube t (.tail _ mem)
    obtain ⟨all, raised, low, high⟩ := split_digit (digit := digit) (by omega) raised
    refine ⟨all, raised, ?_⟩
    show _ ≤ ((all % (2 * half) - half + excess half ξ.length (all / (2 * half)) : Nat) : K)
    have ⟨nonneg, le_one⟩ := cube t (.head _)
    have positive := OrderedRing.nonneg_intCast_of_nonneg (R := K)
      ((all % (2 * half) - half : Nat) - digit) (by omega)
    rw [Ring.intCast_sub, Ring.intCast_natCast] at positive
    rw [high, Semiring.natCast_add]
    have top := OrderedRing.mul_le_mul_of_nonneg_left le_one
      (OrderedRing.natCast_nonneg (a := all % (2 * half) - half))
    generalize ((all % (2 * half) - half : Nat) : K) = part at *
    have := OrderedRing.mul_nonneg positive nonneg
    clear ih raised low high cube
    grind

/-- An affine function on the cube is at most its constant plus its positive coefficients. -/
theorem Form.Denotes.le_upper (h : f.Denotes half ξ z) (small : f.size < half) (cube : InCube ξ) :
    z ≤ (f.upper half ξ.length : Int) := by
  obtain ⟨digit, rest, y, _, split, rfl, tail⟩ := h
  obtain ⟨digits, raised, bound⟩ := tail.le_excess small cube
  obtain ⟨all, raised, low, high⟩ := split_digit (digit := digit) (by omega) raised
  have : f.upper half ξ.length = digit + excess half ξ.length digits := by
    rw [upper, split, Int.add_def, raised, Int.subNatNat_eq_coe]
    show ((all % (2 * half) + excess half ξ.length (all / (2 * half)) : Nat) : Int) - half = _
    rw [high]; omega
  rw [this, Ring.intCast_add, Ring.intCast_natCast, Semiring.mul_one]
  exact (OrderedAdd.add_le_right_iff _).mp bound

theorem Form.Denotes.le_toNat_upper (h : f.Denotes half ξ z) (small : f.size < half) (cube : InCube ξ) :
    z ≤ ((f.upper half ξ.length).toNat : Nat) := by
  have le := h.le_upper small cube
  have := OrderedRing.nonneg_intCast_of_nonneg (R := K)
    ((f.upper half ξ.length).toNat - f.upper half ξ.length) (by omega)
  rw [Ring.intCast_sub, Ring.intCast_natCast] at this
  exact le_trans le (OrderedAdd.sub_nonneg_iff.mp this)

/-- A value in `[0, bound]` is `bound` times a new variable. -/
theorem InCube.introduce (cube : InCube ξ) {bound : Nat} (positive : bound ≠ 0) (low : 0 ≤ z)
    (high : z ≤ bound) : ∃ t, InCube (ξ ++ [t]) ∧ bound * t = z ∧ t ≤ 1 := by
  have pos := OrderedRing.pos_natCast_of_pos (R := K) bound (by omega)
  generalize (bound : K) = b at *
  have le : z * b⁻¹ ≤ 1 := by
    have := OrderedRing.mul_le_mul_of_nonneg_right high (le_of_lt (Field.IsOrdered.inv_pos_iff.mpr pos))
    rwa [Field.mul_inv_cancel (by grind)] at this
  refine ⟨z * b⁻¹, fun t mem => ?_, by grind, le⟩
  rcases List.mem_append.mp mem with old | new
  · exact cube t old
  · rw [List.mem_singleton.mp new]
    exact ⟨OrderedRing.mul_nonneg low (Field.IsOrdered.inv_nonneg_iff.mpr (le_of_lt pos)), le⟩

end Steering.Exact
