import Steering.Check.Rounded.Dense.Forms
import Steering.Check.Rounded.FrameLemmas
import Steering.Packed.Signed

/-! # Weighted sums of forms, before and after they are rounded -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast Ring.intCast

variable {frame : Frame} {count row : Nat} {a : Nat → Nat} {s t : Nat → Int}

theorem Form.size_eq (form : Form) : form.size = form.spread + (form.up + (form.down - form.up)) := rfl

namespace Frame

/-- The coefficient of variable `v` in a row, with its sign. -/
def coefficient (frame : Frame) (row v : Nat) : Int := lane frame.width row v - lane frame.width frame.zero v

theorem lane_zero (frame : Frame) (v : Nat) :
    lane frame.width frame.zero v = if v < frame.capacity then frame.offset else 0 := by
  rw [zero_eq, lane_pack_ite fun _ _ => by have := frame.two_mul_offset_lt; omega]

@[simp] theorem coefficient_zero (frame : Frame) : frame.coefficient frame.zero = fun _ => 0 :=
  funext fun _ => Int.sub_self _

theorem Packs.coefficient_eq (packs : frame.Packs count row a) (v : Nat) :
    frame.coefficient row v = if v < frame.capacity then (a v : Int) - frame.offset else 0 := by
  rw [coefficient, lane_zero, packs.row_eq,
    lane_pack_ite fun v hv => Nat.lt_trans (packs.small v hv) frame.two_mul_offset_lt]
  split <;> rfl

theorem Packs.coefficient_small (packs : frame.Packs count row a) (v : Nat) :
    (frame.coefficient row v).natAbs ≤ frame.offset := by
  have := packs.small v
  rw [packs.coefficient_eq]; omega

theorem Packs.coefficient_unused (packs : frame.Packs count row a) {v : Nat} (late : count ≤ v) :
    frame.coefficient row v = 0 := by
  have := packs.unused v
  rw [packs.coefficient_eq]; omega

theorem Packs.lt_top (packs : frame.Packs count row a) : row < 2 ^ (frame.width * frame.capacity) :=
  packs.row_eq ▸ pack_lt fun v hv => Nat.lt_trans (packs.small v hv) frame.two_mul_offset_lt

theorem Packs.packInt_eq (packs : frame.Packs count row a) :
    packInt frame.width frame.capacity (frame.coefficient row) = row - frame.zero := by
  rw [packInt_congr fun v hv => (packs.coefficient_eq v).trans (if_pos hv), ← packInt_sub, ← natCast_pack,
    ← natCast_pack, ← packs.row_eq, zero_eq]

theorem packs_stored {shift : Nat} (fits : ∀ v < frame.capacity, Fits frame.bits shift (s v))
    (unused : ∀ v, count ≤ v → s v = 0) :
    frame.Packs count (pack frame.width frame.capacity fun v => stored frame.bits shift (s v))
      fun v => stored frame.bits shift (s v) :=
  ⟨rfl, fun v hv => frame.offset_eq ▸ (fits v hv).2, fun v _ late => by
    simp only [unused v late, stored_zero, Precision.offset_eq]⟩

/-- A lane has room for a sum of products. -/
theorem two_pow_width (frame : Frame) :
    2 ^ frame.width = 16 * (2 ^ frame.headroom * (frame.offset * frame.offset)) := by
  rw [Precision.width_eq, Precision.offset_eq, Nat.mul_two]; simp only [Nat.pow_add]; grind

/-- The room that `rescale` needs. -/
theorem rescale_room (frame : Frame) {shift : Nat} (le : shift ≤ frame.fraction) :
    2 * (2 ^ frame.headroom * (frame.offset * frame.offset)) + 2 * (2 ^ frame.bits * 2 ^ shift) ≤
      2 ^ frame.width := by
  have : 2 ^ frame.bits * 2 ^ shift ≤ 2 ^ frame.headroom * (frame.offset * frame.offset) := by
    rw [Precision.offset_eq]
    exact Nat.le_trans (Nat.mul_le_mul_left _ (Nat.pow_le_pow_right (by omega) (by rw [Precision.bits_eq]; omega)))
      (Nat.le_mul_of_pos_left _ (Nat.two_pow_pos _))
  rw [two_pow_width]; omega

section Field
variable {K : Type} [Field K] {ξ : Nat → K}

