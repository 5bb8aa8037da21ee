import Steering.Engine.Evaluate
import Steering.Engine.Source

/-! # `steering-engine`: one job in, one JSON object out. The protocol is in `docs/engine.md`. -/

namespace Steering.Engine
open Lean

private def answer (arguments : List String) : EngineM Json := do
  let [path] := arguments | throw (.fault "usage: steering-engine JOB.json")
  let job ← Input.read path
  let blob ← (job.get "blob").orElse .empty fun blob => do IO.FS.readBinFile (← blob.text)
  let job := { job with blob }
  let network ← (job.get "network").network
  match ← (job.get "command").text with
  | "evaluate" => evaluate network job
  | "export" => return Json.mkObj [("lean", Source.weights (Source.moduleName (← (job.get "name").text)) network)]
  | _ => (job.get "command").reject "is not a command"

end Steering.Engine

open Lean Steering.Engine in
/-- Prints the answer and exits at once, since a kernel thread may still be running. -/
def main (arguments : List String) : IO Unit := do
  let (code, json) : UInt8 × Json := match ← (answer arguments).toBaseIO with
    | .ok json => (0, json)
    | .error (.input field cause) => (2, Json.mkObj [("error", Json.mkObj [("field", field), ("cause", cause)])])
    | .error (.fault message) => (1, Json.mkObj [("fault", message)])
  IO.println json.compress
  (← IO.getStdout).flush
  IO.Process.forceExit code
