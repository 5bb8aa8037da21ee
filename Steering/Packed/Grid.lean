import Steering.Packed.Lemmas

/-! # Runs of lanes, and matrices as rows of lanes -/

namespace Steering.Packed

variable {w m n lanes height : Nat} {f g : Nat → Nat}

theorem total_append : total (m + n) f = total m f + total n fun i => f (m + i) := by
  induction n with
  | zero => rfl
  | succ n ih => rw [← Nat.add_assoc, total, ih, total, Nat.add_assoc]

/-- A sum is greatest when it covers all its terms that are not zero. -/
theorem total_le_of_support (support : ∀ i, n ≤ i → f i = 0) : total m f ≤ total n f := by
  rcases Nat.le_total m n with le | le <;> obtain ⟨k, rfl⟩ := Nat.exists_eq_add_of_le le <;> rw [total_append]
  · omega
  · have := total_le_mul (n := k) (f := fun i => f (n + i)) (bound := 0) fun i _ =>
      Nat.le_of_eq (support _ (by omega))
    omega

theorem pack_append : pack w (m + n) f = pack w m f + 2 ^ (w * m) * pack w n fun i => f (m + i) := by
  induction n with
  | zero => rfl
  | succ n ih =>
    rw [← Nat.add_assoc, pack_succ_last, pack_succ_last, ih, Nat.mul_add w, Nat.pow_add, Nat.mul_add,
      Nat.mul_assoc, Nat.add_assoc]

theorem pack_pad (le : n ≤ m) : pack w m (fun i => if i < n then f i else 0) = pack w n f := by
  obtain ⟨k, rfl⟩ := Nat.exists_eq_add_of_le le
  rw [pack_append, pack_congr (n := k) (g := fun _ => 0) fun i _ => if_neg (by omega), pack_zero]
  exact pack_congr fun i hi => if_pos hi

theorem mod_eq_pack (x : Nat) : x % 2 ^ (w * n) = pack w n (lane w x) := by
  induction n with
  | zero => exact Nat.mod_one x
  | succ n ih => rw [pack_succ_last, ← ih, Nat.mul_succ, Nat.pow_add, Nat.mod_mul, lane_eq,
      Nat.shiftRight_eq_div_pow]

theorem lane_shiftRight (x i : Nat) : lane w (x >>> (w * m)) i = lane w x (m + i) := by
  rw [lane_eq, lane_eq, Nat.mul_add, Nat.shiftRight_add]

/-- A run of lanes. -/
theorem run_eq_pack (x : Nat) : x >>> (w * m) % 2 ^ (w * n) = pack w n fun i => lane w x (m + i) := by
  rw [mod_eq_pack]; exact pack_congr fun i _ => lane_shiftRight x i

theorem lane_pack_add_ite (above : Nat) (h : ∀ i < n, f i < 2 ^ w) (i : Nat) :
    lane w (pack w n f + 2 ^ (w * n) * above) i = if i < n then f i else lane w above (i - n) := by
  split
  · exact lane_pack_add above h ‹_›
  · obtain ⟨k, rfl⟩ := Nat.exists_eq_add_of_le (Nat.le_of_not_lt ‹_›)
    rw [← lane_shiftRight, Nat.shiftRight_eq_div_pow, Nat.add_mul_div_left _ _ (Nat.two_pow_pos _),
      Nat.div_eq_of_lt (pack_lt h), Nat.zero_add, Nat.add_sub_cancel_left]

theorem lane_pack_ite (h : ∀ i < n, f i < 2 ^ w) (i : Nat) :
    lane w (pack w n f) i = if i < n then f i else 0 := by
  simpa [lane_eq w 0] using lane_pack_add_ite 0 h i

