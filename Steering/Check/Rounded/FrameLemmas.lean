import Steering.Check.Rounded.Encloses
import Steering.Packed.Lemmas
import Steering.Theory.Field

/-! # A frame's masks, dot products and bounds are what they say -/

namespace Steering
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast

namespace Precision
variable (precision : Precision)

theorem bits_eq : precision.bits = precision.fraction + precision.integer := rfl

theorem width_eq : precision.width = precision.bits * 2 + precision.headroom + 4 := rfl

theorem unit_eq : precision.unit = 2 ^ precision.fraction := Nat.one_shiftLeft _

theorem offset_eq : precision.offset = 2 ^ precision.bits := Nat.one_shiftLeft _

theorem unit_pos : 0 < precision.unit := precision.unit_eq ▸ Nat.two_pow_pos _

theorem offset_pos : 0 < precision.offset := precision.offset_eq ▸ Nat.two_pow_pos _

theorem two_mul_offset : 2 * precision.offset = 2 ^ (precision.bits + 1) := by
  rw [offset_eq, Nat.pow_succ']

theorem two_mul_offset_lt : 2 * precision.offset < 2 ^ precision.width :=
  precision.two_mul_offset ▸ Nat.pow_lt_pow_right (by omega) (by rw [width_eq]; omega)

theorem shiftRight_fraction (n : Nat) : n >>> precision.fraction = n / precision.unit := by
  rw [unit_eq, Nat.shiftRight_eq_div_pow]

/-- Shifting the fraction away and adding one rounds up. -/
theorem lt_round (n : Nat) : n < (n >>> precision.fraction + 1) * precision.unit := by
  rw [shiftRight_fraction, Nat.mul_comm]; exact Nat.lt_mul_div_succ n precision.unit_pos

end Precision

namespace Rounded.Frame
variable (frame : Frame)

theorem ones_mul (c : Nat) : frame.ones * c = pack frame.width frame.capacity fun _ => c :=
  Packed.ones_mul (by rw [Precision.width_eq]; omega) c

theorem ones_eq : frame.ones = pack frame.width frame.capacity fun _ => 1 := by
  rw [← ones_mul, Nat.mul_one]

theorem zero_eq : frame.zero = pack frame.width frame.capacity fun _ => frame.offset := by
  rw [← ones_mul, Precision.offset_eq]; exact Nat.shiftLeft_eq ..

theorem mask_eq : frame.mask = pack frame.width frame.capacity fun _ => 2 ^ (frame.bits + 1) - 1 := by
  unfold_raw [mask]
  rw [zero_eq, ones_eq, pack_mul, pack_sub fun _ _ => by have := frame.offset_pos; omega,
    ← Precision.two_mul_offset, Nat.mul_comm]

/-- Dividing each lane by the unit. -/
theorem shift_and_mask {a : Nat → Nat} (small : ∀ v < frame.capacity, a v < 2 * frame.offset * frame.unit) :
    pack frame.width frame.capacity a >>> frame.fraction &&& frame.mask =
      pack frame.width frame.capacity fun v => a v / frame.unit := by
  rw [Precision.two_mul_offset] at small
  rw [mask_eq, Precision.unit_eq] at *
  exact shift_and_mask_pack (by rw [Precision.width_eq, Precision.bits_eq]; omega) small

theorem packs_zero (count : Nat) : frame.Packs count frame.zero fun _ => frame.offset :=
  ⟨frame.zero_eq, fun _ _ => by have := frame.offset_pos; omega, fun _ _ _ => rfl⟩

variable {frame}

theorem valid_iff : frame.valid = true ↔
    1 ≤ frame.integer ∧ frame.capacity ≤ 2 ^ frame.headroom ∧ frame.radii &&& frame.mask = frame.radii := by
  unfold_raw [valid, Bool.and_eq_true, Nat.one_shiftLeft, and_assoc]

theorem unit_lt_offset (valid : frame.valid = true) : frame.unit < frame.offset := by
  rw [Precision.unit_eq, Precision.offset_eq, Precision.bits_eq]
  exact Nat.pow_lt_pow_right (by omega) (by have := (valid_iff.mp valid).1; omega)

theorem dot_pack (valid : frame.valid = true) {a : Nat → Nat}
    (small : ∀ v < frame.capacity, a v ≤ 2 * frame.offset) :
    frame.dot (pack frame.width frame.capacity a) = total frame.capacity fun v => a v * frame.radius v := by
  obtain ⟨_, few, masked⟩ := valid_iff.mp valid
  rw [mask_eq] at masked
  obtain ⟨radii, short⟩ := eq_pack_of_and_mask (by rw [Precision.width_eq]; omega) masked
  rw [Precision.two_mul_offset] at small
  show lane frame.width (_ * frame.radii) (frame.capacity - 1) = _
  rw [radii]
  refine lane_pack_mul_pack (fun i hi j hj => Nat.mul_le_mul (small i hi) (Nat.le_of_lt (short j hj)))
    (Nat.lt_of_le_of_lt (Nat.mul_le_mul_right _ few) ?_)
  rw [← Nat.pow_add, ← Nat.pow_add]
  exact Nat.pow_lt_pow_right (by omega) (by rw [Precision.width_eq]; omega)

theorem dot_ones (valid : frame.valid = true) :
    frame.dot frame.ones = total frame.capacity fun v => 1 * frame.radius v := by
  rw [ones_eq, dot_pack valid fun _ _ => by have := frame.offset_pos; omega]

end Rounded.Frame

variable {K : Type} [Field K]

theorem natCast_total (n : Nat) (f : Nat → Nat) : ((total n f : Nat) : K) = sum n fun i => (f i : K) := by
  induction n with
  | zero => exact Semiring.natCast_zero
  | succ n ih => rw [total, sum_succ, Semiring.natCast_add, ih]

@[simp] theorem Rounded.Frame.linear_zero (frame : Frame) (ξ : Nat → K) (offset : Nat) :
    frame.linear ξ offset (fun _ => offset) = 0 :=
  sum_eq_zero fun _ _ => by grind

variable [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem natCast_le {a b : Nat} (h : a ≤ b) : (a : K) ≤ (b : K) := OrderedRing.natCast_le_natCast_of_le a b h

theorem natCast_nonneg (a : Nat) : (0 : K) ≤ (a : K) := OrderedRing.natCast_nonneg

/-- Truncated subtraction only raises a bound. -/
theorem sub_le_natCast_sub (a b : Nat) : (a : K) - (b : K) ≤ ((a - b : Nat) : K) := by
  have := natCast_le (K := K) (show a ≤ a - b + b by omega)
  rw [Semiring.natCast_add] at this
  generalize a - b = c at *
  grind

theorem within_distance (a b : Nat) : Within ((a : K) - (b : K)) ((a - b + (b - a) : Nat) : K) := by
  have := sub_le_natCast_sub (K := K) a b
  have := sub_le_natCast_sub (K := K) b a
  have := natCast_nonneg (K := K) (a - b)
  have := natCast_nonneg (K := K) (b - a)
  rw [Semiring.natCast_add]
  generalize a - b = c, b - a = d at *
  constructor <;> grind

theorem Within.mono {z a b : K} (h : Within z a) (le : a ≤ b) : Within z b := by
  obtain ⟨_, _⟩ := h
  constructor <;> grind

namespace Precision
variable (precision : Precision)

theorem natCast_unit_pos : (0 : K) < (precision.unit : K) :=
  OrderedRing.pos_natCast_of_pos _ precision.unit_pos

theorem le_of_mul_unit_le {a b : K} (h : a * (precision.unit : K) ≤ b * (precision.unit : K)) : a ≤ b :=
  (Field.IsOrdered.mul_le_mul_iff_of_pos_right precision.natCast_unit_pos).mp h

/-- A bound at twice the scale, rounded up to the fixed point. -/
theorem le_round {z : K} {n : Nat} (h : z * (precision.unit : K) ≤ (n : K)) :
    z ≤ ((n >>> precision.fraction + 1 : Nat) : K) := by
  have := natCast_le (K := K) (Nat.le_of_lt (precision.lt_round n))
  rw [Semiring.natCast_mul] at this
  exact precision.le_of_mul_unit_le (le_trans h this)

theorem within_round {z : K} {n : Nat} (h : Within (z * (precision.unit : K)) (n : K)) :
    Within z ((n >>> precision.fraction + 1 : Nat) : K) := by
  have upper := precision.le_round h.2
  have lower := precision.le_round (z := -z) (n := n) (by have := h.1; grind)
  exact ⟨OrderedAdd.neg_le_iff.mp lower, upper⟩

end Precision

namespace Rounded.Frame
variable {frame : Frame} {ξ : Nat → K} {count row : Nat} {a : Nat → Nat}

/-- The value of a row is bounded by the sizes of its coefficients, times the radii. -/
theorem Bounds.within (bounds : frame.Bounds ξ) {c : Nat → K} {size : Nat → Nat}
    (sizes : ∀ v < frame.capacity, Within (c v) (size v : K)) :
    Within (sum frame.capacity (fun v => c v * ξ v) * (frame.unit : K))
      ((total frame.capacity fun v => size v * frame.radius v : Nat) : K) := by
  rw [natCast_total, CommSemiring.mul_comm, ← sum_mul_left]
  refine Within.sum fun v hv => ?_
  rw [Semiring.natCast_mul, CommSemiring.mul_comm (frame.unit : K), Semiring.mul_assoc]
  exact (sizes v hv).mul (bounds v hv)

/-- What rounding each coefficient by up to a unit does to a row's value. -/
theorem within_slack (valid : frame.valid = true) (bounds : frame.Bounds ξ) {c : Nat → K}
    (small : ∀ v < frame.capacity, Within (c v) 1) :
    Within (sum frame.capacity fun v => c v * ξ v) (frame.slack : K) := by
  refine frame.within_round (n := frame.dot frame.ones) ?_
  rw [dot_ones valid]
  exact bounds.within (size := fun _ => 1) (by rwa [Semiring.natCast_one])

theorem within_spread (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (packs : frame.Packs count row a) : Within (frame.linear ξ frame.offset a) (frame.spread row : K) := by
  refine frame.within_round (n := frame.dot (distances frame.bits frame.zero row)) ?_
  have small := packs.small
  rw [packs.row_eq, zero_eq]
  rw [Precision.offset_eq] at *
  rw [distances_pack (by rw [Precision.width_eq]; omega) small,
    dot_pack valid fun v hv => by have := small v hv; rw [Precision.offset_eq]; omega]
  exact bounds.within fun v _ => within_distance ..

end Rounded.Frame
end Steering
