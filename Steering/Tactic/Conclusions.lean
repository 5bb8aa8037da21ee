import Steering.Check
import Steering.Check.Lower

/-!
# The forms that the engine's theorems take

The field comes last in each, as in the lowering's theorems, so a proof is an application to data alone.
This is the module that the engine loads for the kernel.
-/

namespace Steering.Conclusion
open Lean.Grind Std

/-- `claim` is true over every ordered field. -/
abbrev Always (claim : (K : Type) → [Field K] → [LE K] → [LT K] → Prop) : Prop :=
  ∀ (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K], claim K

/-- `claim` is false over every ordered field. -/
abbrev Never (claim : (K : Type) → [Field K] → [LE K] → [LT K] → Prop) : Prop := Always fun K => ¬ claim K

/-- The rational point `x` satisfies the property's assertions. -/
abbrev Satisfies (property : Property) (x : List Rat) (K : Type) [Field K] [LE K] [LT K] : Prop :=
  property.SatisfiedBy (K := K) (x.map ofRat)

/-- The rational point `x` breaks the bound. -/
abbrev Breaks (bound : Bound) (x : List Rat) (K : Type) [Field K] [LE K] [LT K] : Prop :=
  bound.BrokenBy (K := K) (x.map ofRat)

/-- The same test of a box as in `Problem`, in a form that the kernel runs some twenty times faster. -/
theorem box_ok (network : Network) (box : Box)
    (ok : (box.length.beq network.inputs && box.all fun range => Lower.atMost range.lower range.upper) = true) :
    (box.length == network.inputs && box.wellFormed) = true := by
  simpa [Box.wellFormed, Lower.atMost_iff] using ok

/-- Queries that are dear to evaluate may be replaced by their value. -/
theorem allImpossible_of_eq (queries value : List Query) (same : queries = value)
    (impossible : Query.AllImpossible value) : Query.AllImpossible queries := same ▸ impossible

/-- A witness refutes selectivity. -/
theorem not_selective (problem : Problem) (condition : Condition) (α x : List Rat)
    (breaks : Always (problem.Breaks condition α x)) : Never problem.Selective :=
  fun K => (breaks K).not_selective

/-- A witness in exact arithmetic refutes it in any other, which allows an error of zero. -/
theorem not_selectiveIn (arithmetic : Arithmetic) (problem : Problem) (condition : Condition) (α x : List Rat)
    (breaks : Always (problem.Breaks condition α x)) : Never (problem.SelectiveIn arithmetic) :=
  fun K _ _ _ _ _ _ selective => (breaks K).not_selective selective.selective

/-- A witness refutes `unsat`. -/
theorem not_unsat (property : Property) (x : List Rat) (satisfied : Always (Satisfies property x)) :
    Never property.Unsat := fun K => Property.SatisfiedBy.not_unsat (satisfied K)

/-- A witness refutes a bound. -/
theorem not_holds (bound : Bound) (x : List Rat) (broken : Always (Breaks bound x)) : Never bound.Holds :=
  fun K => Bound.BrokenBy.not_holds (broken K)

end Steering.Conclusion
