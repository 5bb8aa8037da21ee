import Lake
open Lake DSL

package steering where
  leanOptions := #[⟨`autoImplicit, false⟩, ⟨`linter.missingDocs, true⟩]

@[default_target]
lean_lib Steering where
  globs := #[.andSubmodules `Steering]