theorem lane_shiftLeft (x i : Nat) : lane w (x <<< (w * m)) i = if i < m then 0 else lane w x (i - m) := by
  simpa [Nat.shiftLeft_eq, Nat.mul_comm x] using
    lane_pack_add_ite (w := w) (n := m) (f := fun _ => 0) x (fun _ _ => Nat.two_pow_pos w) i

theorem pack_mod (le : m ≤ n) (h : ∀ i < n, f i < 2 ^ w) : pack w n f % 2 ^ (w * m) = pack w m f := by
  rw [mod_eq_pack]; exact pack_congr fun i hi => lane_pack h (by omega)

/-- Bits can be taken from a window that holds them. -/
theorem window {x start size inner bits : Nat} (inside : inner + bits ≤ size) :
    (x >>> start % 2 ^ size) >>> inner % 2 ^ bits = x >>> (start + inner) % 2 ^ bits := by
  refine Nat.eq_of_testBit_eq fun j => ?_
  simp only [Nat.testBit_mod_two_pow, Nat.testBit_shiftRight]
  by_cases low : j < bits
  · simp [low, show inner + j < size by omega, Nat.add_assoc]
  · simp [low]

/-- A lane can be taken from the window of `n` lanes that holds it. -/
theorem lane_window (positive : 0 < n) (x i : Nat) :
    (x >>> (w * n * (i / n)) % 2 ^ (w * n)) >>> (w * (i % n)) % 2 ^ w = x >>> (w * i) % 2 ^ w := by
  rw [window (inner := w * (i % n)) (Nat.mul_le_mul_left w (Nat.mod_lt i positive)), Nat.mul_assoc, ← Nat.mul_add,
    Nat.div_add_mod]

/-- The sheet of `height` rows of `lanes` lanes, with `f i j` in lane `j` of row `i`. -/
def grid (w lanes height : Nat) (f : Nat → Nat → Nat) : Nat :=
  pack (w * lanes) height fun i => pack w lanes (f i)

theorem pack_eq_grid : pack w (lanes * height) f = grid w lanes height fun i j => f (lanes * i + j) := by
  induction height with
  | zero => rfl
  | succ height ih => rw [Nat.mul_succ, pack_append, ih, grid, grid, pack_succ_last, Nat.mul_assoc]

variable {f g : Nat → Nat → Nat}

theorem grid_congr (h : ∀ i < height, ∀ j < lanes, f i j = g i j) :
    grid w lanes height f = grid w lanes height g :=
  pack_congr fun i hi => pack_congr (h i hi)

theorem cell_div {i j : Nat} (h : j < lanes) : (lanes * i + j) / lanes = i := by
  rw [Nat.mul_add_div (by omega), Nat.div_eq_of_lt h, Nat.add_zero]

theorem cell_mod {i j : Nat} (h : j < lanes) : (lanes * i + j) % lanes = j := by
  rw [Nat.mul_add_mod, Nat.mod_eq_of_lt h]

theorem cell_lt {i j : Nat} (hi : i < height) (hj : j < lanes) : lanes * i + j < lanes * height :=
  Nat.lt_of_lt_of_le (Nat.add_lt_add_left hj _) (Nat.mul_le_mul_left lanes hi)

theorem lt_ceiling {t : Nat} (positive : 0 < lanes) : t < (n + lanes - 1) / lanes ↔ lanes * t < n := by
  rw [Nat.lt_div_iff_mul_lt positive, Nat.mul_comm]; omega

theorem le_mul_ceiling (n : Nat) (positive : 0 < lanes) : n ≤ lanes * ((n + lanes - 1) / lanes) :=
  Nat.le_of_not_lt fun h => Nat.lt_irrefl _ ((lt_ceiling positive).mpr h)

/-- What holds of every row and column holds of every lane. -/
theorem of_cells {P : Nat → Nat → Prop} (h : ∀ i < height, ∀ j < lanes, P i j) :
    ∀ k < lanes * height, P (k / lanes) (k % lanes) := fun _ hk =>
  h _ (Nat.div_lt_of_lt_mul hk) _ (Nat.mod_lt _ (Nat.pos_of_lt_mul_right hk))

