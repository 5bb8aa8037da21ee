import Steering.Tactic.Prover.Boxes

/-!
# From a certificate to declarations for the kernel

A small certificate is one use of `check_sound`. A large one follows that theorem's proof, step by step,
with what compiled code computed on the way as literals. Nothing here is trusted.
-/

namespace Steering.Tactic.Prover
open Lean Rounded Search

/-- The rounded nodes as a term, and a proof that they are those of the query. -/
private def rounded (query : Known Query) (program : Program) : Build (Expr × Piece) := do
  let common := #[query.term, quote program.precision]
  let mut stages : List Expr := []
  let mut rounds : Piece := { statement := default, proof := app ``Rounds.nil common }
  for ((stage, node), index) in (program.stages.zip query.value.nodes).zipIdx.reverse do
    let stage := (← known "stage" stage).term
    let type := app ``Rounded.Stage
    rounds ← Piece.cut
      { statement := app ``Rounds (common.push (listOf type (stage :: stages)))
        cost := rounds.cost + Cost.prepare node
        proof := twin ``Rounds.cons <|
          common ++ #[quote index, stage, listOf type stages, evaluatesTo type stage, rounds.proof] }
    stages := stage :: stages
  return (listOf (app ``Rounded.Stage) stages, rounds)

private def inParts (query : Known Query) (program : Program) (boxes : Boxes) : Build Expr := do
  let (stages, rounds) ← rounded query program
  let term ← define "program" (app ``Program) <| app ``Program.mk
    #[quote program.precision, stages, quote program.last, quote program.cases, quote program.spare]
  let box ← known "box" (roundBox program.precision query.value.box)
  let excludes ← excluded query.value.nodes ⟨program, term⟩ box boxes
  return twin ``impossible_of_excludes #[query.term, term, rounds.proof,
    mkApp2 (mkConst ``Eq.refl [1]) (app ``Nat) (quote program.last), excludes.proof]

private def proof (query : Known Query) (certificate : Steering.Certificate) : Build Expr := do
  if let .rounded { precision, spare, boxes } := certificate then
    unless fitsOneTheorem query.value.nodes boxes do
      if let some program := Program.prepare query.value precision spare then
        return ← inParts query program boxes
  return twin ``Steering.check_sound #[query.term, quote certificate, byEvaluation]

/-- Declarations whose last is `name : query.Impossible`, where the term `query` evaluates to `value`.
If the certificate does not pass, the kernel rejects one of them. -/
def infeasible (name : Name) (query : Expr) (value : Query) (certificate : Steering.Certificate) :
    Array Declaration :=
  let (proof, declarations) := (proof ⟨value, query⟩ certificate).run name |>.run #[] |>.run
  declarations.push (proved name (app ``Query.Impossible #[query]) proof)

end Steering.Tactic.Prover
