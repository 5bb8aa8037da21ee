import Steering.Check.Rounded.Branches
import Steering.Check.Rounded.FactsLemmas

/-! # A tree that passes refutes its facts -/

namespace Steering.Rounded.Frame
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast

section
variable {K : Type} [Field K] [LE K]

open Classical in
/-- The kink's forms enclose some number and its ReLU. -/
def Bends (frame : Frame) (count : Nat) (ξ : Nat → K) (kink : Kink) : Prop :=
  ∃ z, frame.Encloses count ξ kink.sum z ∧ frame.Encloses count ξ kink.value (relu z)

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
variable {frame : Frame} {ξ : Nat → K} {count : Nat} {kink : Kink}

open Classical in
theorem Bends.above (bends : frame.Bends count ξ kink) :
    frame.Above ξ (frame.above kink.value) 0 ∧ frame.Above ξ (frame.excess kink) 0 := by
  obtain ⟨z, sum, value⟩ := bends
  have := relu_cases z
  exact ⟨value.above.mono (by grind), (value.above.add sum.below).mono (by grind)⟩

open Classical in
theorem Bends.inactive_or_active (bends : frame.Bends count ξ kink) :
    frame.Above ξ (frame.inactive kink) 0 ∨ frame.Above ξ (frame.active kink) 0 := by
  obtain ⟨z, sum, value⟩ := bends
  rcases relu_cases z with _ | _
  · exact .inr ((sum.above.add value.below).mono (by grind))
  · exact .inl (value.below.mono (by grind))

theorem not_above_of_contradicts (valid : frame.valid = true) (bounds : frame.Bounds ξ) {sum : Nat}
    (contradicts : frame.contradicts sum = true) : ¬ frame.Above ξ sum 0 := fun above => by
  unfold_raw [Frame.contradicts] at contradicts
  rw [← Semiring.zero_mul (frame.unit : K)] at above
  rcases above.peak valid bounds frame.offset with same | bound
  · omega
  · have := natCast_le (K := K) contradicts
    rw [Semiring.natCast_succ] at this
    unfold Precision.AtMost at bound
    clear contradicts; grind

end

/-- No values of the variables make the kinks, the facts and the assumptions true. -/
def Refuted (frame : Frame) (kinks : List Kink) (facts : Facts) (assumed : List Nat) : Prop :=
  ∀ (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
    (count : Nat) (ξ : Nat → K), frame.valid = true → frame.Bounds ξ →
    (∀ kink ∈ kinks, frame.Bends count ξ kink) → frame.Hold ξ facts → ¬ ∀ fact ∈ assumed, frame.Above ξ fact 0

variable (frame : Frame) (kinks : List Kink) (facts : Facts) (assumed : List Nat)

theorem mem_of_after {kinks : List Kink} {index : Nat} {kink : Kink}
    (found : (after kinks index).head? = some kink) : kink ∈ kinks :=
  List.mem_of_mem_drop (after_eq_drop kinks index ▸ List.mem_of_head? found)

theorem Refuted.split (index : Nat) (kink : Kink) (found : (after kinks index).head? = some kink)
    (inactive : frame.Refuted kinks facts (frame.inactive kink :: assumed))
    (active : frame.Refuted kinks facts (frame.active kink :: assumed)) : frame.Refuted kinks facts assumed :=
  fun K _ _ _ _ _ _ count ξ valid bounds bends hold all =>
    (bends kink (mem_of_after found)).inactive_or_active.elim
      (fun fact => inactive K count ξ valid bounds bends hold (List.forall_mem_cons.mpr ⟨fact, all⟩))
      fun fact => active K count ξ valid bounds bends hold (List.forall_mem_cons.mpr ⟨fact, all⟩)

theorem Refuted.of_refutes (tree : Branches) (passes : frame.refutes kinks facts tree assumed = true) :
    frame.Refuted kinks facts assumed := by
  induction tree generalizing assumed with
  | leaf combination multipliers =>
    exact fun K _ _ _ _ _ _ _ _ valid bounds _ hold all =>
      not_above_of_contradicts valid bounds passes ((hold.combine combination).combineAssumed all multipliers)
  | split index _ _ inactive active =>
    rw [refutes] at passes
    cases found : after kinks index <;> simp only [found, Bool.and_eq_true, reduceCtorEq] at passes
    exact .split frame kinks facts assumed index _ (congrArg _ found) (inactive _ passes.1) (active _ passes.2)

end Steering.Rounded.Frame
