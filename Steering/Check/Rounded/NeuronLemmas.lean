import Steering.Check.Rounded.BranchesLemmas
import Steering.Check.Rounded.Neuron

/-! # Any steps keep a node's neurons enclosed -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast

variable {K : Type} [Field K] [LE K] {frame : Frame} {ξ ξ' ξ'' : Nat → K} {count count' : Nat}

omit [Field K] [LE K] in
theorem Agree.refl : Agree count ξ ξ := fun _ _ => rfl

omit [Field K] [LE K] in
theorem Agree.trans (first : Agree count ξ ξ') (le : count ≤ count') (second : Agree count' ξ' ξ'') :
    Agree count ξ ξ'' := fun v hv => (second v (by omega)).trans (first v hv)

namespace Frame

/-- The facts and kinks are true at `ξ`, whatever becomes of the variables from `count` on. -/
structure Knows (frame : Frame) (count : Nat) (ξ : Nat → K) (facts : Facts) (kinks : List Kink) : Prop where
  /-- The variables in use exist. -/
  few : count ≤ frame.capacity
  /-- They lie within their radii. -/
  bounds : frame.Bounds ξ
  /-- The facts are true. -/
  hold : ∀ ξ', Agree count ξ ξ' → frame.Hold ξ' facts
  /-- So are the kinks. -/
  bends : ∀ kink ∈ kinks, frame.Bends count ξ kink

/-- The state is true at `ξ`, of a node whose neurons are `h`. -/
structure Relaxes (frame : Frame) (ξ : Nat → K) (state : Relaxation) (h : Nat → K) : Prop where
  /-- Its facts and kinks are true. -/
  knows : frame.Knows state.count ξ state.facts state.kinks
  /-- Its forms enclose the neurons so far. -/
  encloses : frame.EnclosesAll state.count ξ state.forms.reverse h

/-- `next` has one more neuron than `state`, and is true once its new variables have values. -/
def Advances (frame : Frame) (ξ : Nat → K) (state next : Relaxation) (h : Nat → K) : Prop :=
  ∃ ξ', Agree state.count ξ ξ' ∧ state.count ≤ next.count ∧
    next.forms.length = state.forms.length + 1 ∧ frame.Relaxes ξ' next h

variable {state next : Relaxation} {h : Nat → K} {form : Form} {forms : List Form} {z : K}
  {earlier : Facts} {kink : Kink}

theorem Bends.mono (bends : frame.Bends count ξ kink) (le : count ≤ count') (agree : Agree count ξ ξ') :
    frame.Bends count' ξ' kink :=
  have ⟨z, sum, value⟩ := bends
  ⟨z, sum.mono le agree, value.mono le agree⟩

