import Steering.Check.Lower.Shift
import Steering.Check.Lower.Sound.Margin
import Steering.Check.Lower.Sound.Site
import Steering.Theory.Cast

/-! # From an impossible query to "no small shift works" -/

namespace Steering
open Lean.Grind Std Classical Lower

namespace Lower
variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {problem : Problem} {site width : Nat} {shift : List K}

theorem holds_driftRows {vector : Nat → Nat → K} {slot : Nat} {guard : Guard} {before after : List K}
    (placed : vector slot = entries after) (placed' : guard.maxDrift.isSome → vector (slot + 1) = entries before)
    (meets : ∀ bound ∈ guard.maxDrift, Within (guard.value after - guard.value before) (ofRat bound)) :
    ∀ row ∈ driftRows guard slot, row.Holds vector := by
  unfold driftRows
  split
  case h_2 => nofun
  rename_i bound _ _ given steered plain
  obtain ⟨_, mem, same, -⟩ := exists_nearest guard.toMargin placed
  obtain ⟨_, mem', same', -⟩ := exists_nearest guard.toMargin (placed' (given ▸ rfl))
  obtain rfl := List.mem_singleton.mp (steered ▸ mem)
  obtain rfl := List.mem_singleton.mp (plain ▸ mem')
  have ⟨_, _⟩ := meets bound given
  simp only [List.forall_mem_cons, Row.Holds, form_append, form_negate, same, same', Bool.false_eq_true, if_false]
  clear meets placed placed' mem mem' steered plain same same'
  exact ⟨by grind, by grind, nofun⟩

theorem holds_successRows {vector : Nat → Nat → K} {slot : Nat} {before after : List K}
    (placed : vector slot = entries after)
    (placed' : problem.guards.any (·.maxDrift.isSome) → vector (slot + 1) = entries before)
    (meets : ∀ condition, problem.Meets before after condition) :
    ∀ row ∈ successRows problem slot, row.Holds vector := by
  refine List.forall_mem_append.mpr ⟨(above_iff placed).mpr (meets .targetAfter),
    List.forall_mem_flatMap.mpr fun guard mem => ?_⟩
  have ⟨k, found⟩ := List.getElem?_of_mem mem
  exact List.forall_mem_append.mpr ⟨(above_iff placed).mpr (by simpa using meets (.guardAfter k) guard found),
    holds_driftRows placed (fun bounded => placed' (List.any_eq_true.mpr ⟨guard, mem, bounded⟩))
      (meets (.guardDrift k) guard found)⟩

omit [LT K] [LawfulOrderLT K] [OrderedRing K] in
theorem Tape.Knows.networkAt {tape : Tape} {point : Nat → K} {P Q : (Nat → Nat → K) → Prop} {x : List Rat}
    {edit : Nat → Tape → Tape} {relation : Nat → List K → List K → Prop} {y : List K}
    (knows : tape.Knows point P) (inside : problem.box.Contains (K := K) (x.map ofRat))
    (implements : Implements point Q edit relation) (needs : ∀ value, P value → Q value)
    (executes : problem.network.Executes .exact relation (x.map ofRat) y) :
    (tape.networkAt problem.network x edit).Shows point P (entries y) :=
  (knows.push (node := .block ⟨[], x, false⟩ none) (entries (x.map ofRat)) fun _ _ i _ =>
    (getD_map_ofRat x i).trans (AddCommMonoid.zero_add _).symm).network problem.network_ok
    (inside.1.trans problem.length_box) implements needs executes

/-- The relation between a value and what `Network.shifted` reads in its place. -/
def Shifts (site width : Nat) (shift : List K) (k : Nat) (h edited : List K) : Prop :=
  edited = if k = site then (List.range width).map fun i => h.getD i 0 + shift.getD i 0 else h

omit [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
theorem implements_addShift (point : Nat → K) :
    Implements point (fun value => ∀ i < width, value 0 i = shift.getD i 0) (addShift site width)
      (Shifts site width shift) := by
  intro k h edited tape P shows given related
  rw [show edited = _ from related]
  simp only [addShift, Bool.cond_eq_ite, Nat.beq_eq]
  split
  · refine (shows.combine (parts := [(1, tape.focus), (1, 0)]) (rectified := false) _ fun value p i lt => ?_).imp
      fun _ p => ⟨p.1.1, p.2⟩
    rw [entries_map_range lt]
    simp [p.2, given value p.1 i lt, entries, Semiring.one_mul, Semiring.add_zero]
  · exact shows

/-- If a shift works at all the inputs, the circuit has a run in which all the rows hold. -/
theorem shiftCircuit_knows (wide : problem.network.widths[site]? = some width)
    (works : ∀ x, problem.box.Contains x → ∀ condition,
      problem.Meets (problem.network.eval x) (problem.network.shifted site shift x) condition) :
    ∀ {inputs : List (List Rat)}, inputs.all (inside problem.box) → ∃ outputs : List (List K),
      (shiftCircuit problem site width inputs).1.tape.Knows (entries ((List.range width).map (entries shift)))
        (fun value => (∀ i < width, value 0 i = shift.getD i 0) ∧
          Placed value ((shiftCircuit problem site width inputs).1.slots.map (·.node)) outputs) ∧
      ∀ later, ∀ row ∈ (shiftCircuit problem site width inputs).2,
        row.Holds fun slot => entries ((outputs ++ later).getD slot [])
  | [], _ => ⟨[], ((Tape.Knows.empty _).push (node := .input 0 width) (entries shift) fun _ _ i lt => by
      rw [Nat.zero_add, entries_map_range lt]).imp fun _ p => ⟨fun i _ => congrFun p.2 i, rfl⟩, nofun⟩
  | x :: inputs, covered => by
    rw [List.all_cons, Bool.and_eq_true] at covered
    have ⟨outputs, knows, hold⟩ := shiftCircuit_knows wide works covered.2
    have inside := contains_of_inside (K := K) covered.1
    have fits := inside.1.trans problem.length_box
    have after := knows.networkAt inside (implements_addShift (site := site) _) (fun _ p => p.1)
      (y := problem.network.shifted site shift (x.map ofRat)) <|
      problem.network.executes_evalWith .exact fits fun k h length => by
        unfold Shifts
        split
        next here => rw [Option.some.inj (length.symm.trans (here ▸ wide))]
        · rfl
    have before := after.networkAt inside (implements_id _ _) (fun _ => id) (problem.network.executes_eval .exact fits)
    have count : (shiftCircuit problem site width inputs).1.slots.length = outputs.length :=
      have ⟨_, _, _, placed⟩ := knows.elim
      (List.length_map _).symm.trans placed.length
    simp only [shiftCircuit, List.forall_mem_append, count]
    cases drifts : problem.guards.any (·.maxDrift.isSome) <;>
      simp only [cond_true, cond_false, List.map_append, List.map]
    · exact ⟨_, after.imp fun _ p => ⟨p.1.1, p.1.2.snoc p.2⟩, fun _ => ⟨List.append_assoc .. ▸ hold _,
        holds_successRows (by simp) (drifts ▸ nofun) (works _ inside)⟩⟩
    · exact ⟨_, before.imp fun _ p => ⟨p.1.1.1, (p.1.1.2.snoc p.1.2).snoc p.2⟩, fun _ =>
        ⟨by simpa only [List.append_assoc] using hold _,
          holds_successRows (by simp) (fun _ => by simp) (works _ inside)⟩⟩

end Lower

/-- If no small shift works on the few `inputs`, none is selective on the box. -/
theorem Problem.unsteerable_of_impossible (problem : Problem) (site : Nat) (norm : Rat) (inputs : List (List Rat))
    (impossible : (problem.shiftQuery site norm inputs).Impossible)
    (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] :
    problem.Unsteerable site norm K := fun shift small => byContradiction fun none => by
  simp only [shiftQuery, Bool.cond_eq_ite, Bool.and_eq_true, atMost_iff] at impossible
  repeat' split at impossible
  case h_1 | isFalse => exact not_infeasible_feasible (impossible K)
  rename_i width wide valid
  have ⟨outputs, knows, hold⟩ := shiftCircuit_knows (shift := shift) wide
    (fun x inside condition => byContradiction fun fails => none ⟨x, condition, inside, fails⟩) valid.2
  refine Circuit.Yields.not_reaches (knows.imp fun value ⟨_, placed⟩ s lt => ?_) ⟨by simp, fun i lt => ?_⟩
    impossible ⟨_, List.mem_cons_self, hold []⟩
  · simpa [lt] using placed.getD (k := s) (placed.length ▸ (List.length_map _).symm ▸ lt)
  · rw [List.getElem_replicate, getD_map_range, if_pos (by simpa using lt), Interval.Contains, ofRat_neg, entries,
      List.getD_eq_getElem?_getD]
    cases found : shift[i]?
    · have := ofRat_nonneg (K := K) valid.1
      exact ⟨OrderedAdd.neg_le_iff.mp (by rwa [Option.getD_none, AddCommGroup.neg_zero]), this⟩
    · exact small _ (List.mem_of_getElem? found)

end Steering
