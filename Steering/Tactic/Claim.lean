import Steering.Check.Lower
import Steering.Tactic.Stored

/-! # Claims, and the queries that settle them -/

namespace Steering

/-- The problem with another box or other interventions, if that is well-formed. -/
def Problem.with? (problem : Problem) (box := problem.box) (steers := problem.steers) : Option Problem :=
  if box_ok : box.length == problem.network.inputs && box.wellFormed then
    if steers_ok : !steers.isEmpty && steers.all fun steer => !steer.sites.isEmpty &&
        steer.sites.all (·.wellFormed problem.network) && steer.strength.lower ≤ steer.strength.upper
    then some { problem with box, steers, box_ok, steers_ok } else none
  else none

/-- The problem with these strengths for the intervention numbered `steer`. -/
def Problem.withStrengths (problem : Problem) (steer : Nat) (strength : Interval) : Option Problem := do
  guard (steer < problem.steers.length)
  problem.with? (steers := problem.steers.modify steer ({ · with strength }))

/-- The number of the value that is steered first. -/
def Problem.site (problem : Problem) : Nat := (problem.steers.head!.sites.head!).value

/-- `‖shift‖∞`. -/
def supNorm (shift : List Rat) : Rat := shift.foldl (max · ·.abs) 0

/-- The problem whose only intervention adds `shift` at `problem.site`. -/
def Problem.withShift (problem : Problem) (shift : List Rat) : Option Problem :=
  problem.with? (steers := [.add problem.site shift 1])

end Steering

namespace Steering.Tactic

/-- What can be certified or refuted. -/
inductive Claim where
  /-- `problem.Selective`, or `problem.SelectiveIn .float32`. -/
  | selective (problem : Problem) (arithmetic : Arithmetic)
  /-- `problem.Unsteerable site norm`. -/
  | unsteerable (problem : Problem) (site : Nat) (norm : Rat)
  /-- `property.Unsat`. -/
  | unsat (property : Property)
  /-- `bound.Holds`. -/
  | holds (bound : Bound)

/-- The network that a claim is about. -/
def Claim.network : Claim → Network
  | .selective problem _ | .unsteerable problem .. => problem.network
  | .unsat property => property.network
  | .holds bound => bound.network

/-- Where a point of the query numbered `query` takes a problem, when it reaches the case `case`. -/
structure Breach where
  /-- The query. -/
  stage : Stage
  /-- The condition that fails. -/
  condition : Condition
  /-- The input. -/
  input : List Rat
  /-- The strengths. -/
  strengths : List Rat

/-- Reads a witness as one for a problem. Numbers out of range give one that the kernel rejects. -/
def breach (problem : Problem) (query case : Nat) (point : List Rat) : Breach :=
  let stage := problem.stages.getD query .before
  let (input, strengths) := problem.split point
  { stage, input, strengths, condition := ((problem.cases stage)[case]?.map (·.1)).getD .targetBefore }

/-- The queries that must be impossible. -/
def Claim.queries : Claim → Reason → List Query
  | .selective problem arithmetic, .holds _ => problem.queries arithmetic
  | .unsteerable problem site norm, .holds inputs => [problem.shiftQuery site norm inputs]
  | .unsat property, .holds _ => property.queries
  | .holds bound, .holds _ => bound.queries
  | .selective problem _, .fails query case point =>
    let { stage, condition, input, strengths } := breach problem query case point
    [problem.refutation stage case condition strengths input]
  | .unsteerable .., .fails .. => [.feasible]
  | .unsat property, .fails query case point => [property.refutation query case point]
  | .holds bound, .fails query case point => [bound.refutation query case point]

/-- The most cases that a formula may split into. -/
def maxCases : Nat := 100000

/-- Why the claim cannot be decided, if it is beyond what is supported. -/
def Claim.unsupported? : Claim → Option String
  | .unsat property =>
    if maxCases < (Formula.and property.assertions).caseCount true then tooMany
    else property.unbounded?.map fun i => s!"does not give X_{i} both a lower and an upper bound"
  | .holds bound => if maxCases < bound.claim.caseCount false then tooMany else none
  | _ => none
where
  /-- The cases are not even listed. -/
  tooMany := some s!"splits into more than {maxCases} cases"

/-- The name of a condition in reports, and the guard that it is about. -/
def conditionName : Condition → String × Option Nat
  | .targetBefore => ("target_before", none)
  | .targetAfter => ("target_after", none)
  | .guardBefore k => ("guard_before", k)
  | .guardAfter k => ("guard_after", k)
  | .guardDrift k => ("guard_drift", k)

end Steering.Tactic
