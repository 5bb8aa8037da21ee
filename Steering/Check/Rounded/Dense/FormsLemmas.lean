import Steering.Check.Rounded.Dense.Spans

/-! # Arithmetic on single forms keeps their neurons enclosed -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast Ring.intCast

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- The scalar is `weight`, rounded towards zero. -/
structure Scalar.Rounds (scalar : Scalar) (unit : Nat) (weight : K) : Prop where
  /-- It is off by at most its error. -/
  close : Within (weight * (unit : K) - ((scalar.plus : K) - (scalar.minus : K))) (scalar.error : K)
  /-- That is at most a unit. -/
  error_le : scalar.error ≤ 1
  /-- A positive weight is rounded down. -/
  plus_le : scalar.plus = 0 ∨ (scalar.plus : K) ≤ weight * (unit : K)

/-- A quotient lies between its floor and its ceiling. -/
theorem between_div {x : K} {n den : Nat} (positive : 0 < den) (h : x * (den : K) = (n : K)) :
    ((n / den : Nat) : K) ≤ x ∧ x ≤ ((n / den : Nat) : K) + ((1 - (1 - n % den) : Nat) : K) := by
  have cancel {a b : K} := (Field.IsOrdered.mul_le_mul_iff_of_pos_right (a := a) (b := b)
    (OrderedRing.pos_natCast_of_pos _ positive)).mp
  rw [← Semiring.natCast_add]
  refine ⟨cancel ?_, cancel ?_⟩ <;> rw [h, ← Semiring.natCast_mul] <;> apply natCast_le
  · exact Nat.div_mul_le_self ..
  · have := Nat.div_add_mod' n den
    have := Nat.mod_lt n positive
    rw [Nat.add_mul]
    rcases Nat.eq_zero_or_pos (n % den) with _ | _
    · omega
    · rw [show 1 - (1 - n % den) = 1 by omega]; omega

theorem Scalar.of_rounds (precision : Precision) (q : Rat) :
    (Scalar.of precision.fraction q).Rounds precision.unit (ofRat q : K) := by
  have exact := ofRat_mul_den (K := K) q
  generalize (ofRat q : K) = x at exact
  obtain ⟨n | n, den, nonzero, _⟩ := q <;>
    unfold_raw [Scalar.of, Nat.shiftLeft_eq, ← Precision.unit_eq] <;> dsimp only at exact
  · obtain ⟨lower, upper⟩ := between_div (x := x * (precision.unit : K)) (n := n * precision.unit)
      (Nat.pos_of_ne_zero nonzero) (by
        rw [Semiring.natCast_mul, ← Ring.intCast_natCast n, ← Int.ofNat_eq_natCast, ← exact,
          Semiring.mul_assoc, Semiring.mul_assoc, CommSemiring.mul_comm (den : K)])
    refine ⟨?_, Nat.sub_le .., .inr lower⟩
    simp only [Semiring.natCast_zero]
    revert lower upper
    generalize n * precision.unit / den = a, 1 - (1 - n * precision.unit % den) = b
    clear exact; unfold Within; grind
  · obtain ⟨lower, upper⟩ := between_div (x := -x * (precision.unit : K)) (n := (n + 1) * precision.unit)
      (Nat.pos_of_ne_zero nonzero) (by
        rw [Semiring.natCast_mul, ← Ring.intCast_natCast (n + 1), ← Int.neg_negSucc, Ring.intCast_neg, ← exact]
        clear exact; grind)
    refine ⟨?_, Nat.sub_le .., .inl rfl⟩
    simp only [Semiring.natCast_zero]
    revert lower upper
    generalize (n + 1) * precision.unit / den = a, 1 - (1 - (n + 1) * precision.unit % den) = b
    clear exact; unfold Within; grind

