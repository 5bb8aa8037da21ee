import Steering.Check.Lower.Sound.Margin
import Steering.Check.Lower.Sound.Site
import Steering.Check.Lower.Sound.Twin

/-! # From impossible queries to selectivity, and to its refutation -/

namespace Steering
open Lean.Grind Std Classical Lower

theorem Problem.mem_cases {problem : Problem} {stage : Stage} {condition : Condition} {rows : List Row} :
    (condition, rows) ∈ problem.cases stage ↔
      condition ∈ conditions problem stage ∧ rows ∈ failures problem condition := by
  simp [cases]

/-- A condition that can fail belongs to one of the problem's stages. -/
theorem Problem.exists_stage {problem : Problem} {condition : Condition} {K : Type} [Field K] [LE K] [LT K]
    {before after : List K} (fails : ¬ problem.Meets before after condition) :
    ∃ stage ∈ problem.stages, condition ∈ conditions problem stage := by
  have guarded {k : Nat} {P : Guard → Prop} (fails : ¬ ∀ guard ∈ problem.guards[k]?, P guard) :
      ∃ h : k < problem.guards.length, ¬ P problem.guards[k] := by
    simpa [List.getElem?_eq_some_iff] using fails
  cases condition
  · exact ⟨.before, by simp [stages, conditions]⟩
  · exact ⟨.after, by simp [stages, conditions]⟩
  · exact ⟨.before, by simp [stages, conditions, (guarded fails).1]⟩
  · exact ⟨.after, by simp [stages, conditions, (guarded fails).1]⟩
  · have ⟨lt, fails⟩ := guarded fails
    have : problem.guards.any (·.maxDrift.isSome) := List.any_eq_true.mpr ⟨_, List.getElem_mem lt,
      Option.isSome_iff_ne_none.mpr fun none => fails (none ▸ nofun)⟩
    exact ⟨.drift, by simp only [stages, this, cond_true]; simp [conditions, lt]⟩

section
variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {problem : Problem} {arithmetic : Arithmetic} {α x before after : List K}

