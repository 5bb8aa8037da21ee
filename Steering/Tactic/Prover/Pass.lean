import Steering.Tactic.Prover.Stages

/-! # One pass as many theorems -/

namespace Steering.Tactic.Prover
open Lean Rounded Search

/-- The seconds of a pass that one theorem may take. It is more than `budget`, since to cut a pass,
compiled code must run it first. -/
def passBudget : Float := 0.7

/-- The numbers of the nodes that a node reads. -/
private def sources : Node → List Nat
  | .input .. => []
  | .block inner _ => inner.terms.map (·.source)
  | .require source _ => [source]

/-- How far a pass has come. -/
structure Progress where
  /-- The last state that has a name. -/
  state : Known Rounded.State
  /-- A proof that the program reaches it. -/
  reaches : Piece
  /-- The position of the stage that follows it. -/
  position : Nat := 0
  /-- The steps of the stages from there on that are still to be run. -/
  waiting : Array (List Step) := #[]

variable (nodes : List Node) (bands : List Band) (program : Known Program) (box : Known (List Rounded.Range))
  (frame : Known Frame)

/-- Runs the stages that wait, and writes out the state, with the forms of the nodes that are `live`. If it is
`brief`, the facts are left to be derived from the kinks by the theorems that use them. -/
def Progress.settle (progress : Progress) (live : List Nat) (brief : Bool) : OptionT Build Progress := do
  let { state, reaches, position, waiting } := progress
  let stages := (program.value.stages.drop position).take waiting.size
  let some after := frame.value.run box.value stages waiting.toList state.value | failure
  let written ← known "state" (after.only live brief)
  let next : Known Rounded.State :=
    if brief then ⟨frame.value.derive written.value, twin ``Frame.derive #[frame.term, written.term]⟩ else written
  let common := #[program.term, box.term, frame.term]
  let statement (state : Expr) := app ``Program.Reaches (common.push state)
  let mut reaches ← Piece.name
    { statement := statement written.term, cost := reaches.cost
      proof := twin ``Program.Reaches.advance <| common ++ #[state.term, written.term, quote position, quote waiting.size,
        quote waiting.toList, quote live, quote brief, reaches.proof, byEvaluation] }
  if brief then
    let proof := twin ``Program.Reaches.derive <| common ++
      #[written.term, next.term, reaches.proof, byRfl (app ``Rounded.State) next.term]
    reaches := { statement := statement next.term, proof }
  return { state := next, reaches, position := position + waiting.size }

/-- Adds a node that is cut into these `parts`, whose sums take `seconds` in all. No stage may be waiting. -/
private def Progress.addBands (progress : Progress) (index : Nat) (parts : List Band) (steps : List Step)
    (seconds : Float) : OptionT Build Progress := do
  let { state, reaches, position, .. } := progress
  let rectified := nodes[index]! matches .block { rectified := true, .. } _
  let (common, type) := (#[program.term, frame.term, state.term, quote index, quote rectified], Quoted.type (List Form))
  let mut (forms, terms) := ([], listOf type [])
  let mut sums : Piece :=
    { statement := default, proof := app ``Program.Sums.nil (common.push (quote nodes[index]!.width)) }
  for (band, position) in (parts.zipIdx position).reverse do
    let some (.block _ _ layer _) := program.value.stages[position]? | failure
    let some own := layer.apply frame.value state.value.count state.value.node | failure
    let own ← known "sums" own
    let more := mkApp3 (mkConst ``List.cons [0]) type own.term terms
    sums ← Piece.cut
      { statement := app ``Program.Sums (common ++ #[quote band.first, more]), cost := sums.cost + band.share * seconds
        proof := twin ``Program.Sums.cons <| common ++
          #[quote position, quote band.first, quote (band.first + band.height), own.term, terms, byEvaluation, sums.proof] }
    (forms, terms) := (own.value ++ forms, more)
  let listed ← known "steps" steps
  let next := twin ``Frame.addNode
    #[frame.term, state.term, quote index, quote rectified, twin ``joined #[terms], listed.term]
  let proof := twin ``Program.Reaches.addNode <| common ++
    #[box.term, terms, listed.term, next, reaches.proof, sums.proof, byRfl (app ``Rounded.State) next]
  return { state := ⟨frame.value.addNode state.value index rectified forms steps, next⟩, position := position + parts.length
           reaches := { reaches with proof, cost := reaches.cost + sums.cost + Price.neuron * steps.length.toFloat } }

/-- Runs the pass, but for the last stages, which are left waiting; none if it fails. A stage's
rounding counts as part of the pass unless it is `shared` with other boxes. -/
def begun (plan : Plan) (shared : Bool) : OptionT Build Progress := do
  let proof := twin ``Program.Reaches.start
    #[program.term, box.term, quote frame.value.capacity, quote frame.value.radii, byEvaluation]
  let mut progress : Progress := { state := ⟨.start, app ``State.start⟩, reaches := { statement := default, proof } }
  let live (next : Nat) := (program.value.last :: (nodes.drop next).flatMap sources).filter (· < next) |>.eraseDups
  let costs := (nodes.zip (Cost.loads nodes plan).toList).map fun (node, load) =>
    load.seconds + if shared then 0 else Cost.prepare node
  for (seconds, index) in costs.zipIdx, steps in plan.steps do
    let parts := bands.filter (·.index == index)
    let cost := progress.reaches.cost
    -- A cut has a price, so it needs some work on both sides.
    if 1 < parts.length || passBudget < cost + seconds && passBudget / 3 < min cost (costs.drop index).sum then
      progress ← progress.settle program box frame (live index) (!nodes.any (· matches .require ..))
    if 1 < parts.length then progress ← progress.addBands nodes program box frame index parts steps seconds
    else progress :=
      { progress with waiting := progress.waiting.push steps, reaches.cost := progress.reaches.cost + seconds }
  return progress

end Steering.Tactic.Prover
