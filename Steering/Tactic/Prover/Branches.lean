import Steering.Search.Cost
import Steering.Tactic.Prover.Piece
import Steering.Tactic.QuoteCertificate

/-! # A tree of ReLU splits as many theorems -/

namespace Steering.Tactic.Prover
open Lean Rounded Search

/-- Proves `frame.Refuted kinks facts` along the tree. -/
partial def refuted (frame : Known Frame) (kinks : Known (List Kink)) (facts : Known Facts) (tree : Branches) :
    Build Piece := do
  let common := #[frame.term, kinks.term, facts.term]
  let statement := app ``Frame.Refuted common
  let cost := Cost.branches frame.value.capacity tree
  let whole (_ : Unit) := Piece.cut
    { statement, cost, proof := app ``Frame.Refuted.of_refutes (common ++ #[quote tree, byEvaluation]) }
  if cost ≤ budget then return ← whole ()
  -- The new fact is a literal, so that no theorem under it computes it again.
  let under (fact : Nat) (tree : Branches) : Build Piece := do
    let term ← define "facts" (app ``Facts) (app ``Facts.cons #[quote fact, quote fact, facts.term])
    refuted frame kinks ⟨facts.value.push fact, term⟩ tree
  let step (lemma : Name) (index : Nat) (kink : Kink) (more : Array Expr) (parts : Array Piece) := Piece.cut
    { statement, cost := parts.foldl (· + ·.cost) (Cost.branch frame.value.capacity tree)
      proof := app lemma <| common ++ #[quote index, quote kink, evaluatesTo (app ``Kink) (quote kink)] ++ more ++
        parts.map (·.proof) }
  match tree with
  | .leaf _ => whole ()
  | .split index inactive active =>
    let some kink := kinks.value[index]? | whole ()
    step ``Frame.Refuted.split index kink #[]
      #[← under (frame.value.inactive kink) inactive, ← under (frame.value.active kink) active]
  | .tighten index slope lower upper rest =>
    let some kink := kinks.value[index]? | whole ()
    step ``Frame.Refuted.tighten index kink #[quote slope, quote lower, quote upper]
      #[← under (frame.value.roof facts.value kink slope lower upper) rest]

end Steering.Tactic.Prover
