import Steering.Check.Rounded.Facts
import Steering.Check.Rounded.FormLemmas

/-! # Combinations of bounds are bounds, and `peak` is their greatest value -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast

variable {K : Type} [Field K] [LE K]

/-- `bound` packs an affine function that is at least `t` at `ξ`, unless it is too large to be read. -/
def Frame.Above (frame : Frame) (ξ : Nat → K) (bound : Nat) (t : K) : Prop :=
  bound < 2 ^ (frame.length + frame.width + frame.depth) → ∃ weight a constant,
    bound = pack frame.width frame.capacity a + 2 ^ frame.length * (constant + 2 ^ frame.width * weight) ∧
    (∀ v < frame.capacity, a v ≤ 2 * (weight * frame.offset)) ∧ constant ≤ 2 * (weight * frame.offset) ∧
    t * (frame.unit : K) + ((weight * frame.offset : Nat) : K) ≤
      (constant : K) + frame.linear ξ (weight * frame.offset) a

/-- Every fact is true at `ξ`. -/
def Frame.Hold (frame : Frame) (ξ : Nat → K) : Facts → Prop
  | .nil => True
  | .cons first second rest => frame.Above ξ first 0 ∧ frame.Above ξ second 0 ∧ frame.Hold ξ rest

namespace Frame
variable {frame : Frame} {ξ : Nat → K} {count bound other : Nat} {form : Form} {facts : Facts} {h s t : K}

theorem Hold.push (hold : frame.Hold ξ facts) (fact : frame.Above ξ bound 0) :
    frame.Hold ξ (facts.push bound) := ⟨fact, fact, hold⟩

theorem length_eq (frame : Frame) : frame.length = frame.width * frame.capacity := rfl

theorem depth_eq (frame : Frame) : frame.depth = frame.bits + frame.headroom + 2 := rfl

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem Above.mono (above : frame.Above ξ bound t) (le : s ≤ t) : frame.Above ξ bound s := fun small =>
  have ⟨weight, a, constant, packed, lanes, last, holds⟩ := above small
  ⟨weight, a, constant, packed, lanes, last,
    le_trans ((OrderedAdd.add_le_left_iff _).mp (frame.mul_unit_le le)) holds⟩

theorem above_zero : frame.Above ξ 0 0 := fun _ =>
  ⟨0, fun _ => 0, 0, by simp, by simp, by simp, by
    simp only [Nat.zero_mul, linear_zero, Semiring.natCast_zero]; grind⟩

theorem Above.add (left : frame.Above ξ bound s) (right : frame.Above ξ other t) :
    frame.Above ξ (bound + other) (s + t) := fun small => by
  obtain ⟨w, a, c, rfl, lanes, last, holds⟩ := left (by omega)
  obtain ⟨w', a', c', rfl, lanes', last', holds'⟩ := right (by omega)
  refine ⟨w + w', fun v => a v + a' v, c + c', ?_, fun v hv => ?_, ?_, ?_⟩
  · simp only [← pack_add, Nat.mul_add]; omega
  · have := lanes v hv; have := lanes' v hv; simp only [Nat.add_mul]; omega
  · rw [Nat.add_mul]; omega
  · rw [Nat.add_mul]
    clear left right small lanes lanes' last last'
    generalize w * frame.offset = o, w' * frame.offset = o' at *
    have : frame.linear ξ (o + o') (fun v => a v + a' v) = frame.linear ξ o a + frame.linear ξ o' a' := by
      simp only [linear, ← sum_add, Semiring.natCast_add]; exact sum_congr fun _ _ => by grind
    simp only [this, Semiring.natCast_add]; clear this; grind

theorem Above.smul (above : frame.Above ξ bound t) (m : Nat) : frame.Above ξ (m * bound) ((m : K) * t) := by
  induction m with
  | zero => rw [Nat.zero_mul, Semiring.natCast_zero, Semiring.zero_mul]; exact above_zero
  | succ m ih =>
    rw [Nat.succ_mul, Semiring.natCast_succ, Semiring.right_distrib, Semiring.one_mul]; exact ih.add above

