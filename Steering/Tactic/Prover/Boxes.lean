import Steering.Tactic.Prover.Branches
import Steering.Tactic.Prover.Stages

/-! # A tree of boxes as many theorems -/

namespace Steering.Tactic.Prover
open Lean Rounded Search

/-- The seconds of a pass that one theorem may take. It is more than `budget`, since to cut a pass,
compiled code must run it first. -/
def passBudget : Float := 0.5

/-- Is the tree best left to one evaluation? -/
def fitsOneTheorem (nodes : List Node) : Boxes → Bool
  | .leaf plan trees =>
    Cost.pass nodes plan ≤ passBudget && (trees.map (Cost.branches plan.radii.length)).sum ≤ 2 * budget
  | tree => Cost.boxes nodes tree ≤ budget

/-- The numbers of the nodes that a node reads. -/
private def sources : Node → List Nat
  | .input .. => []
  | .block inner _ => inner.terms.map (·.source)
  | .require source _ => [source]

variable (nodes : List Node) (bands : List Band) (program : Known Program) (box : Known (List Rounded.Range))

/-- The state after the pass, and a proof that the program reaches it; none if the pass fails. -/
def reached (frame : Known Frame) (plan : Plan) : OptionT Build (Known Rounded.State × Piece) := do
  let common := #[program.term, box.term, frame.term]
  let mut state : Known Rounded.State := ⟨.start, app ``State.start⟩
  let mut proof := twin ``Program.Reaches.start
    #[program.term, box.term, quote frame.value.capacity, quote frame.value.radii, byEvaluation]
  let mut (first, cost) := (0, 0.0)
  let mut reaches : Piece := default
  let (loads, plan) := (Cost.loads nodes plan, arrange bands plan)
  for (band@{ index, .. }, position) in bands.zipIdx do
    cost := cost + band.share * (loads.getD index {}).seconds
    let last := position + 1 == bands.length
    if cost < passBudget / 2 && !last then continue
    let live := (program.value.last :: (bands.drop (position + 1)).flatMap fun later => later.index :: sources later.node)
      |>.filter (· ≤ index) |>.eraseDups
    -- Rows of single variables are cheap to compute, and long to write down.
    let sparse := (live.map (loads.getD · {})).filter fun load => load.reach == 1 && 256 < load.live
    if !last && sparse.any (cost < 2 * passBudget + 3 * ·.seconds) then continue
    let length := position + 1 - first
    let steps := (plan.steps.drop first).take length
    let some after := frame.value.run box.value ((program.value.stages.drop first).take length) steps state.value
      | failure
    let next ← known "state" (after.only live)
    reaches ← Piece.cut
      { statement := app ``Program.Reaches (common.push next.term), cost := cost + reaches.cost
        proof := twin ``Program.Reaches.advance <| common ++ #[state.term, next.term, quote first, quote length,
          quote steps, quote live, proof, byEvaluation] }
    (state, proof, first, cost) := (next, reaches.proof, position + 1, 0)
  return (state, reaches)

/-- Proves that the program excludes its cases on the box, by one pass and a tree for each case. -/
def excludedByTrees (plan : Plan) (trees : List Branches) : OptionT Build Piece := do
  let frame := Frame.ofRadii program.value.precision plan.radii
  unless frame.valid && trees.length ≥ program.value.cases.length do failure
  let frame : Known Frame := ⟨frame, ← define "frame" (app ``Frame) <|
    app ``Frame.mk #[quote frame.toPrecision, quote frame.capacity, quote frame.radii]⟩
  let (state, reaches) ← reached nodes bands program box frame plan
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
      proof := twin ``Program.Excludes.of_covers #[program.term, box.term, quote (arrangeAll bands tree), byEvaluation] }
  if fitsOneTheorem nodes tree then return ← whole ()
  match tree with
  | .leaf plan trees => (← (excludedByTrees nodes bands program box plan trees).run).elim (whole ()) pure
  | .split index cut below above =>
    let precision := program.value.precision
    let below ← excluded (← known "box" (cutBelow precision box.value index cut)) below
    let above ← excluded (← known "box" (cutAbove precision box.value index cut)) above
    Piece.cut
      { statement, cost := below.cost + above.cost + 2e-5 * box.value.length.toFloat
        proof := twin ``Program.Excludes.split
          #[program.term, box.term, cases, quote index, quote cut, below.proof, above.proof] }

end Steering.Tactic.Prover
