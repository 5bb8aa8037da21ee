import Steering.Check.Rounded.Form
import Steering.Check.Rounded.FrameLemmas

/-! # Each operation on forms keeps its neuron enclosed -/

namespace Steering
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast

variable {K : Type} [Field K] [LE K]

/-- `z` is at most the fixed-point number that is stored, raised by the offset, as `bound`. -/
def Precision.AtMost (precision : Precision) (z : K) (bound : Nat) : Prop :=
  z * (precision.unit : K) + (precision.offset : K) ≤ (bound : K)

/-- `ξ'` has the same first `count` variables as `ξ`. -/
def Rounded.Agree (count : Nat) (ξ ξ' : Nat → K) : Prop := ∀ v < count, ξ' v = ξ v

namespace Rounded.Frame
variable {frame : Frame} {ξ ξ' : Nat → K} {count count' : Nat} {form : Form} {h z : K}

omit [LE K] in
theorem Packs.linear_congr {row : Nat} {a : Nat → Nat} (packs : frame.Packs count row a)
    (agree : Agree count ξ ξ') : frame.linear ξ' frame.offset a = frame.linear ξ frame.offset a :=
  sum_congr fun v hv => by
    by_cases used : v < count
    · rw [agree v used]
    · rw [packs.unused v hv (by omega)]; grind

/-- Later variables do not disturb an enclosure. -/
theorem Encloses.mono (encloses : frame.Encloses count ξ form h) (le : count ≤ count')
    (agree : Agree count ξ ξ') : frame.Encloses count' ξ' form h := by
  obtain ⟨a, packs, holds⟩ := encloses
  exact ⟨a, ⟨packs.row_eq, packs.small, fun v hv _ => packs.unused v hv (by omega)⟩,
    packs.linear_congr agree ▸ holds⟩

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem Encloses.high (encloses : frame.Encloses count ξ form h) :
    frame.AtMost h (form.spread + form.up) := by
  obtain ⟨_, _, ⟨_, _⟩, _, _⟩ := encloses
  rw [Precision.AtMost, Semiring.natCast_add]; grind

theorem Encloses.low (encloses : frame.Encloses count ξ form h) :
    frame.AtMost (-h) (form.spread + form.down) := by
  obtain ⟨_, _, ⟨_, _⟩, _, _⟩ := encloses
  rw [Precision.AtMost, Semiring.natCast_add]; grind

theorem interval_encloses {high low : Nat} (above : frame.AtMost h high) (below : frame.AtMost (-h) low) :
    frame.Encloses count ξ (frame.interval high low) h := by
  refine ⟨_, frame.packs_zero count, ?_⟩
  simp only [linear_zero, interval, Within, Precision.AtMost, Semiring.natCast_zero] at *
  grind

/-- Room above a form encloses anything that much larger. -/
theorem Encloses.raise (encloses : frame.Encloses count ξ form z) {extra : Nat}
    (lower : z * (frame.unit : K) ≤ h * (frame.unit : K))
    (upper : h * (frame.unit : K) ≤ z * (frame.unit : K) + (extra : K)) :
    frame.Encloses count ξ ⟨form.row, form.up + extra, form.down, form.spread⟩ h := by
  obtain ⟨a, packs, spread, _, _⟩ := encloses
  refine ⟨a, packs, spread, ?_⟩
  simp only [Semiring.natCast_add]; grind

/-- Scaling a stored number by `σ = slope / unit` is off by less than a unit. -/
theorem scaled_close (frame : Frame) {slope : Nat} {σ : K} (gentle : slope ≤ frame.unit)
    (ratio : σ * (frame.unit : K) = (slope : K)) (x : Nat) :
    let scaled : K := ((x * slope + (frame.unit - slope) * frame.offset) / frame.unit : Nat)
    scaled - (frame.offset : K) ≤ σ * ((x : K) - (frame.offset : K)) ∧
      σ * ((x : K) - (frame.offset : K)) ≤ scaled + 1 - (frame.offset : K) := by
  have rest := congrArg (Nat.cast (R := K)) (Nat.sub_add_cancel gentle)
  generalize frame.unit - slope = other at *
  have lower := natCast_le (K := K) (Nat.div_mul_le_self (x * slope + other * frame.offset) frame.unit)
  have upper := natCast_le (K := K)
    (Nat.le_of_lt (Nat.lt_mul_div_succ (x * slope + other * frame.offset) frame.unit_pos))
  generalize (x * slope + other * frame.offset) / frame.unit = q at *
  simp only [Semiring.natCast_add, Semiring.natCast_mul, Semiring.natCast_one] at rest lower upper
  rw [show (other : K) = (frame.unit : K) - (slope : K) by grind, ← ratio] at lower upper
  clear rest ratio gentle
  constructor <;> apply frame.le_of_mul_unit_le <;> grind

theorem Packs.scale {row slope : Nat} {a : Nat → Nat} (packs : frame.Packs count row a)
    (gentle : slope ≤ frame.unit) :
    frame.Packs count
      ((row * slope + frame.ones * ((frame.unit - slope) * frame.offset)) >>> frame.fraction &&& frame.mask)
      fun v => (a v * slope + (frame.unit - slope) * frame.offset) / frame.unit := by
  have positive := frame.unit_pos
  have small (v) (hv : v < frame.capacity) :
      a v * slope + (frame.unit - slope) * frame.offset < 2 * frame.offset * frame.unit := by
    have := frame.offset_pos
    have := packs.small v hv
    calc _ ≤ (2 * frame.offset - 1) * slope + (frame.unit - slope) * (2 * frame.offset - 1) :=
          Nat.add_le_add (Nat.mul_le_mul_right _ (by omega)) (Nat.mul_le_mul_left _ (by omega))
      _ = (2 * frame.offset - 1) * frame.unit := by
          rw [Nat.mul_comm (_ - slope), ← Nat.mul_add, Nat.add_sub_cancel' gentle]
      _ < _ := Nat.mul_lt_mul_of_pos_right (by omega) positive
  refine ⟨?_, fun v hv => (Nat.div_lt_iff_lt_mul positive).mpr (small v hv), fun v hv late => ?_⟩
  · rw [packs.row_eq, ones_mul, pack_mul, pack_add, shift_and_mask frame small]
  · rw [packs.unused v hv late, Nat.mul_comm (_ - slope), ← Nat.mul_add, Nat.add_sub_cancel' gentle,
      Nat.mul_div_cancel _ positive]

theorem Encloses.scale (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (encloses : frame.Encloses count ξ form z) {slope : Nat} {σ : K} (gentle : slope ≤ frame.unit)
    (ratio : σ * (frame.unit : K) = (slope : K)) :
    frame.Encloses count ξ (frame.scale form slope 0) (σ * z) := by
  obtain ⟨a, packs, spread, upper, lower⟩ := encloses
  have close := frame.scaled_close gentle ratio
  have nonneg : 0 ≤ σ := frame.le_of_mul_unit_le (by rw [ratio, Semiring.zero_mul]; exact natCast_nonneg _)
  refine ⟨_, packs.scale gentle, ?_⟩
  have error := within_slack valid bounds (c := fun v =>
    (((a v * slope + (frame.unit - slope) * frame.offset) / frame.unit : Nat) : K) - (frame.offset : K) -
      σ * ((a v : K) - (frame.offset : K))) fun v _ => by
    obtain ⟨_, _⟩ := close (a v)
    generalize (a v * slope + (frame.unit - slope) * frame.offset) / frame.unit = q at *
    clear close ratio upper lower
    constructor <;> grind
  have distribute (new old x : K) : (new - σ * old) * x = new * x - σ * (old * x) := by
    clear close ratio upper lower error; grind
  rw [sum_congr (g := fun v =>
    ((((a v * slope + (frame.unit - slope) * frame.offset) / frame.unit : Nat) : K) - (frame.offset : K)) * ξ v -
      σ * (((a v : K) - (frame.offset : K)) * ξ v)) fun _ _ => distribute .., sum_sub, sum_mul_left] at error
  have size := frame.within_round (z := σ * frame.linear ξ frame.offset a) (n := form.spread * slope) <| by
    rw [Semiring.natCast_mul, CommSemiring.mul_comm σ, Semiring.mul_assoc, ratio]
    exact spread.mul ⟨by have := natCast_nonneg (K := K) slope; clear close upper lower ratio; grind, le_refl _⟩
  have upper := OrderedRing.mul_le_mul_of_nonneg_left upper nonneg
  have lower := OrderedRing.mul_le_mul_of_nonneg_left lower nonneg
  have up := (close form.up).2
  have down := (close form.down).2
  unfold_raw [Frame.scale]
  simp only [Precision.shiftRight_fraction, Semiring.natCast_add, Semiring.natCast_one, Within,
    Nat.add_zero, linear] at upper lower up down size error ⊢
  revert upper lower up down size error
  generalize (form.up * slope + _) / frame.unit = up, (form.down * slope + _) / frame.unit = down,
    form.spread * slope / frame.unit = size, sum (K := K) frame.capacity (fun v => ((a v : K) - _) * _) = old
  generalize sum (K := K) frame.capacity _ = new
  rename_i upper lower
  clear close ratio gentle upper lower distribute
  grind

omit [OrderedRing K] in
theorem relu_cases [DecidableLE K] (z : K) : 0 ≤ z ∧ relu z = z ∨ z ≤ 0 ∧ relu z = 0 := by
  unfold relu; grind

theorem _root_.Steering.Precision.AtMost.excess {precision : Precision} {bound : Nat}
    (h : precision.AtMost z bound) : z * (precision.unit : K) ≤ ((bound - precision.offset : Nat) : K) :=
  le_trans (by unfold Precision.AtMost at h; grind) (sub_le_natCast_sub ..)

/-- The ReLU lies above the line `σ z`, by at most the gap. -/
theorem relu_between [DecidableLE K] {slope high low : Nat} {σ : K} (gentle : slope ≤ frame.unit)
    (ratio : σ * (frame.unit : K) = (slope : K)) (above : frame.AtMost (relu z) high)
    (below : frame.AtMost (relu z - z) low) :
    σ * z ≤ relu z ∧ (relu z - σ * z) * (frame.unit : K) ≤ (frame.gap slope high low : K) := by
  have rest := congrArg (Nat.cast (R := K)) (Nat.sub_add_cancel gentle)
  have above := OrderedRing.mul_le_mul_of_nonneg_left above.excess (natCast_nonneg (frame.unit - slope))
  have below := OrderedRing.mul_le_mul_of_nonneg_left below.excess (natCast_nonneg slope)
  rw [← Semiring.natCast_mul] at above below
  unfold_raw [gap]
  generalize slope * (low - frame.offset) = left, (frame.unit - slope) * (high - frame.offset) = right at *
  have other := natCast_nonneg (K := K) (frame.unit - slope)
  generalize frame.unit - slope = complement at *
  rw [Semiring.natCast_add] at rest
  rcases relu_cases z with ⟨sign, value⟩ | ⟨sign, value⟩ <;> rw [value] at above below ⊢
  · have same : (z - σ * z) * (frame.unit : K) = (complement : K) * z := by grind
    have := OrderedRing.mul_nonneg other sign
    refine ⟨OrderedAdd.sub_nonneg_iff.mp (frame.le_of_mul_unit_le ?_), frame.le_round ?_⟩ <;> rw [same]
    · rwa [Semiring.zero_mul]
    · rw [Semiring.mul_assoc]; exact le_trans above (natCast_le (by omega))
  · have same : (0 - σ * z) * (frame.unit : K) = (slope : K) * (0 - z) := by grind
    have := OrderedRing.mul_nonneg (natCast_nonneg slope) (OrderedAdd.sub_nonneg_iff.mpr sign)
    refine ⟨OrderedAdd.sub_nonneg_iff.mp (frame.le_of_mul_unit_le ?_), frame.le_round ?_⟩ <;> rw [same]
    · rwa [Semiring.zero_mul]
    · rw [Semiring.mul_assoc]; exact le_trans below (natCast_le (by omega))

theorem mul_unit_le (frame : Frame) {a b : K} (le : a ≤ b) : a * (frame.unit : K) ≤ b * (frame.unit : K) :=
  OrderedRing.mul_le_mul_of_nonneg_right le (natCast_nonneg _)

/-- Any slope is sound. -/
theorem Encloses.envelope [DecidableLE K] (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (encloses : frame.Encloses count ξ form z) (slope : Nat) {high low : Nat}
    (above : frame.AtMost (relu z) high) (below : frame.AtMost (relu z - z) low) :
    frame.Encloses count ξ (frame.envelope form slope high low) (relu z) := by
  have gentle : slope % (frame.unit + 1) ≤ frame.unit := Nat.le_of_lt_succ (Nat.mod_lt _ (by omega))
  show frame.Encloses count ξ
    (frame.scale form (slope % (frame.unit + 1)) (frame.gap (slope % (frame.unit + 1)) high low)) _
  generalize slope % (frame.unit + 1) = slope at *
  obtain ⟨σ, ratio⟩ : ∃ σ : K, σ * (frame.unit : K) = (slope : K) :=
    ⟨(slope : K) / (frame.unit : K), by have := frame.natCast_unit_pos (K := K); grind⟩
  obtain ⟨lower, upper⟩ := relu_between gentle ratio above below
  exact (encloses.scale valid bounds gentle ratio).raise (frame.mul_unit_le lower)
    (by clear ratio gentle; grind)

/-- Some value of the next variable, within its radius, takes up the form's width. -/
theorem Encloses.introduce (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (encloses : frame.Encloses count ξ form h) (free : count < frame.capacity) :
    ∃ ξ', Agree count ξ ξ' ∧ frame.Bounds ξ' ∧ frame.Encloses (count + 1) ξ' (frame.introduce count form) h := by
  obtain ⟨a, packs, spread, upper, lower⟩ := encloses
  unfold_raw [Frame.introduce]
  generalize chosen : frame.radius count - (frame.radius count - ((form.up + form.down) / 2 - frame.offset)) = taken
  obtain ⟨t, inside, up, down⟩ : ∃ t : K, Within t (frame.radius count : K) ∧
      h * (frame.unit : K) + (frame.offset : K) ≤ (form.up : K) - (taken : K) + (frame.linear ξ frame.offset a + t) ∧
      (frame.offset : K) - h * (frame.unit : K) ≤ (form.down : K) - (taken : K) - (frame.linear ξ frame.offset a + t) := by
    have short := natCast_le (K := K) (show taken ≤ frame.radius count by omega)
    have nonneg := natCast_nonneg (K := K) taken
    have wide : (taken : K) + (taken : K) + (frame.offset : K) + (frame.offset : K) ≤ (form.up : K) + (form.down : K) := by
      by_cases none : taken = 0
      · rw [none, Semiring.natCast_zero]; clear chosen none; grind
      · simpa only [Semiring.natCast_add] using natCast_le (K := K)
          (show taken + taken + frame.offset + frame.offset ≤ form.up + form.down by omega)
    clear chosen free
    generalize h * (frame.unit : K) = scaled at *
    let least := scaled + (frame.offset : K) - (form.up : K) + (taken : K) - frame.linear ξ frame.offset a
    rcases Std.le_total (a := least) (b := -(taken : K)) with _ | _
    · exact ⟨-(taken : K), by unfold Within; grind⟩
    · exact ⟨least, by unfold Within; grind⟩
  have ratio : t / (frame.unit : K) * (frame.unit : K) = t := by
    have := frame.natCast_unit_pos (K := K); clear chosen upper lower up down; grind
  generalize t / (frame.unit : K) = value at ratio
  have agree : Agree count ξ fun v => if v = count then value else ξ v := fun v hv => if_neg (by omega)
  have last := packs.unused count free (Nat.le_refl _)
  refine ⟨_, agree, fun v hv => ?_, fun v => a v + if v = count then frame.unit else 0, ⟨?_, ?_, ?_⟩, ?_⟩
  · dsimp only; split
    · subst v; rwa [ratio]
    · exact bounds v hv
  · rw [← pack_add, pack_single _ free, ← packs.row_eq, Nat.shiftLeft_eq]
  · intro v hv; have := packs.small v hv; have := unit_lt_offset valid
    split <;> first | omega | (subst v; omega)
  · intro v hv late; rw [if_neg (by omega), packs.unused v hv (by omega)]; rfl
  · have moved : frame.linear (fun v => if v = count then value else ξ v) frame.offset
        (fun v => a v + if v = count then frame.unit else 0) = frame.linear ξ frame.offset a + t := by
      rw [← packs.linear_congr agree, ← ratio, linear, linear,
        ← (sum_eq_single (f := fun v => if v = count then value * (frame.unit : K) else 0) free
          fun _ _ => (if_neg ·)).trans (if_pos rfl), ← sum_add]
      refine sum_congr fun v _ => ?_
      clear chosen upper lower up down ratio last
      split <;> simp only [Semiring.natCast_add, Semiring.natCast_zero] <;> grind
    have := sub_le_natCast_sub (K := K) form.up taken
    have := sub_le_natCast_sub (K := K) form.down taken
    rw [moved, Semiring.natCast_add]
    dsimp only
    generalize form.up - taken = up', form.down - taken = down' at *
    unfold Within at *
    clear chosen moved ratio last free
    grind

end Rounded.Frame
end Steering
