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
@[default_target]
lean_exe «steering-engine» where
  root := `Steering.Main
  needs := #[`+Steering.Tactic.Twins:leanArts]

/-- The Lean tests: `lake test` builds every file under `test/lean/Test`. -/
lean_lib Test where
  srcDir := "test/lean"
  globs := #[.submodules `Test]
  leanOptions := #[⟨`linter.missingDocs, false⟩]
