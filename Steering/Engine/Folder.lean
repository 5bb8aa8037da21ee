import Steering.Engine.Report

/-! # The engine's part of a proof folder: writing it, and checking one that nobody has vouched for -/

namespace Steering.Engine
open Lean Tactic

/-- The keys of a result for which the kernel ran out of time. -/
def late : Fields := [("reason", "the time ran out while the kernel was checking")]

private def writeSource (out : System.FilePath) (source : String × String) : IO String := do
  (out / source.1).parent.forM IO.FS.createDirAll
  IO.FS.writeFile (out / source.1) source.2
  return source.1

/-- Writes the weights into `out`, which takes long and so is done before the kernel runs. Gives the action that
writes the other Lean files and the certificate, and returns the keys that list all. -/
def Session.startFolder (session : Session) (out : System.FilePath) : IO (List Finding → IO Fields) := do
  let weights ← writeSource out session.weightsSource
  return fun findings => do
    let others ← (session.sources findings).mapM (writeSource out)
    IO.FS.writeBinFile (out / certificateFile) (encode (findings.map fun finding => (finding.variant, finding.evidence)))
    return [("module", toJson session.name), ("files", toJson (certificateFile :: weights :: others))]

/-- The command `check`. The claims come from the job, and only the certificate from the folder. -/
def Session.check (session : Session) (folder : System.FilePath) : EngineM Fields := do
  let read (path : String) : EngineM ByteArray :=
    (IO.FS.readBinFile (folder / path)).toEIO fun _ => .input path "is missing"
  let entries ← match decode (← read certificateFile) with
    | .ok entries => pure entries
    | .error cause => throw (.input certificateFile cause)
  let some findings := (session.findings? entries).filter (!·.isEmpty)
    | throw (.input certificateFile "is not about this problem")
  for (path, text) in session.weightsSource :: session.sources findings do
    unless (← read path) == text.toUTF8 do throw (.input path "differs from the file that the problem gives")
  let proved ← session.prove findings (.input certificateFile)
  if proved.findings.length < findings.length then session.report {} late else session.report proved []

end Steering.Engine