theorem Above.add_fact (above : frame.Above ξ bound t) (fact : frame.Above ξ other 0) (m : Nat) :
    frame.Above ξ (bound + m * other) t := by
  simpa only [Semiring.mul_zero, Semiring.add_zero] using above.add (fact.smul m)

theorem Hold.get (hold : frame.Hold ξ facts) (index : Nat) : frame.Above ξ (facts.get index) 0 := by
  have later (n : Nat) : frame.Hold ξ (facts.drop n) := by
    induction n with
    | zero => exact hold
    | succ n ih =>
      show frame.Hold ξ ((facts.drop n).drop 1)
      revert ih
      cases facts.drop n
      · exact id
      · exact (·.2.2)
  replace later := later (index / 2)
  unfold_raw [Facts.get]
  revert later
  cases facts.drop (index / 2)
  · exact fun _ => above_zero
  · intro later; dsimp only; split
    · exact later.1
    · exact later.2.1

theorem Hold.combine (hold : frame.Hold ξ facts) (combination : Combination) :
    frame.Above ξ (combine combination facts) 0 := by
  induction combination with
  | done => exact above_zero
  | terms i a j b k c l d _ ih =>
    exact (((ih.add_fact (hold.get i) a).add_fact (hold.get j) b).add_fact (hold.get k) c).add_fact (hold.get l) d

theorem Above.combineAssumed {assumed : List Nat} (above : frame.Above ξ bound t)
    (all : ∀ fact ∈ assumed, frame.Above ξ fact 0) (multipliers : List Nat) :
    frame.Above ξ (combineAssumed multipliers bound assumed) t := by
  induction multipliers generalizing assumed with
  | nil => exact above
  | cons m _ ih =>
    cases assumed with
    | nil => exact above
    | cons _ _ => exact (ih (List.forall_mem_cons.mp all).2).add_fact (List.forall_mem_cons.mp all).1 m

