import Steering.Packed.Grid
import Steering.Packed.Transpose

/-! # Transposing keeps the entries -/

namespace Steering.Packed

variable {size stride : Nat}

theorem pairUp_getD {join : Nat → Nat → Nat} (zero : join 0 0 = 0) {n i : Nat} {list others : List Nat}
    (inside : i < n) (short : i < others.length → i < list.length) :
    (pairUp join n list others).getD i 0 = join (list.getD i 0) (others.getD i 0) := by
  unfold_raw [pairUp]
  induction list generalizing n i others with
  | nil => simp_all
  | cons a list ih =>
    rw [fold_cons, if_neg (by omega)]
    cases others <;> cases i <;> first | rfl | exact ih (by omega) (by simp at short ⊢ <;> omega)

theorem lt_length_pairUp {join : Nat → Nat → Nat} {n i : Nat} {list others : List Nat} (inside : i < n) :
    i < (pairUp join n list others).length ↔ i < list.length := by
  unfold_raw [pairUp]
  induction list generalizing n i others with
  | nil => rfl
  | cons a list ih =>
    rw [fold_cons, if_neg (by omega)]
    cases others <;> cases i <;> simp only [List.length_cons, Nat.zero_lt_succ, Nat.add_lt_add_iff_right] <;>
      exact ih (by omega)

