import Steering.Engine.Finding
import Steering.Engine.Kernel
import Steering.Engine.Library

/-! # From findings to theorems that the kernel has accepted -/

namespace Steering.Engine
open Lean Tactic

/-- The only axioms that a verdict may rest on. -/
def allowedAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- The findings whose theorems the kernel accepted in time. -/
structure Proved where
  /-- The findings. -/
  findings : List Finding := []
  /-- The axioms that their theorems depend on. -/
  axioms : List Name := []

/-- Has the kernel check the findings in order, and audits their axioms. If it rejects a declaration,
`blame` makes the failure from a description of that. -/
def Session.prove (session : Session) (findings : List Finding) (blame : String → Failure) : EngineM Proved := do
  if findings.isEmpty then return {}
  let space := Name.mkSimple session.name
  let library ← loadLibrary
  session.lap "read"
  let mut declarations := #[definition (space.str "network") (app ``Network) (quote session.posed.network)]
  let mut ends := #[]
  for finding in findings do
    if (← Search.secondsUntil session.deadline) == 0 then break
    declarations := declarations ++ finding.declarations space session.jobs
    ends := ends.push (finding, declarations.size)
  session.lap "elaborate"
  let total := declarations.size
  match ← checkAll library declarations session.jobs session.deadline
      (session.progress s!"Checking in the kernel: {·} of {total} parts") with
  | .rejected name reason => throw (blame s!"the kernel rejects {name}: {reason}")
  | .accepted environment count =>
    let findings := (ends.filter (·.2 ≤ count)).map (·.1)
    let axioms := axiomsOf environment (findings.map (space.str ·.name))
    if let some extra := axioms.find? (!allowedAxioms.contains ·) then throw (.fault s!"the proof depends on {extra}")
    session.lap "check"
    return { findings := findings.toList, axioms := allowedAxioms.filter axioms.contains }

end Steering.Engine