/-- The value of the coefficients `s`. -/
def value (frame : Frame) (ξ : Nat → K) (s : Nat → Int) : K := sum frame.capacity fun v => (s v : K) * ξ v

@[simp] theorem value_zero : frame.value ξ (fun _ => 0) = 0 :=
  sum_eq_zero fun _ _ => by rw [Ring.intCast_zero, Semiring.zero_mul]

theorem value_add : frame.value ξ (fun v => s v + t v) = frame.value ξ s + frame.value ξ t := by
  simp only [value, Ring.intCast_add, Semiring.right_distrib, sum_add]

theorem value_mul (c : Int) : frame.value ξ (fun v => c * s v) = (c : K) * frame.value ξ s := by
  simp only [value, Ring.intCast_mul, Semiring.mul_assoc, sum_mul_left]

theorem linear_eq_value (same : ∀ v < frame.capacity, s v = a v - frame.offset) :
    frame.linear ξ frame.offset a = frame.value ξ s :=
  sum_congr fun v hv => by rw [same v hv, Ring.intCast_sub, Ring.intCast_natCast, Ring.intCast_natCast]

theorem Packs.linear_eq (packs : frame.Packs count row a) :
    frame.linear ξ frame.offset a = frame.value ξ (frame.coefficient row) :=
  linear_eq_value fun v hv => (packs.coefficient_eq v).trans (if_pos hv)

end Field

variable {K : Type} [Field K] [LE K] {ξ : Nat → K} {form : Form} {h y z up down up' down' : K}

/-- At twice the scale, `y` is at most `up` above the value of `s`, and at most `down` below it. -/
def Spans (frame : Frame) (ξ : Nat → K) (y : K) (s : Nat → Int) (up down : K) : Prop :=
  y * (frame.unit : K) * (frame.unit : K) ≤ up + frame.value ξ s ∧
    -(y * (frame.unit : K) * (frame.unit : K)) ≤ down - frame.value ξ s

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem Encloses.within_size (encloses : frame.Encloses count ξ form h) :
    Within (h * (frame.unit : K)) ((form.size : K) - (frame.offset : K)) := by
  obtain ⟨_, _, ⟨_, _⟩, _, _⟩ := encloses
  have up := natCast_le (K := K) (show form.spread + form.up ≤ form.size by rw [Form.size_eq]; omega)
  have down := natCast_le (K := K) (show form.spread + form.down ≤ form.size by rw [Form.size_eq]; omega)
  rw [Semiring.natCast_add] at up down
  constructor <;> grind

theorem Encloses.offset_le_size (encloses : frame.Encloses count ξ form h) : frame.offset ≤ form.size :=
  OrderedRing.le_of_natCast_le_natCast (R := K) _ _ (by obtain ⟨_, _⟩ := encloses.within_size; grind)

theorem Spans.add (left : frame.Spans ξ y s up down) (right : frame.Spans ξ z t up' down') :
    frame.Spans ξ (y + z) (fun v => s v + t v) (up + up') (down + down') := by
  simp only [Spans, value_add, Semiring.right_distrib] at *
  grind

theorem Spans.mono (spans : frame.Spans ξ y s up down) (above : up ≤ up') (below : down ≤ down') :
    frame.Spans ξ y s up' down' := by
  unfold Spans at *; grind

/-- A form times a weight that is within `error` units of `plus - minus`. -/
theorem Encloses.weighted (encloses : frame.Encloses count ξ form h) {weight error : K} {plus minus : Nat}
    (close : Within (weight * (frame.unit : K) - ((plus : K) - (minus : K))) error) :
    let extra := error * ((form.size : K) - (frame.offset : K)) - ((plus : K) + (minus : K)) * (frame.offset : K)
    frame.Spans ξ (weight * h) (fun v => ((plus : Int) - minus) * frame.coefficient form.row v)
      ((plus : K) * (form.up : K) + (minus : K) * (form.down : K) + extra)
      ((plus : K) * (form.down : K) + (minus : K) * (form.up : K) + extra) := by
  have rounding := close.mul encloses.within_size
  obtain ⟨a, packs, -, upper, lower⟩ := encloses
  rw [packs.linear_eq] at upper lower
  have := OrderedRing.mul_le_mul_of_nonneg_left upper (natCast_nonneg plus)
  have := OrderedRing.mul_le_mul_of_nonneg_left lower (natCast_nonneg plus)
  have := OrderedRing.mul_le_mul_of_nonneg_left upper (natCast_nonneg minus)
  have := OrderedRing.mul_le_mul_of_nonneg_left lower (natCast_nonneg minus)
  simp only [Spans, value_mul, Ring.intCast_sub, Ring.intCast_natCast]
  obtain ⟨_, _⟩ := rounding
  clear close upper lower packs
  constructor <;> grind