theorem abreast_eq {side length i : Nat} (rows : List Nat) (inside : i < side) (depth first : Nat) :
    (i < (abreast side length rows depth first).length ↔ first + i < rows.length) ∧ ∀ square < 2 ^ depth,
      lane length ((abreast side length rows depth first).getD i 0) square =
        rows.getD (first + side * square + i) 0 % 2 ^ length := by
  induction depth generalizing first with
  | zero => simp [abreast, force_eq, after_eq_drop, lane_zero]; omega
  | succ depth ih =>
    unfold_raw [abreast, Nat.one_shiftLeft]
    refine ⟨(lt_length_pairUp inside).trans (ih first).1, fun square within => ?_⟩
    rw [pairUp_getD (by simp) inside (by rw [(ih _).1, (ih _).1]; omega), mod_eq_pack, Nat.shiftLeft_eq,
      Nat.mul_comm _ (2 ^ (length * _)), lane_pack_add_ite _ fun _ _ => lane_lt ..]
    split
    · exact (ih first).2 square ‹_›
    · rw [(ih _).2 _ (by omega), Nat.add_assoc first, ← Nat.mul_add, Nat.add_sub_cancel' (by omega)]

/-- The masks of `transpose`. -/
theorem shiftLeft_sub_pack (w n bits : Nat) :
    (pack w n fun _ => 1) <<< bits - (pack w n fun _ => 1) = pack w n fun _ => 2 ^ bits - 1 := by
  rw [Nat.shiftLeft_eq, ← Nat.mul_sub_one, pack_mul, Nat.one_mul]

/-- Two numbers, woven together. -/
theorem pack_add_shiftLeft (w n : Nat) (f : Nat → Nat → Nat) :
    pack (w * 2) n (f · 0) + pack (w * 2) n (f · 1) <<< w = grid w 2 n f := by
  rw [Nat.shiftLeft_eq, pack_mul, pack_add]
  exact pack_congr fun _ _ => by simp [pack, Nat.mul_comm]

/-- Column `c` of `n` squares with `side` lines. -/
def columnOf (size stride side n : Nat) (rows : List Nat) (c : Nat) : Nat :=
  grid stride side n fun square i => rows.getD i 0 >>> (stride * side * square + size * c) % 2 ^ size

theorem columnOf_pairUp (le : size ≤ stride) {half n first c : Nat} (rows : List Nat) (early : first ≤ half)
    (inside : c < half) :
    let mask := pack (stride * half * 2) n fun _ => 2 ^ (size * half) - 1
    columnOf size stride half (2 * n) (pairUp (fun a b => (a >>> (size * first) &&& mask) +
      (b >>> (size * first) &&& mask) <<< (stride * half)) half rows (after rows half)) c =
      columnOf size stride (half * 2) n rows (first + c) := by
  have narrow := Nat.mul_le_mul_right half le
  have near := Nat.mul_le_mul_left size early
  have within : size * c + size ≤ size * half := Nat.mul_le_mul_left size inside
  intro mask
  have entry {square t i} (hs : square < n) (ht : t < 2) (hi : i < half) :
      (pairUp (fun a b => (a >>> (size * first) &&& mask) + (b >>> (size * first) &&& mask) <<< (stride * half))
        half rows (after rows half)).getD i 0 >>> (stride * half * (2 * square + t) + size * c) % 2 ^ size =
      rows.getD (half * t + i) 0 >>> (stride * (half * 2) * square + size * (first + c)) % 2 ^ size := by
    have woven := pack_add_shiftLeft (stride * half) n fun square t =>
      lane (stride * half * 2) (rows.getD (half * t + i) 0) square >>> (size * first) % 2 ^ (size * half)
    simp only [Nat.mul_zero, Nat.zero_add, Nat.mul_one] at woven
    rw [after_eq_drop, pairUp_getD (by simp) hi (by simp; omega),
      show (rows.drop half).getD i 0 = rows.getD (half + i) 0 by simp, shift_and_mask _ (by omega), shift_and_mask _ (by omega), woven,
      ← window (size := stride * half) (by omega), ← lane_eq (stride * half), grid_eq_pack,
      lane_pack (fun _ _ => Nat.lt_of_lt_of_le (Nat.mod_lt _ (Nat.two_pow_pos _))
        (Nat.pow_le_pow_right (by omega) narrow)) (cell_lt hs ht),
      cell_div ht, cell_mod ht, window within, lane_eq, window (by omega), Nat.mul_add, Nat.mul_assoc stride]
  rw [columnOf, grid, pack_eq_grid, grid, columnOf, grid, Nat.mul_assoc]
  refine pack_congr fun square hs => ?_
  rw [pack_eq_grid]
  exact grid_congr fun t ht i hi => entry hs ht hi

theorem transpose_eq (le : size ≤ stride) (depth wanted n : Nat) (rows later : List Nat) :
    transpose size stride depth wanted (pack (stride * 2 ^ depth) n fun _ => 1) rows later =
      (List.range (min wanted (2 ^ depth))).map (columnOf size stride (2 ^ depth) n rows) ++ later := by
  induction depth generalizing wanted n rows later with
  | zero =>
    unfold_raw [transpose, shiftLeft_sub_pack]
    split
    · simp [*]
    rw [← Nat.shiftRight_zero (n := rows.headD 0), shift_and_mask _ (by omega), Nat.min_eq_right (by omega)]
    simp [columnOf, grid, pack, lane_eq, Nat.mod_mod_of_dvd _ (Nat.pow_dvd_pow 2 le), List.head?_eq_getElem?]
  | succ depth ih =>
    unfold_raw [transpose, shiftLeft_sub_pack]
    split
    · simp [*]
    rw [Nat.pow_succ, ← Nat.mul_assoc, pack_add_shiftLeft _ _ fun _ _ => 1, grid_eq_pack, ih, ih, ← List.append_assoc]
    generalize 2 ^ depth = half
    rw [show min wanted (half * 2) = min wanted half + min (wanted - half) half by omega, List.range_add,
      List.map_append, List.map_map]
    refine congrArg (· ++ later) (congr (congrArg _ ?_) ?_) <;> refine List.map_congr_left fun c mem => ?_ <;>
      rw [List.mem_range] at mem
    · simpa using columnOf_pairUp le (n := n) rows (Nat.zero_le half) (show c < half by omega)
    · rw [Nat.min_eq_right (by omega)]
      exact columnOf_pairUp le rows (Nat.le_refl half) (by omega)

theorem le_depthFor (n : Nat) : n ≤ 2 ^ depthFor n := by
  have := Nat.lt_log2_self (n := 2 * n - 1)
  unfold_raw [depthFor]; omega

/-- Lines that are missing count as zero. -/
theorem pack_getD {n : Nat} {rows : List Nat} (le : rows.length ≤ n) (start : Nat) :
    (pack stride n fun i => rows.getD i 0 >>> start % 2 ^ size) =
      pack stride rows.length fun i => rows.getD i 0 >>> start % 2 ^ size := by
  rw [← pack_pad le]
  exact pack_congr fun i _ => by split <;> simp [*]

theorem toSheets_eq (positive : 0 < stride) (le : size ≤ stride) (count : Nat) (rows : List Nat) :
    toSheets size stride rows.length count rows =
      (List.range count).map fun c => pack stride rows.length fun i => lane size (rows.getD i 0) c := by
  have enough := le_depthFor (count + (8 - count))
  have wide := Nat.two_pow_pos (depthFor (count + (8 - count)))
  unfold_raw [toSheets, force_eq, ones_eq (Nat.mul_pos positive wide), transpose_eq le, List.append_nil,
    fold_eq_map, Nat.one_shiftLeft]
  split
  · refine List.map_congr_left fun c _ => ?_
    rename_i few _; clear few
    induction rows with
    | nil => rfl
    | cons row rows ih => rw [fold_cons, ih, Nat.shiftLeft_eq, Nat.mul_comm _ (2 ^ stride), ← lane_eq]; rfl
  generalize 2 ^ depthFor (count + (8 - count)) = side at *
  have covers := le_mul_ceiling rows.length wide
  generalize (rows.length + side - 1) / side = squares at *
  rw [Nat.min_eq_left (by omega)]
  refine List.map_congr_left fun c mem => ?_
  have within : size * c + size ≤ stride * side :=
    Nat.mul_le_mul le (show c + 1 ≤ side by have := List.mem_range.mp mem; omega)
  simp only [lane_eq]
  rw [← pack_getD covers, pack_eq_grid]
  refine grid_congr fun square hs i hi => ?_
  rw [← window within, ← lane_eq (stride * side),
    (abreast_eq rows hi _ 0).2 square (Nat.lt_of_lt_of_le hs (le_depthFor _)), Nat.zero_add]
  simpa using window (start := 0) within

theorem toRows_eq (positive : 0 < stride) (height : Nat) (sheets : List Nat) : ∃ n, height ≤ n ∧
    toRows stride height sheets =
      (List.range n).map fun i => pack stride sheets.length fun c => lane stride (sheets.getD c 0) i := by
  let lines := sheets.length + ((if height ≤ 96 then 4 else 8) - sheets.length)
  have enough := Nat.le_trans (Nat.le_add_right ..) (le_depthFor lines)
  have wide := Nat.two_pow_pos (depthFor lines)
  simp only [lines] at enough wide
  unfold_raw [toRows, lengthOf_eq, force_eq, Nat.one_shiftLeft, ones_eq (Nat.mul_pos positive wide), transpose_eq (Nat.le_refl _),
    lane_window (Nat.zero_lt_succ 15),
    Nat.min_self, List.append_nil, fold_eq_foldCompiled, foldCompiled, List.foldr_cons_eq_append, List.map_map]
  generalize 2 ^ depthFor _ = side at *
  have covers := le_mul_ceiling height wide
  generalize (height + side - 1) / side = squares at *
  refine ⟨side * squares, covers, ?_⟩
  rw [List.foldr_append_eq_append, List.append_nil]
  suffices ∀ n ≤ squares, (List.map _ (List.range n)).flatten = List.map _ (List.range (side * n)) from
    this squares (Nat.le_refl _)
  intro n le
  induction n with
  | zero => rfl
  | succ n ih =>
    rw [List.range_succ, List.map_append, List.flatten_append, ih (by omega), Nat.mul_succ, List.range_add,
      List.map_append, List.map_map, List.map_singleton, List.flatten_singleton]
    refine congrArg _ (List.map_congr_left fun c _ => ?_)
    simp only [Function.comp, columnOf]
    rw [← lane_eq, lane_grid (fun _ _ _ _ => Nat.mod_lt _ (Nat.two_pow_pos _)) le, pack_getD enough]
    simp only [lane_eq, Nat.mul_add, Nat.mul_assoc]

theorem withRows_eq {α β : Type} (positive : 0 < stride) (sheets : List Nat) (f : α → Nat → β) (items : List α) :
    withRows stride items.length sheets f items = items.zipIdx.map fun (item, i) =>
      f item (pack stride sheets.length fun c => lane stride (sheets.getD c 0) i) := by
  obtain ⟨n, enough, rows⟩ := toRows_eq positive items.length sheets
  unfold_raw [withRows, zipped_eq, rows, foldWith_eq, Nat.one_shiftLeft]
  split
  · rename_i few; clear few rows
    rw [fold_eq_mapIdx]
    refine List.map_congr_left fun (item, i) _ => congrArg (f item) ?_
    induction sheets with
    | nil => rfl
    | cons sheet sheets ih => rw [fold_cons, ih, Nat.shiftLeft_eq, Nat.mul_comm _ (2 ^ stride), ← lane_eq]; rfl
  · exact List.ext_getElem (by simp [enough]) fun _ _ _ => by simp

end Steering.Packed
