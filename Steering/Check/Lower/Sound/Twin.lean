import Steering.Check.Lower.Sound.Network
import Steering.Check.Lower.Twin

/-! # Every pair of executions is a run of the twin -/

namespace Steering.Lower
open Lean.Grind Std Classical

variable {K : Type} [Field K] [LE K]

/-- `P` is known, and the two runs have reached the vectors `plain` and `steered`. -/
abbrev Twin.Shows (twin : Twin) (x : Nat → K) (P : (Nat → Nat → K) → Prop) (plain steered : Nat → K) : Prop :=
  twin.tape.Shows x (fun value => P value ∧ value twin.plain = plain) steered

variable {tape : Tape} {x : Nat → K} {P Q : (Nat → Nat → K) → Prop} {arithmetic : Arithmetic}
  {edit : Nat → Tape → Tape} {relation : Nat → List K → List K → Prop}

theorem Tape.Knows.assume (knows : tape.Knows x P) {width : Nat} {parts : List (Rat × Nat)} (own : Nat → K)
    (adds : ∀ value, P value → ∀ i, own i = (parts.map fun part => ofRat part.1 * value part.2 i).sum)
    (nonneg : ∀ i < width, 0 ≤ own i) : (tape.assume width parts).Knows x P :=
  ((knows.combine (rectified := false) own fun value p i _ => adds value p i).push (fun _ => 0)
    (node := .require tape.size width) fun _ p i lt => (congrFun p.2 i).symm.subst (nonneg i lt)).imp
    fun _ p => p.1.1

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- A ReLU moves by no more than its argument does, and in the same direction. -/
theorem relu_sub_relu_le (z z' : K) : relu z' - relu z ≤ relu (z' - z) ∧
    z' - z - relu (z' - z) ≤ relu z' - relu z := by
  unfold relu; grind

theorem Tape.Knows.rectifyPair (knows : tape.Knows x P) {width node node' : Nat} {z z' : Nat → K}
    (given : ∀ value, P value → value node = z ∧ value node' = z') (h h' : Nat → K)
    (rectifies : ∀ i < width, h i = relu (z i)) (rectifies' : ∀ i < width, h' i = relu (z' i)) :
    (tape.rectifyPair width node node').Shows x P h h' := by
  have rise := knows.combine (width := width) (parts := [(1, node'), (-1, node)]) (rectified := true)
    (fun i => relu (z' i - z i)) fun value p i _ => by
      simp [given value p, ofRat_neg, Ring.neg_mul, Semiring.one_mul, Semiring.add_zero, Ring.sub_eq_add_neg]
  have plain := rise.combine (width := width) (parts := [(1, node)]) (rectified := true) h fun value p i lt => by
    simp [rectifies i lt, given value p.1, Semiring.one_mul, Semiring.add_zero]
  have steered := plain.combine (width := width) (parts := [(1, node')]) (rectified := true) h' fun value p i lt => by
    simp [rectifies' i lt, given value p.1.1, Semiring.one_mul, Semiring.add_zero]
  have bounds (i : Nat) (lt : i < width) : 0 ≤ relu (z' i - z i) + (h i + -h' i) ∧
      0 ≤ relu (z' i - z i) + (h' i + (-h i + (z i + -z' i))) := by
    have := relu_sub_relu_le (z i) (z' i)
    rw [rectifies i lt, rectifies' i lt]
    clear plain steered rise given rectifies rectifies'
    grind
  refine ((steered.assume _ ?_ fun i lt => (bounds i lt).1).assume _ ?_ fun i lt => (bounds i lt).2).imp
    fun _ p => ⟨⟨p.1.1.1, p.1.2⟩, p.2⟩
  all_goals
    intro value ⟨⟨⟨p, rise⟩, plain⟩, steered⟩ i
    simp only [List.map, List.sum_cons, List.sum_nil, plain, steered, rise, given value p, ofRat_neg, ofRat_one,
      Ring.neg_mul, Semiring.one_mul, Semiring.add_zero]

theorem Tape.Knows.blockPair (knows : tape.Knows x P) {layout layout' : List Nat}
    {earlier earlier' : List (List K)} {block : Block} {h h' : List K}
    (placed : ∀ value, P value → Placed value layout earlier ∧ Placed value layout' earlier')
    (reads : ∀ term ∈ block.terms, term.source < earlier.length) (level : earlier.length = earlier'.length)
    (executes : block.Executes arithmetic earlier h) (executes' : block.Executes arithmetic earlier' h') :
    (tape.blockPair arithmetic layout layout' block).Shows x P (entries h) (entries h') := by
  obtain ⟨z, rfl, computes⟩ := executes
  obtain ⟨z', rfl, computes'⟩ := executes'
  have plain := knows.block (fun value p => (placed value p).1) reads computes
  have steered (own) (first : (tape.block arithmetic layout block false).Shows x P own) :=
    first.block (fun value p => (placed value p.1).2) (level ▸ reads) computes' false
  unfold Tape.blockPair
  split
  next shared =>
    simp only [Bool.and_eq_true, beq_iff_eq, List.all_eq_true, Nat.beq_eq] at shared
    obtain ⟨rfl, sources⟩ := shared
    have ⟨value, _, p⟩ := knows.elim
    have same : block.affine (fun k => entries (earlier.getD k [])) =
        block.affine fun k => entries (earlier'.getD k []) := Block.affine_congr fun term mem => by
      rw [← (placed value p).1.getD (reads term mem), ← (placed value p).2.getD (level ▸ reads term mem),
        sources term mem]
    rw [List.map_congr_left (g := fun i => block.activate (z i)) (f := fun i => block.activate (z' i))
      fun i mem => congrArg _ (((computes' i (List.mem_range.mp mem)).trans (congrFun same i).symm).trans
        (computes i (List.mem_range.mp mem)).symm)]
    exact (plain block.rectified _ fun _ lt => entries_map_range lt _).imp fun _ p => ⟨p, p.2⟩
  dsimp only
  split
  next rectified =>
    have both := steered z (plain false z fun _ _ => rfl) z' fun _ _ => rfl
    exact (both.rectifyPair (fun _ p => ⟨p.1.2, p.2⟩) _ _
      (fun _ lt => (entries_map_range lt _).trans (if_pos rectified))
      fun _ lt => (entries_map_range lt _).trans (if_pos rectified)).imp fun _ p => ⟨⟨p.1.1.1.1, p.1.2⟩, p.2⟩
  next linear =>
    exact steered _ (plain false _ fun _ lt => (entries_map_range lt _).trans (if_neg linear)) _
      fun _ lt => (entries_map_range lt _).trans (if_neg linear)

theorem Tape.Knows.blockPairs (implements : Implements x Q edit relation) {blocks : List Block}
    {layout layout' : List Nat} {earlier earlier' : List (List K)} {y y' : List K}
    (needs : ∀ value, P value → Q value)
    (knows : tape.Knows x fun value => P value ∧ Placed value layout earlier ∧ Placed value layout' earlier')
    (some : 0 < earlier.length) (level : earlier.length = earlier'.length) (reads : Scoped blocks earlier.length)
    (continues : arithmetic.Continues (fun _ h edited => edited = h) blocks earlier y)
    (continues' : arithmetic.Continues relation blocks earlier' y') :
    (tape.blockPairs arithmetic edit blocks layout layout').Shows x P (entries y) (entries y') := by
  induction blocks generalizing tape layout layout' earlier earlier' with
  | nil =>
    exact knows.imp fun value ⟨p, placed, placed'⟩ => ⟨⟨p, (show y = _ from continues) ▸ placed.getLastD some⟩,
      (show y' = _ from continues') ▸ placed'.getLastD (level ▸ some)⟩
  | cons block blocks ih =>
    obtain ⟨_, h, executes, rfl, continues⟩ := continues
    obtain ⟨h', edited, executes', related, continues'⟩ := continues'
    have ⟨_, _, _, _, placed⟩ := knows.elim
    have next := implements (knows.blockPair (fun _ p => p.2) reads.1 level executes executes')
      (fun value p => needs value p.1.1) (placed.length ▸ related)
    exact ih (next.imp fun _ ⟨⟨⟨p, placed, placed'⟩, new⟩, new'⟩ => ⟨p, placed.snoc new, placed'.snoc new'⟩)
      (by simp) (by simpa) (by simpa using reads.2) continues continues'

/-- The twin can follow any two executions on one input. -/
theorem Tape.Knows.twin {network : Network} {input y y' : List K} (shows : tape.Shows x P (entries input))
    (ok : network.wellFormed) (fits : input.length = network.inputs)
    (implements : Implements x Q edit relation) (needs : ∀ value, P value → Q value)
    (executes : network.Executes arithmetic (fun _ h edited => edited = h) input y)
    (executes' : network.Executes arithmetic relation input y') :
    (tape.twin arithmetic network edit).Shows x P (entries y) (entries y') := by
  obtain ⟨_, stored, stores, rfl, continues⟩ := executes
  obtain ⟨stored', edited, stores', related, continues'⟩ := executes'
  have plain := fits ▸ store (P := fun value => P value ∧ value tape.focus = entries input)
    (shows.imp fun _ p => ⟨p, p.2⟩) stores
  have again : ((tape.store arithmetic network.inputs).seek tape.focus).Shows x
      (fun value => P value ∧ value (tape.store arithmetic network.inputs).focus = entries stored)
      (entries input) := plain.imp fun _ p => ⟨⟨p.1.1, p.2⟩, p.1.2⟩
  have steered := store again stores'
  rw [fits] at steered
  exact blockPairs implements needs ((implements steered (fun value p => needs value p.1) related).imp
    fun _ p => ⟨p.1.1, Placed.single p.1.2, Placed.single p.2⟩) Nat.one_pos rfl (scoped_of_wellFormed ok)
    continues continues'

end Steering.Lower
