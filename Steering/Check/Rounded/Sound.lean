import Steering.Check.Rounded.Check
import Steering.Check.Rounded.PassLemmas
import Steering.Check.Rounded.Same

/-!
# Soundness of the checker for certificates in fixed point

Each lemma here is one step of `check_sound`, with its hypotheses as equations that the kernel can
evaluate. So a large certificate can be checked as many small theorems, joined by the same lemmas.
-/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast Ring.intCast

section Box
variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
variable {precision : Precision} {x : Nat → K} {box : List Range}

/-- A signed fixed-point bound, stored. -/
theorem atMost_of_le_intCast {z : K} {n : Int} {bound : Nat} (le : z * (precision.unit : K) ≤ (n : K))
    (stored : n + precision.offset ≤ bound) : precision.AtMost z bound := by
  have := intCast_le (K := K) stored
  rw [Ring.intCast_add, Ring.intCast_natCast, Ring.intCast_natCast] at this
  exact le_trans ((OrderedAdd.add_le_left_iff _).mp le) this

theorem le_roundUp (precision : Precision) (numerator : Int) {denominator : Nat} (positive : 0 < denominator) :
    numerator * precision.unit ≤
      ((roundUp precision numerator denominator : Int) - precision.offset) * denominator := by
  cases numerator with
  | ofNat n =>
    have := Nat.lt_div_mul_add (a := n * precision.unit + denominator - 1) positive
    unfold_raw [roundUp]
    generalize (n * precision.unit + denominator - 1) / denominator = q at *
    rw [show ((precision.offset + q : Nat) : Int) - precision.offset = q by omega]
    exact Int.ofNat_le.mpr (show n * precision.unit ≤ q * denominator by omega)
  | negSucc n =>
    have := Int.ofNat_le.mpr (Nat.div_mul_le_self ((n + 1) * precision.unit) denominator)
    unfold_raw [roundUp]
    generalize (n + 1) * precision.unit / denominator = q at *
    refine Int.le_trans ?_ (Int.mul_le_mul_of_nonneg_right (a := -(q : Int)) (by omega) (by omega))
    rw [Int.negSucc_eq, Int.neg_mul, Int.neg_mul]
    exact Int.neg_le_neg this

theorem atMost_roundUp {z : K} {q : Rat} (le : z ≤ ofRat q) :
    precision.AtMost z (roundUp precision q.num q.den) := by
  refine atMost_of_le_intCast (n := roundUp precision q.num q.den - precision.offset) ?_ (by omega)
  refine le_trans (OrderedRing.mul_le_mul_of_nonneg_right le (natCast_nonneg _)) ?_
  refine (Field.IsOrdered.mul_le_mul_iff_of_pos_right (OrderedRing.pos_natCast_of_pos _ q.den_pos)).mp ?_
  have := intCast_le (K := K) (le_roundUp precision q.num q.den_pos)
  simp only [Ring.intCast_mul, Ring.intCast_natCast, ← ofRat_mul_den q] at this
  rwa [Semiring.mul_assoc, CommSemiring.mul_comm (precision.unit : K), ← Semiring.mul_assoc]

theorem inside_roundBox {box : Box} (inside : ∀ i (h : i < box.length), box[i].Contains (x i)) :
    Inside precision (roundBox precision box) x := fun i range found => by
  rw [roundBox, fold_eq_map,
    List.getElem?_map, Option.map_eq_some_iff] at found
  obtain ⟨exact, found, rfl⟩ := found
  obtain ⟨within, rfl⟩ := List.getElem?_eq_some_iff.mp found
  exact ⟨atMost_roundUp (inside i within).2,
    atMost_roundUp (q := -box[i].lower) (by have := (inside i within).1; rw [ofRat_neg]; grind)⟩

theorem Inside.cut (inside : Inside precision box x) (index : Nat) (cut : Int) :
    Inside precision (cutBelow precision box index cut) x ∨
      Inside precision (cutAbove precision box index cut) x := by
  refine (Std.le_total (a := x index * (precision.unit : K)) (b := (cut : K))).imp ?_ ?_ <;>
    intro side i range found <;>
    simp only [cutBelow, cutAbove, List.getElem?_modify, Option.map_eq_map, Option.map_eq_some_iff] at found <;>
    obtain ⟨whole, found, rfl⟩ := found <;> have known := inside i whole found <;> split <;>
    first | exact known | subst i
  · exact ⟨atMost_of_le_intCast side (by dsimp only; omega), known.2⟩
  · refine ⟨known.1, atMost_of_le_intCast (n := -cut) ?_ (by dsimp only; omega)⟩
    rw [Ring.intCast_neg, Ring.neg_mul]
    exact OrderedAdd.neg_le_iff.mp (by rwa [AddCommGroup.neg_neg])

end Box

