import Lean.Environment

/-! # Running the kernel on several cores -/

namespace Steering.Engine
open Lean

/-- What the kernel made of some declarations. -/
inductive Ruling where
  /-- It accepted the first `count`, which are all unless the time ran out. The environment holds all. -/
  | accepted (environment : Kernel.Environment) (count : Nat)
  /-- It did not accept this one. -/
  | rejected (name : Name) (reason : String)
  deriving Nonempty

private def reason : Kernel.Exception → String
  | .unknownConstant _ name => s!"{name} is unknown"
  | .alreadyDeclared _ name => s!"{name} is declared already"
  | .deepRecursion => "the recursion is too deep"
  | .excessiveMemory => "it needs too much memory"
  | .other message => message
  | _ => "the proof does not have the stated type"

/-- Has the kernel check each declaration against an environment that holds only those before it, on
`jobs` threads. The kernel frees its caches after each, so memory does not grow with their number. -/
def checkAll (environment : Kernel.Environment) (declarations : Array Declaration) (jobs : Nat)
    (deadline : Option Nat) (progress : Nat → IO Unit := fun _ => pure ()) : IO Ruling := do
  let rejection (declaration : Declaration) (error : Kernel.Exception) : Ruling :=
    .rejected (declaration.getTopLevelNames.headD .anonymous) (reason error)
  let mut environment := environment
  let mut work := #[]
  for declaration in declarations do
    work := work.push (environment, declaration)
    match environment.addDeclWithoutChecking declaration with
    | .ok extended => environment := extended
    | .error error => return rejection declaration error
  -- Threads would otherwise contend for the reference counts of the weights.
  let shared ← unsafe Runtime.markPersistent work
  let (next, passed) := (← IO.mkRef 0, ← IO.mkRef (Array.replicate shared.size false, 0))
  let cancel ← IO.CancelToken.new
  let over ← IO.Promise.new (α := Option Ruling)
  let worker : IO Unit := do
    repeat
      let i ← next.modifyGet fun i => (i, i + 1)
      let some (before, declaration) := shared[i]? | break
      if let .error error := before.addDeclCore 0 0 declaration cancel then
        over.resolve (some (rejection declaration error))
        break
      let count ← passed.modifyGet fun (flags, count) => (count + 1, flags.set! i true, count + 1)
      if count == shared.size then over.resolve none else progress count
  if shared.isEmpty then return .accepted environment 0
  for _ in [:max jobs 1] do discard (IO.asTask worker .dedicated)
  if let some deadline := deadline then
    discard <| IO.asTask (prio := .dedicated) do
      while (← IO.monoMsNow) < deadline && !(← cancel.isSet) do IO.sleep 20
      over.resolve none
  let rejected := (← IO.wait over.result?).join
  cancel.set
  return rejected.getD (.accepted environment ((← passed.get).1.idxOf false))

end Steering.Engine
