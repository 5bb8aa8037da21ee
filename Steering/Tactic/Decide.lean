import Steering.Search.Exact
import Steering.Search.Solve
import Steering.Tactic.OneRegion

/-!
# From a claim to its evidence

The rounded search goes first. The exact one takes the queries that hold or fail with no slack.
-/

namespace Steering.Tactic
open Search

/-- The settings of a search for evidence. -/
structure Settings extends Search.Options where
  /-- Proves a claim only if its box keeps one activation pattern. -/
  oneRegion : Bool := false

/-- What was left open. -/
structure Doubt where
  /-- The number of the query. -/
  query : Nat
  /-- The case, and how far it is from settled. -/
  gap : Gap
  /-- Why the search stopped. -/
  reason : String

/-- Evidence for the claim or against it, or neither. -/
abbrev Decision := Except Doubt Evidence

private def solveExactly (query : Query) (settings : Settings) (gap : Gap) : IO (Except Outcome Certificate) := do
  let deadline := settings.deadline.getD ((← IO.monoMsNow) + 600000)
  match ← solveExact query deadline (splits := settings.method == .branch) with
  | .certified certificate => return .ok (.exact certificate)
  | .refuted case point => return .error (.refuted { case, point })
  | .undecided => return .error (.undecided gap)

/-- A certificate for each query, or else the number of one and its outcome. -/
def solveQueries (queries : List Query) (settings : Settings) : IO (Except (Nat × Outcome) (List Certificate)) := do
  let mut answers := #[]
  for (i, answer) in ← proveEach (Circuit.ofQueries queries settings.decoded) settings.toOptions do
    let answer ← match answer with
      | .error (.undecided gap@{ tight := true, .. }) => solveExactly queries[i]! settings gap
      | _ => pure (answer.map (.rounded ·.1))
    if let .error (.refuted witness) := answer then return .error (i, .refuted witness)
    answers := answers.push (i, answer)
  return gather answers.toList

/-- The evidence that a reason found by some search is right, if it is. A reason that is a few points
takes little time, so it gets the time that was kept for the kernel. -/
def Claim.confirm (claim : Claim) (reason : Reason) (settings : Settings) : IO (Option Evidence) := do
  let result ← solveQueries (claim.queries reason)
    { jobs := settings.jobs, deadline := settings.checkBy, decoded := settings.decoded }
  return result.toOption.map (⟨reason, ·⟩)

/-- Searches for a proof of the claim, or for a witness against it. -/
def Claim.decide (claim : Claim) (settings : Settings) : IO Decision := do
  let attempt (claim : Claim) : IO Decision := do
    let barred ← pure settings.oneRegion <&&> notM claim.inOneRegion
    let settings := if barred then { settings with method := .crown } else settings
    let crosses := "the box crosses a ReLU boundary"
    match ← solveQueries (claim.queries (.holds [])) settings with
    | .ok certificates =>
      return if barred then .error ⟨0, { (default : Gap) with bound := infinity }, crosses⟩ else .ok ⟨.holds [], certificates⟩
    | .error (query, .refuted { case, point }) =>
      let doubt : Doubt := { query, gap := { (default : Gap) with case, point, tight := true }
                             reason := "a counterexample could not be confirmed exactly" }
      return (← claim.confirm (.fails query case point) settings).elim (.error doubt) .ok
    | .error (query, outcome) =>
      let gap := if let .undecided gap := outcome then gap else default
      let reason := if barred then crosses else if settings.method != .branch then "the method's bounds are too weak"
        else if gap.tight then "the claim holds or fails by too little to decide" else "the time ran out"
      return .error { query, gap, reason }
  match claim, ← attempt claim with
  | .selective problem .float32, .error doubt =>
    -- Only a failure in exact arithmetic refutes the claim.
    match ← attempt (.selective problem .exact) with
    | .ok evidence@⟨.fails .., _⟩ => return .ok evidence
    | .ok _ => return .error { doubt with
        reason := "the claim holds in exact arithmetic, but not by more than the float32 error bound allows" }
    | .error _ => return .error doubt
  | _, decision => return decision

end Steering.Tactic
