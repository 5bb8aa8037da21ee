import Steering.Check.Rounded.Sound

/-!
# A node from the sums of its bands

Each band's theorem compares only its own forms. The steps of all the neurons are then taken at once.
-/

namespace Steering.Rounded
open Lean.Grind Std Packed

/-- `List.flatten`. -/
def joined (bands : List (List Form)) : List Form := fold bands [] fun band later => fold band later List.cons

theorem joined_cons (band : List Form) (bands : List (List Form)) : joined (band :: bands) = band ++ joined bands := by
  simp [joined, fold_eq_foldCompiled, foldCompiled]

/-- Is the stage a band of node `index` that starts at neuron `first`, with the sums `forms`? -/
def Stage.gives (frame : Frame) (state : State) (index first : Nat) (rectified : Bool) (forms : List Form) : Stage → Bool
  | .block index' first' layer rectified' => index'.beq index && first'.beq first && rectified' == rectified &&
    (layer.apply frame state.count state.node).any (sameAll Form.same · forms)
  | _ => false

namespace Program
variable (program : Program) (frame : Frame) (state : State) (index : Nat) (rectified : Bool)

/-- Wherever the state is true, the bands enclose the sums of node `index` from neuron `first` on. -/
def Sums (first : Nat) (bands : List (List Form)) : Prop :=
  frame.valid = true → ∀ (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
    (x ξ : Nat → K) value, (∀ stage ∈ program.stages, stage.Holds frame.toPrecision x value) →
    frame.Describes ξ state value →
    frame.EnclosesSums state.count ξ rectified (joined bands) fun i => value index (first + i)

theorem Sums.nil (first : Nat) : program.Sums frame state index rectified first [] :=
  fun _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ found => nomatch found

theorem Sums.cons (position first next : Nat) (band : List Form) (bands : List (List Form))
    (ran : (program.stages[position]?.any (·.gives frame state index first rectified band) &&
      (Nat.add first (lengthOf band)).beq next) = true)
    (later : program.Sums frame state index rectified next bands) :
    program.Sums frame state index rectified first (band :: bands) := by
  intro valid K _ _ _ _ _ _ x ξ value holds describes i form found
  simp only [Bool.and_eq_true, Option.any_eq_true, lengthOf_eq, Nat.add_eq, Nat.beq_eq] at ran
  obtain ⟨⟨stage, listed, gives⟩, rfl⟩ := ran
  rw [joined_cons, List.getElem?_append] at found
  split at found
  · cases stage <;> simp only [Stage.gives, Bool.and_eq_true, Option.any_eq_true, Nat.beq_eq, beq_iff_eq,
      sameAll_iff Form.same_iff, Bool.false_eq_true] at gives
    obtain ⟨⟨⟨rfl, rfl⟩, rfl⟩, _, applied, rfl⟩ := gives
    exact describes.sums valid (holds _ (List.mem_of_getElem? listed)) applied i form found
  · simpa only [show first + band.length + (i - band.length) = first + i by omega] using
      later valid K x ξ value holds describes _ form found

theorem Reaches.addNode (box : List Range) (bands : List (List Form)) (steps : List Step) (next : State)
    (reaches : program.Reaches box frame state) (sums : program.Sums frame state index rectified 0 bands)
    (added : frame.addNode state index rectified (joined bands) steps = next) : program.Reaches box frame next :=
  have ⟨valid, same, describes⟩ := reaches
  ⟨valid, same, fun K _ _ _ _ _ _ x value holds inside =>
    have ⟨ξ, describes⟩ := describes K x value holds inside
    added ▸ describes.addNode valid steps (by
      simpa only [Nat.zero_add] using sums valid K x ξ value (same ▸ holds) describes)⟩

end Program
end Steering.Rounded
