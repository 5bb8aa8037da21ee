import Steering.Check.Rounded.Dense.EmitLemmas
import Steering.Check.Rounded.Dense.FormsLemmas
import Steering.Check.Rounded.Dense.Reading

/-! # A matrix times forms encloses the matrix times their neurons -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast Ring.intCast

variable {frame : Frame} {matrix : Matrix} {weight a : Nat → Nat → Nat} {height lanes : Nat}

/-- The sheet of the coefficients `a` for run number `c` of the variables. -/
def sheetOf (frame : Frame) (height lanes : Nat) (a : Nat → Nat → Nat) (c : Nat) : Nat :=
  grid frame.width lanes height fun i j => a i (lanes * c + j)

/-- The radius of variable `v`, or 0 if there is none. -/
def Frame.reach (frame : Frame) (v : Nat) : Nat := if v < frame.capacity then frame.radius v else 0

theorem spreads_dots (small : ∀ i < height, ∀ v, a i v < 2 * frame.offset) (n : Nat) :
    Dots frame.width lanes height
      (spreads frame (.of frame.toPrecision height lanes) ((List.range' 0 n).map (sheetOf frame height lanes a)))
      (frame.offset * total (lanes * n) frame.reach)
      fun i => total (lanes * n) fun v => (a i v - frame.offset + (frame.offset - a i v)) * frame.reach v := by
  unfold_raw [spreads, Layout.stride_of, Layout.zero_of, Nat.one_shiftLeft]
  generalize eq : (fun (sheet : Nat) (next : Nat → Nat) (start : Nat) => _) = step
  suffices ∀ c, Dots frame.width lanes height
      (fold ((List.range' c n).map (sheetOf frame height lanes a)) (fun _ => 0) step
        (frame.width * (frame.capacity - lanes * c)))
      (frame.offset * total (lanes * n) fun v => frame.reach (lanes * c + v)) fun i => total (lanes * n) fun v =>
        (a i (lanes * c + v) - frame.offset + (frame.offset - a i (lanes * c + v))) * frame.reach (lanes * c + v) by
    simpa using this 0
  induction n with
  | zero => exact fun _ => .zero
  | succ n ih =>
    intro c
    have radii : frame.radii <<< (frame.width * lanes) >>> (frame.width * (frame.capacity - lanes * c)) %
        2 ^ (frame.width * lanes) = pack frame.width lanes fun j => frame.reach (lanes * c + (lanes - 1 - j)) := by
      rw [run_eq_pack]
      refine pack_congr fun j hj => ?_
      unfold_raw [lane_shiftLeft, Frame.reach, Frame.radius]
      split
      · rw [if_neg (by omega)]
      · rw [if_pos (by omega)]; congr 1; omega
    have sizes : distances frame.bits (pack frame.width (lanes * height) fun _ => frame.offset)
        (sheetOf frame height lanes a c) = grid frame.width lanes height fun i j =>
          a i (lanes * c + j) - frame.offset + (frame.offset - a i (lanes * c + j)) := by
      rw [sheetOf, grid_eq_pack, grid_eq_pack]
      rw [Precision.offset_eq] at *
      exact distances_pack (by rw [Precision.width_eq]; omega) (of_cells fun i hi j _ => small i hi (lanes * c + j))
    rw [List.range'_succ, List.map_cons, fold_cons, Nat.mul_succ, Nat.add_comm (lanes * n)]
    subst eq
    simp only [radii, sizes, total_append, ← Nat.mul_sub, Nat.sub_sub frame.capacity, ← Nat.add_assoc, Nat.mul_add]
    exact (Dots.vector (fun i hi j _ => by have := small i hi (lanes * c + j); omega)
      fun j => frame.reach (lanes * c + j)).add (ih (c + 1))

theorem Frame.total_reach_le (valid : frame.valid = true) (n : Nat) :
    total n frame.reach ≤ 2 ^ frame.headroom * (2 * frame.offset) := by
  obtain ⟨_, few, masked⟩ := valid_iff.mp valid
  rw [mask_eq] at masked
  have short := (eq_pack_of_and_mask (by rw [Precision.width_eq]; omega) masked).2
  refine Nat.le_trans (total_le_of_support (n := frame.capacity) fun v late => if_neg (by omega))
    (Nat.le_trans (total_le_mul fun v hv => ?_) (Nat.mul_le_mul_right _ few))
  rw [reach, if_pos hv, Precision.two_mul_offset]
  exact Nat.le_of_lt (short (frame.capacity - 1 - v) (by omega))

theorem row_eq_pack {n i : Nat} (hi : i < height) (small : ∀ i < height, ∀ v, a i v < 2 * frame.offset)
    (blank : ∀ v, lanes * n ≤ v → a i v = frame.offset) :
    ((pack (frame.width * lanes) n fun c => ((List.range' 0 n).map (sheetOf frame height lanes a)).getD c 0 >>>
        (frame.width * lanes * i) % 2 ^ (frame.width * lanes)) +
      frame.zero >>> (frame.width * lanes * n) <<< (frame.width * lanes * n)) % 2 ^ (frame.width * frame.capacity) =
      pack frame.width frame.capacity (a i) := by
  have fits (i hi v) := Nat.lt_trans (small i hi v) frame.two_mul_offset_lt
  rw [Nat.shiftLeft_eq, Nat.mul_comm (_ >>> _),
    pack_congr (n := n) (g := fun c => pack frame.width lanes fun j => a i (lanes * c + j)) fun c hc => by
      rw [← lane_eq, ← lane_grid (f := fun i j => a i (lanes * c + j)) (fun i hi _ _ => fits i hi _) hi]
      simp [hc, sheetOf],
    ← grid, ← pack_eq_grid, Nat.mul_assoc, mod_eq_pack]
  refine pack_congr fun v hv => ?_
  rw [lane_pack_add_ite _ fun v _ => fits i hi v]
  split
  · rfl
  · rw [lane_shiftRight, Frame.lane_zero, if_pos (by omega), blank v (by omega)]

variable {K : Type} [Field K] [LE K] {count : Nat} {ξ : Nat → K} {forms : List Form}

theorem Reading.Sums.sheets {reading : Reading} {y : Nat → K} {s up down} {sheets : List Nat}
    (sums : reading.Sums frame matrix weight count ξ forms matrix.columns y s up down)
    (tiled : matrix.Tiled frame.toPrecision weight) (few : count ≤ frame.capacity)
    (done : matrix.sheets frame (.of frame.toPrecision matrix.height matrix.lanes) count forms reading.live =
      some sheets) :
    ∃ n, sheets = (List.range' 0 n).map
        (sheetOf frame matrix.height matrix.lanes fun i v => stored frame.bits frame.fraction (s i v)) ∧
      (∀ i < matrix.height, ∀ v, Fits frame.bits frame.fraction (s i v)) ∧ ∀ i v, matrix.lanes * n ≤ v → s i v = 0 := by
  have covers (n) := le_mul_ceiling n tiled.lanes_pos
  unfold_raw [Matrix.sheets, Bool.and_eq_true] at done
  split at done
  · rename_i test
    have direct := sums.direct (by omega) (areVariables_sound test.2)
    have same (i v) : s i v = (weight i v - (2 ^ frame.bits : Nat)) * (2 ^ frame.fraction : Nat) := by
      rw [direct, ← Precision.offset_eq, ← Precision.unit_eq]
      split
      · rfl
      · rw [tiled.padded i v (by omega)]; simp
    cases done
    refine ⟨_, ?_, fun i _ v => same i v ▸ fits_mul (frame.offset_eq ▸ tiled.small i v),
      fun i v late => (direct i v).trans (if_neg (Nat.not_lt.mpr (Nat.le_trans (covers _) late)))⟩
    simp only [fold_eq_map, tiled.tiles_eq, List.map_map, Function.comp_def, Tile.raised_number, same, stored_mul]
    rfl
  split at done
  · have blank := sums.blank (List.isEmpty_iff.mp ‹_›)
    cases done
    exact ⟨0, rfl, fun i _ v => blank i v ▸ fits_zero .., fun i v _ => blank i v⟩
  obtain ⟨length, each⟩ := mapAll_eq_some done
  replace covers := covers count
  generalize (count + matrix.lanes - 1) / matrix.lanes = n at *
  have sheet (c) (hc : c < n) : sheets[c]? = some
      (sheetOf frame matrix.height matrix.lanes (fun i v => stored frame.bits frame.fraction (s i v)) c) ∧
      ∀ k < matrix.lanes * matrix.height,
        Fits frame.bits frame.fraction (s (k / matrix.lanes) (matrix.lanes * c + k % matrix.lanes)) := by
    obtain ⟨sheet, found, rescaled⟩ := each c c (List.getElem?_range hc)
    rw [Layout.top_of] at rescaled
    obtain ⟨rfl, fits⟩ := rescale_eq_some (sums.multiplies.signed n c) (fun k _ => Nat.le_trans (sums.small ..)
      (by have := Nat.mul_le_mul_right (frame.offset * frame.offset) tiled.few; omega))
      (frame.rescale_room (Nat.le_refl _)) rescaled
    exact ⟨by rw [found, sheetOf, grid_eq_pack], fits⟩
  refine ⟨n, List.ext_getElem (by simpa using length) fun c _ hc => ?_, fun i hi v => ?_,
    fun i v late => sums.unused i v (by omega)⟩
  · simpa using (List.getElem?_eq_some_iff.mp (sheet c (by simpa using hc)).1).2
  by_cases early : v < matrix.lanes * n
  · have inside := Nat.mod_lt v tiled.lanes_pos
    have := (sheet _ (Nat.div_lt_of_lt_mul early)).2 _ (cell_lt hi inside)
    rwa [cell_div inside, cell_mod inside, Nat.div_add_mod] at this
  · rw [sums.unused i v (by omega)]; exact fits_zero ..

/-- The matrix holds the weights `W`, each to within a unit, and the biases `b`. -/
def Matrix.Rounds (matrix : Matrix) (precision : Precision) (W : Nat → Nat → K) (b : Nat → K) : Prop :=
  ∃ weight : Nat → Nat → Nat, matrix.Tiled precision weight ∧ matrix.bias.length = matrix.height ∧
    (∀ i (item : Bias), matrix.bias[i]? = some item → item.Encloses precision (b i)) ∧
    ∀ i < matrix.height, ∀ j < matrix.columns,
      Within (W i j * (precision.unit : K) - ((weight i j : K) - (precision.offset : K))) 1

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem Matrix.apply_sound {W : Nat → Nat → K} {b h : Nat → K} {result : List Form} (valid : frame.valid = true)
    (bounds : frame.Bounds ξ) (few : count ≤ frame.capacity) (rounds : matrix.Rounds frame.toPrecision W b)
    (sources : frame.EnclosesAll count ξ forms h) (applied : matrix.apply frame count forms = some result) :
    result.length = matrix.height ∧
      frame.EnclosesAll count ξ result fun i => (sum matrix.columns fun j => W i j * h j) + b i := by
  obtain ⟨weight, tiled, length, biases, close⟩ := rounds
  unfold_raw [Matrix.apply, Nat.one_shiftLeft] at applied
  generalize done : read _ _ _ _ _ _ _ _ = reading at applied
  obtain - | ⟨ups, downs, size, live⟩ := reading
  · cases applied
  obtain ⟨s, up, down, sums⟩ := tiled.read_sums valid close sources done
  obtain ⟨room, applied⟩ := Option.ite_none_left_eq_some.mp applied
  simp only [Bool.or_eq_true, Nat.ble_eq, _root_.not_or] at room
  obtain ⟨room, four⟩ := room
  generalize cut : matrix.sheets _ _ _ _ _ = sheets at applied
  obtain - | sheets := sheets <;> cases applied
  obtain ⟨n, rfl, fits, blank⟩ := sums.sheets tiled few cut
  rw [Layout.stride_of, emit_eq (Nat.mul_pos frame.width_pos tiled.lanes_pos)
    (Nat.mul_le_mul_left _ (Nat.not_le.mp four)) length]
  refine ⟨by simpa using length, fun i form found => ?_⟩
  simp only [List.getElem?_map, List.getElem?_zipIdx, Option.map_map, Option.map_eq_some_iff, Function.comp,
    Nat.zero_add] at found
  obtain ⟨item, found, rfl⟩ := found
  have hi : i < matrix.height := length ▸ (List.getElem?_eq_some_iff.mp found).1
  have small (i hi v) : stored frame.bits frame.fraction (s i v) < 2 * frame.offset :=
    frame.offset_eq ▸ (fits i hi v).2
  have zero (v) (late : matrix.lanes * n ≤ v) : stored frame.bits frame.fraction (s i v) = frame.offset := by
    rw [blank i v late, stored_zero, Precision.offset_eq]
  have wide := frame.two_pow_width
  clear four
  have positive := Nat.two_pow_pos frame.width
  replace room : frame.offset * size * 2 < 2 ^ frame.width := Nat.mul_comm size _ ▸ Nat.lt_of_not_le room
  simp only [formAt, List.length_map, List.length_range']
  rw [row_eq_pack hi small zero, sums.ups.read tiled.lanes_pos room hi, sums.downs.read tiled.lanes_pos room hi,
    tiled.excess.read tiled.lanes_pos
      (by have := Nat.mul_le_mul_right (frame.offset * frame.offset) tiled.few; omega) hi,
    (spreads_dots small n).read tiled.lanes_pos (by
      refine Nat.lt_of_le_of_lt (Nat.mul_le_mul_left _ (Frame.total_reach_le valid _)) ?_
      rw [Nat.mul_left_comm, Nat.mul_left_comm _ 2, Nat.mul_left_comm _ 2]; omega) hi]
  have constant : frame.Spans ξ (b i) (fun _ => 0) (((item.up : K) - (frame.offset : K)) * (frame.unit : K))
      (((item.down : K) - (frame.offset : K)) * (frame.unit : K)) := by
    have upper := OrderedRing.mul_le_mul_of_nonneg_right (biases i item found).1 (natCast_nonneg frame.unit)
    have lower := OrderedRing.mul_le_mul_of_nonneg_right (biases i item found).2 (natCast_nonneg frame.unit)
    rw [Frame.Spans, Frame.value_zero]
    revert upper lower; clear zero small wide positive room cut done close blank fits; grind
  have spans := (sums.spans i hi).add constant
  simp only [Int.add_zero] at spans
  have error := sub_le_natCast_sub (K := K) size (matrix.columns * frame.offset)
  refine spans.encloses valid bounds (fun v _ => fits i hi v) (sums.unused i) (le_trans ?_ (sub_le_natCast_sub ..))
    (le_trans ?_ (sub_le_natCast_sub ..))
    (frame.within_round ((bounds.within fun v _ => within_distance ..).mono (natCast_le ?_)))
  rotate_right
  · refine Nat.le_trans (Nat.le_of_eq (total_congr fun v hv => ?_))
      (total_le_of_support fun v late => by rw [zero v late]; simp)
    rw [Frame.reach, if_pos hv]
  all_goals
    generalize size - matrix.columns * frame.offset = rest, (total matrix.columns _) = excess at error ⊢
    simp only [Nat.shiftLeft_eq, ← Precision.unit_eq, Semiring.natCast_add, Semiring.natCast_mul,
      Semiring.natCast_one] at error ⊢
    clear zero small wide positive room cut done close blank fits spans constant; grind

end Steering.Rounded
