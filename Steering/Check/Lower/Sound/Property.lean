import Steering.Check.Lower.Property
import Steering.Check.Lower.Sound.Formula
import Steering.Check.Lower.Sound.Site

/-! # From impossible queries to properties and bounds, and to their refutation -/

namespace Steering
open Lean.Grind Std Classical Lower

section
variable {K : Type} [Field K] [LE K] [LT K] {x : List K}

/-- One satisfying input refutes `unsat`. -/
theorem Property.SatisfiedBy.not_unsat {property : Property} (satisfied : property.SatisfiedBy x) :
    ¬ property.Unsat K := fun unsat => unsat x satisfied

/-- One input that breaks the claim refutes the bound. -/
theorem Bound.BrokenBy.not_holds {bound : Bound} (broken : bound.BrokenBy x) : ¬ bound.Holds K :=
  fun holds => broken.2 (holds x broken.1)

variable [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] {network : Network} {pieces : List Piece}

theorem Lower.plainCircuit_yields (ok : network.wellFormed) (fits : x.length = network.inputs) (rows : List Row) :
    (plainCircuit network rows).Yields x (sides x (network.eval x)) := by
  have start := shows_start x [] 0
  rw [List.append_nil, fits] at start
  have run := start.network ok fits (implements_id _ _) (fun _ => id) (network.executes_eval .exact fits)
  unfold plainCircuit
  cases rows.any _
  · exact run.imp fun _ p => fun | 0, _ => p.2
  · exact run.imp fun _ p => fun | 0, _ => p.2 | 1, _ => p.1.1

theorem Lower.not_lands (ok : network.wellFormed) (impossible : Query.AllImpossible (regionQueries network pieces))
    (fits : x.length = network.inputs) : ¬ Lands x (network.eval x) pieces := by
  intro ⟨piece, mem, admits, reaches⟩
  have inside {box} (found : piece.box? network.inputs = some box) := (Piece.contains_box found).mpr ⟨fits, admits⟩
  have kept : (piece.box? network.inputs, piece.cases) ∈ regions network.inputs pieces := by
    refine List.mem_filter.mpr ⟨List.mem_map_of_mem mem, ?_⟩
    simp only [Option.all_eq_true, List.all_eq_true, atMost_iff, List.forall_mem_iff_forall_getElem]
    exact fun box found i lt => ofRat_le.mp (le_trans ((inside found).2 i lt).1 ((inside found).2 i lt).2)
  cases found : piece.box? network.inputs <;> rw [found] at kept
  · exact not_infeasible_feasible (impossible _ (List.mem_map_of_mem kept) K)
  · exact (plainCircuit_yields ok fits _).not_reaches (inside found) (impossible _ (List.mem_map_of_mem kept)) reaches

theorem Lower.lands_of_impossible (ok : network.wellFormed) {region case : Nat} {x : List Rat}
    (impossible : (regionRefutation network pieces region case x).Impossible) :
    (x.map (ofRat (K := K))).length = network.inputs ∧
      Lands (K := K) (x.map ofRat) (network.eval (x.map ofRat)) pieces := by
  simp only [regionRefutation, Bool.cond_eq_ite] at impossible
  repeat' split at impossible
  any_goals exact (not_infeasible_feasible (impossible K)).elim
  rename_i box cases kept _ rows chosen inside
  obtain ⟨piece, mem, same⟩ := List.mem_map.mp (List.mem_filter.mp (List.mem_of_getElem? kept)).1
  obtain ⟨found, rfl⟩ := Prod.mk.inj same
  have ⟨fits, admits⟩ := (Piece.contains_box found).mp (contains_of_inside (K := K) inside)
  exact ⟨fits, piece, mem, admits, rows, List.mem_of_getElem? chosen,
    (plainCircuit_yields ok fits _).rows_hold impossible⟩

theorem Property.satisfiedBy_iff {property : Property} : property.SatisfiedBy x ↔
    x.length = property.network.inputs ∧ Lands x (property.network.eval x) property.pieces := by
  simp only [SatisfiedBy, Property.pieces, lands_pieces, Formula.Holds, iff_true]

theorem Bound.brokenBy_iff {bound : Bound} : bound.BrokenBy x ↔
    x.length = bound.network.inputs ∧ Lands x (bound.network.eval x) bound.pieces := by
  have length : bound.box.length = bound.network.inputs := beq_iff_eq.mp (Bool.and_eq_true_iff.mp bound.box_ok).1
  have inside : bound.box.Contains x ↔ x.length = bound.network.inputs ∧
      Lands x (bound.network.eval x) [{ lower := limits (·.lower) bound.box, upper := limits (·.upper) bound.box }] := by
    simp only [lands_singleton, Piece.Admits, limits, List.forall_mem_iff_forall_getElem]
    simp [Reaches, Limit.Holds, Box.Contains, Interval.Contains, _root_.forall_and, ← length]
  rw [BrokenBy, Bound.pieces, lands_both, lands_pieces, inside, and_assoc]
  exact and_congr_right' (and_comm.trans (by simp))

end

/-- If the property's queries are impossible, no input satisfies it. -/
theorem Property.unsat_of_impossible (property : Property) (impossible : Query.AllImpossible property.queries)
    (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] :
    property.Unsat K := fun _ satisfied =>
  have ⟨fits, lands⟩ := satisfiedBy_iff.mp satisfied
  not_lands property.network_ok impossible fits lands

/-- If the refutation's query is impossible, the witness satisfies the assertions. -/
theorem Property.satisfied_of_impossible (property : Property) (query case : Nat) (x : List Rat)
    (impossible : (property.refutation query case x).Impossible)
    (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] :
    property.SatisfiedBy (K := K) (x.map ofRat) :=
  satisfiedBy_iff.mpr (lands_of_impossible property.network_ok impossible)

/-- If the bound's queries are impossible, it holds. -/
theorem Bound.holds_of_impossible (bound : Bound) (impossible : Query.AllImpossible bound.queries)
    (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] :
    bound.Holds K := fun _ inside => byContradiction fun fails =>
  have ⟨fits, lands⟩ := brokenBy_iff.mp ⟨inside, fails⟩
  not_lands bound.network_ok impossible fits lands

/-- If the refutation's query is impossible, the witness breaks the bound. -/
theorem Bound.broken_of_impossible (bound : Bound) (query case : Nat) (x : List Rat)
    (impossible : (bound.refutation query case x).Impossible)
    (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] :
    bound.BrokenBy (K := K) (x.map ofRat) :=
  brokenBy_iff.mpr (lands_of_impossible bound.network_ok impossible)

end Steering
