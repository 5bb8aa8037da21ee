import Steering.Check.Rounded.Dense.MatrixLemmas
import Steering.Packed.RespaceLemmas

/-! # Tiles hold the weights to within a unit -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast Ring.intCast

variable {precision : Precision} {digits : Digits} {rows : List Nat}

/-- The rounded weight, raised by the offset, that a digit stands for. -/
def Digits.round (digits : Digits) (digit : Nat) : Nat := (digit * digits.factor + digits.addend) >>> digits.shift

theorem Digits.sheets_eq
    (small : ∀ i j, digits.round (lane digits.bits (rows.getD i 0) j) < 2 * precision.offset)
    (depth count : Nat) :
    digits.sheets precision rows.length depth count rows = (List.range count).map fun t =>
      grid precision.width (2 ^ depth) rows.length fun i j =>
        digits.round (lane digits.bits (rows.getD i 0) (2 ^ depth * t + j)) := by
  unfold_raw [Digits.sheets, fold_eq_map, Nat.one_shiftLeft]
  have room : digits.bits ≤ digits.width precision ∧ precision.width ≤ digits.width precision ∧
    digits.shift + (precision.bits + 1) ≤ digits.width precision := by unfold Digits.width; omega
  generalize digits.width precision = wide at room
  have positive := Nat.lt_of_lt_of_le precision.width_pos room.2.1
  rw [toSheets_eq (Nat.mul_pos (Nat.two_pow_pos _) positive) (Nat.mul_comm .. ▸ Nat.mul_le_mul_left _ room.1), List.map_map]
  refine List.map_congr_left fun t _ => ?_
  have stacked : (pack (2 ^ depth * wide) rows.length fun i => lane (digits.bits * 2 ^ depth) (rows.getD i 0) t) =
      spaced digits.bits wide (2 ^ depth) rows.length fun k =>
        lane digits.bits (rows.getD (k / 2 ^ depth) 0) (2 ^ depth * t + k % 2 ^ depth) :=
    pack_congr fun i _ => by
      rw [lane_eq, Nat.mul_assoc, run_eq_pack]
      exact pack_congr fun j hj => by simp only [cell_div hj, cell_mod hj]
  rw [Function.comp, stacked, (widen_narrow positive room.1 (fun _ => lane_lt ..) ..).1, ones_mul positive, ones_mul positive,
    pack_mul, pack_add, shift_and_mask_pack room.2.2 fun k _ => by
      rw [← Nat.div_lt_iff_lt_mul (Nat.two_pow_pos _), ← Nat.shiftRight_eq_div_pow, ← Precision.two_mul_offset]
      exact small ..]
  simp only [← Nat.shiftRight_eq_div_pow (n := digits.shift), grid_eq_pack]
  split
  · subst wide; rfl
  · exact narrow_pack positive room.2.1 fun k _ => Nat.lt_trans (small ..) precision.two_mul_offset_lt

