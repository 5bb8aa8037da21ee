import Steering.Tactic.Prover.Boxes

/-!
# From a certificate to declarations for the kernel

A small certificate is one use of `check_sound`. A large one follows that theorem's proof, step by step,
with what compiled code computed on the way as literals. Nothing here is trusted.
-/

namespace Steering.Tactic.Prover
open Lean Rounded Search

/-- The proof as many theorems, with the nodes cut into these bands; none if a weight is out of range. -/
def inParts (query : Known Query) (certificate : Rounded.Certificate) (bands : List Band) : OptionT Build Expr := do
  let { precision, spare, boxes } := certificate
  let { box, nodes, cases } := query.value
  let shared := boxes matches .split ..
  let (stages, rounds) ← rounded query precision bands shared
  let last := nodes.length - 1
  let program ← define "program" (app ``Program) <|
    app ``Program.mk #[quote precision, stages.term, quote last, quote cases, quote spare]
  let box ← known "box" (roundBox precision box)
  let excludes ← excluded nodes bands shared ⟨⟨precision, stages.value, last, cases, spare⟩, program⟩ box boxes
  return twin ``impossible_of_excludes #[query.term, program, rounds.proof,
    byRfl (app ``Nat) (quote last), excludes.proof]

private def proof (query : Known Query) (certificate : Steering.Certificate) : Build Expr := do
  if let .rounded certificate := certificate then
    unless fitsOneTheorem query.value.nodes false certificate.boxes do
      if let some proof ← (inParts query certificate (bands query.value.nodes certificate.boxes)).run then return proof
  return twin ``Steering.check_sound #[query.term, quote certificate, byEvaluation]

/-- Declarations whose last is `name : query.Impossible`, where the term `query` evaluates to `value`.
If the certificate does not pass, the kernel rejects one of them. -/
def infeasible (name : Name) (query : Expr) (value : Query) (certificate : Steering.Certificate) :
    Array Declaration :=
  let (proof, declarations) := (proof ⟨value, query⟩ certificate).run name |>.run #[] |>.run
  declarations.push (proved name (app ``Query.Impossible #[query]) proof)

end Steering.Tactic.Prover
