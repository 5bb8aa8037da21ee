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
variable {frame : Frame} {ξ : Nat → K} {count : Nat} {kink : Kink} {facts : Facts}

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

open Classical in
theorem Bends.roof (valid : frame.valid = true) (bounds : frame.Bounds ξ) (hold : frame.Hold ξ facts)
    (bends : frame.Bends count ξ kink) (slope : Nat) (lower upper : Combination) :
    frame.Above ξ (frame.roof facts kink slope lower upper) 0 := by
  obtain ⟨z, sum, value⟩ := bends
  have plain : frame.AtMost (relu z + -z)
      (kink.value.spread + kink.value.up + (kink.sum.spread + kink.sum.down) - frame.offset) := by
    have high := value.high
    have low := sum.low
    refine le_trans ?_ (sub_le_natCast_sub ..)
    simp only [Precision.AtMost, Semiring.natCast_add] at high low ⊢
    grind
  have low := (value.above.add sum.below).tighten valid bounds hold lower plain
  rw [← Ring.sub_eq_add_neg] at low
  exact ((sum.envelope valid bounds slope (value.atMost_high valid bounds hold upper) low).above.add
    value.below).mono (by clear low plain; grind)

theorem not_hold_of_contradicts (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    {combination : Combination} (contradicts : frame.contradicts facts combination = true) :
    ¬ frame.Hold ξ facts := fun hold => by
  unfold_raw [Frame.contradicts] at contradicts
  have above := hold.combine combination
  rw [← Semiring.zero_mul (frame.unit : K)] at above
  rcases above.peak valid bounds frame.offset with same | bound
  · omega
  · have := natCast_le (K := K) contradicts
    rw [Semiring.natCast_succ] at this
    unfold Precision.AtMost at bound
    clear contradicts; grind

end

/-- No values of the variables make both the kinks and the facts true. -/
def Refuted (frame : Frame) (kinks : List Kink) (facts : Facts) : Prop :=
  ∀ (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
    (count : Nat) (ξ : Nat → K), frame.valid = true → frame.Bounds ξ →
    (∀ kink ∈ kinks, frame.Bends count ξ kink) → ¬ frame.Hold ξ facts

variable (frame : Frame) (kinks : List Kink) (facts : Facts)

theorem mem_of_after {kinks : List Kink} {index : Nat} {kink : Kink}
    (found : (after kinks index).head? = some kink) : kink ∈ kinks :=
  List.mem_of_mem_drop (after_eq_drop kinks index ▸ List.mem_of_head? found)

theorem Refuted.split (index : Nat) (kink : Kink) (found : (after kinks index).head? = some kink)
    (inactive : frame.Refuted kinks (facts.push (frame.inactive kink)))
    (active : frame.Refuted kinks (facts.push (frame.active kink))) : frame.Refuted kinks facts :=
  fun K _ _ _ _ _ _ count ξ valid bounds bends hold =>
    (bends kink (mem_of_after found)).inactive_or_active.elim
      (fun fact => inactive K count ξ valid bounds bends (hold.push fact))
      fun fact => active K count ξ valid bounds bends (hold.push fact)

theorem Refuted.tighten (index : Nat) (kink : Kink) (found : (after kinks index).head? = some kink)
    (slope : Nat) (lower upper : Combination)
    (rest : frame.Refuted kinks (facts.push (frame.roof facts kink slope lower upper))) :
    frame.Refuted kinks facts :=
  fun K _ _ _ _ _ _ count ξ valid bounds bends hold => rest K count ξ valid bounds bends
    (hold.push ((bends kink (mem_of_after found)).roof valid bounds hold slope lower upper))

theorem Refuted.of_refutes (tree : Branches) (passes : frame.refutes kinks tree facts = true) :
    frame.Refuted kinks facts := by
  induction tree generalizing facts with
  | leaf _ => exact fun K _ _ _ _ _ _ _ _ valid bounds _ => not_hold_of_contradicts valid bounds passes
  | split index _ _ inactive active =>
    rw [refutes] at passes
    cases found : after kinks index <;> simp only [found, Bool.and_eq_true, reduceCtorEq] at passes
    exact .split frame kinks facts index _ (congrArg _ found) (inactive _ passes.1) (active _ passes.2)
  | tighten index _ _ _ _ rest =>
    rw [refutes] at passes
    cases found : after kinks index <;> simp only [found, reduceCtorEq] at passes
    exact .tighten frame kinks facts index _ (congrArg _ found) _ _ _ (rest _ passes)

end Steering.Rounded.Frame
