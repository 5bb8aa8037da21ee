import Steering.Packed.Basic

/-! # What arithmetic on a packed number does to its lanes -/

namespace Steering.Packed

variable {w n : Nat} {f g : Nat → Nat}

theorem total_congr (h : ∀ i < n, f i = g i) : total n f = total n g := by
  induction n with
  | zero => rfl
  | succ n ih => rw [total, total, ih fun i hi => h i (by omega), h n (by omega)]

theorem total_le_mul {bound : Nat} (h : ∀ i < n, f i ≤ bound) : total n f ≤ n * bound := by
  induction n with
  | zero => exact Nat.zero_le _
  | succ n ih => rw [total, Nat.succ_mul]; exact Nat.add_le_add (ih fun i hi => h i (by omega)) (h n (by omega))

theorem total_succ_first : total (n + 1) f = f 0 + total n fun i => f (i + 1) := by
  induction n with
  | zero => simp [total]
  | succ n ih => rw [total, ih, total, Nat.add_assoc]

theorem pack_congr (h : ∀ i < n, f i = g i) : pack w n f = pack w n g := by
  induction n generalizing f g with
  | zero => rfl
  | succ n ih => rw [pack, pack, h 0 (by omega), ih fun i hi => h (i + 1) (by omega)]

theorem pack_add : pack w n f + pack w n g = pack w n fun i => f i + g i := by
  induction n generalizing f g with
  | zero => rfl
  | succ n ih => simp only [pack, ← ih, Nat.mul_add]; omega

theorem pack_mul (c : Nat) : pack w n f * c = pack w n fun i => f i * c := by
  induction n generalizing f with
  | zero => exact Nat.zero_mul c
  | succ n ih => simp only [pack, ← ih, Nat.add_mul, Nat.mul_assoc]

@[simp] theorem pack_zero : pack w n (fun _ => 0) = 0 := by
  simpa using (pack_mul (w := w) (n := n) (f := fun _ => 0) 0).symm

theorem pack_sub (h : ∀ i < n, g i ≤ f i) : pack w n f - pack w n g = pack w n fun i => f i - g i := by
  rw [pack_congr (f := f) fun i hi => (Nat.sub_add_cancel (h i hi)).symm, ← pack_add, Nat.add_sub_cancel]

theorem pack_succ_last : pack w (n + 1) f = pack w n f + 2 ^ (w * n) * f n := by
  induction n generalizing f with
  | zero => simp [pack]
  | succ n ih => rw [pack, ih, pack, Nat.mul_succ, Nat.pow_add]; grind

/-- One lane that is not zero. -/
theorem pack_single {k : Nat} (c : Nat) (h : k < n) :
    pack w n (fun i => if i = k then c else 0) = c * 2 ^ (w * k) := by
  induction n with
  | zero => omega
  | succ n ih =>
    rw [pack_succ_last]
    by_cases last : n = k
    · rw [pack_congr (g := fun _ => 0) fun i hi => if_neg (by omega)]; simp [last, Nat.mul_comm]
    · simp [ih (by omega), last]

theorem pack_lt (h : ∀ i < n, f i < 2 ^ w) : pack w n f < 2 ^ (w * n) := by
  induction n generalizing f with
  | zero => exact Nat.two_pow_pos _
  | succ n ih =>
    have := Nat.mul_le_mul_left (2 ^ w) (ih fun i hi => h (i + 1) (by omega))
    have := h 0 (by omega)
    rw [pack, Nat.mul_succ, Nat.pow_add, Nat.mul_comm (2 ^ (w * n))]
    simp only [Nat.mul_succ] at *
    omega

theorem lane_eq (w x i : Nat) : lane w x i = x >>> (w * i) % 2 ^ w := by
  unfold_raw [lane, Nat.one_shiftLeft]

theorem lane_lt (w x i : Nat) : lane w x i < 2 ^ w := lane_eq .. ▸ Nat.mod_lt _ (Nat.two_pow_pos w)

