import Lean.Environment
import Lean.Message
import Lean.Util.FoldConsts
import Steering.Engine.Input

/-! # Running the kernel, and auditing what it accepted -/

namespace Steering.Engine
open Lean

/-- The only axioms that a verdict may rest on. -/
def allowedAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- What the kernel made of some declarations. -/
inductive Ruling where
  /-- It accepted every one, and this environment holds them. -/
  | accepted (environment : Kernel.Environment)
  /-- It did not accept this one. -/
  | rejected (name : Name) (reason : String)
  /-- The time ran out first. -/
  | late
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
  let (next, accepted) := (← IO.mkRef 0, ← IO.mkRef 0)
  let cancel ← IO.CancelToken.new
  let ruling ← IO.Promise.new (α := Ruling)
  let final := environment
  let worker : IO Unit := do
    repeat
      let some (before, declaration) := shared[← next.modifyGet fun i => (i, i + 1)]? | break
      if let .error error := before.addDeclCore 0 0 declaration cancel then
        ruling.resolve (rejection declaration error)
        break
      let count ← accepted.modifyGet fun count => (count + 1, count + 1)
      if count == shared.size then ruling.resolve (.accepted final) else progress count
  if shared.isEmpty then return .accepted final
  for _ in [:max jobs 1] do discard (IO.asTask worker .dedicated)
  if let some deadline := deadline then
    discard <| IO.asTask (prio := .dedicated) do
      while (← IO.monoMsNow) < deadline && !(← cancel.isSet) do IO.sleep 20
      ruling.resolve .late
  let result ← IO.wait ruling.result?
  cancel.set
  return result.getD .late

/-- The constants that `roots` depend on, themselves included, without entering those in `known`. -/
def dependencies (environment : Kernel.Environment) (roots : Array Name)
    (known : Name → Bool := fun _ => false) : Array ConstantInfo := Id.run do
  let mut seen : Std.HashSet Name := {}
  let mut found := #[]
  let mut stack := roots
  while let some name := stack.back? do
    stack := stack.pop
    if seen.contains name then continue
    seen := seen.insert name
    let some info := environment.find? name | continue
    found := found.push info
    unless known name do stack := stack ++ info.getUsedConstantsAsSet.toArray
  return found

end Steering.Engine
