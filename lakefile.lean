import Lake
open Lake DSL

package steering where
  leanOptions := #[⟨`autoImplicit, false⟩, ⟨`linter.missingDocs, true⟩, ⟨`warningAsError, true⟩]
  testDriver := "Test"

-- A module belongs to the last of these libraries that matches it.

/-- The public root and the examples, which use the tactics. -/
@[default_target]
lean_lib Steering where
  globs := #[.one `Steering, .submodules `Steering.Examples]

/-- All that the tactics run, linked into one shared library. None of it imports `Steering.Tactic`. -/
lean_lib SteeringCore where
  roots := #[]
  globs := #[.submodules `Steering.Spec, .submodules `Steering.Theory, .submodules `Steering.Packed,
    .andSubmodules `Steering.Check, .submodules `Steering.Search, .submodules `Steering.Tactic]

/-- One precompiled module, so that only the files that import it wait for native code. -/
lean_lib SteeringTactic where
  roots := #[]
  globs := #[.one `Steering.Tactic]
  precompileModules := true

/-- The program that the `steering` command runs. -/
lean_exe program where
  root := `Steering.Main
  exeName := "steering-engine"

/-- The program, and beside it the constants that its kernel starts from. -/
@[default_target]
target «steering-engine» pkg : System.FilePath := do
  let some twins := pkg.findTargetModule? `Steering.Tactic.Twins | error "the library has no twins"
  let file := pkg.binDir / "SteeringKernel.olean"
  (Job.zipWith Prod.mk (← program.fetch) (← twins.exportInfo.fetch)).mapM fun (program, modules) => do
    addTrace (modules.artsTrace.mix modules.legacyTransTrace)
    let env ← getAugmentedEnv
    let save := proc (quiet := true) { cmd := program.toString, args := #["--save-library", file.toString], env }
    return (← buildArtifactUnlessUpToDate file save (ext := "olean") (restore := true)).path

/-- The Lean tests: `lake test` builds every file under `test/lean/Test`. -/
lean_lib Test where
  srcDir := "test/lean"
  globs := #[.submodules `Test]
  leanOptions := #[⟨`linter.missingDocs, false⟩]
