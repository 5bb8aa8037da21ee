import Lean.Environment
import Lean.Util.FoldConsts
import Lean.Util.Path

/-!
# What the kernel starts from

Importing the checker takes longer than a small proof, since it brings all of Lean's prelude. So the build
copies the constants that a proof can use into one module with no imports, and each run maps that.
-/

namespace Steering.Engine
open Lean

/-- The constants that `roots` depend on, themselves included. It stops early once it has all of `wanted`. -/
private def dependencies (environment : Kernel.Environment) (roots : Array Name) (wanted : Option (List Name) := none) :
    Array ConstantInfo := Id.run do
  let mut (seen, found, stack, missing) := ((∅ : Std.HashSet Name), #[], roots, wanted)
  while let some name := stack.back? do
    stack := stack.pop
    if missing == some [] then break
    if seen.contains name then continue
    let some info := environment.find? name | continue
    (seen, found, missing) := (seen.insert name, found.push info, missing.map (·.erase name))
    stack := stack ++ info.getUsedConstantsAsSet.toArray
    -- The kernel looks up the other types of a mutual or nested block.
    if let .inductInfo type := info then stack := stack ++ type.all
  return found

/-- The axioms that `roots` depend on. -/
def axiomsOf (environment : Kernel.Environment) (roots : Array Name) : List Name :=
  let all := environment.constants.fold (fun all name info => if info.isAxiom then name :: all else all) []
  (((dependencies environment roots all).filter (·.isAxiom)).map (·.name)).toList

/-- The name of the copy, which lies beside the engine. -/
private def library : Name := `SteeringKernel

/-- Does the module hold lemmas or definitions that proofs are built from? -/
private def supplies (module : Name) : Bool :=
  [`Steering.Spec, `Steering.Packed, `Steering.Check, `Steering.Tactic.Conclusions, `Steering.Tactic.Twins].any
    (·.isPrefixOf module)

/-- Writes the copy, from the modules on `LEAN_PATH`. -/
def saveLibrary (file : System.FilePath) : IO Unit := do
  initSearchPath (← findSysroot)
  let imported ← importModules #[{ module := `Steering.Tactic.Twins }] {} (leakEnv := true)
  let roots := (imported.header.moduleNames.zip imported.header.moduleData).flatMap fun (module, data) =>
    if supplies module then (data.constants.filter fun info => !info.isUnsafe && !info.isPartial).map (·.name) else #[]
  let constants := dependencies imported.toKernelEnv roots
  saveModuleData file library
    { isModule := false, imports := #[], constNames := constants.map (·.name), constants, extraConstNames := #[], entries := #[] }

/-- The checker and its theorems, as the build of the library checked them. No code is loaded. -/
def loadLibrary : IO Kernel.Environment := do
  searchPathRef.set [← IO.appDir]
  return (← importModules #[{ module := library }] {} (leakEnv := true)).toKernelEnv

end Steering.Engine