/-- Rounding the coefficients down moves the value by at most the slack. -/
theorem within_stored (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (fits : ∀ v < frame.capacity, Fits frame.bits frame.fraction (s v)) :
    Within (frame.value ξ s -
      frame.linear ξ frame.offset (fun v => stored frame.bits frame.fraction (s v)) * (frame.unit : K))
      ((frame.slack : K) * (frame.unit : K)) := by
  have positive := frame.natCast_unit_pos (K := K)
  have unit : (0 : Int) < frame.unit := by have := frame.unit_pos; omega
  have cancel (x : K) : x / (frame.unit : K) * (frame.unit : K) = x := by clear unit fits; grind
  have lost := (within_slack valid bounds (c := fun v => ((s v % frame.unit).toNat : K) / (frame.unit : K))
    fun v _ => by
      have short := natCast_le (K := K)
        (show (s v % frame.unit).toNat ≤ frame.unit by have := Int.emod_lt_of_pos (s v) unit; omega)
      have nonneg := natCast_nonneg (K := K) (s v % frame.unit).toNat
      generalize (((s v % frame.unit).toNat : Nat) : K) = rest at short nonneg
      constructor <;> apply frame.le_of_mul_unit_le <;> rw [cancel] <;> clear cancel unit fits <;> grind).mul
    (c := (frame.unit : K)) (d := (frame.unit : K)) (by clear cancel unit fits; constructor <;> grind)
  rw [CommSemiring.mul_comm, ← sum_mul_left] at lost
  rw [linear_eq_value (s := fun v => s v / frame.unit) fun v hv => by
    rw [(fits v hv).1, Precision.unit_eq, Precision.offset_eq]; omega]
  rw [CommSemiring.mul_comm (frame.value ..), value, value, ← sum_mul_left, ← sum_sub]
  refine (sum_congr fun v _ => ?_ : sum (K := K) _ _ = _) ▸ lost
  rw [← Semiring.mul_assoc, CommSemiring.mul_comm (frame.unit : K), cancel, ← Ring.intCast_natCast,
    Int.toNat_of_nonneg (Int.emod_nonneg _ (by omega)), Int.emod_def, Ring.intCast_sub, Ring.intCast_mul,
    Ring.intCast_natCast]
  generalize ((s v / frame.unit : Int) : K) = quotient
  clear cancel unit fits lost; grind

/-- A weighted sum, rounded to a form. -/
theorem Spans.encloses (valid : frame.valid = true) (bounds : frame.Bounds ξ) {high low spread : Nat}
    (spans : frame.Spans ξ y s up down) (fits : ∀ v < frame.capacity, Fits frame.bits frame.fraction (s v))
    (unused : ∀ v, count ≤ v → s v = 0)
    (above : up + ((frame.slack : K) + 1 + (frame.offset : K)) * (frame.unit : K) ≤ (high : K))
    (below : down + ((frame.slack : K) + 1 + (frame.offset : K)) * (frame.unit : K) ≤ (low : K))
    (bounded : Within (frame.linear ξ frame.offset fun v => stored frame.bits frame.fraction (s v)) (spread : K)) :
    frame.Encloses count ξ ⟨pack frame.width frame.capacity fun v => stored frame.bits frame.fraction (s v),
      high >>> frame.fraction, low >>> frame.fraction, spread⟩ y := by
  refine ⟨_, packs_stored fits unused, bounded, ?_⟩
  obtain ⟨_, _⟩ := within_stored valid bounds fits
  obtain ⟨_, _⟩ := spans
  have upper := natCast_le (K := K) (Nat.le_of_lt (frame.lt_round high))
  have lower := natCast_le (K := K) (Nat.le_of_lt (frame.lt_round low))
  simp only [Semiring.natCast_add, Semiring.natCast_mul, Semiring.natCast_one] at upper lower ⊢
  generalize high >>> frame.fraction = high', low >>> frame.fraction = low' at *
  clear fits unused bounded
  constructor <;> apply frame.le_of_mul_unit_le <;> grind

end Frame
end Steering.Rounded
