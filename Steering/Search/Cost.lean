import Steering.Check.Query
import Steering.Check.Certificate

/-!
# What a certificate costs the kernel

Estimates in seconds on one core. They decide where a proof is cut into theorems, and when a search must
stop to leave time for the kernel. No verdict depends on them.
-/

namespace Steering.Search.Cost

/-- The number of weights that a term stores. -/
def weights (term : Term) : Nat :=
  match term.weights with
  | .diagonal entries => entries.length
  | matrix => matrix.height * matrix.columns

/-- Rounding a node's weights, once for all boxes. -/
def prepare : Node → Float
  | .block inner _ => 1e-4 * inner.width.toFloat + List.sum (inner.terms.map fun term =>
    (if term.weights matches .packed .. then 1e-7 else 4e-5) * (weights term).toFloat)
  | _ => 0

/-- Summing a combination of facts over `variables` variables, and finding its greatest value. -/
def combination (variables : Nat) (combination : Combination) : Float :=
  let product := 1e-5 + 1e-8 * variables.toFloat
  let rec total (sum : Float) : Combination → Float
    | .done => sum
    | .terms _ _ _ _ _ _ _ _ rest => total (sum + 4 * product) rest
  if combination matches .done then 0 else total (20 * product) combination

/-- Running one node on one box that has `variables` variables. -/
def node (variables : Nat) (node : Node) (steps : List Step) : Float :=
  let products := match node with
    | .block inner _ => (inner.terms.map weights).sum
    | _ => 0
  2e-8 * (products * variables).toFloat + List.sum (steps.map fun step =>
    2e-4 + combination variables step.lower + combination variables step.upper)

/-- Running all the nodes on one box. -/
def pass (nodes : List Node) (plan : Plan) : Float :=
  (nodes.zipWith (node plan.radii.length) plan.steps).sum

/-- The root of a tree alone. -/
def branch (variables : Nat) : Branches → Float
  | .leaf farkas multipliers => combination variables farkas + 2e-5 * multipliers.length.toFloat
  | .split .. => 2e-4

/-- A whole tree. -/
def branches (variables : Nat) (tree : Branches) : Float :=
  branch variables tree + match tree with
    | .leaf .. => 0
    | .split _ inactive active => branches variables inactive + branches variables active

/-- All the boxes of a certificate. -/
def boxes (nodes : List Node) : Boxes → Float
  | .leaf plan trees => pass nodes plan + (trees.map (branches plan.radii.length)).sum
  | .split _ _ below above => boxes nodes below + boxes nodes above

end Cost

/-- About how long the kernel takes over the certificate, on one core. -/
def kernelSeconds (query : Query) (certificate : Rounded.Certificate) : Float :=
  (query.nodes.map Cost.prepare).sum + Cost.boxes query.nodes certificate.boxes

end Steering.Search