omit [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
theorem above_of_pack {a : Nat → Nat} (row : form.row = pack frame.width frame.capacity a)
    (small : ∀ v < frame.capacity, a v ≤ 2 * frame.offset)
    (holds : t * (frame.unit : K) + (frame.offset : K) ≤ (form.up : K) + frame.linear ξ frame.offset a) :
    frame.Above ξ (frame.above form) t := by
  unfold_raw [Frame.above, Nat.shiftLeft_eq, Nat.one_mul]
  split
  · refine fun _ => ⟨1, a, form.up, ?_⟩
    rw [Nat.one_mul, Nat.mul_one, row, Nat.mul_comm (2 ^ frame.length)]
    exact ⟨rfl, small, by omega, holds⟩
  · exact fun small => absurd small (Nat.lt_irrefl _)

omit [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
theorem Encloses.above (encloses : frame.Encloses count ξ form h) : frame.Above ξ (frame.above form) h :=
  have ⟨_, packs, _, holds, _⟩ := encloses
  above_of_pack packs.row_eq (fun v hv => Nat.le_of_lt (packs.small v hv)) holds

theorem Encloses.below (encloses : frame.Encloses count ξ form h) : frame.Above ξ (frame.below form) (-h) := by
  obtain ⟨a, packs, _, _, holds⟩ := encloses
  have small (v) (hv : v < frame.capacity) : a v ≤ frame.offset * 2 := by have := packs.small v hv; omega
  refine above_of_pack (a := fun v => frame.offset * 2 - a v) ?_ (fun _ _ => by omega) ?_
  · unfold_raw [negate]; rw [zero_eq, packs.row_eq, pack_mul, pack_sub small]
  · have : frame.linear ξ frame.offset (fun v => frame.offset * 2 - a v) = -1 * frame.linear ξ frame.offset a := by
      rw [linear, linear, ← sum_mul_left]
      refine sum_congr fun v hv => ?_
      have := congrArg (Nat.cast (R := K))
        (show frame.offset * 2 - a v + a v = frame.offset + frame.offset by have := small v hv; omega)
      generalize frame.offset * 2 - a v = b at *
      simp only [Semiring.natCast_add] at this
      clear small; grind
    rw [this]; show _ ≤ (form.down : K) + _; clear this small; grind

/-- The three parts of a bound whose weight is in range can be read back. -/
theorem parts_of_bound (frame : Frame) {weight constant : Nat} {a : Nat → Nat}
    (packed : bound = pack frame.width frame.capacity a + 2 ^ frame.length * (constant + 2 ^ frame.width * weight))
    (lanes : ∀ v < frame.capacity, a v ≤ 2 * (weight * frame.offset))
    (last : constant ≤ 2 * (weight * frame.offset))
    (small : bound < 2 ^ (frame.length + frame.width + frame.depth)) :
    weight < 2 ^ frame.depth ∧ bound % 2 ^ frame.length = pack frame.width frame.capacity a ∧
      bound >>> frame.length % 2 ^ frame.width = constant ∧ bound >>> (frame.length + frame.width) = weight := by
  have light : weight < 2 ^ frame.depth := by
    apply Nat.lt_of_mul_lt_mul_left (a := 2 ^ (frame.length + frame.width))
    rw [← Nat.pow_add, Nat.pow_add 2 frame.length, Nat.mul_assoc]
    rw [Nat.mul_add] at packed; omega
  have room : 2 * (weight * frame.offset) < 2 ^ frame.width :=
    calc _ < 2 * (2 ^ frame.depth * frame.offset) := by
          have := Nat.mul_lt_mul_of_pos_right light frame.offset_pos; omega
      _ ≤ _ := by
          rw [Precision.offset_eq, ← Nat.pow_add, ← Nat.pow_succ']
          exact Nat.pow_le_pow_right (by omega) (by rw [depth_eq, Precision.width_eq]; omega)
  have row : pack frame.width frame.capacity a < 2 ^ frame.length :=
    pack_lt fun v hv => Nat.lt_of_le_of_lt (lanes v hv) room
  have last := Nat.lt_of_le_of_lt last room
  simp only [Nat.shiftRight_add]
  simp only [packed, Nat.shiftRight_eq_div_pow, Nat.add_mul_div_left _ _ (Nat.two_pow_pos _),
    Nat.add_mul_mod_self_left, Nat.div_eq_of_lt row, Nat.div_eq_of_lt last, Nat.mod_eq_of_lt row,
    Nat.mod_eq_of_lt last, Nat.zero_add, light, and_self]

theorem magnitudes_eq (frame : Frame) {weight : Nat} {a : Nat → Nat} (light : weight < 2 ^ frame.depth)
    (row : bound % 2 ^ frame.length = pack frame.width frame.capacity a)
    (lanes : ∀ v < frame.capacity, a v ≤ 2 * (weight * frame.offset)) :
    frame.magnitudes bound weight = pack frame.width frame.capacity
      (fun v => a v - weight * frame.offset + (weight * frame.offset - a v)) ∧
    weight * frame.offset < 2 ^ frame.width := by
  have below : weight * frame.offset < 2 ^ (frame.depth + frame.bits) := by
    rw [Nat.pow_add, ← Precision.offset_eq]; exact Nat.mul_lt_mul_of_pos_right light frame.offset_pos
  have room : frame.depth + frame.bits < frame.width := by rw [depth_eq, Precision.width_eq]; omega
  refine ⟨?_, Nat.lt_trans below (Nat.pow_lt_pow_right (by omega) room)⟩
  unfold_raw [magnitudes, Nat.shiftLeft_eq, Nat.one_mul]
  rw [row, ones_mul, ones_mul, pack_add, Nat.sub_mul,
    show 2 ^ frame.depth * frame.offset = 2 ^ (frame.depth + frame.bits) by rw [Nat.pow_add, Precision.offset_eq],
    distances_pack room fun v hv => by have := lanes v hv; omega]
  exact pack_congr fun v _ => by omega

/-- `peak` bounds whatever the packed function bounds. -/
theorem Above.peak (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (above : frame.Above ξ bound (t * (frame.unit : K))) (fallback : Nat) :
    frame.peak bound fallback = fallback ∨ frame.AtMost t (frame.peak bound fallback) := by
  unfold_raw [Frame.peak, Nat.one_shiftLeft]
  split
  · exact .inl rfl
  rename_i small
  rw [Nat.not_le, Nat.shiftRight_eq_div_pow, Nat.div_lt_iff_lt_mul (Nat.two_pow_pos _), Nat.mul_comm,
    ← Nat.pow_add] at small
  obtain ⟨weight, a, constant, packed, lanes, last, holds⟩ := above small
  obtain ⟨light, row, middle, top⟩ := frame.parts_of_bound packed lanes last small
  obtain ⟨sizes, fits⟩ := frame.magnitudes_eq light row lanes
  rw [top, middle, sizes]
  clear above packed last small light row middle top sizes
  generalize weight * frame.offset = raised at *
  split
  case isFalse => exact .inl rfl
  rename_i test
  rw [ones_mul] at test
  have small (v) (hv : v < frame.capacity) : a v - raised + (raised - a v) < 2 * frame.offset * frame.unit := by
    have := (eq_pack_of_and_mask (by rw [Precision.width_eq, Precision.bits_eq]; omega) test).2 v hv
    rwa [lane_pack (fun v hv => by have := lanes v hv; omega) hv, Nat.pow_add, ← Precision.two_mul_offset,
      ← Precision.unit_eq] at this
  rw [shift_and_mask frame small, dot_ones valid,
    dot_pack valid fun v hv => Nat.le_of_lt ((Nat.div_lt_iff_lt_mul frame.unit_pos).mpr (small v hv))]
  have greatest := (bounds.within (c := fun v => (a v : K) - (raised : K))
    (size := fun v => ((a v - raised + (raised - a v)) / frame.unit + 1) * frame.unit) fun v _ =>
      (within_distance ..).mono (natCast_le (Nat.le_of_lt (frame.shiftRight_fraction _ ▸ frame.lt_round _)))).2
  have split (q : Nat → Nat) (n : Nat) : total n (fun v => (q v + 1) * frame.unit * frame.radius v) =
      (total n (fun v => q v * frame.radius v) + total n fun v => 1 * frame.radius v) * frame.unit := by
    induction n with
    | zero => exact (Nat.zero_mul _).symm
    | succ n ih => rw [total, ih]; simp only [total, Nat.add_mul, Nat.mul_right_comm _ frame.unit]; omega
  rw [split, Semiring.natCast_mul] at greatest
  have greatest : frame.linear ξ raised a ≤ _ := frame.le_of_mul_unit_le greatest
  refine .inr (frame.le_round (le_trans ?_ (sub_le_natCast_sub ..)))
  simp only [Semiring.natCast_add, Semiring.natCast_mul] at greatest ⊢
  revert holds greatest
  generalize total frame.capacity (fun v => 1 * _) = radii
  generalize total frame.capacity _ = dot
  rename_i greatest
  clear split small test lanes fits greatest
  grind

theorem Above.tighten (valid : frame.valid = true) (bounds : frame.Bounds ξ) (hold : frame.Hold ξ facts)
    (above : frame.Above ξ bound t) (combination : Combination) {plain : Nat} (known : frame.AtMost t plain) :
    frame.AtMost t (frame.tighten facts combination bound plain) := by
  have sum := (above.smul frame.unit).add (hold.combine combination)
  rw [Semiring.add_zero, CommSemiring.mul_comm (frame.unit : K), Nat.mul_comm] at sum
  exact (sum.peak valid bounds plain).elim (fun same => (congrArg (frame.AtMost t) same).mpr known) id

theorem Encloses.atMost_high (valid : frame.valid = true) (bounds : frame.Bounds ξ) (hold : frame.Hold ξ facts)
    (encloses : frame.Encloses count ξ form h) (combination : Combination) :
    frame.AtMost h (frame.high facts combination form) := by
  unfold_raw [Frame.high]
  split
  · exact encloses.high
  · exact encloses.above.tighten valid bounds hold _ encloses.high

theorem Encloses.atMost_low (valid : frame.valid = true) (bounds : frame.Bounds ξ) (hold : frame.Hold ξ facts)
    (encloses : frame.Encloses count ξ form h) (combination : Combination) :
    frame.AtMost (-h) (frame.low facts combination form) := by
  unfold_raw [Frame.low]
  split
  · exact encloses.low
  · exact encloses.below.tighten valid bounds hold _ encloses.low

end Frame
end Steering.Rounded
