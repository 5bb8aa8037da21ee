import Steering.Engine.Design
import Steering.Engine.Folder
import Steering.Engine.Radius
import Steering.Engine.Strengths

/-! # The searches behind the deciding commands -/

namespace Steering.Engine
open Lean Tactic

/-- What a search has found. -/
private structure Found where
  /-- In the order in which the kernel is to check them, for as long as the time lasts. -/
  entries : List Entry
  /-- The keys that say why, should the entries not settle the question. -/
  doubt : Fields := []
  /-- Of the findings that the kernel accepts, those that are worth reporting. -/
  select : List Finding → List Finding := id

private def because (reason : String) : Fields := [("reason", reason)]

namespace Session
variable (session : Session)

private def settings : EngineM Settings := do
  let (method, oneRegion) ← (session.job.get "method").orElse (.branch, false) <| Input.choice
    [("interval", .interval, false), ("region", .branch, true), ("crown", .crown, false), ("branch", .branch, false)]
  let now ← (IO.monoMsNow : IO _)
  let early (most : Nat) := session.deadline.map fun deadline => deadline - min most ((deadline - now) / 10)
  return { method, oneRegion, jobs := session.jobs, deadline := early 600, checkBy := early 400
           decoded := ← (session.job.get "network").orElse [] (Input.decoded session.posed.network)
           progress := fun done => session.progress s!"Searching: {(100 * done).toUInt8}%" }

private def decide (settings : Settings) : IO Found := do
  match ← session.posed.decide settings with
  | .ok evidence => return { entries := [(.posed, evidence)] }
  | .error { query, gap, reason } =>
    let condition := if let .selective problem _ := session.posed
      then conditionFields (breach problem query gap.case []).condition else []
    return { entries := [], doubt := because reason ++ condition ++ if gap.bound.isFinite then [("gap", toJson gap.bound)] else [] }

private def search (settings : Settings) : EngineM Found :=
  match session.command, session.posed with
  | .radius, _ => return {
      entries := ← session.radii settings, select := bracketEnds
      doubt := because "no radius was proved or refuted in the time" }
  | .strengths, .selective problem arithmetic => return {
      entries := ← mapStrengths problem arithmetic (← session.range) settings
      doubt := because "no strength was proved or refuted in the time" }
  | .design, .selective problem arithmetic => return {
      entries := ← design session.region problem arithmetic session.job settings
      doubt := because "no shift within the norm was proved selective, and not all were ruled out" }
  | _, _ => session.decide settings

/-- Searches, has the kernel check what was found, and writes the folder if one is wanted. -/
def run : EngineM Fields := do
  let found ← session.search (← session.settings)
  let some findings := session.findings? found.entries | throw (.fault "the search gave a malformed claim")
  let write ← (session.job.get "out").optional fun out => do session.startFolder (← out.text)
  session.lap "search"
  let proved ← session.prove findings .fault
  -- `check` will name the findings by their places among those that are kept.
  let kept := named (found.select proved.findings)
  let written ← if let (some write, false) := (write, kept.isEmpty) then write kept else pure []
  let doubt := if proved.findings.length < findings.length then late else found.doubt
  return written ++ (← session.report { proved with findings := kept } doubt)

end Session

end Steering.Engine
