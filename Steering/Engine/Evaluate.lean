import Steering.Engine.Model
import Steering.Search.Evaluate

/-! # Exact outputs and margins -/

namespace Steering.Engine
open Lean

/-- `Network.evalWith` for a well-formed network, in linear time. -/
def evaluateFast (network : Network) (edit : Nat → List Rat → List Rat) (x : List Rat) : List Rat :=
  Array.back! <| network.blocks.foldl (init := #[edit 0 x]) fun values block =>
    values.push (edit values.size (Search.evaluateBlock block values))

/-- Every margin, given the outputs without steering and with it. -/
def margins (problem : Problem) (before after : List Rat) : Json :=
  Json.mkObj [("target_before", exact (problem.target.value before)),
    ("target_after", exact (problem.target.value after)),
    ("guard_before", exacts (problem.guards.map (·.value before))),
    ("guard_after", exacts (problem.guards.map (·.value after)))]

/-- The command `evaluate`. -/
def evaluate (network : Network) (job : Input) : EngineM Json := do
  let run := if ← (job.get "spec").orElse false Input.bool then network.evalWith else evaluateFast network
  let points ← (job.get "points").list (Input.vectorOf network.inputs)
  let outputs := points.map (run fun _ h => h)
  let plain := ("outputs", toJson (outputs.map exacts))
  unless (job.get "steers").present do return Json.mkObj [plain]
  let problem ← job.problem network (.replicate network.inputs default)
  let strengths ← (job.get "strengths").orElse (problem.strengths.map (·.lower)) (Input.vectorOf problem.steers.length)
  let steered := points.map (run (intervene problem.steers strengths))
  return Json.mkObj [plain, ("steered", toJson (steered.map exacts)),
    ("margins", toJson (outputs.zipWith (margins problem) steered))]

end Steering.Engine