theorem lane_zero (w x : Nat) : lane w x 0 = x % 2 ^ w := lane_eq w x 0

theorem lane_succ (w x i : Nat) : lane w x (i + 1) = lane w (x / 2 ^ w) i := by
  rw [lane_eq, lane_eq, Nat.mul_succ, Nat.add_comm, Nat.shiftRight_add, Nat.shiftRight_eq_div_pow x]

/-- Lanes that do not overflow can be read back, whatever lies above them. -/
theorem lane_pack_add (above : Nat) (h : ∀ i < n, f i < 2 ^ w) {i : Nat} (hi : i < n) :
    lane w (pack w n f + 2 ^ (w * n) * above) i = f i := by
  induction n generalizing f i with
  | zero => omega
  | succ n ih =>
    have first := h 0 (by omega)
    rw [pack, Nat.mul_succ, Nat.pow_add, Nat.mul_comm (2 ^ (w * n)), Nat.mul_assoc, Nat.add_assoc,
      ← Nat.mul_add]
    cases i with
    | zero => rw [lane_zero, Nat.add_mul_mod_self_left, Nat.mod_eq_of_lt first]
    | succ i =>
      rw [lane_succ, Nat.add_mul_div_left _ _ (Nat.two_pow_pos w), Nat.div_eq_of_lt first, Nat.zero_add]
      exact ih (fun i hi => h (i + 1) (by omega)) (by omega)

theorem lane_pack (h : ∀ i < n, f i < 2 ^ w) {i : Nat} (hi : i < n) : lane w (pack w n f) i = f i :=
  lane_pack_add 0 h hi

theorem and_pack (x : Nat) (h : ∀ i < n, g i < 2 ^ w) :
    x &&& pack w n g = pack w n fun i => lane w x i &&& g i := by
  induction n generalizing x g with
  | zero => exact Nat.and_zero x
  | succ n ih =>
    have first := h 0 (by omega)
    rw [← Nat.mod_add_div (x &&& _) (2 ^ w), Nat.and_mod_two_pow, Nat.and_div_two_pow, pack, pack,
      Nat.add_mul_mod_self_left, Nat.mod_eq_of_lt first, Nat.add_mul_div_left _ _ (Nat.two_pow_pos w),
      Nat.div_eq_of_lt first, Nat.zero_add, ih _ fun i hi => h (i + 1) (by omega)]
    simp only [lane_zero, lane_succ]

theorem ones_eq (positive : 0 < w) : ones w n = pack w n fun _ => 1 := by
  have large : 1 < 2 ^ w := Nat.one_lt_two_pow (by omega)
  have geometric : pack w n (fun _ => 2 ^ w - 1) + 1 = 2 ^ (w * n) := by
    induction n with
    | zero => rfl
    | succ n ih =>
      have := Nat.mul_le_mul_left (2 ^ (w * n)) large
      rw [pack_succ_last, Nat.mul_succ, Nat.pow_add, Nat.mul_sub_one]; omega
  unfold_raw [ones, Nat.one_shiftLeft]
  exact Nat.div_eq_of_eq_mul_left (by omega) (by rw [pack_mul, ← geometric]; simp)

theorem ones_mul (positive : 0 < w) (c : Nat) : ones w n * c = pack w n fun _ => c := by
  rw [ones_eq positive, pack_mul, Nat.one_mul]

/-- A shift and a mask act on each lane alone. -/
theorem shift_and_mask (x : Nat) {shift bits : Nat} (room : shift + bits ≤ w) :
    x >>> shift &&& pack w n (fun _ => 2 ^ bits - 1) =
      pack w n fun i => lane w x i >>> shift % 2 ^ bits := by
  have : 2 ^ bits ≤ 2 ^ w := Nat.pow_le_pow_right (by omega) (by omega)
  rw [and_pack _ fun _ _ => by have := Nat.two_pow_pos bits; omega]
  refine pack_congr fun i _ => Nat.eq_of_testBit_eq fun j => ?_
  simp only [Nat.and_two_pow_sub_one_eq_mod, lane_eq, Nat.testBit_mod_two_pow, Nat.testBit_shiftRight]
  by_cases low : j < bits
  · simp [low, show j < w by omega, show shift + j < w by omega, Nat.add_left_comm]
  · simp [low]

