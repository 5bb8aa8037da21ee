import Steering.Check.Lower.Problem
import Steering.Check.Lower.Sound.Rows

/-! # The cases of a condition are exactly its failures -/

namespace Steering.Lower
open Lean.Grind Std Classical

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {vector : Nat → Nat → K} {slot : Nat} {y : List K}

omit [Field K] [LT K] [LawfulOrderLT K] [OrderedRing K] in
theorem foldl_least (lead : Nat → K) (others : List Nat) (first : Nat) :
    ∃ nearest ∈ first :: others, (∀ rival ∈ first :: others, lead nearest ≤ lead rival) ∧ lead nearest =
      others.foldl (fun least rival => if least ≤ lead rival then least else lead rival) (lead first) := by
  induction others generalizing first with
  | nil => exact ⟨first, List.mem_cons_self, List.forall_mem_singleton.mpr (le_refl _), rfl⟩
  | cons next others ih =>
    rw [List.foldl_cons, ← apply_ite lead]
    obtain ⟨nearest, mem, least, same⟩ := ih (if lead first ≤ lead next then first else next)
    rw [List.forall_mem_cons] at least
    clear ih
    refine ⟨nearest, ?_, List.forall_mem_cons.mpr ⟨?_, List.forall_mem_cons.mpr ⟨?_, least.2⟩⟩, same⟩
    all_goals clear same; grind

omit [LT K] [LawfulOrderLT K] [OrderedRing K] in
/-- A margin is the least of its leads. -/
theorem exists_nearest (margin : Margin) (placed : vector slot = entries y) :
    ∃ nearest ∈ leads margin slot, form vector nearest = margin.value y ∧
      ∀ lead ∈ leads margin slot, margin.value y ≤ form vector lead := by
  unfold leads Margin.value
  cases margin.against with
  | nil => simp [placed, entries, Semiring.add_zero]
  | cons first others =>
    have lead (rival : Nat) : form vector [⟨1, slot, margin.label⟩, ⟨-1, slot, rival⟩] =
        y.getD margin.label 0 - y.getD rival 0 := by
      simp only [form_cons, form_nil, placed, entries, ofRat_neg, ofRat_one, Ring.neg_mul, Semiring.one_mul,
        Semiring.add_zero, Ring.sub_eq_add_neg]
    obtain ⟨nearest, mem, least, same⟩ := foldl_least (y.getD margin.label 0 - y.getD · 0) others first
    refine ⟨_, List.mem_map_of_mem mem, (lead nearest).trans same, List.forall_mem_map.mpr fun rival mem => ?_⟩
    rw [lead]
    exact le_trans (le_of_eq same.symm) (least rival mem)

theorem above_iff (placed : vector slot = entries y) {margin : Margin} {level : Rat} {strict : Bool} :
    (∀ row ∈ above margin slot level strict, row.Holds vector) ↔
      if strict then ofRat level < margin.value y else ofRat level ≤ margin.value y := by
  obtain ⟨nearest, mem, same, least⟩ := exists_nearest margin placed
  simp only [above, List.forall_mem_map, Row.Holds, ofRat_neg]
  constructor
  · intro all
    have := all nearest mem
    clear all least
    grind
  · intro holds lead mem
    have := least lead mem
    clear least
    grind

theorem reaches_notAbove (placed : vector slot = entries y) {margin : Margin} {level : Rat} {strict : Bool} :
    Reaches vector (notAbove margin slot level strict) ↔
      ¬ if strict then ofRat level < margin.value y else ofRat level ≤ margin.value y := by
  rw [← above_iff placed]
  constructor
  · intro ⟨_, mem, holds⟩ all
    obtain ⟨row, inside, rfl⟩ := List.mem_map.mp mem
    exact Row.holds_not.mp (holds _ List.mem_cons_self) (all row inside)
  · exact fun fails => byContradiction fun none => fails fun row mem => byContradiction fun fails =>
      none ⟨_, List.mem_map_of_mem mem, List.forall_mem_singleton.mpr (Row.holds_not.mpr fails)⟩

theorem reaches_exceeds {high low : Nat} {y' : List K} (placed' : vector high = entries y')
    (placed : vector low = entries y) {margin : Margin} {bound : Rat} :
    Reaches vector (exceeds margin high low bound) ↔ ofRat bound < margin.value y' - margin.value y := by
  obtain ⟨nearest, mem, same, least⟩ := exists_nearest margin placed
  obtain ⟨nearest', mem', same', least'⟩ := exists_nearest margin placed'
  have row (a b : List Summand) : Row.Holds ⟨a ++ negate b, -bound, true⟩ vector ↔
      ofRat bound < form vector a - form vector b := by
    simp only [Row.Holds, form_append, form_negate, ofRat_neg, if_true]
    clear least least'
    grind
  constructor
  · intro ⟨_, case, holds⟩
    obtain ⟨lead, inside, rfl⟩ := List.mem_map.mp case
    have := (row _ _).mp (holds _ (List.mem_map_of_mem mem'))
    have := least lead inside
    clear least least' row holds case
    grind
  · refine fun exceeded => ⟨_, List.mem_map_of_mem mem, List.forall_mem_map.mpr fun lead inside => (row _ _).mpr ?_⟩
    have := least' lead inside
    clear least least' row
    grind

/-- What the slots of a stage hold, given the outputs before and after steering. -/
def outputs (before after : List K) : Stage → Nat → Nat → K
  | .before, _ => entries before
  | .after, _ | .drift, 0 => entries after
  | .drift, _ + 1 => entries before

omit [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
theorem reaches_option {α : Type} {option : Option α} {cases : α → List (List Row)} :
    Reaches vector (option.toList.flatMap cases) ↔ ¬ ∀ a ∈ option, ¬ Reaches vector (cases a) := by
  cases option
  · exact iff_of_false nofun (· nofun)
  · simp

/-- The outputs reach a case of a condition exactly when they break it. -/
theorem reaches_failures {problem : Problem} {stage : Stage} {condition : Condition}
    (mem : condition ∈ conditions problem stage) (before after : List K) :
    Reaches (outputs before after stage) (failures problem condition) ↔ ¬ problem.Meets before after condition := by
  cases stage <;> simp only [conditions, List.mem_cons, List.mem_map] at mem
  · have placed : outputs before after .before 0 = entries before := rfl
    obtain rfl | ⟨k, -, rfl⟩ := mem
    · simp only [failures, Reaches, List.mem_singleton, exists_eq_left, above_iff placed, if_true, ofRat_neg,
        Problem.Meets, Std.not_le]
    · simp only [failures, reaches_option, reaches_notAbove placed, if_true, ofRat_zero, Classical.not_not,
        Problem.Meets]
  · have placed : outputs before after .after 0 = entries after := rfl
    obtain rfl | ⟨k, -, rfl⟩ := mem
    · exact reaches_notAbove placed
    · simp only [failures, reaches_option, reaches_notAbove placed, if_true, ofRat_zero, Classical.not_not,
        Problem.Meets]
  · have placed' : outputs before after .drift 0 = entries after := rfl
    have placed : outputs before after .drift 1 = entries before := rfl
    have within (a b bound : K) : ¬ (bound < a - b ∨ bound < b - a) ↔ Within (a - b) bound := by
      clear mem placed placed'
      unfold Within; grind
    obtain ⟨k, -, rfl⟩ := mem
    simp only [failures, reaches_option, reaches_append, reaches_exceeds placed' placed,
      reaches_exceeds placed placed', within, Classical.not_not, Problem.Meets]

end Steering.Lower
