import Steering.Spec.Rounding

/-! # Casts, finite sums and magnitudes in an ordered field -/

namespace Steering
open Lean.Grind Std

attribute [local instance] Semiring.natCast Ring.intCast

section Field
variable {K : Type} [Field K]

@[simp] theorem sum_zero (f : Nat → K) : sum 0 f = 0 := rfl

theorem list_sum_append (xs ys : List K) : (xs ++ ys).sum = xs.sum + ys.sum := by
  induction xs <;> simp only [List.nil_append, List.cons_append, List.sum_nil, List.sum_cons] <;> grind

theorem sum_succ (n : Nat) (f : Nat → K) : sum (n + 1) f = sum n f + f n := by
  simp only [sum, List.range_succ, List.map_append, list_sum_append, List.map, List.sum_cons,
    List.sum_nil, Semiring.add_zero]

theorem sum_congr {n : Nat} {f g : Nat → K} (h : ∀ i < n, f i = g i) : sum n f = sum n g := by
  induction n <;> grind [sum_succ, sum_zero]

theorem sum_add (n : Nat) (f g : Nat → K) : sum n (fun i => f i + g i) = sum n f + sum n g := by
  induction n <;> grind [sum_succ, sum_zero]

theorem sum_sub (n : Nat) (f g : Nat → K) : sum n (fun i => f i - g i) = sum n f - sum n g := by
  induction n <;> grind [sum_succ, sum_zero]

theorem sum_mul_left (n : Nat) (c : K) (f : Nat → K) : sum n (fun i => c * f i) = c * sum n f := by
  induction n <;> grind [sum_succ, sum_zero]

theorem sum_eq_zero {n : Nat} {f : Nat → K} (h : ∀ i < n, f i = 0) : sum n f = 0 := by
  induction n <;> grind [sum_succ, sum_zero]

theorem sum_eq_single {n k : Nat} {f : Nat → K} (hk : k < n) (h : ∀ i < n, i ≠ k → f i = 0) :
    sum n f = f k := by
  induction n with
  | zero => omega
  | succ n ih =>
    rw [sum_succ]
    by_cases last : k = n
    · rw [sum_eq_zero (by grind)]; grind
    · grind

theorem sum_comm (m n : Nat) (f : Nat → Nat → K) :
    sum m (fun i => sum n (f i)) = sum n (fun j => sum m (f · j)) := by
  induction m with
  | zero => exact (sum_eq_zero fun _ _ => rfl).symm
  | succ m ih => simp only [sum_succ, sum_add, ih]

theorem ofRat_intCast (n : Int) : (ofRat (n : Rat) : K) = (n : K) := by
  simp only [ofRat, Rat.num_intCast, Rat.den_intCast, Semiring.natCast_one]; grind

theorem ofRat_natCast (n : Nat) : (ofRat (n : Rat) : K) = (n : K) := by
  rw [← Rat.intCast_natCast, ofRat_intCast, Ring.intCast_natCast]

@[simp] theorem ofRat_zero : (ofRat 0 : K) = 0 := (ofRat_natCast 0).trans Semiring.natCast_zero

@[simp] theorem ofRat_one : (ofRat 1 : K) = 1 := (ofRat_natCast 1).trans Semiring.natCast_one

theorem ofRat_neg (a : Rat) : (ofRat (-a) : K) = -ofRat a := by
  simp only [ofRat, Rat.neg_num, Rat.neg_den, Ring.intCast_neg]; grind

@[simp] theorem ofRat_rat (a : Rat) : (ofRat a : Rat) = a :=
  (Rat.mkRat_eq_div a.num a.den).symm.trans a.mkRat_self

end Field

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem ofRat_add (a b : Rat) : (ofRat (a + b) : K) = ofRat a + ofRat b :=
  Field.NormNum.ofRat_add a b

theorem ofRat_mul (a b : Rat) : (ofRat (a * b) : K) = ofRat a * ofRat b :=
  Field.NormNum.ofRat_mul a b

theorem ofRat_sub (a b : Rat) : (ofRat (a - b) : K) = ofRat a - ofRat b := by
  rw [Rat.sub_eq_add_neg, ofRat_add, ofRat_neg]; grind

