import Steering.Check.Query
import Steering.Check.Certificate

/-!
# What a certificate costs the kernel

Estimates in seconds on one core, on the slow side. They decide where a proof is cut into theorems, and
when a search must stop to leave time for the kernel. No verdict depends on them.
-/

namespace Steering.Search

namespace Price

/-- For one neuron of a pass. -/
def neuron : Float := 2e-4

/-- For one multiply-add of a pass. -/
def multiplyAdd : Float := 4e-8

/-- For one weight and one variable of a pass, given that many neurons are dead. -/
def product : Float := 0.6 * multiplyAdd

/-- For a combination, before its multipliers. -/
def combination : Float := 3e-4

/-- For each multiplier. -/
def multiplier : Float := 1.2e-5

end Price

namespace Cost

/-- The number of weights that a term stores. -/
def weights (term : Term) : Nat :=
  match term.weights with
  | .diagonal entries => entries.length
  | matrix => matrix.height * matrix.columns

/-- Rounding a node's weights, once for all boxes. -/
def prepare : Node → Float
  | .block inner _ => Price.neuron * inner.width.toFloat + List.sum (inner.terms.map fun term =>
    (if term.weights matches .packed .. then 1.3e-6 else 6e-5) * (weights term).toFloat)
  | _ => 0

/-- Summing a combination and `assumed` more facts over `variables` variables, and finding the greatest value. -/
def combination (variables : Nat) (combination : Combination) (assumed := 0) : Float :=
  let terms := combination.toList.length + 2 * assumed
  if terms == 0 then 0 else (Price.combination + Price.multiplier * terms.toFloat) * (0.8 + variables.toFloat / 1000)

/-- What one node asks of a pass. -/
structure Load where
  /-- The kernel's time. -/
  seconds : Float := 0
  /-- The multiply-adds on coefficients. -/
  products : Nat := 0
  /-- How many of its neurons depend on a variable. -/
  live : Nat := 0
  /-- On about how many variables each of those depends. -/
  reach : Nat := 0
  deriving Inhabited

/-- The load of each node on one box. -/
def loads (nodes : List Node) (plan : Plan) : Array Load := Id.run do
  let capacity := plan.radii.length
  let mut (loads, variables) := ((#[] : Array Load), 0)
  for node in nodes, steps in plan.steps do
    let terms := if let .block inner _ := node then inner.terms else []
    let mut (products, reach, touched, seconds) := (0, 0, 0, 0.0)
    for term in terms do
      let source := loads.getD term.source {}
      seconds := seconds + 3e-7 * (weights term).toFloat + 5e-5 * term.weights.columns.toFloat
      if term.weights matches .diagonal _ then
        (reach, touched) := (reach + source.reach, touched + source.live)
      else
        (reach, touched) := (reach + source.live * source.reach, touched + source.live * node.width)
        -- Sources that are the variables themselves need no product.
        unless source.reach == 1 && source.live == term.weights.columns && source.live == variables do
          products := products + node.width * source.live * (source.reach + 16)
    let fresh := steps.countP (·.shape == .fresh)
    let kinks := steps.countP (·.shape matches .relax _)
    let rows := kinks + min touched (steps.countP (·.shape == .keep))
    reach := max (min reach variables * min rows 1) (min (fresh + kinks) 1)
    seconds := seconds + Price.multiplyAdd * products.toFloat + Price.neuron * (steps.length + kinks).toFloat +
      (8e-7 * (rows * reach).toFloat + 2e-7 * ((fresh + 4 * kinks) * capacity).toFloat) +
      (steps.map fun step => combination capacity step.lower + combination capacity step.upper).sum
    loads := loads.push { seconds, products, reach, live := if reach == 0 then 0 else fresh + rows }
    variables := variables + fresh + kinks
  return loads

/-- Running all the nodes on one box. -/
def pass (nodes : List Node) (plan : Plan) : Float := (loads nodes plan).foldl (· + ·.seconds) 0

/-- A split on a ReLU, without what is under it. -/
def split : Float := 1e-4

/-- A tree of splits on ReLUs. -/
def branches (variables : Nat) : Branches → Float
  | .leaf farkas multipliers => combination variables farkas multipliers.length
  | .split _ inactive active => split + branches variables inactive + branches variables active

/-- All the boxes of a certificate. -/
def boxes (nodes : List Node) : Boxes → Float
  | .leaf plan trees => pass nodes plan + (trees.map (branches plan.radii.length)).sum
  | .split _ _ below above => boxes nodes below + boxes nodes above

end Cost

/-- About how long the kernel takes over the certificate, on one core. -/
def kernelSeconds (query : Query) (certificate : Rounded.Certificate) : Float :=
  (query.nodes.map Cost.prepare).sum + Cost.boxes query.nodes certificate.boxes

end Steering.Search
