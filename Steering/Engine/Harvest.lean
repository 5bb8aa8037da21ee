import Steering.Search.Clock
import Steering.Search.Decimal
import Steering.Search.Design.Tuner
import Steering.Tactic.Decide

/-!
# Many claims in one time limit

`design` and `strengths` settle several claims about one network and box. They share the proof of the
conditions before steering, and each leaves the kernel time for the claims already kept.
-/

namespace Steering.Engine
open Tactic Search

/-- The claims settled so far. -/
structure Harvest where
  /-- The limits of the whole search. -/
  settings : Settings
  /-- The arithmetic of every claim. -/
  arithmetic : Arithmetic
  /-- When the search began. -/
  began : Moment
  /-- The entries, the most wanted first, each with the kernel's estimated seconds. -/
  kept : IO.Ref (Array (Entry × Float))

/-- The kernel's estimated seconds for some certificates. -/
def checkSeconds (queries : List Query) (certificates : List Certificate) : Float :=
  List.sum <| queries.zipWith (ys := certificates) fun
    | query, .rounded certificate => kernelSeconds query certificate
    | _, .exact _ => 0.1

namespace Harvest

/-- Nothing is settled yet. -/
def new (settings : Settings) (arithmetic : Arithmetic) : BaseIO Harvest :=
  return { settings, arithmetic, began := ← Moment.now, kept := ← IO.mkRef #[] }

variable (harvest : Harvest)

/-- The entries. -/
def entries : BaseIO (List Entry) := return (← harvest.kept.get).toList.map (·.1)

/-- The kernel's estimated seconds for them. -/
def owed : BaseIO Float := return (← harvest.kept.get).foldl (· + ·.2) 0

/-- The kernel's time is overestimated, since what it does not finish is lost. -/
private def paced : BaseIO Options := harvest.settings.paced harvest.began 1.5

/-- The time to set aside for `seconds` of the kernel's estimated work. -/
def checkTime (seconds : Float) : BaseIO Float := return (← harvest.paced).checkTime seconds

/-- The seconds that remain for further claims, search and check together. -/
def left : BaseIO Float := return (← secondsUntil harvest.settings.checkBy) - (← harvest.checkTime (← harvest.owed))

/-- The settings for a claim whose search and check may take `seconds`, if so many remain. -/
def within (seconds : Float) : BaseIO Settings := do
  let checkBy ← limitIn (min seconds (← harvest.left))
  return { harvest.settings with
    checkBy, deadline := Option.merge min harvest.settings.deadline checkBy, caution := (← harvest.paced).caution }

/-- Adds an entry. -/
def keep (variant : Variant) (claim : Claim) (evidence : Evidence) : BaseIO Unit :=
  harvest.kept.modify (·.push ((variant, evidence), checkSeconds (claim.queries evidence.reason) evidence.certificates))

/-- Keeps the refutation of a problem by a witness for its query numbered `query`, if that is exact. -/
def refute (variant : Variant) (problem : Problem) (query : Nat) (witness : Witness) : IO Bool := do
  let claim := Claim.selective problem harvest.arithmetic
  let some evidence ← claim.confirm (.fails query witness.case witness.point) harvest.settings | return false
  harvest.keep variant claim evidence
  return true

/-- The certificate of the conditions before steering. If they fail, the refutation is kept. -/
def before (variant : Variant) (problem : Problem) (settings : Settings) : IO (Except Outcome Certificate) := do
  match ← solveQueries [problem.query harvest.arithmetic .before] settings with
  | .ok certificates => return certificates.head?.elim (.error default) .ok
  | .error (_, outcome) =>
    if let .refuted witness := outcome then discard (harvest.refute variant problem 0 witness)
    return .error outcome

/-- Proves the problem in `seconds` and keeps that, or else gives the query that stands in the way,
numbered from the first after steering, and its outcome. -/
def prove (variant : Variant) (problem : Problem) (before : Certificate) (seconds : Float) :
    IO (Option (Nat × Outcome)) := do
  let queries := problem.queries harvest.arithmetic
  let shared ← harvest.checkTime (checkSeconds queries [before])
  match ← solveQueries queries.tail (← harvest.within (min seconds ((← harvest.left) - shared))) with
  | .error failure => return failure
  | .ok certificates =>
    harvest.keep variant (.selective problem harvest.arithmetic) ⟨.holds [], before :: certificates⟩
    return none

end Harvest

/-- The position among a tuner's goals of a case of a query, numbered from the first after steering. -/
def goalOf (problem : Problem) (query case : Nat) : Nat := case + query * (problem.cases .after).length

end Steering.Engine
