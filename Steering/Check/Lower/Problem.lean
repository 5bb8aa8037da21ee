import Steering.Check.Lower.Rows
import Steering.Check.Lower.Site
import Steering.Check.Lower.Twin
import Steering.Spec.Failure

/-!
# Selectivity as queries

One query for the network without steering, one with it, and one for drift if a guard bounds it.
Each has a case for every way in which a condition can fail, and no other. Every row is a margin less
its threshold, so a case that is missed by `s` gives its condition `s` to spare.
-/

namespace Steering
open Lower

/-- The queries of a problem. -/
inductive Stage where
  /-- The conditions without steering. The point is the input. -/
  | before
  /-- The conditions with steering. The point is the input, then the strengths. -/
  | after
  /-- The bounds on drift. The point is the input, then the strengths. -/
  | drift
  deriving DecidableEq, Repr, Inhabited

namespace Lower

/-- The linear forms whose least is the margin of the output in `slot`. -/
def leads (margin : Margin) (slot : Nat) : List (List Summand) :=
  match margin.against with
  | [] => [[⟨margin.sign, slot, margin.label⟩]]
  | rivals => rivals.map fun rival => [⟨1, slot, margin.label⟩, ⟨-1, slot, rival⟩]

/-- The margin is above `level`, or at least that if not `strict`: one conjunction. -/
def above (margin : Margin) (slot : Nat) (level : Rat) (strict : Bool) : List Row :=
  (leads margin slot).map fun lead => ⟨lead, -level, strict⟩

/-- The negation of `above`: a case for each rival. -/
def notAbove (margin : Margin) (slot : Nat) (level : Rat) (strict : Bool) : List (List Row) :=
  (above margin slot level strict).map fun row => [row.not]

/-- The margin in `high` exceeds that in `low` by more than `bound`: a case for each rival that may be
the nearest in `low`. -/
def exceeds (margin : Margin) (high low : Nat) (bound : Rat) : List (List Row) :=
  (leads margin low).map fun nearest =>
    (leads margin high).map fun lead => ⟨lead ++ negate nearest, -bound, true⟩

/-- The cases in which a condition fails. The output that it speaks of is in slot 0; for drift that is
the steered one, and the other is in slot 1. -/
def failures (problem : Problem) : Condition → List (List Row)
  | .targetBefore => [above problem.target.toMargin 0 (-problem.target.before) true]
  | .targetAfter => notAbove problem.target.toMargin 0 problem.target.after false
  | .guardBefore k | .guardAfter k =>
    problem.guards[k]?.toList.flatMap fun guard => notAbove guard.toMargin 0 0 true
  | .guardDrift k => problem.guards[k]?.toList.flatMap fun guard =>
    guard.maxDrift.toList.flatMap fun bound =>
      exceeds guard.toMargin 0 1 bound ++ exceeds guard.toMargin 1 0 bound

/-- The conditions that a stage decides. -/
def conditions (problem : Problem) : Stage → List Condition
  | .before => .targetBefore :: (List.range problem.guards.length).map .guardBefore
  | .after => .targetAfter :: (List.range problem.guards.length).map .guardAfter
  | .drift => (List.range problem.guards.length).map .guardDrift

/-- The circuit whose one slot is the vector in focus. -/
def Tape.circuit (tape : Tape) (width : Nat) : Circuit := ⟨tape, [⟨tape.focus, width⟩]⟩

/-- The nodes of a stage. -/
def circuit (problem : Problem) (arithmetic : Arithmetic) (stage : Stage) : Circuit :=
  let network := problem.network
  let start := Tape.start network.inputs problem.steers.length
  match stage with
  | .before => ((Tape.start network.inputs 0).network arithmetic network).circuit network.outputs
  | .after => (start.network arithmetic network (steer arithmetic problem.steers)).circuit network.outputs
  | .drift =>
    let twin := start.twin arithmetic network (steer arithmetic problem.steers)
    ⟨twin.tape, [⟨twin.tape.focus, network.outputs⟩, ⟨twin.plain, network.outputs⟩]⟩

/-- The coordinates of a stage's point. -/
def coordinates {α : Type} (inputs strengths : List α) : Stage → List α
  | .before => inputs
  | _ => inputs ++ strengths

end Lower

/-- For each case of the stage's query, the condition that it breaks and its rows. -/
def Problem.cases (problem : Problem) (stage : Stage) : List (Condition × List Row) :=
  (conditions problem stage).flatMap fun condition => (failures problem condition).map (condition, ·)

/-- The stages that have a case. -/
def Problem.stages (problem : Problem) : List Stage :=
  .before :: .after :: bif problem.guards.any (·.maxDrift.isSome) then [.drift] else []

/-- Can a condition of the stage fail? -/
def Problem.query (problem : Problem) (arithmetic : Arithmetic) (stage : Stage) : Query :=
  (circuit problem arithmetic stage).query (coordinates problem.box problem.strengths stage)
    ((problem.cases stage).map (·.2))

/-- The queries whose impossibility makes the steering selective, one for each of `problem.stages`. -/
def Problem.queries (problem : Problem) (arithmetic : Arithmetic := .exact) : List Query :=
  problem.stages.map (problem.query arithmetic)

/-- The input and the strengths at a point of a query. A point of the stage `before` has no strengths,
and gets the least. -/
def Problem.split (problem : Problem) (point : List Rat) : List Rat × List Rat :=
  let strengths := point.drop problem.network.inputs
  (point.take problem.network.inputs,
    if strengths.isEmpty then problem.steers.map (·.strength.lower) else strengths)

/-- The query whose impossibility shows that the strengths `α` and the input `x` break `condition`,
by reaching the case numbered `case` of the stage. -/
def Problem.refutation (problem : Problem) (stage : Stage) (case : Nat) (condition : Condition)
    (α x : List Rat) : Query :=
  match (problem.cases stage)[case]? with
  | none => .feasible
  | some (broken, rows) =>
    bif broken == condition && inside problem.strengths α && inside problem.box x
    then (circuit problem .exact stage).refutation (coordinates x α stage) rows else .feasible

end Steering