theorem grid_eq_pack : grid w lanes height f = pack w (lanes * height) fun k => f (k / lanes) (k % lanes) := by
  rw [pack_eq_grid]; exact grid_congr fun i _ j hj => by rw [cell_div hj, cell_mod hj]

theorem lane_grid (h : ∀ i < height, ∀ j < lanes, f i j < 2 ^ w) {i : Nat} (hi : i < height) :
    lane (w * lanes) (grid w lanes height f) i = pack w lanes (f i) :=
  lane_pack (fun i hi => pack_lt (h i hi)) hi

/-- A mask on the first `columns` lanes of each row. -/
theorem grid_and_columns {columns : Nat} (positive : 0 < w * lanes) (le : columns ≤ lanes)
    (h : ∀ i < height, ∀ j < lanes, f i j < 2 ^ w) :
    grid w lanes height f &&& ones (w * lanes) height * (2 ^ (w * columns) - 1) =
      grid w lanes height fun i j => if j < columns then f i j else 0 := by
  rw [ones_mul positive, ← Nat.shiftRight_zero (n := grid w lanes height f),
    shift_and_mask _ (by have := Nat.mul_le_mul_left w le; omega)]
  exact pack_congr fun i hi => by rw [lane_grid h hi, Nat.shiftRight_zero, pack_mod le (h i hi), pack_pad le]

/-- One column, in the first lane of each row. -/
theorem grid_column {j : Nat} (positive : 0 < w * lanes) (hj : j < lanes)
    (h : ∀ i < height, ∀ j < lanes, f i j < 2 ^ w) :
    grid w lanes height f >>> (w * j) &&& ones (w * lanes) height * (2 ^ w - 1) =
      pack (w * lanes) height (f · j) := by
  rw [ones_mul positive, shift_and_mask _ (show w * j + w ≤ _ from Nat.mul_le_mul_left w hj)]
  exact pack_congr fun i hi => by rw [lane_grid h hi, ← lane_eq, lane_pack (h i hi) hj]

/-- The last lane of row `i` of `x` holds `dot i`, and no lane of the rows is above `bound`. -/
def Dots (w lanes height x bound : Nat) (dot : Nat → Nat) : Prop :=
  ∃ cell above, x = pack w (lanes * height) cell + 2 ^ (w * (lanes * height)) * above ∧
    (∀ k < lanes * height, cell k ≤ bound) ∧ ∀ i < height, cell (lanes * i + (lanes - 1)) = dot i

namespace Dots
variable {x y bound bound' : Nat} {dot dot' : Nat → Nat}

theorem zero : Dots w lanes height 0 0 fun _ => 0 :=
  ⟨fun _ => 0, 0, by simp, fun _ _ => Nat.le_refl _, fun _ _ => rfl⟩

