import Steering.Engine.Commands
import Steering.Engine.TorchLean

/-! # `steering-engine`: one job in, one JSON object out. The protocol is in `docs/engine.md`. -/

namespace Steering.Engine
open Lean

private def answer (arguments : List String) : EngineM Json := do
  if let ["--save-library", file] := arguments then saveLibrary file; return .mkObj []
  let [path] := arguments | throw (.fault "usage: steering-engine JOB.json")
  let began ← (IO.monoMsNow : IO _)
  let job ← Input.read path
  let blob ← (job.get "blob").orElse .empty fun blob => do IO.FS.readBinFile (← blob.text)
  let job := { job with blob }
  let session (command : Input) : EngineM Session := do
    let session ← Session.read job (← command.command) began
    session.lap "read"
    return session
  let network := (job.get "network").network
  match ← (job.get "command").text with
  | "evaluate" => evaluate (← network) job
  | "export" => return Json.mkObj [("lean", Source.weights (Source.moduleName (← (job.get "name").text)) (← network))]
  | "torchlean" =>
    (job.get "arithmetic").require ((job.get "arithmetic").json != "float32") "is exact in TorchLean's format"
    let network ← network
    let problem ← job.problem network (← (job.get "box").region network.inputs).box
    TorchLean.write problem (← (job.get "out").text) (← job.deadline began)
  | "check" => Json.mkObj <$> (← session (job.get "checks")).check (← (job.get "folder").text)
  | _ => Json.mkObj <$> (← session (job.get "command")).run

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
