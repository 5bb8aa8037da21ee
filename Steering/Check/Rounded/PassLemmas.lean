import Steering.Check.Rounded.Dense.Sound
import Steering.Check.Rounded.NeuronLemmas
import Steering.Check.Rounded.Pass

/-! # A pass describes every run of the nodes -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast

variable {K : Type} [Field K] [LE K]

/-- The point `x` lies in the box. -/
def Inside (precision : Precision) (box : List Range) (x : Nat → K) : Prop :=
  ∀ i range, box[i]? = some range → precision.AtMost (x i) range.high ∧ precision.AtMost (-x i) range.low

/-- The stage is the rounding of neurons that hold at `x`. -/
def Stage.Holds (precision : Precision) (x : Nat → K) (value : Nat → Nat → K) : Stage → Prop
  | .input index offset width => (Node.input offset width).Holds x value (value index)
  | .block index first layer rectified => ∃ inner tolerance depth,
    Layer.prepare precision inner tolerance depth = some layer ∧ inner.rectified = rectified ∧
      (Node.block inner tolerance).Holds x value fun i => value index (first + i)
  | .require source width => ∀ i < width, 0 ≤ value source i

section
variable {precision : Precision} {x : Nat → K} {value : Nat → Nat → K} {index : Nat} {node : Node} {stage : Stage}

theorem Stage.prepare_holds (prepared : Stage.prepare precision index node = some stage)
    (holds : node.Holds x value (value index)) : stage.Holds precision x value := by
  cases node with
  | block inner tolerance =>
    obtain ⟨layer, rounded, rfl⟩ := Option.map_eq_some_iff.mp prepared
    exact ⟨inner, tolerance, _, rounded, rfl, by simpa only [Nat.zero_add] using holds⟩
  | _ => cases prepared; exact holds

theorem Stage.band_holds {first height depth : Nat}
    (prepared : Stage.band precision index first height depth node = some stage)
    (holds : node.Holds x value (value index)) : stage.Holds precision x value := by
  cases node with
  | block inner tolerance =>
    obtain ⟨part, cut, made⟩ := Option.bind_eq_some_iff.mp prepared
    obtain ⟨layer, rounded, rfl⟩ := Option.map_eq_some_iff.mp made
    exact ⟨part, tolerance, depth, rounded, rfl, Block.band_holds cut holds⟩
  | _ => cases prepared

end

namespace Frame

/-- The state is true, when the variables are `ξ` and the nodes are `value`. -/
structure Describes (frame : Frame) (ξ : Nat → K) (state : State) (value : Nat → Nat → K) : Prop where
  /-- Its facts and kinks are true. -/
  knows : frame.Knows state.count ξ state.facts state.kinks
  /-- Its forms enclose their nodes. -/
  encloses : ∀ entry ∈ state.nodes, frame.EnclosesAll state.count ξ entry.2 (value entry.1)

open Classical in
/-- Each of the forms encloses the sum that gives its entry of `h`. -/
def EnclosesSums (frame : Frame) (count : Nat) (ξ : Nat → K) (rectified : Bool) (sums : List Form) (h : Nat → K) : Prop :=
  ∀ i form, sums[i]? = some form → ∃ z, frame.Encloses count ξ form z ∧ h i = if rectified then relu z else z

variable {frame : Frame} {ξ x : Nat → K} {state next : State} {value : Nat → Nat → K} {box : List Range}

theorem Describes.node (describes : frame.Describes ξ state value) (index : Nat) :
    frame.EnclosesAll state.count ξ (state.node index) (value index) := by
  have encloses := describes.encloses
  unfold_raw [State.node]
  revert encloses
  induction state.nodes with
  | nil => exact fun _ _ _ found => nomatch found
  | cons entry older ih =>
    rw [List.forall_mem_cons, fold_cons]
    split
    · subst index; exact And.left
    · exact fun both => ih both.2

theorem Describes.only (describes : frame.Describes ξ state value) (live : List Nat) (brief : Bool) :
    frame.Describes ξ (state.only live brief) value :=
  ⟨{ describes.knows with hold := by cases brief; exact describes.knows.hold; exact fun _ _ => trivial },
    List.forall_mem_map.mpr fun index _ => describes.node index⟩

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem describes_start : frame.Describes (fun _ => (0 : K)) .start value :=
  ⟨⟨Nat.zero_le _, fun v _ => by have := natCast_nonneg (K := K) (frame.radius v); unfold Within; grind,
    fun _ _ => trivial, fun _ mem => nomatch mem⟩, fun _ mem => nomatch mem⟩