/-- Each lane is divided by `2 ^ shift`, rounding down. -/
theorem shift_and_mask_pack {shift bits : Nat} (room : shift + bits ≤ w)
    (h : ∀ i < n, f i < 2 ^ bits * 2 ^ shift) :
    pack w n f >>> shift &&& pack w n (fun _ => 2 ^ bits - 1) = pack w n fun i => f i / 2 ^ shift := by
  have : 2 ^ bits * 2 ^ shift ≤ 2 ^ w := Nat.pow_add .. ▸ Nat.pow_le_pow_right (by omega) (by omega)
  rw [shift_and_mask _ room]
  refine pack_congr fun i hi => ?_
  rw [lane_pack (fun i hi => Nat.lt_of_lt_of_le (h i hi) this) hi, Nat.shiftRight_eq_div_pow,
    Nat.mod_eq_of_lt ((Nat.div_lt_iff_lt_mul (Nat.two_pow_pos _)).mpr (h i hi))]

/-- The mask test: a number that the mask leaves alone has small lanes, and nothing above them. -/
theorem eq_pack_of_and_mask {x bits : Nat} (room : bits ≤ w)
    (test : x &&& pack w n (fun _ => 2 ^ bits - 1) = x) :
    x = pack w n (lane w x) ∧ ∀ i < n, lane w x i < 2 ^ bits := by
  have masked := shift_and_mask (n := n) (shift := 0) x (by omega : 0 + bits ≤ w)
  simp only [Nat.shiftRight_zero, test] at masked
  have same (i) (hi : i < n) : lane w x i = lane w x i % 2 ^ bits :=
    (congrArg (lane w · i) masked).trans
      (lane_pack (fun i _ => Nat.lt_of_le_of_lt (Nat.mod_le ..) (lane_lt w x i)) hi)
  exact ⟨masked.trans (pack_congr same).symm, fun i hi => same i hi ▸ Nat.mod_lt _ (Nat.two_pow_pos _)⟩

theorem and_two_pow_of_lt {a bit : Nat} (h : a < 2 * 2 ^ bit) : a &&& 2 ^ bit = a / 2 ^ bit * 2 ^ bit := by
  have quotient : a / 2 ^ bit < 2 := (Nat.div_lt_iff_lt_mul (Nat.two_pow_pos _)).mpr h
  rw [← Nat.div_add_mod' (a &&& _) (2 ^ bit), Nat.and_mod_two_pow, Nat.and_div_two_pow, Nat.mod_self,
    Nat.and_zero, Nat.div_self (Nat.two_pow_pos _), Nat.and_one_is_mod, Nat.mod_eq_of_lt quotient]
  rfl

