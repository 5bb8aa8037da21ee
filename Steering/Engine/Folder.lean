import Steering.Engine.Report

/-! # The engine's part of a proof folder: writing it, and checking one that nobody has vouched for -/

namespace Steering.Engine
open Lean Tactic

/-- The keys of a result for which the kernel ran out of time. -/
def late : Fields := [("reason", "the time ran out while the kernel was checking")]

/-- Writes the Lean files and the certificate into `out`, and gives the keys that list them. -/
def Session.write (session : Session) (findings : List Finding) (out : System.FilePath) : IO Fields := do
  let sources := session.sources findings
  IO.FS.createDirAll (out / session.name)
  for (path, text) in sources do IO.FS.writeFile (out / path) text
  IO.FS.writeBinFile (out / certificateFile) (encode (findings.map fun finding => (finding.variant, finding.evidence)))
  return [("module", toJson session.name), ("files", toJson (certificateFile :: sources.map (·.1)))]

/-- The command `check`. The claims come from the job, and only the certificate from the folder. -/
def Session.check (session : Session) (folder : System.FilePath) : EngineM Fields := do
  let read (path : String) : EngineM ByteArray :=
    (IO.FS.readBinFile (folder / path)).toEIO fun _ => .input path "is missing"
  let entries ← match decode (← read certificateFile) with
    | .ok entries => pure entries
    | .error cause => throw (.input certificateFile cause)
  let some findings := (session.findings? entries).filter (!·.isEmpty)
    | throw (.input certificateFile "is not about this problem")
  for (path, text) in session.sources findings do
    unless (← read path) == text.toUTF8 do throw (.input path "differs from the file that the problem gives")
  let proved ← session.prove findings (.input certificateFile)
  if proved.findings.length < findings.length then session.report {} late else session.report proved []

end Steering.Engine