/-- No run of the program from the box reaches any of the `cases`. -/
def Program.Excludes (program : Program) (box : List Range) (cases : List (List Atom)) : Prop :=
  ∀ (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
    (x : Nat → K) value, (∀ stage ∈ program.stages, stage.Holds program.precision x value) →
    Inside program.precision box x → ∀ case ∈ cases, ¬ ∀ atom ∈ case, atom.Holds (value program.last)

/-- The state describes every run of the program from the box. -/
def Program.Reaches (program : Program) (box : List Range) (frame : Frame) (state : State) : Prop :=
  frame.valid = true ∧ frame.toPrecision = program.precision ∧
  ∀ (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
    (x : Nat → K) value, (∀ stage ∈ program.stages, stage.Holds program.precision x value) →
    Inside program.precision box x → ∃ ξ, frame.Describes ξ state value

namespace Program
variable (program : Program) (box : List Range) (frame : Frame) (state : State) (cases : List (List Atom))

theorem Reaches.start (capacity radii : Nat) (valid : Frame.valid ⟨program.precision, capacity, radii⟩ = true) :
    program.Reaches box ⟨program.precision, capacity, radii⟩ .start :=
  ⟨valid, rfl, fun _ _ _ _ _ _ _ _ _ _ _ => ⟨_, Frame.describes_start⟩⟩

theorem Reaches.run {program : Program} {box frame state next steps} {stages : List Stage}
    (reaches : program.Reaches box frame state) (part : stages ⊆ program.stages)
    (ran : frame.run box stages steps state = some next) : program.Reaches box frame next :=
  have ⟨valid, same, describes⟩ := reaches
  ⟨valid, same, fun K _ _ _ _ _ _ x value holds inside =>
    have ⟨_, describes⟩ := describes K x value holds inside
    describes.run valid (same ▸ inside) (fun stage mem => same ▸ holds stage (part mem)) ran⟩

/-- Runs `length` nodes from number `first` on, and keeps the forms of those that are `live`. -/
theorem Reaches.advance (next : State) (first length : Nat) (steps : List (List Step)) (live : List Nat)
    (brief : Bool) (reaches : program.Reaches box frame state)
    (ran : (frame.run box ((program.stages.drop first).take length) steps state).any
      (fun whole => (whole.only live brief).same next) = true) :
    program.Reaches box frame next := by
  simp only [Option.any_eq_true, State.same_iff] at ran
  obtain ⟨whole, finished, rfl⟩ := ran
  obtain ⟨valid, same, describes⟩ :=
    reaches.run (fun _ mem => List.mem_of_mem_drop (List.mem_of_mem_take mem)) finished
  exact ⟨valid, same, fun K _ _ _ _ _ _ x value holds inside =>
    (describes K x value holds inside).imp fun _ describes => describes.only live brief⟩

theorem Reaches.derive (next : State) (reaches : program.Reaches box frame state) (derived : frame.derive state = next) :
    program.Reaches box frame next :=
  ⟨reaches.1, reaches.2.1, fun K _ _ _ _ _ _ x value holds inside =>
    (reaches.2.2 K x value holds inside).imp fun _ describes => derived ▸ describes.derive⟩

theorem Excludes.nil : program.Excludes box [] := fun _ _ _ _ _ _ _ _ _ _ _ _ mem => nomatch mem

theorem Excludes.cons (atoms : List Atom) (spare : Nat) (reaches : program.Reaches box frame state)
    (refuted : frame.Refuted state.kinks state.facts (frame.assume (state.node program.last) spare atoms))
    (others : program.Excludes box cases) : program.Excludes box (atoms :: cases) :=
  fun K _ _ _ _ _ _ x value holds inside =>
    have ⟨ξ, describes⟩ := reaches.2.2 K x value holds inside
    List.forall_mem_cons.mpr ⟨fun reached => refuted K _ ξ reaches.1 describes.knows.bounds
      describes.knows.bends (describes.knows.hold ξ .refl) (describes.assume _ spare reached),
      others K x value holds inside⟩

theorem Excludes.split (index : Nat) (cut : Int)
    (below : program.Excludes (cutBelow program.precision box index cut) cases)
    (above : program.Excludes (cutAbove program.precision box index cut) cases) : program.Excludes box cases :=
  fun K _ _ _ _ _ _ x value holds inside =>
    (inside.cut index cut).elim (below K x value holds) (above K x value holds)

theorem Excludes.of_refutesAll {program : Program} {box frame state cases spare trees}
    (reaches : program.Reaches box frame state)
    (passes : frame.refutesAll state program.last cases spare trees = true) : program.Excludes box cases := by
  induction cases generalizing spare trees with
  | nil => exact .nil program box
  | cons atoms cases ih =>
    cases trees with
    | nil => cases passes
    | cons tree trees =>
      obtain ⟨first, rest⟩ := Bool.and_eq_true_iff.mp passes
      exact .cons program box frame state cases atoms _ reaches (.of_refutes _ _ _ _ tree first) (ih rest)

/-- Runs the rest of the pass, from stage number `first` on, and the trees. -/
theorem Excludes.finish (first : Nat) (steps : List (List Step)) (trees : List Branches)
    (reaches : program.Reaches box frame state)
    (passes : (frame.run box (program.stages.drop first) steps state).any
      (frame.refutesAll · program.last program.cases program.spare trees) = true) :
    program.Excludes box program.cases :=
  have ⟨_, ran, refutes⟩ := (Option.any_eq_true ..).mp passes
  .of_refutesAll (reaches.run (List.drop_subset ..) ran) refutes

theorem Excludes.of_covers (boxes : Boxes) (passes : program.covers boxes box = true) :
    program.Excludes box program.cases := by
  induction boxes generalizing box with
  | leaf plan trees =>
    obtain ⟨valid, passes⟩ := Bool.and_eq_true_iff.mp passes
    exact .finish program box _ _ 0 plan.steps trees (Reaches.start program box _ _ valid) passes
  | split index cut _ _ below above =>
    obtain ⟨left, right⟩ := Bool.and_eq_true_iff.mp passes
    exact .split program box _ index cut (below _ left) (above _ right)

end Program

/-- Each stage holds on every run of the query. -/
def Rounds (query : Query) (precision : Precision) (stages : List Stage) : Prop :=
  ∀ (K : Type) [Field K] [LE K] (x : Nat → K) value, query.Run x value →
    ∀ stage ∈ stages, stage.Holds precision x value

variable (query : Query) (precision : Precision)

theorem Rounds.nil : Rounds query precision [] := fun _ _ _ _ _ _ _ mem => nomatch mem

/-- What `round` makes of node number `index`; or, if it fails, a stage that says nothing. -/
def Stage.ofNode (index : Nat) (round : Node → Option Stage) : Stage :=
  (query.nodes[index]?.bind round).getD (.require 0 0)

theorem Rounds.ofNode {index : Nat} {round : Node → Option Stage} {stages : List Stage}
    (sound : ∀ (K : Type) [Field K] [LE K] (x : Nat → K) value node stage, round node = some stage →
      node.Holds x value (value index) → stage.Holds precision x value)
    (rest : Rounds query precision stages) : Rounds query precision (.ofNode query index round :: stages) :=
  fun K _ _ x value run => List.forall_mem_cons.mpr ⟨by
    unfold Stage.ofNode
    cases prepared : query.nodes[index]?.bind round with
    | none => exact nofun
    | some stage =>
      obtain ⟨node, found, prepared⟩ := Option.bind_eq_some_iff.mp prepared
      obtain ⟨within, rfl⟩ := List.getElem?_eq_some_iff.mp found
      exact sound K x value _ _ prepared (run.nodes index within), rest K x value run⟩

theorem Rounds.cons (index : Nat) (stage : Stage) (stages : List Stage)
    (prepared : Stage.ofNode query index (Stage.prepare precision index) = stage)
    (rest : Rounds query precision stages) : Rounds query precision (stage :: stages) :=
  prepared ▸ rest.ofNode query precision fun _ _ _ _ _ _ _ => Stage.prepare_holds

theorem Rounds.band (index first height depth : Nat) (stage : Stage) (stages : List Stage)
    (prepared : Stage.ofNode query index (Stage.band precision index first height depth) = stage)
    (rest : Rounds query precision stages) : Rounds query precision (stage :: stages) :=
  prepared ▸ rest.ofNode query precision fun _ _ _ _ _ _ _ => Stage.band_holds

theorem Rounds.of_prepareAll {nodes : List Node} {index : Nat} {stages : List Stage}
    (later : query.nodes.drop index = nodes) (prepared : prepareAll precision nodes index = some stages) :
    Rounds query precision stages := by
  induction nodes generalizing index stages with
  | nil => cases prepared; exact .nil query precision
  | cons node nodes ih =>
    simp only [prepareAll, Option.bind_eq_some_iff, Option.map_eq_some_iff] at prepared
    obtain ⟨stage, first, stages, rest, rfl⟩ := prepared
    exact .cons query precision index stage stages (by rw [Stage.ofNode, ← List.head?_drop, later]; simp [first])
      (ih (by rw [← List.tail_drop, later]; rfl) rest)

theorem impossible_of_excludes (program : Program) (rounds : Rounds query program.precision program.stages)
    (last : program.last = query.nodes.length - 1)
    (excludes : program.Excludes (roundBox program.precision query.box) query.cases) : query.Impossible :=
  fun K _ _ _ _ _ _ x value run => last ▸ excludes K x value (rounds K x value run) (inside_roundBox run.inside)

/-- A query with a certificate that passes is infeasible over every ordered field. -/
theorem check_sound {query : Query} {certificate : Certificate} (passes : check query certificate = true) :
    query.Impossible := by
  simp only [check, Program.prepare, Option.any_eq_true, Option.map_eq_some_iff] at passes
  obtain ⟨_, ⟨stages, prepared, rfl⟩, covers⟩ := passes
  exact impossible_of_excludes query ⟨_, stages, _, _, _⟩ (.of_prepareAll query _ (index := 0) rfl prepared)
    rfl (.of_covers _ _ _ covers)

end Steering.Rounded