theorem positives_pack {bit : Nat} (room : bit < w) (h : ∀ i < n, f i < 2 * 2 ^ bit) :
    positives bit (pack w n fun _ => 2 ^ bit) (pack w n f) = pack w n fun i => f i - 2 ^ bit := by
  have fits : 2 * 2 ^ bit ≤ 2 ^ w := Nat.pow_succ' ▸ Nat.pow_le_pow_right (by omega) room
  have positive := Nat.two_pow_pos bit
  have lanes (i) (hi : i < n) := lane_pack (w := w) (fun i hi => Nat.lt_of_lt_of_le (h i hi) fits) hi
  have sign (i) (hi : i < n) : f i < 2 ^ bit ∧ f i / 2 ^ bit = 0 ∨ 2 ^ bit ≤ f i ∧ f i / 2 ^ bit = 1 :=
    (Nat.lt_or_ge ..).imp (fun low => ⟨low, Nat.div_eq_of_lt low⟩)
      fun high => ⟨high, Nat.div_eq_of_lt_le (by omega) (h i hi)⟩
  have signs : pack w n f &&& pack w n (fun _ => 2 ^ bit) = pack w n (fun i => f i / 2 ^ bit) * 2 ^ bit := by
    rw [and_pack _ fun _ _ => by omega, pack_mul]
    exact pack_congr fun i hi => by rw [lanes i hi, and_two_pow_of_lt (h i hi)]
  have excess : pack w n f &&& pack w n (fun i => f i / 2 ^ bit * (2 ^ bit - 1)) =
      pack w n fun i => f i - 2 ^ bit := by
    rw [and_pack _ fun i hi => by rcases sign i hi with ⟨_, e⟩ | ⟨_, e⟩ <;> rw [e] <;> omega]
    refine pack_congr fun i hi => ?_
    have := Nat.div_add_mod (f i) (2 ^ bit)
    rcases sign i hi with ⟨_, e⟩ | ⟨_, e⟩ <;> simp [lanes i hi, e] at this ⊢ <;> omega
  unfold_raw [positives]
  rw [signs, Nat.shiftRight_eq_div_pow, Nat.mul_div_cancel _ positive, ← Nat.mul_sub_one, pack_mul, excess]

theorem distances_pack {bit : Nat} (room : bit < w) (h : ∀ i < n, f i < 2 * 2 ^ bit) :
    distances bit (pack w n fun _ => 2 ^ bit) (pack w n f) =
      pack w n fun i => (f i - 2 ^ bit) + (2 ^ bit - f i) := by
  unfold_raw [distances]
  rw [positives_pack room h, pack_mul, pack_add, pack_sub fun i _ => by omega]
  exact pack_congr fun i _ => by omega

/-- The low lanes of a product are convolutions. -/
theorem pack_mul_pack (f g : Nat → Nat) : ∃ above, pack w n f * pack w n g =
    pack w n (fun k => total (k + 1) fun i => f i * g (k - i)) + 2 ^ (w * n) * above := by
  induction n generalizing f with
  | zero => exact ⟨0, rfl⟩
  | succ n ih =>
    obtain ⟨above, product⟩ := ih fun i => f (i + 1)
    refine ⟨above + pack w n (fun i => f (i + 1)) * g n, ?_⟩
    have lanes : pack w (n + 1) (fun k => total (k + 1) fun i => f i * g (k - i)) =
        pack w (n + 1) g * f 0 + 2 ^ w * pack w n fun k => total (k + 1) fun i => f (i + 1) * g (k - i) := by
      rw [pack_mul, pack, pack, Nat.add_assoc, ← Nat.mul_add, pack_add]
      simp only [total_succ_first (n := _ + 1), Nat.add_sub_add_right]
      simp [total, Nat.mul_comm]
    rw [lanes, pack_succ_last (f := g), pack, Nat.mul_succ, Nat.pow_add]
    grind

/-- One product gives the dot product of `f` with `g` reversed. -/
theorem lane_pack_mul_pack {bound : Nat} (small : ∀ i < n, ∀ j < n, f i * g j ≤ bound)
    (room : n * bound < 2 ^ w) :
    lane w (pack w n f * pack w n g) (n - 1) = total n fun i => f i * g (n - 1 - i) := by
  cases n with
  | zero => simp [lane_zero, pack, total]
  | succ n =>
    obtain ⟨above, product⟩ := pack_mul_pack (w := w) (n := n + 1) f g
    rw [product]
    refine lane_pack_add above (fun k hk => ?_) (Nat.lt_succ_self n)
    have := total_le_mul (n := k + 1) fun i hi => small i (by omega) (k - i) (by omega)
    have := Nat.mul_le_mul_right bound (show k + 1 ≤ n + 1 from hk)
    omega

end Steering.Packed
