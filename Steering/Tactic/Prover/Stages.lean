import Steering.Search.Cost
import Steering.Tactic.Prover.Piece
import Steering.Tactic.QuoteCertificate

/-! # Rounding a query's nodes, the large ones in bands -/

namespace Steering.Tactic.Prover
open Lean Rounded Search

/-- The neurons of a node that one stage computes. -/
structure Band where
  /-- The node. -/
  node : Node
  /-- Its number. -/
  index : Nat
  /-- The first neuron. -/
  first : Nat := 0
  /-- How many there are. -/
  height : Nat := node.width
  /-- The base-2 logarithm of the lanes of a tile, unless the whole node is rounded as `check` rounds it. -/
  depth : Option Nat := none
  /-- Do products take most of its time? -/
  heavy : Bool := false

/-- The band's part of its node's work. -/
def Band.share (band : Band) : Float := if band.depth.isNone then 1 else band.height.toFloat / band.node.width.toFloat

/-- The most weights in a band, and the most multiply-adds. Either takes the kernel about 200 MB. -/
private def bandLimits : Nat × Nat := (300000, 8000000)

/-- For each node, the most multiply-adds on any one box. -/
private def products (nodes : List Node) : Boxes → Array Nat
  | .leaf plan _ => (Cost.loads nodes plan).map (·.products)
  | .split _ _ below above => Array.zipWith max (products nodes below) (products nodes above)

/-- The stages into which the nodes are cut for this tree. -/
def bands (nodes : List Node) (boxes : Boxes) : List Band :=
  let products := products nodes boxes
  nodes.zipIdx.flatMap fun (node, index) => Id.run do
    let .block inner _ := node | return [{ node, index }]
    let (weights, products) := ((inner.terms.map Cost.weights).sum, products.getD index 0)
    let count := min (max (weights / bandLimits.1) (products / bandLimits.2)) (inner.width / 64) + 1
    let heavy := 24 * weights < products && 100000 < products
    if (inner.band 0 0).isNone || count == 1 && 0 < products then return [{ node, index, heavy }]
    let height := inner.width / count + 1
    -- Wide tiles are cheaper to cut, and dearer to multiply by coefficients.
    let depth := if products == 0 then 6 else sheetDepth height
    return (List.range count).filterMap fun k => if inner.width ≤ k * height then none else
      some { node, index, first := k * height, height := min height (inner.width - k * height), depth, heavy }

/-- The plan with steps for each band. A band's facts include those of the earlier bands of its node. -/
def arrange (bands : List Band) (plan : Plan) : Plan :=
  let steps := plan.steps.toArray
  { plan with steps := bands.map fun { node, index, first, height, .. } =>
    let steps := steps.getD index []
    if first == 0 then steps.take height else
    let rectified := node matches .block { rectified := true, .. } _
    let later := 2 * (steps.take first).countP (rectified && ·.shape matches .relax _)
    let renumber (combination : Combination) := Combination.ofList (combination.toList.map (.map (· + later) id))
    ((steps.drop first).take height).map fun step => ⟨step.shape, renumber step.lower, renumber step.upper⟩ }

/-- The tree with steps for each band. -/
def arrangeAll (bands : List Band) : Boxes → Boxes
  | .leaf plan trees => .leaf (arrange bands plan) trees
  | .split index cut below above => .split index cut (arrangeAll bands below) (arrangeAll bands above)

/-- The stages, and a proof that they are roundings of the query's nodes; none if a weight is out of range. -/
def rounded (query : Known Query) (precision : Precision) (bands : List Band) :
    OptionT Build (Known (List Rounded.Stage) × Piece) := do
  let (common, type) := (#[query.term, quote precision], app ``Rounded.Stage)
  let mut stages : Known (List Rounded.Stage) := ⟨[], listOf type []⟩
  let mut rounds : Piece := { statement := default, proof := app ``Rounds.nil common }
  for band@{ node, index, first, height, depth, heavy } in bands.reverse do
    let (lemma, arguments, stage?) := match depth with
      | none => (``Rounds.cons, #[index], Stage.prepare precision index node)
      | some depth => (``Rounds.band, #[index, first, height, depth], Stage.band precision index first height depth node)
    let some stage := stage? | failure
    let stage ← known "stage" stage
    let more := mkApp3 (mkConst ``List.cons [0]) type stage.term stages.term
    rounds ← Piece.cut
      { statement := app ``Rounds (common.push more), cost := rounds.cost + band.share * Cost.prepare node
        proof := twin lemma <| common ++ arguments.map quote ++
          #[stage.term, stages.term, evaluatesTo type stage.term, rounds.proof] }
    -- The forms do not depend on the tiles, and compiled code multiplies fastest with narrow ones.
    let narrow := if heavy then Stage.band precision index first height 3 node else none
    stages := ⟨narrow.getD stage.value :: stages.value, more⟩
  return (stages, rounds)

end Steering.Tactic.Prover