theorem Tile.of_eq {weight : Nat → Nat → Nat} (small : ∀ i j, weight i j < 2 * precision.offset)
    {height columns lanes : Nat} (positive : 0 < lanes) (t : Nat) :
    Tile.of precision (.of precision height lanes) (min lanes (columns - lanes * t))
        (grid precision.width lanes height fun i j => weight i (lanes * t + j)) =
      .number precision height columns lanes (fun i j => if j < columns then weight i j else precision.offset) t := by
  have wide := precision.two_mul_offset_lt
  have plus : positives precision.bits (Layout.of precision height lanes).zero
      (grid precision.width lanes height fun i j => weight i (lanes * t + j)) =
      grid precision.width lanes height fun i j => weight i (lanes * t + j) - precision.offset := by
    rw [Layout.zero_of, grid_eq_pack, grid_eq_pack]
    rw [Precision.offset_eq] at *
    exact positives_pack (by rw [Precision.width_eq]; omega) fun _ _ => small ..
  have minus : (grid precision.width lanes height fun i j => weight i (lanes * t + j) - precision.offset) +
      (Layout.of precision height lanes).zero - (grid precision.width lanes height fun i j => weight i (lanes * t + j)) =
      grid precision.width lanes height fun i j => precision.offset - weight i (lanes * t + j) := by
    simp only [Layout.zero_of, grid_eq_pack]
    rw [pack_add, pack_sub fun _ _ => by omega]
    exact pack_congr fun _ _ => by omega
  unfold_raw [Tile.of, Tile.number, plus, minus, Layout.firsts_of, Nat.one_shiftLeft, fold_eq_map, force_eq,
    List.range_eq_range', Tile.mk.injEq, and_true]
  constructor <;>
    rw [grid_and_columns (Nat.mul_pos precision.width_pos positive) (Nat.min_le_left ..)
      fun i _ j _ => by have := small i (lanes * t + j); omega] <;>
    exact grid_congr fun _ _ _ _ => by split <;> split <;> omega

variable {K : Type} [Field K] [LE K]

theorem Matrix.of_rounds {depth columns : Nat} {bias : List Bias} {matrix : Matrix} {W : Nat → Nat → K} {b : Nat → K}
    (made : Matrix.of precision depth digits bias.length columns rows bias = some matrix)
    (small : ∀ i j, digits.round (lane digits.bits (rows.getD i 0) j) < 2 * precision.offset)
    (biases : ∀ i (item : Bias), bias[i]? = some item → item.Encloses precision (b i))
    (close : ∀ i < rows.length, ∀ j < columns, Within (W i j * (precision.unit : K) -
      ((digits.round (lane digits.bits (rows.getD i 0) j) : K) - (precision.offset : K))) 1) :
    matrix.Rounds precision W b ∧ matrix.height = bias.length ∧ matrix.columns = columns := by
  unfold_raw [Matrix.of, Bool.and_eq_true, Option.ite_none_right_eq_some, Option.some.injEq, Nat.one_shiftLeft,
    lengthOf_eq] at made
  obtain ⟨⟨length, few⟩, rfl⟩ := made
  have := precision.offset_pos
  rw [length]
  refine ⟨⟨fun i j => if j < columns then digits.round (lane digits.bits (rows.getD i 0) j) else precision.offset,
    ⟨Nat.two_pow_pos _, few, fun i j => by have := small i j; split <;> omega,
      fun i j late => if_neg (Nat.not_lt.mpr late), ?_, rfl⟩, length, biases,
    fun i hi j hj => by simpa only [if_pos (show j < columns from hj)] using close i hi j hj⟩, rfl, rfl⟩
  simp only [zipped_eq, Digits.sheets_eq small, List.zipWith_map_right, List.zipWith_self, List.range_eq_range']
  exact List.map_congr_left fun t _ => Tile.of_eq small (Nat.two_pow_pos _) t

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem intCast_le {a b : Int} (le : a ≤ b) : (a : K) ≤ (b : K) := by
  rw [← OrderedAdd.sub_nonneg_iff, ← Ring.intCast_sub]
  exact OrderedRing.nonneg_intCast_of_nonneg _ (by omega)

/-- Rounding `n * unit / den`, by a product with `factor / scale` in place of the quotient. -/
theorem rounding_error {n : Int} {unit den scale factor lost half : Nat} (positive : 0 < scale)
    (quotient : unit * scale = den * factor + lost) (remainder : lost < den)
    (exact : lost = 0 ∨ scale = 2 * half ∧ n.natAbs ≤ half) :
    (n * unit - (n * factor + (scale / 2 : Nat)) / scale * den).natAbs ≤ den := by
  have division := Int.mul_ediv_add_emod (n * factor + (scale / 2 : Nat)) scale
  have low := Int.emod_nonneg (n * factor + (scale / 2 : Nat)) (b := scale) (by omega)
  have high := Int.emod_lt_of_pos (n * factor + (scale / 2 : Nat)) (b := scale) (by omega)
  generalize (n * factor + (scale / 2 : Nat)) / scale = q, (n * factor + (scale / 2 : Nat)) % scale = r at *
  have scaled : (n * unit - q * den) * scale = n * lost + (r - (scale / 2 : Nat)) * den := by
    have := congrArg (Nat.cast (R := Int)) quotient
    simp only [Int.natCast_mul, Int.natCast_add] at this
    generalize scale / 2 = middle at *
    clear exact quotient; grind
  refine Nat.le_of_mul_le_mul_right ?_ positive
  rw [← Int.natAbs_natCast scale, ← Int.natAbs_mul, scaled]
  refine Nat.le_trans (Int.natAbs_add_le ..) ?_
  simp only [Int.natAbs_mul, Int.natAbs_natCast]
  refine Nat.le_trans (Nat.add_le_add (?_ : _ ≤ (scale - (r - (scale / 2 : Nat)).natAbs) * den) (Nat.le_refl _)) ?_
  · rcases exact with rfl | _
    · exact Nat.zero_le _
    · exact Nat.mul_le_mul (by omega) (by omega)
  · rw [← Nat.add_mul, Nat.mul_comm]; exact Nat.mul_le_mul_left _ (by omega)

theorem Digits.of_rounds {bits denominator digit : Nat} (made : Digits.of precision bits denominator = some digits) :
    digits.bits = bits ∧ 0 < bits ∧ (digit < 2 ^ bits → digits.round digit < 2 * precision.offset ∧
      Within (ofRat (mkRat ((digit : Int) - (2 ^ (bits - 1) : Nat)) denominator) * (precision.unit : K) -
        ((digits.round digit : K) - (precision.offset : K))) 1) := by
  unfold_raw [Digits.of, Bool.and_eq_true, Option.ite_none_right_eq_some, Option.some.injEq, Nat.shiftLeft_eq,
    Nat.one_mul] at made
  generalize chosen : (if _ = 0 then denominator.log2 - precision.fraction else bits) = shift at made
  obtain ⟨⟨⟨some, nonzero⟩, room⟩, rfl⟩ := made
  refine ⟨rfl, some, fun short => ?_⟩
  have double : 2 ^ bits = 2 * 2 ^ (bits - 1) := by rw [← Nat.pow_succ']; congr; omega
  have positive := Nat.two_pow_pos shift
  have error := rounding_error (n := digit - (2 ^ (bits - 1) : Nat)) (half := 2 ^ (bits - 1)) positive
    (Nat.div_add_mod (precision.unit * 2 ^ shift) denominator).symm (Nat.mod_lt _ nonzero) (by
      split at chosen <;> subst chosen
      · exact .inl ‹_›
      · exact .inr (by omega))
  simp only [Digits.round, Nat.shiftRight_eq_div_pow]
  clear chosen
  generalize precision.unit * 2 ^ shift / denominator = factor at *
  generalize 2 ^ shift = scale, 2 ^ (bits - 1) = half at *
  constructor
  · have := Nat.mul_le_mul_right factor (show digit ≤ 2 * half by omega)
    rw [Nat.div_lt_iff_lt_mul positive]
    rw [Nat.mul_assoc] at this ⊢
    omega
  have rounded : (((digit : Int) - half) * factor + (scale / 2 : Nat)) / scale =
      ((digit * factor + (precision.offset * scale + scale / 2 - half * factor)) / scale : Nat) - precision.offset := by
    rw [Int.natCast_ediv (_ + _), ← Int.sub_mul_ediv_right _ _ (by omega), Int.sub_mul]
    simp only [← Int.natCast_mul]
    exact congrArg (· / _) (by omega)
  rw [rounded] at error
  generalize (digit * factor + _) / scale = result, (digit : Int) - half = n at error ⊢
  have upper := intCast_le (K := K) (show n * precision.unit - (result - precision.offset) * denominator ≤ denominator by omega)
  have lower := intCast_le (K := K) (show -(denominator : Int) ≤ n * precision.unit - (result - precision.offset) * denominator by omega)
  have divisor := OrderedRing.pos_natCast_of_pos (R := K) denominator nonzero
  have exact : (n : K) = ofRat (mkRat n denominator) * (denominator : K) := by
    rw [Rat.mkRat_eq_div, ofRat_div, ofRat_intCast, ofRat_natCast]
    clear upper lower error rounded room; grind
  simp only [Ring.intCast_sub, Ring.intCast_mul, Ring.intCast_neg, Ring.intCast_natCast, exact] at upper lower
  clear error rounded room exact double short
  constructor <;> apply (Field.IsOrdered.mul_le_mul_iff_of_pos_right divisor).mp <;> grind

theorem packRow_rounds {row : List Rat} {packed : Nat} (made : packRow precision row = some packed) (j : Nat) :
    lane precision.width packed j < 2 * precision.offset ∧ (j < row.length →
      Within (ofRat (row.getD j 0) * (precision.unit : K) -
        ((lane precision.width packed j : K) - (precision.offset : K))) 1) := by
  induction row generalizing packed j with
  | nil => cases made; have := precision.offset_pos; simp [lane_eq]; omega
  | cons q row ih =>
    obtain ⟨close, one, -⟩ := Scalar.of_rounds (K := K) precision q
    unfold packRow at made ih
    rw [fold_cons] at made
    generalize fold (β := Option Nat) row _ _ = rest, Scalar.of precision.fraction q = scalar at made ih close one
    obtain ⟨plus, minus, error⟩ := scalar
    unfold_raw [Option.ite_none_left_eq_some, Nat.shiftLeft_eq] at made close one
    obtain ⟨small, made⟩ := made
    cases rest <;> cases made
    have short : precision.offset + plus - minus < 2 ^ precision.width := by have := precision.two_mul_offset_lt; omega
    cases j with
    | succ j =>
      rw [lane_succ, Nat.add_mul_div_right _ _ (Nat.two_pow_pos _), Nat.div_eq_of_lt short, Nat.zero_add]
      exact (ih rfl j).imp_right fun holds hj => holds (Nat.lt_of_succ_lt_succ hj)
    | zero =>
      rw [lane_zero, Nat.add_mul_mod_self_right, Nat.mod_eq_of_lt short]
      refine ⟨by omega, fun _ => ?_⟩
      have cast := congrArg (Int.cast (R := K))
        (show ((precision.offset + plus - minus : Nat) : Int) - precision.offset = plus - minus by omega)
      simp only [Ring.intCast_sub, Ring.intCast_natCast] at cast
      exact cast ▸ close.mono (Semiring.natCast_one (α := K) ▸ natCast_le one)

end Steering.Rounded
