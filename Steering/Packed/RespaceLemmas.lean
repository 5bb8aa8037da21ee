import Steering.Packed.Grid
import Steering.Packed.Respace

/-! # Respacing keeps the contents of the lanes -/

namespace Steering.Packed

/-- `runs` runs of `length` narrow lanes, each starting where it would if all lanes were wide. -/
def spaced (narrow wide length runs : Nat) (f : Nat → Nat) : Nat :=
  pack (length * wide) runs fun i => pack narrow length fun j => f (length * i + j)

variable {small wide : Nat} {f : Nat → Nat}

theorem spaced_one (runs : Nat) : spaced small wide 1 runs f = pack wide runs f := by simp [spaced, pack]

/-- Halving the runs moves their upper halves, and leaves the lower ones under the mask. -/
theorem spaced_halves (positive : 0 < wide) (le : small ≤ wide) (fits : ∀ i, f i < 2 ^ small)
    {length : Nat} (long : 0 < length) (runs : Nat) :
    let mask := ones (length * wide * 2) runs * (2 ^ (length * small) - 1)
    let before := spaced small wide (length * 2) runs f
    let later := spaced small wide length (runs * 2) f
    ∃ low high, before = low + high ∧ later = low + high <<< (length * (wide - small)) ∧
      before &&& mask = low ∧ later &&& mask = low := by
  let half (k : Nat) := pack small length fun j => f (length * k + j)
  have short (k) : half k < 2 ^ (length * small) := Nat.mul_comm .. ▸ pack_lt fun _ _ => fits _
  have shorter := Nat.mul_le_mul_left length le
  let apart (gap : Nat) := pack (length * wide * 2) runs fun i => half (2 * i) + half (2 * i + 1) * 2 ^ gap
  have before : spaced small wide (length * 2) runs f = apart (length * small) := by
    rw [spaced, Nat.mul_right_comm]
    refine pack_congr fun i _ => ?_
    rw [Nat.mul_assoc, Nat.mul_two, pack_append, Nat.mul_comm (2 ^ _), Nat.mul_comm small]
    simp only [half, Nat.mul_succ length, Nat.add_assoc]
  have later : spaced small wide length (runs * 2) f = apart (length * wide) := by
    rw [spaced, Nat.mul_comm runs, pack_eq_grid]
    exact pack_congr fun i _ => by simp [pack, half, Nat.mul_comm (2 ^ _)]
  have masked (gap) (above : length * small ≤ gap) (below : gap ≤ length * wide) :
      apart gap &&& ones (length * wide * 2) runs * (2 ^ (length * small) - 1) =
        pack (length * wide * 2) runs fun i => half (2 * i) := by
    rw [ones_mul (by have := Nat.mul_pos long positive; omega), ← Nat.shiftRight_zero (n := apart gap),
      shift_and_mask _ (by omega)]
    refine pack_congr fun i hi => ?_
    rw [lane_pack (fun i _ => ?_) hi]
    · obtain ⟨extra, rfl⟩ := Nat.exists_eq_add_of_le above
      rw [Nat.shiftRight_zero, Nat.pow_add, Nat.mul_left_comm, Nat.add_mul_mod_self_left,
        Nat.mod_eq_of_lt (short _)]
    · have := Nat.lt_of_lt_of_le (short (2 * i)) (Nat.pow_le_pow_right (by omega) above)
      calc _ < (half (2 * i + 1) + 1) * 2 ^ gap := by rw [Nat.succ_mul (half _)]; omega
        _ ≤ 2 ^ (length * small) * 2 ^ gap := Nat.mul_le_mul_right _ (short _)
        _ ≤ _ := Nat.pow_add .. ▸ Nat.pow_le_pow_right (by omega) (by omega)
  simp only [before, later]
  refine ⟨_, _, pack_add.symm, ?_, masked _ (Nat.le_refl _) shorter, masked _ shorter (Nat.le_refl _)⟩
  rw [Nat.shiftLeft_eq, pack_mul, pack_add]
  exact pack_congr fun i _ => by rw [Nat.mul_assoc, ← Nat.pow_add, ← Nat.mul_add, Nat.add_sub_cancel' le]

theorem widen_narrow (positive : 0 < wide) (le : small ≤ wide) (fits : ∀ i, f i < 2 ^ small)
    (depth runs : Nat) :
    widen (widening small wide depth runs) (spaced small wide (2 ^ depth) runs f) =
        pack wide (2 ^ depth * runs) f ∧
      narrow (widening small wide depth runs) (pack wide (2 ^ depth * runs) f) =
        spaced small wide (2 ^ depth) runs f := by
  induction depth generalizing runs with
  | zero => simp [spaced_one, widening, widen, narrow]
  | succ depth ih =>
    obtain ⟨low, high, before, later, keep, keep'⟩ := spaced_halves positive le fits (Nat.two_pow_pos depth) runs
    obtain ⟨up, down⟩ := ih (runs * 2)
    rw [Nat.pow_succ, Nat.mul_assoc, Nat.mul_comm 2 runs]
    unfold_raw [widen, narrow, widening, fold_cons, Nat.one_shiftLeft] at up down ⊢
    rw [down, keep, keep', ← up, before, later]
    simp only [Nat.add_sub_cancel_left, Nat.shiftLeft_shiftRight, and_self]

/-- Narrowing all the lanes of a number. -/
theorem narrow_pack {n : Nat} (positive : 0 < wide) (le : small ≤ wide) (fits : ∀ i < n, f i < 2 ^ small) :
    narrow (widening small wide (n.log2 + 1) 1) (pack wide n f) = pack small n f := by
  have enough := Nat.le_of_lt (Nat.lt_log2_self (n := n))
  have := (widen_narrow (f := fun i => if i < n then f i else 0) positive le
    (fun i => by split; exact fits i ‹_›; exact Nat.two_pow_pos _) (n.log2 + 1) 1).2
  simpa [spaced, pack.eq_2 _ _ 0, pack.eq_1, pack_pad enough] using this

end Steering.Packed
