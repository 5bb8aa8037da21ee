import Steering.Tactic.Prover.Branches
import Steering.Tactic.Prover.Pass

/-! # A tree of boxes as many theorems -/

namespace Steering.Tactic.Prover
open Lean Rounded Search

/-- The seconds of trees that are left in the theorem that ends their pass. -/
def treeBudget : Float := 2 * budget

/-- Is the tree best left to one evaluation? That includes rounding the weights, unless that is `shared`. -/
def fitsOneTheorem (nodes : List Node) (shared : Bool) (tree : Boxes) : Bool :=
  let rounding := if shared then 0 else (nodes.map Cost.prepare).sum
  match tree with
  | .leaf plan trees =>
    rounding + Cost.pass nodes plan ≤ passBudget && (trees.map (Cost.branches plan.radii.length)).sum ≤ treeBudget
  | tree => rounding ≤ passBudget && Cost.boxes nodes tree ≤ budget

variable (nodes : List Node) (bands : List Band) (shared : Bool) (program : Known Program) (box : Known (List Rounded.Range))

/-- Proves that the program excludes its cases on the box, by one pass and a tree for each case. -/
def excludedByTrees (plan : Plan) (trees : List Branches) : OptionT Build Piece := do
  let frame := Frame.ofRadii program.value.precision plan.radii
  unless frame.valid && trees.length ≥ program.value.cases.length do failure
  let frame : Known Frame := ⟨frame, ← define "frame" (app ``Frame) <|
    app ``Frame.mk #[quote frame.toPrecision, quote frame.capacity, quote frame.radii]⟩
  let progress ← begun nodes bands program box frame plan shared
  let seconds := (trees.map (Cost.branches frame.value.capacity)).sum
  -- Small trees need no state written out, so compiled code need not finish the pass.
  if seconds ≤ treeBudget then
    return ← Piece.cut
      { statement := app ``Program.Excludes #[program.term, box.term, app ``Program.cases #[program.term]]
        cost := progress.reaches.cost + seconds
        proof := twin ``Program.Excludes.finish #[program.term, box.term, frame.term, progress.state.term,
          quote progress.position, quote progress.waiting.toList, quote trees, progress.reaches.proof, byEvaluation] }
  let { state, reaches, .. } ← progress.settle program box frame [program.value.last] false
  let common := #[frame.term, app ``State.kinks #[state.term], app ``State.facts #[state.term]]
  let outputs := twin ``State.node #[state.term, app ``Program.last #[program.term]]
  let mut (done, excludes) := (([] : List (List Atom)), Piece.mk default
    (app ``Program.Excludes.nil #[program.term, box.term]) reaches.cost)
  for ((atoms, tree), index) in (program.value.cases.zip trees).zipIdx.reverse do
    let spare := program.value.spare.getD index 0
    let assumed := twin ``Frame.assume #[frame.term, outputs, quote spare, quote atoms]
    let refuted ← refuted frame.value state.value.kinks.toArray common assumed tree
    excludes ← Piece.cut
      { statement := app ``Program.Excludes #[program.term, box.term, quote (atoms :: done)]
        cost := excludes.cost + refuted.cost
        proof := twin ``Program.Excludes.cons #[program.term, box.term, frame.term, state.term, quote done,
          quote atoms, quote spare, reaches.proof, refuted.proof, excludes.proof] }
    done := atoms :: done
  return excludes

/-- Proves that the program excludes its cases on the box, along the tree. -/
def excluded (box : Known (List Rounded.Range)) (tree : Boxes) : Build Piece := do
  let cases := app ``Program.cases #[program.term]
  let statement := app ``Program.Excludes #[program.term, box.term, cases]
  let whole (_ : Unit) := Piece.cut
    { statement, cost := Cost.boxes nodes tree
      proof := twin ``Program.Excludes.of_covers #[program.term, box.term, quote tree, byEvaluation] }
  if bands.all (·.whole) && fitsOneTheorem nodes shared tree then return ← whole ()
  match tree with
  | .leaf plan trees => (← (excludedByTrees nodes bands shared program box plan trees).run).elim (whole ()) pure
  | .split index cut below above =>
    let precision := program.value.precision
    let below ← excluded (← known "box" (cutBelow precision box.value index cut)) below
    let above ← excluded (← known "box" (cutAbove precision box.value index cut)) above
    Piece.cut
      { statement, cost := below.cost + above.cost + 2e-5 * box.value.length.toFloat
        proof := twin ``Program.Excludes.split
          #[program.term, box.term, cases, quote index, quote cut, below.proof, above.proof] }

end Steering.Tactic.Prover