theorem Describes.derive (describes : frame.Describes ξ state value) : frame.Describes ξ (frame.derive state) value := by
  refine ⟨{ describes.knows with hold := fun ξ' agree => ?_ }, describes.encloses⟩
  have bends := describes.knows.bends
  revert bends
  simp only [Frame.derive]
  induction state.kinks with
  | nil => exact fun _ => trivial
  | cons kink kinks ih =>
    rw [List.forall_mem_cons]
    intro ⟨newest, older⟩
    have facts := (newest.mono (Nat.le_refl _) agree).above
    exact ⟨facts.1, facts.2, ih older⟩

theorem Describes.addNode (valid : frame.valid = true) (describes : frame.Describes ξ state value)
    {index : Nat} {rectified : Bool} {sums : List Form} (steps : List Step)
    (encloses : frame.EnclosesSums state.count ξ rectified sums (value index)) :
    ∃ ξ', frame.Describes ξ' (frame.addNode state index rectified sums steps) value := by
  obtain ⟨ξ', agree, le, relaxes⟩ := Relaxes.advanceAll (state := ⟨state.count, state.facts, state.kinks, []⟩)
    (h := value index) (rectified := rectified) (sums := sums) valid ⟨describes.knows, nofun⟩ describes.knows.hold
    (by simpa only [List.length_nil, Nat.zero_add, EnclosesSums] using encloses) steps
  exact ⟨ξ', relaxes.knows, List.forall_mem_cons.mpr
    ⟨reversed_eq _ ▸ relaxes.encloses, fun entry mem => (describes.encloses entry mem).mono le agree⟩⟩

omit [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
theorem Hold.pushAll {α : Type} {facts : Facts} (hold : frame.Hold ξ facts) {items : List α} {fact : α → Nat}
    (all : ∀ item ∈ items, frame.Above ξ (fact item) 0) :
    frame.Hold ξ (items.foldl (fun facts item => facts.push (fact item)) facts) :=
  List.foldlRecOn items _ hold fun _ hold item mem => hold.push (all item mem)

open Classical in
theorem Describes.sums (valid : frame.valid = true) (describes : frame.Describes ξ state value)
    {index first : Nat} {layer : Layer} {rectified : Bool} {sums : List Form}
    (holds : (Stage.block index first layer rectified).Holds frame.toPrecision x value)
    (applied : layer.apply frame state.count state.node = some sums) :
    frame.EnclosesSums state.count ξ rectified sums fun i => value index (first + i) := fun i form found => by
  obtain ⟨inner, tolerance, depth, rounded, rfl, holds⟩ := holds
  obtain ⟨short, sound⟩ := Layer.apply_sound (value := value) valid describes.knows.bounds
    describes.knows.few rounded applied describes.node
  have neuron : i < inner.width := Nat.lt_of_lt_of_le (List.getElem?_eq_some_iff.mp found).1 short
  cases tolerance with
  | none => exact ⟨_, sound i form found _ rfl, holds i neuron⟩
  | some tolerance =>
    obtain ⟨z, admits, own⟩ := holds i neuron
    exact ⟨z, sound i form found z admits, own⟩

theorem Describes.runStage (valid : frame.valid = true) (describes : frame.Describes ξ state value)
    (inside : Inside frame.toPrecision box x) {stage : Stage} (holds : stage.Holds frame.toPrecision x value)
    {steps : List Step} (ran : frame.runStage box state steps stage = some next) :
    ∃ ξ', frame.Describes ξ' next value := by
  cases stage with
  | input index offset width =>
    cases ran
    refine describes.addNode valid steps fun i form found => ⟨_, ?_, rfl⟩
    rw [fold_eq_map, List.getElem?_map,
      Option.map_eq_some_iff] at found
    obtain ⟨range, found, rfl⟩ := found
    rw [List.getElem?_take, Option.ite_none_right_eq_some, List.getElem?_drop] at found
    rw [holds i found.1]
    exact interval_encloses (inside _ _ found.2).1 (inside _ _ found.2).2
  | block index first layer rectified =>
    simp only [Frame.runStage, Bool.cond_eq_ite, Option.ite_none_right_eq_some, Nat.beq_eq,
      Option.map_eq_some_iff] at ran
    obtain ⟨rfl, sums, applied, rfl⟩ := ran
    exact describes.addNode valid steps (by simpa only [Nat.zero_add] using describes.sums valid holds applied)
  | require source width =>
    cases ran
    have knows := describes.knows
    refine ⟨ξ, ⟨knows.few, knows.bounds, fun ξ' agree => ?_, knows.bends⟩, describes.encloses⟩
    refine (knows.hold ξ' agree).pushAll fun form mem => ?_
    obtain ⟨i, found⟩ := List.getElem?_of_mem mem
    rw [List.getElem?_take, Option.ite_none_right_eq_some] at found
    exact ((describes.node source i form found.2).mono (Nat.le_refl _) agree).above.mono (holds i found.1)

theorem Describes.run (valid : frame.valid = true) (describes : frame.Describes ξ state value)
    (inside : Inside frame.toPrecision box x) {stages : List Stage}
    (holds : ∀ stage ∈ stages, stage.Holds frame.toPrecision x value) {steps : List (List Step)}
    (ran : frame.run box stages steps state = some next) : ∃ ξ', frame.Describes ξ' next value := by
  induction stages generalizing steps state ξ with
  | nil => cases ran; exact ⟨ξ, describes⟩
  | cons stage stages ih =>
    obtain ⟨middle, first, rest⟩ := Option.bind_eq_some_iff.mp ran
    obtain ⟨here, later⟩ := List.forall_mem_cons.mp holds
    obtain ⟨_, describes⟩ := describes.runStage valid inside here first
    exact ih describes later rest

theorem Describes.assume (describes : frame.Describes ξ state value) (last spare : Nat) {atoms : List Atom}
    (holds : ∀ atom ∈ atoms, atom.Holds (value last)) :
    ∀ fact ∈ frame.assume (state.node last) spare atoms, frame.Above ξ fact 0 := by
  refine List.forall_mem_map.mpr fun atom mem => ?_
  rw [reversed_eq, List.mem_reverse] at mem
  cases found : after (state.node last) atom.index with
  | nil => exact above_zero
  | cons form _ =>
    have encloses := describes.node last atom.index form
      (by rw [← List.head?_drop, ← after_eq_drop, found]; rfl)
    have nonneg : 0 ≤ value last atom.index := by
      have := holds atom mem; unfold Atom.Holds at this; grind
    exact (encloses.raise (extra := spare) (le_refl _)
      (by have := natCast_nonneg (K := K) spare; grind)).above.mono nonneg

end Frame
end Steering.Rounded
