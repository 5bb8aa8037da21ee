import Steering.Engine.Formula
import Steering.Engine.Source
import Steering.Search.Clock
import Steering.Tactic.Claim

/-! # What a deciding command was asked -/

namespace Steering.Engine
open Lean Tactic

/-- The commands that end in theorems. -/
inductive Command where
  /-- Decides a problem. -/
  | certify
  /-- Brackets its largest radius. -/
  | radius
  /-- Maps its strengths. -/
  | strengths
  /-- Finds a shift, or shows that there is none. -/
  | design
  /-- Decides a property or a bound. -/
  | verify
  deriving DecidableEq

/-- The name of one. -/
def Input.command : Input → EngineM Command :=
  choice [("certify", .certify), ("radius", .radius), ("strengths", .strengths), ("design", .design), ("verify", .verify)]

/-- The CPU time of each phase so far, and when progress was last shown. -/
structure Clock where
  /-- The milliseconds of the phases that have ended. -/
  phases : Array (String × Nat) := #[]
  /-- The value of `IO.monoMsNow` at the last line of progress. -/
  shown : Nat

/-- One run of a deciding command. -/
structure Session where
  /-- The job. -/
  job : Input
  /-- What is run, or with `check` what was run. -/
  command : Command
  /-- The Lean module and namespace. -/
  name : String
  /-- The claim as it was posed. -/
  posed : Claim
  /-- Its box as it was given, for a problem. -/
  region : Region
  /-- How many cores may be used. -/
  jobs : Nat
  /-- The value of `IO.monoMsNow` by which to answer. -/
  deadline : Option Nat
  /-- The time spent. -/
  clock : IO.Ref Clock

/-- When the job's time is up, given when it began. A hundredth is kept for answering on a busy machine. -/
def Input.deadline (job : Input) (began : Nat) : EngineM (Option Nat) :=
  (job.get "timeout").optional fun seconds => return began + (990 * (← seconds.float)).toUInt64.toNat

/-- Reads the job of a deciding command. -/
def Session.read (job : Input) (command : Command) (began : Nat) : EngineM Session := do
  let (posed, region) : Claim × Region ←
    if (job.get "torchlean").present then
      pure (.holds (← (← Input.read (← (job.get "torchlean").text)).crownQuery), ⟨[], [], none⟩)
    else
      let network ← (job.get "network").network
      if command == .verify then pure (.unsat (← (job.get "property").property network), ⟨[], [], none⟩) else
        let region ← (job.get "box").region network.inputs
        let arithmetic ← (job.get "arithmetic").orElse .exact (Input.choice [("exact", .exact), ("float32", .float32)])
        pure (.selective (← job.problem network region.box) arithmetic, region)
  if let some cause := posed.unsupported? then (job.get "property").reject cause
  return { job, command, posed, region, name := Source.moduleName (← (job.get "name").text)
           jobs := max 1 (← (job.get "jobs").orElse 1 Input.nat), deadline := ← job.deadline began
           clock := ← (IO.mkRef { shown := began } : IO _) }

namespace Session
variable (session : Session)

/-- Charges the CPU time since the last phase ended to `phase`. -/
def lap (phase : String) : IO Unit := do
  let used ← Search.cpuMsNow
  session.clock.modify fun clock =>
    { clock with phases := clock.phases.push (phase, used - (clock.phases.map (·.2)).sum) }

/-- The CPU seconds of each phase. -/
def cpuSeconds : IO Json := do
  let phases := (← session.clock.get).phases
  return Json.mkObj <| ["read", "search", "elaborate", "check"].map fun phase =>
    (phase, .num ⟨((phases.filter (·.1 == phase)).map (·.2)).sum, 3⟩)

/-- Prints a line of progress, unless the last was less than two seconds ago. -/
def progress (line : String) : IO Unit := do
  let now ← IO.monoMsNow
  let due ← session.clock.modifyGet fun clock =>
    if clock.shown + 2000 ≤ now then (true, { clock with shown := now }) else (false, clock)
  if due then IO.eprintln line

/-- The claim that a variant stands for, if it is well-formed and belongs to the command. -/
def claim? (variant : Variant) : Option Claim :=
  match session.command, variant, session.posed with
  | .certify, .posed, posed | .verify, .posed, posed => posed
  | .radius, .radius radius, .selective problem arithmetic => do
    guard (0 ≤ radius)
    return .selective (← problem.with? (box := (session.region.resize radius).box)) arithmetic
  | .strengths, .strengths 0 range, .selective problem arithmetic =>
    return .selective (← problem.withStrengths 0 range) arithmetic
  | .design, .shift shift, .selective problem arithmetic => return .selective (← problem.withShift shift) arithmetic
  | .design, .impossible norm, .selective problem _ =>
    -- The claim ignores the direction, which the folder's problem may have taken from the design.
    return .unsteerable (← problem.withShift (.replicate problem.network.widths[problem.site]! 0)) problem.site norm
  | _, _, _ => none

end Session

end Steering.Engine
