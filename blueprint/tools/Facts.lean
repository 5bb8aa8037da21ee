import Lean

/-!
# What Lean knows about the blueprint's declarations

`lean --run Facts.lean MODULE…` reads names from standard input, one a line, and prints a JSON object
with an entry for each that exists: where it is, its axioms, and which of the others it rests on.
-/

open Lean

/-- The constants in a declaration's statement. A definition's body, and a type's fields, are part of it. -/
def statementConstants : ConstantInfo → CoreM (Array Name)
  | .thmInfo info => return info.type.getUsedConstants
  | .inductInfo info => info.ctors.toArray.flatMapM fun name => return (← getConstInfo name).type.getUsedConstants
  | info => return info.getUsedConstantsAsSet.toArray

/-- Which of `names` are reached from `start`, as the bits of a number. The state remembers each constant's. -/
partial def reached (names : List Name) (start : Array Name) : StateT (NameMap Nat) CoreM Nat :=
  start.foldlM (init := 0) fun found name => (found ||| ·) <$> do
    if let some known := (← get).find? name then return known
    modify (·.insert name 0)
    -- Lean's own library cannot lead back to the project.
    if (← findModuleOf? name).all ([`Init, `Std, `Lean].contains ·.getRoot) then return 0
    let info ← getConstInfo name
    let below ← reached names (← if info.isTheorem then pure info.getUsedConstantsAsSet.toArray else statementConstants info)
    let all := below ||| (names.idxOf? name).elim 0 (1 <<< ·)
    modify (·.insert name all)
    return all

/-- The entries for those of `names` that are declared. -/
def facts (names : List Name) : StateT (NameMap Nat) CoreM Json := do
  let env ← getEnv
  let among (start : Array Name) := do
    let found ← reached names start
    return toJson (names.zipIdx.filterMap fun (name, i) => if found.testBit i then some name else none)
  Json.mkObj <$> names.filterMapM fun name => do
    let some info := env.find? name | return none
    let some ranges ← findDeclarationRanges? name | return none
    return some (name.toString, Json.mkObj [
      ("module", toJson (← findModuleOf? name)),
      ("line", toJson ranges.selectionRange.pos.line),
      ("theorem", toJson info.isTheorem),
      ("axioms", toJson (← collectAxioms name)),
      ("proof", ← among #[name]),
      ("statement", ← among (← statementConstants info))])

def main (modules : List String) : IO Unit := do
  initSearchPath (← findSysroot)
  let env ← importModules (modules.toArray.map ({ module := ·.toName })) {}
  let names := (← (← IO.getStdin).lines).toList.eraseDups.map String.toName
  let (json, _) ← ((facts names).run' {}).toIO { fileName := "", fileMap := default, maxHeartbeats := 0 } { env }
  IO.println json.compress