theorem Scalar.inRange_eq_some {precision : Precision} {q : Rat} {scalar : Scalar}
    (h : Scalar.inRange precision q = some scalar) :
    scalar = .of precision.fraction q ∧ scalar.plus + scalar.minus < precision.offset := by
  unfold Scalar.inRange at h
  generalize Scalar.of precision.fraction q = rounded at h ⊢
  cases rounded
  unfold_raw [Option.ite_none_left_eq_some, Option.some.injEq] at h
  obtain ⟨small, rfl⟩ := h
  exact ⟨rfl, Nat.lt_of_not_le small⟩

/-- The bias encloses `b`. -/
def Bias.Encloses (bias : Bias) (precision : Precision) (b : K) : Prop :=
  b * (precision.unit : K) + (precision.offset : K) ≤ (bias.up : K) ∧
    (precision.offset : K) - b * (precision.unit : K) ≤ (bias.down : K)

theorem Bias.of_encloses (precision : Precision) (q : Rat) :
    (Bias.of precision q).Encloses precision (ofRat q : K) := by
  have close := (Scalar.of_rounds (K := K) precision q).close
  unfold Bias.of
  generalize Scalar.of precision.fraction q = rounded at close
  obtain ⟨plus, minus, error⟩ := rounded
  obtain ⟨lower, upper⟩ := close
  refine ⟨le_trans ?_ (sub_le_natCast_sub ..), le_trans ?_ (sub_le_natCast_sub ..)⟩ <;>
    simp only [Nat.add_eq, Semiring.natCast_add] at lower upper ⊢ <;> grind

namespace Frame
variable {frame : Frame} {ξ : Nat → K} {count : Nat} {form left right result : Form} {h y z : K}

theorem top_eq (frame : Frame) : frame.top = 2 ^ (frame.width * frame.capacity) := Nat.one_shiftLeft _