omit [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
theorem Lower.Tape.Knows.yields {tape : Tape} {point y : List K} {P : (Nat → Nat → K) → Prop}
    (shows : tape.Shows (entries point) P (entries y)) (width : Nat) :
    (tape.circuit width).Yields point fun _ => entries y :=
  shows.imp fun _ p => fun | 0, _ => p.2

/-- Each stage's circuit can follow any executions. -/
theorem Problem.circuit_yields (inside : problem.box.Contains x)
    (plain : problem.Before arithmetic x before) (steered : problem.After arithmetic α x after) (stage : Stage) :
    (circuit problem arithmetic stage).Yields (coordinates x α stage) (outputs before after stage) := by
  have fits := inside.1.trans problem.length_box
  have start := shows_start x α problem.steers.length
  have alone := shows_start x [] 0
  rw [List.append_nil] at alone
  rw [fits] at start alone
  have steers := implements_steer (entries (x ++ α)) arithmetic problem.steers α
  cases stage
  · exact (alone.network problem.network_ok fits (implements_id _ _) (fun _ => id) plain).yields _
  · exact (start.network problem.network_ok fits steers (fun _ p => p.2) steered).yields _
  · exact (start.twin problem.network_ok fits steers (fun _ p => p.2) plain steered).imp
      fun _ p => fun | 0, _ => p.2 | 1, _ => p.1.2

/-- If a stage's query is impossible, every execution meets that stage's conditions. -/
theorem Problem.meets_of_impossible {stage : Stage} (impossible : (problem.query arithmetic stage).Impossible)
    {condition : Condition} (mem : condition ∈ conditions problem stage)
    (allowed : problem.strengths.Contains α) (inside : problem.box.Contains x)
    (plain : problem.Before arithmetic x before) (steered : problem.After arithmetic α x after) :
    problem.Meets before after condition := byContradiction fun fails => by
  have ⟨rows, case, holds⟩ := (reaches_failures mem before after).mpr fails
  refine (circuit_yields inside plain steered stage).not_reaches ?_ impossible
    ⟨rows, List.mem_map.mpr ⟨(condition, rows), mem_cases.mpr ⟨mem, case⟩, rfl⟩, holds⟩
  cases stage
  · exact inside
  all_goals exact contains_append allowed inside

theorem Problem.strengths_nonempty (problem : Problem) : ∃ α : List K, problem.strengths.Contains α := by
  have ok := problem.steers_ok
  simp only [Bool.and_eq_true, List.all_eq_true, decide_eq_true_eq] at ok
  refine ⟨problem.strengths.map (ofRat ·.lower), List.length_map _, fun i lt => ?_⟩
  simp only [List.getD_eq_getElem?_getD, List.getElem?_map, List.getElem?_eq_getElem lt]
  exact ⟨le_refl _, ofRat_le.mpr (by simpa [strengths] using (ok.2 _ (List.getElem_mem _)).2)⟩

omit [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
/-- Selective steering meets each condition at each point. -/
theorem Problem.Selective.meets (works : problem.Selective K) (allowed : problem.strengths.Contains α)
    (inside : problem.box.Contains x) :
    ∀ condition, problem.Meets (problem.network.eval x) (problem.steered α x) condition
  | .targetBefore => works.target_before x inside
  | .targetAfter => works.target_after α x allowed inside
  | .guardBefore _ => fun guard mem => works.guard_before guard (List.mem_of_getElem? mem) x inside
  | .guardAfter _ => fun guard mem => works.guard_after guard (List.mem_of_getElem? mem) α x allowed inside
  | .guardDrift _ => fun guard mem bound given =>
    works.guard_drift guard (List.mem_of_getElem? mem) bound given α x allowed inside

omit [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
/-- One broken condition refutes selectivity. -/
theorem Problem.Breaks.not_selective {condition : Condition} {α x : List Rat}
    (breaks : problem.Breaks condition α x K) : ¬ problem.Selective K :=
  fun works => breaks.fails (works.meets breaks.strengths breaks.inside condition)

end

/-- If the problem's queries are impossible, every execution in the arithmetic is selective. -/
theorem Problem.selectiveIn_of_impossible (problem : Problem) (arithmetic : Arithmetic)
    (impossible : Query.AllImpossible (problem.queries arithmetic))
    (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] :
    problem.SelectiveIn arithmetic K := by
  have meets {α x before after : List K} (condition) (allowed : problem.strengths.Contains α)
      (inside : problem.box.Contains x) (plain : problem.Before arithmetic x before)
      (steered : problem.After arithmetic α x after) : problem.Meets before after condition :=
    byContradiction fun fails =>
      have ⟨_, stage, mem⟩ := exists_stage fails
      fails (meets_of_impossible (impossible _ (List.mem_map_of_mem stage)) mem allowed inside plain steered)
  have ⟨_, least⟩ := problem.strengths_nonempty (K := K)
  refine ⟨fun _ _ inside plain => meets .targetBefore least inside plain (problem.after_steered _ least inside),
    fun _ _ _ allowed inside => meets .targetAfter allowed inside (problem.before_eval _ inside), ?_, ?_, ?_⟩
  all_goals intro guard mem; have ⟨k, mem⟩ := List.getElem?_of_mem mem
  · exact fun _ _ inside plain =>
      meets (.guardBefore k) least inside plain (problem.after_steered _ least inside) guard mem
  · exact fun _ _ _ allowed inside steered =>
      meets (.guardAfter k) allowed inside (problem.before_eval _ inside) steered guard mem
  · exact fun bound given _ _ _ _ allowed inside plain steered =>
      meets (.guardDrift k) allowed inside plain steered guard mem bound given

/-- If the problem's queries are impossible, the steering is selective. -/
theorem Problem.selective_of_impossible (problem : Problem)
    (impossible : Query.AllImpossible (problem.queries .exact))
    (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] :
    problem.Selective K :=
  (problem.selectiveIn_of_impossible .exact impossible K).selective

/-- If the refutation's query is impossible, the witness breaks the named condition. -/
theorem Problem.breaks_of_impossible (problem : Problem) (stage : Stage) (case : Nat) (condition : Condition)
    (α x : List Rat) (impossible : (problem.refutation stage case condition α x).Impossible)
    (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] :
    problem.Breaks condition α x K := by
  simp only [refutation, Bool.cond_eq_ite, Bool.and_eq_true, beq_iff_eq] at impossible
  split at impossible
  · exact (not_infeasible_feasible (impossible K)).elim
  rename_i broken rows found
  split at impossible
  case isFalse => exact (not_infeasible_feasible (impossible K)).elim
  rename_i valid
  obtain ⟨⟨rfl, allowed⟩, inside⟩ := valid
  replace allowed := contains_of_inside (K := K) allowed
  replace inside := contains_of_inside (K := K) inside
  have ⟨mem, case⟩ := mem_cases.mp (List.mem_of_getElem? found)
  have yields := circuit_yields inside (problem.before_eval .exact inside)
    (problem.after_steered .exact allowed inside) stage
  have point : coordinates (x.map ofRat) (α.map ofRat) stage = (coordinates x α stage).map (ofRat (K := K)) := by
    cases stage <;> simp only [coordinates, List.map_append]
  exact ⟨allowed, inside, (reaches_failures mem _ _).mp ⟨rows, case, (point ▸ yields).rows_hold impossible⟩⟩

end Steering