theorem EnclosesAll.mono (encloses : frame.EnclosesAll count ξ forms h) (le : count ≤ count')
    (agree : Agree count ξ ξ') : frame.EnclosesAll count' ξ' forms h :=
  fun i form found => (encloses i form found).mono le agree

theorem EnclosesAll.push (older : frame.EnclosesAll count ξ forms.reverse h)
    (newest : frame.Encloses count ξ form (h forms.length)) :
    frame.EnclosesAll count ξ (form :: forms).reverse h := fun i other found => by
  rw [List.reverse_cons, List.getElem?_append, List.length_reverse] at found
  split at found
  · exact older i other found
  · obtain ⟨rfl, rfl⟩ : i = forms.length ∧ form = other := by grind
    exact newest

theorem Relaxes.push (relaxes : frame.Relaxes ξ state h)
    (encloses : frame.Encloses state.count ξ form (h state.forms.length)) :
    frame.Advances ξ state (state.push form) h :=
  ⟨ξ, .refl, Nat.le_refl _, rfl, relaxes.knows, relaxes.encloses.push encloses⟩

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem Relaxes.pushFresh (valid : frame.valid = true) (relaxes : frame.Relaxes ξ state h)
    (encloses : frame.Encloses state.count ξ form (h state.forms.length)) :
    frame.Advances ξ state (frame.pushFresh state form) h := by
  obtain ⟨count, facts, kinks, forms⟩ := state
  unfold_raw [Frame.pushFresh]
  split
  · exact relaxes.push encloses
  · rename_i free
    obtain ⟨knows, older⟩ := relaxes
    obtain ⟨ξ', agree, bounds, newest⟩ := encloses.introduce valid knows.bounds (Nat.not_le.mp free)
    have le := Nat.le_succ count
    exact ⟨ξ', agree, le, rfl, ⟨Nat.not_le.mp free, bounds, fun _ later => knows.hold _ (agree.trans le later),
      fun kink mem => (knows.bends kink mem).mono le agree⟩, (older.mono le agree).push newest⟩

open Classical

theorem Advances.addKink (advances : frame.Advances ξ state next h)
    (sum : frame.Encloses state.count ξ form z) (value : h state.forms.length = relu z) :
    frame.Advances ξ state (frame.addKink next form) h := by
  obtain ⟨ξ', agree, le, length, knows, encloses⟩ := advances
  obtain ⟨count, facts, kinks, _ | ⟨newest, forms⟩⟩ := next
  · cases length
  have bends : frame.Bends count ξ' ⟨form, newest⟩ :=
    ⟨z, sum.mono le agree, value ▸ encloses _ _ (by simp [← Nat.succ.inj length])⟩
  refine ⟨ξ', agree, le, length, ⟨knows.few, knows.bounds, fun _ later => ?_, ?_⟩, encloses⟩
  · have facts := (bends.mono (Nat.le_refl _) later).above
    exact ⟨facts.1, facts.2, knows.hold _ later⟩
  · exact List.forall_mem_cons.mpr ⟨bends, knows.bends⟩

omit [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
theorem _root_.Steering.Precision.AtMost.zero [IsPreorder K] (precision : Precision) :
    precision.AtMost (0 : K) precision.offset := by
  rw [Precision.AtMost, Semiring.zero_mul, AddCommMonoid.zero_add]; exact le_refl _

theorem _root_.Steering.Precision.AtMost.mono {y : K} {bound larger : Nat} (known : frame.AtMost z bound)
    (le : y ≤ z) (looser : bound ≤ larger) : frame.AtMost y larger :=
  le_trans ((OrderedAdd.add_le_left_iff _).mp (frame.mul_unit_le le)) (le_trans known (natCast_le looser))

theorem _root_.Steering.Precision.AtMost.relu {bound : Nat} (known : frame.AtMost z bound) :
    frame.AtMost (relu z) (max bound frame.offset) := by
  rcases relu_cases z with ⟨_, value⟩ | ⟨_, value⟩ <;> rw [value]
  · exact known.mono (le_refl _) (Nat.le_max_left ..)
  · exact (Precision.AtMost.zero _).mono (le_refl _) (Nat.le_max_right ..)

theorem relu_sub_self (z : K) : relu z - z = relu (-z) := by unfold relu; grind

section
variable (valid : frame.valid = true) (bounds : frame.Bounds ξ) (hold : frame.Hold ξ earlier)
  (sum : frame.Encloses count ξ form z) (step : Step)
include valid bounds hold sum

theorem Encloses.bounded (rectified : Bool) :
    frame.Encloses count ξ (frame.hull earlier rectified form step) (if rectified then relu z else z) := by
  have high := sum.atMost_high valid bounds hold step.upper
  have low := sum.atMost_low valid bounds hold step.lower
  have signs : -relu z ≤ 0 ∧ -relu z ≤ -z := by have := relu_cases z; grind
  unfold_raw [Frame.hull]
  split
  · split <;> refine interval_encloses (high.relu.mono (le_refl _) (by omega)) ?_
    · exact (Precision.AtMost.zero _).mono signs.1 (Nat.le_refl _)
    · rcases Nat.le_total (frame.low earlier step.lower form) frame.offset with _ | _
      · exact low.mono signs.2 (by omega)
      · exact (Precision.AtMost.zero _).mono signs.1 (by omega)
  · exact interval_encloses high low

theorem Encloses.kept : frame.Encloses count ξ (frame.kept earlier form step) (relu z) := by
  have low := (sum.atMost_low valid bounds hold step.lower).relu.excess
  rw [← relu_sub_self, ← Nat.sub_max_sub_right, Nat.sub_self, Nat.max_zero] at low
  have raised := sum.raise (h := relu z) (extra := frame.low earlier step.lower form - frame.offset)
    (frame.mul_unit_le (by have := relu_cases z; clear low; grind))
    (by generalize frame.low earlier step.lower form - frame.offset = extra at *; grind)
  unfold_raw [Frame.kept]
  split
  · rwa [Nat.sub_eq_zero_of_le ‹_›] at raised
  · exact raised

theorem Encloses.relaxed (slope : Nat) : frame.Encloses count ξ (frame.envelope form slope
    (frame.high earlier step.upper form) (frame.low earlier step.lower form)) (relu z) := by
  have := sum.envelope valid bounds slope (sum.atMost_high valid bounds hold step.upper).relu
    (relu_sub_self z ▸ (sum.atMost_low valid bounds hold step.lower).relu)
  unfold_raw [Frame.envelope, gap, ← Nat.sub_max_sub_right, Nat.sub_self, Nat.max_zero] at this ⊢
  exact this

end

theorem Relaxes.advance (valid : frame.valid = true) (relaxes : frame.Relaxes ξ state h)
    (hold : frame.Hold ξ earlier) (sum : frame.Encloses state.count ξ form z) {rectified : Bool}
    (value : h state.forms.length = if rectified then relu z else z) (step : Step) :
    frame.Advances ξ state (frame.advance earlier rectified form step state) h := by
  have bounds := relaxes.knows.bounds
  have hull := value ▸ sum.bounded valid bounds hold step rectified
  unfold Frame.advance
  cases step.shape with
  | interval => exact relaxes.push hull
  | fresh => exact relaxes.pushFresh valid hull
  | keep =>
    cases rectified
    · exact relaxes.push (value ▸ sum)
    · exact relaxes.push (value ▸ sum.kept valid bounds hold step)
  | relax slope =>
    cases rectified
    · exact relaxes.push (value ▸ sum)
    · exact (relaxes.pushFresh valid (value ▸ sum.relaxed valid bounds hold step slope)).addKink sum value

theorem Relaxes.advanceAll (valid : frame.valid = true) (relaxes : frame.Relaxes ξ state h)
    (hold : ∀ ξ', Agree state.count ξ ξ' → frame.Hold ξ' earlier) {rectified : Bool} {sums : List Form}
    (encloses : ∀ i form, sums[i]? = some form → ∃ z, frame.Encloses state.count ξ form z ∧
      h (state.forms.length + i) = if rectified then relu z else z) (steps : List Step) :
    ∃ ξ', Agree state.count ξ ξ' ∧ state.count ≤ (frame.advanceAll earlier rectified sums steps state).count ∧
      frame.Relaxes ξ' (frame.advanceAll earlier rectified sums steps state) h := by
  induction sums generalizing steps state ξ with
  | nil => exact ⟨ξ, .refl, Nat.le_refl _, relaxes⟩
  | cons form sums ih =>
    cases steps with
    | nil => exact ⟨ξ, .refl, Nat.le_refl _, relaxes⟩
    | cons step steps =>
      obtain ⟨z, sum, value⟩ := encloses 0 form rfl
      obtain ⟨ξ', agree, le, length, next⟩ := relaxes.advance valid (hold ξ .refl) sum value step
      obtain ⟨ξ'', agree', le', last⟩ := ih next (fun _ later => hold _ (agree.trans le later))
        (fun i form found =>
          have ⟨z, sum, value⟩ := encloses (i + 1) form found
          ⟨z, sum.mono le agree, by rw [← value, length, Nat.add_right_comm]; rfl⟩) steps
      exact ⟨ξ'', agree.trans le agree', Nat.le_trans le le', last⟩

end Frame
end Steering.Rounded
