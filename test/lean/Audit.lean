import Lean

/-! `lean --run Audit.lean MODULE…` prints what is wrong with those modules, one fault to a line. -/

open Lean

def allowed : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- What lies outside `Steering` by right: the program's entry, and the tactics' option. -/
def outsiders : List Name := [`main, `steering.timeout]

def audit (modules : List Name) : CoreM (Array String) := do
  let env ← getEnv
  let mut faults := #[]
  for module in modules do
    let index := (env.getModuleIdx? module).get!
    for info in env.header.moduleData[index]!.constants do
      let name := info.name
      -- The kernel lets no theorem use unsafe code.
      unless info.isUnsafe do
        for used in ← collectAxioms name do
          unless allowed.contains used do faults := faults.push s!"{name} depends on {used}"
      unless (`Steering).isPrefixOf name || name.isInternalDetail || isReservedName env name ||
          outsiders.contains name do
        faults := faults.push s!"{name} is outside the namespace"
    for entry in Parser.parserExtension.ext.getModuleEntries env index do
      if let .global (.parser _ name ..) := entry then faults := faults.push s!"{name} is global notation"
      if let .global (.token token) := entry then faults := faults.push s!"{token} is a global keyword"
    for entry in Meta.instanceExtension.ext.getModuleEntries env index do
      let .global { globalName? := some name, .. } := entry | continue
      unless (← getConstInfo name).type.getUsedConstants.any ((`Steering).isPrefixOf <| privateToUserName ·) do
        faults := faults.push s!"{name} is a global instance about no type of ours"
  return faults

def main (arguments : List String) : IO UInt32 := do
  let modules := arguments.map String.toName
  initSearchPath (← findSysroot)
  unsafe enableInitializersExecution
  let env ← importModules (modules.toArray.map ({ module := · })) {} (loadExts := true) (leakEnv := true)
  let faults ← (audit modules).toIO' { fileName := "", fileMap := default, maxHeartbeats := 0 } { env }
  faults.forM IO.println
  return if faults.isEmpty then 0 else 1