theorem ofRat_div (a b : Rat) : (ofRat (a / b) : K) = ofRat a / ofRat b :=
  Field.NormNum.ofRat_div a b

theorem ofRat_mul_den (a : Rat) : (ofRat a : K) * (a.den : K) = (a.num : K) := by
  have := OrderedRing.pos_natCast_of_pos (R := K) a.den a.den_pos
  grind [ofRat]

theorem ofRat_nonneg {a : Rat} (h : 0 ≤ a) : (0 : K) ≤ ofRat a := by
  rw [ofRat, Field.div_eq_mul_inv]
  exact OrderedRing.mul_nonneg (OrderedRing.nonneg_intCast_of_nonneg _ (Rat.num_nonneg.mpr h))
    (Field.IsOrdered.inv_nonneg_iff.mpr OrderedRing.natCast_nonneg)

theorem ofRat_pos {a : Rat} (h : 0 < a) : (0 : K) < ofRat a := by
  have nonneg := ofRat_nonneg (K := K) (Rat.le_of_lt h)
  have inverse := ofRat_mul (K := K) a a⁻¹
  rw [Rat.mul_inv_cancel a (by grind), ofRat_one] at inverse
  have : (ofRat a : K) ≠ 0 := fun zero => by
    rw [zero, Semiring.zero_mul] at inverse; exact Field.zero_ne_one inverse.symm
  clear inverse
  grind

theorem ofRat_le {a b : Rat} : (ofRat a : K) ≤ ofRat b ↔ a ≤ b := by
  have := @ofRat_nonneg K _ _ _ _ _ _ (b - a)
  have := @ofRat_pos K _ _ _ _ _ _ (a - b)
  grind [ofRat_sub]

theorem ofRat_lt {a b : Rat} : (ofRat a : K) < ofRat b ↔ a < b := by
  have := ofRat_le (K := K) (a := b) (b := a)
  grind

theorem ofRat_sum (n : Nat) (f : Nat → Rat) : (ofRat (sum n f) : K) = sum n fun i => ofRat (f i) := by
  induction n with
  | zero => exact ofRat_zero
  | succ n ih => rw [sum_succ, sum_succ, ← ih]; exact ofRat_add _ _

theorem sum_le_sum {n : Nat} {f g : Nat → K} (h : ∀ i < n, f i ≤ g i) : sum n f ≤ sum n g := by
  induction n with
  | zero => exact le_refl _
  | succ n ih => have := ih (by grind); have := h n (by omega); simp only [sum_succ]; grind

theorem sum_nonneg {n : Nat} {f : Nat → K} (h : ∀ i < n, 0 ≤ f i) : 0 ≤ sum n f := by
  have := sum_le_sum h
  rwa [sum_eq_zero fun _ _ => rfl] at this

theorem Within.sum {n : Nat} {f g : Nat → K} (h : ∀ i < n, Within (f i) (g i)) :
    Within (sum n f) (sum n g) := by
  induction n with
  | zero => simp only [sum_zero, Within]; grind
  | succ n ih => have := ih (by grind); have := h n (by omega); simp only [sum_succ, Within] at *; grind

theorem Within.mul {a b c d : K} (left : Within a b) (right : Within c d) : Within (a * c) (b * d) := by
  obtain ⟨_, _⟩ := left
  obtain ⟨_, _⟩ := right
  have := OrderedRing.mul_nonneg (a := b - a) (b := d - c) (by grind) (by grind)
  have := OrderedRing.mul_nonneg (a := b + a) (b := d + c) (by grind) (by grind)
  have := OrderedRing.mul_nonneg (a := b - a) (b := d + c) (by grind) (by grind)
  have := OrderedRing.mul_nonneg (a := b + a) (b := d - c) (by grind) (by grind)
  constructor <;> grind

theorem magnitude_le [DecidableLE K] {z bound : K} : magnitude z ≤ bound ↔ Within z bound := by
  grind [magnitude, Within]

theorem within_magnitude [DecidableLE K] (z : K) : Within z (magnitude z) :=
  magnitude_le.mp (le_refl _)

end Steering
