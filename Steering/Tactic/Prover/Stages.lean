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
  /-- Do products take most of its time? -/
  heavy : Bool := false

/-- Is the band all of its node? -/
def Band.whole (band : Band) : Bool := band.height == band.node.width

/-- The band's part of its node's work. -/
def Band.share (band : Band) : Float := if band.whole then 1 else band.height.toFloat / band.node.width.toFloat

/-- The most weights in a band, and the most multiply-adds. Either takes the kernel about 250 MB. -/
private def bandLimits : Nat × Nat := (250000, 10000000)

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
    if (inner.band 0 0).isNone || count == 1 then return [{ node, index, heavy }]
    let height := (inner.width + count - 1) / count
    return (List.range count).filterMap fun k => if inner.width ≤ k * height then none else
      some { node, index, first := k * height, height := min height (inner.width - k * height), heavy }

/-- The stages, and a proof that they are roundings of the query's nodes; none if a weight is out of range.
If they are `shared` by several boxes, they are written out. Otherwise the pass rounds each as it comes to it. -/
def rounded (query : Known Query) (precision : Precision) (bands : List Band) (shared : Bool) :
    OptionT Build (Known (List Rounded.Stage) × Piece) := do
  let (common, type) := (#[query.term, quote precision], app ``Rounded.Stage)
  let mut stages : Known (List Rounded.Stage) := ⟨[], listOf type []⟩
  let mut rounds : Piece := { statement := default, proof := app ``Rounds.nil common }
  for band@{ node, index, first, height, heavy } in bands.reverse do
    let (lemma, round, arguments, compute) :=
      if band.whole then (``Rounds.cons, ``Stage.prepare, #[index], Stage.prepare precision index)
      else (``Rounds.band, ``Stage.band, #[index, first, height, sheetDepth height],
        Stage.band precision index first height (sheetDepth height))
    -- The forms do not depend on the tiles, and compiled code multiplies fastest with narrow ones.
    let narrow := if heavy then Stage.band precision index first height 3 node else none
    let written := if shared then compute node else none
    let some value := narrow <|> written <|> compute node | failure
    let stage ← if shared then define "stage" type (quote (written.getD value)) else
      pure (twin ``Stage.ofNode #[query.term, quote index, twin round (#[quote precision] ++ arguments.map quote)])
    let more := mkApp3 (mkConst ``List.cons [0]) type stage stages.term
    rounds ← Piece.cut
      { statement := app ``Rounds (common.push more)
        cost := rounds.cost + if shared then band.share * Cost.prepare node else 0
        proof := twin lemma <| common ++ arguments.map quote ++
          #[stage, stages.term, byRfl type stage, rounds.proof] }
    stages := ⟨value :: stages.value, more⟩
  return (stages, rounds)

end Steering.Tactic.Prover