theorem add (left : Dots w lanes height x bound dot) (right : Dots w lanes height y bound' dot') :
    Dots w lanes height (x + y) (bound + bound') fun i => dot i + dot' i := by
  obtain ⟨cell, above, rfl, small, last⟩ := left
  obtain ⟨cell', above', rfl, small', last'⟩ := right
  exact ⟨fun k => cell k + cell' k, above + above', by rw [← pack_add, Nat.mul_add]; omega,
    fun k hk => Nat.add_le_add (small k hk) (small' k hk), fun i hi => by simp only [last i hi, last' i hi]⟩

theorem mono (dots : Dots w lanes height x bound dot) (le : bound ≤ bound')
    (same : ∀ i < height, dot i = dot' i) : Dots w lanes height x bound' dot' :=
  have ⟨cell, above, eq, small, last⟩ := dots
  ⟨cell, above, eq, fun k hk => Nat.le_trans (small k hk) le, fun i hi => (last i hi).trans (same i hi)⟩

theorem read (dots : Dots w lanes height x bound dot) (positive : 0 < lanes) (room : bound < 2 ^ w)
    {i : Nat} (hi : i < height) : x >>> (w * lanes * i + (w * lanes - w)) % 2 ^ w = dot i := by
  obtain ⟨cell, above, rfl, small, last⟩ := dots
  rw [← Nat.mul_sub_one, Nat.mul_assoc, ← Nat.mul_add, ← lane_eq, ← last i hi]
  exact lane_pack_add above (fun k hk => Nat.lt_of_le_of_lt (small k hk) room) (cell_lt hi (by omega))

/-- A sheet times a number in the lane opposite column `j`. -/
theorem column (small : ∀ i < height, ∀ j < lanes, f i j ≤ bound) (c : Nat) {j : Nat} (hj : j < lanes) :
    Dots w lanes height (grid w lanes height f * c <<< (w * lanes - w - w * j)) (bound * c)
      fun i => f i j * c := by
  rw [← Nat.mul_sub_one, ← Nat.mul_sub]
  generalize gap : lanes - 1 - j = s
  let cell k := if k < s then 0 else f ((k - s) / lanes) ((k - s) % lanes) * c
  have moved : grid w lanes height f * c <<< (w * s) = pack w (s + lanes * height) cell := by
    rw [pack_append, pack_congr (n := s) (g := fun _ => 0) fun k hk => if_pos hk, pack_zero, Nat.zero_add,
      Nat.shiftLeft_eq, ← Nat.mul_assoc, Nat.mul_comm, grid_eq_pack, pack_mul]
    exact congrArg _ (pack_congr fun k _ => by simp [cell]; omega)
  refine ⟨cell, _, by rw [moved, Nat.add_comm s, pack_append], fun k hk => ?_, fun i _ => ?_⟩
  · simp only [cell]; split
    · exact Nat.zero_le _
    · exact Nat.mul_le_mul_right c (of_cells small (k - s) (by omega))
  · simp only [cell]
    rw [if_neg (by omega), show lanes * i + (lanes - 1) - s = lanes * i + j by omega, cell_div hj, cell_mod hj]

/-- A sheet times a vector that is packed last first. -/
theorem vector (small : ∀ i < height, ∀ j < lanes, f i j ≤ bound) (c : Nat → Nat) :
    Dots w lanes height (grid w lanes height f * pack w lanes fun j => c (lanes - 1 - j))
      (bound * total lanes c) fun i => total lanes fun j => f i j * c j := by
  suffices ∀ n ≤ lanes, Dots w lanes height
      (grid w lanes height f * (pack w n fun j => c (n - 1 - j)) <<< (w * (lanes - n)))
      (bound * total n c) fun i => total n fun j => f i j * c j by simpa using this lanes (Nat.le_refl _)
  intro n le
  induction n with
  | zero => simpa [pack, total] using zero
  | succ n ih =>
    have step := (ih (by omega)).add (column (w := w) small (c n) le)
    rw [← Nat.mul_add, ← Nat.mul_add, ← Nat.mul_sub_one, ← Nat.mul_sub] at step
    suffices same : (pack w (n + 1) fun j => c (n + 1 - 1 - j)) <<< (w * (lanes - (n + 1))) =
        (pack w n fun j => c (n - 1 - j)) <<< (w * (lanes - n)) + c n <<< (w * (lanes - 1 - n)) from
      same ▸ step
    rw [pack, show lanes - n = lanes - (n + 1) + 1 by omega, show lanes - 1 - n = lanes - (n + 1) by omega,
      pack_congr (g := fun j => c (n - 1 - j)) fun j _ => congrArg c (by omega)]
    simp only [Nat.shiftLeft_eq, Nat.mul_succ, Nat.pow_add, Nat.add_mul]
    rw [Nat.add_comm]; congr 1; ac_rfl

end Dots
end Steering.Packed
