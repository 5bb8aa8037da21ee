import Steering.Search.Cost
import Steering.Tactic.Prover.Piece
import Steering.Tactic.QuoteCertificate

/-! # A tree of ReLU splits as many theorems -/

namespace Steering.Tactic.Prover
open Lean Rounded Search

/-- Proves `frame.Refuted kinks facts assumed` along the tree, where `common` holds the terms for the
first three. -/
partial def refuted (frame : Frame) (kinks : Array Kink) (common : Array Expr) (assumed : Expr) (tree : Branches) :
    Build Piece := do
  let arguments := common.push assumed
  let statement := app ``Frame.Refuted arguments
  let cost := Cost.branches frame.capacity tree
  let whole (_ : Unit) := Piece.cut
    { statement, cost, proof := twin ``Frame.Refuted.of_refutes (arguments ++ #[quote tree, byEvaluation]) }
  let .split index inactive active := tree | whole ()
  let some kink := kinks[index]?.filter fun _ => budget < cost | whole ()
  -- The new fact is a literal, so that no theorem under it computes it again.
  let under (fact : Nat) (tree : Branches) : Build Piece := do
    let assumed := mkApp3 (mkConst ``List.cons [0]) (app ``Nat) (quote fact) assumed
    refuted frame kinks common (← define "assumed" (Quoted.type (List Nat)) assumed) tree
  let (inactive, active) := (← under (frame.inactive kink) inactive, ← under (frame.active kink) active)
  Piece.cut
    { statement, cost := inactive.cost + active.cost + Cost.split
      proof := twin ``Frame.Refuted.split <| arguments ++
        #[quote index, quote kink, evaluatesTo (app ``Kink) (quote kink), inactive.proof, active.proof] }

end Steering.Tactic.Prover