theorem Encloses.plus (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (first : frame.Encloses count ξ left y) (second : frame.Encloses count ξ right z)
    (added : left.plus frame right = some result) : frame.Encloses count ξ result (y + z) := by
  obtain ⟨a, packs, spread, upper, lower⟩ := first
  obtain ⟨a', packs', spread', upper', lower'⟩ := second
  have finish {row size : Nat} {b : Nat → Nat} (packed : frame.Packs count row b)
      (bounded : Within (frame.linear ξ frame.offset b) (size : K))
      (sum : frame.linear ξ frame.offset b = frame.linear ξ frame.offset a + frame.linear ξ frame.offset a') :
      frame.Encloses count ξ ⟨row, left.up + right.up - frame.offset, left.down + right.down - frame.offset, size⟩
        (y + z) := by
    refine ⟨b, packed, bounded, ?_⟩
    have up := sub_le_natCast_sub (K := K) (left.up + right.up) frame.offset
    have down := sub_le_natCast_sub (K := K) (left.down + right.down) frame.offset
    rw [Semiring.natCast_add] at up down
    simp only [sum]
    generalize left.up + right.up - frame.offset = high, left.down + right.down - frame.offset = low at *
    clear sum; grind
  obtain ⟨row, up, down, size⟩ := left
  obtain ⟨row', up', down', size'⟩ := right
  unfold_raw [Form.plus, top_eq] at added packs packs'
  split at added
  · cases added
    exact finish packs spread (by
      rw [packs'.linear_eq, ‹row' = _›, coefficient_zero, value_zero, Semiring.add_zero])
  split at added
  · cases added
    exact finish packs' spread' (by
      rw [packs.linear_eq, ‹row = _›, coefficient_zero, value_zero, Semiring.add_comm, Semiring.add_zero])
  generalize scaled : rescale _ _ _ _ _ = sum at added
  cases sum <;> cases added
  obtain ⟨rfl, fits⟩ := rescale_eq_some (s := fun v => frame.coefficient row v + frame.coefficient row' v)
    ⟨2, by
      have := (frame.packs_zero 0).lt_top
      rw [← packInt_add, packs.packInt_eq, packs'.packInt_eq, ← Int.cast_ofNat_Int, ← Int.natCast_pow]; omega⟩
    (fun v _ => by
      have := packs.coefficient_small v; have := packs'.coefficient_small v
      have := Nat.le_trans (Nat.le_mul_self frame.offset) (Nat.le_mul_of_pos_left _ (Nat.two_pow_pos frame.headroom))
      omega)
    (frame.rescale_room (Nat.zero_le _)) scaled
  have packed := packs_stored (count := count) fits fun v late => by
    rw [packs.coefficient_unused late, packs'.coefficient_unused late]; rfl
  refine finish packed (within_spread valid bounds packed) ?_
  rw [packs.linear_eq, packs'.linear_eq, ← value_add]
  exact linear_eq_value fun v hv => by rw [(fits v hv).1, Precision.offset_eq]; omega

theorem Encloses.times (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (encloses : frame.Encloses count ξ form h) {scalar : Scalar} {weight : K}
    (rounds : scalar.Rounds frame.unit weight) (small : scalar.plus + scalar.minus < frame.offset)
    (scaled : form.times frame scalar = some result) : frame.Encloses count ξ result (weight * h) := by
  have spans := encloses.weighted rounds.close
  have close := rounds.close
  have size := encloses.offset_le_size
  obtain ⟨plus, minus, error⟩ := scalar
  obtain ⟨row, up, down, spread⟩ := form
  unfold_raw [Form.times, top_eq, Bool.and_eq_true] at scaled spans close small
  split at scaled
  · obtain ⟨rfl, rfl, rfl⟩ : plus = frame.unit ∧ minus = 0 ∧ error = 0 := by omega
    cases scaled
    have : weight = 1 := by
      simp only [Within, Semiring.natCast_zero] at close
      clear spans size small rounds
      apply le_antisymm <;> apply frame.le_of_mul_unit_le <;> grind
    rwa [this, Semiring.one_mul]
  generalize rescaled : rescale _ _ _ _ _ = product at scaled
  cases product <;> cases scaled
  obtain ⟨a, packs, -⟩ := encloses
  dsimp only at packs
  obtain ⟨rfl, fits⟩ := rescale_eq_some (s := fun v => ((plus : Int) - minus) * frame.coefficient row v)
    ⟨plus + minus, by
      have := (frame.packs_zero 0).lt_top
      have := packs.lt_top
      rw [← mul_packInt, packs.packInt_eq, ← Int.cast_ofNat_Int, ← Int.natCast_pow, Int.natCast_add,
        Int.natCast_mul, Int.natCast_mul, Int.natCast_add, Int.natCast_sub (by omega), Int.natCast_sub (by omega),
        Int.natCast_add]
      simp only [Int.mul_add, Int.mul_sub, Int.sub_mul, Int.mul_comm _ (plus : Int), Int.mul_comm _ (minus : Int)]
      simp only [Int.mul_comm (plus : Int), Int.mul_comm (minus : Int)]; omega⟩
    (fun v _ => by
      have := Nat.mul_le_mul (show ((plus : Int) - minus).natAbs ≤ frame.offset by omega) (packs.coefficient_small v)
      have := Nat.le_mul_of_pos_left (frame.offset * frame.offset) (Nat.two_pow_pos frame.headroom)
      rw [Int.natAbs_mul]; omega)
    (frame.rescale_room (Nat.le_refl _)) rescaled
  have unused (v) (late : count ≤ v) : ((plus : Int) - minus) * frame.coefficient row v = 0 := by
    rw [packs.coefficient_unused late, Int.mul_zero]
  obtain ⟨excess, size⟩ := Nat.exists_eq_add_of_le size
  refine spans.encloses valid bounds fits unused (le_trans ?_ (sub_le_natCast_sub ..))
    (le_trans ?_ (sub_le_natCast_sub ..)) (within_spread valid bounds (packs_stored fits unused)) <;>
    simp only [size, Nat.add_sub_cancel_left, Semiring.natCast_add, Semiring.natCast_mul, Semiring.natCast_one] <;>
    clear size unused fits rescaled spans close rounds small <;> rename_i other <;> clear other <;> grind

end Frame
end Steering.Rounded
