import Steering.Spec.Rounding

/-!
# The query

Every claim lowers to queries, and a query says one thing: no point of a box drives a list of nodes
into any of a few *cases*, each a conjunction of signs of the last node's neurons.
-/

namespace Steering
open Lean.Grind

/-- One vector of a query. Node `k` is value `k` to the terms of later nodes. -/
inductive Node where
  /-- The coordinates `offset, …, offset + width - 1` of the point. -/
  | input (offset width : Nat)
  /-- A block, computed exactly or within a tolerance. -/
  | block (block : Block) (tolerance : Option Tolerance)
  /-- No neurons, but a constraint: the `width` neurons of node `source` are not negative. -/
  | require (source width : Nat)
  deriving DecidableEq, Repr, Inhabited

/-- The number of neurons. -/
def Node.width : Node → Nat
  | .input _ width => width
  | .block inner _ => inner.width
  | .require _ _ => 0

/-- Neuron `index` of the last node is at least zero, or above zero if `strict`. -/
structure Atom where
  /-- The neuron. -/
  index : Nat
  /-- Is zero excluded? -/
  strict : Bool
  deriving DecidableEq, Repr, Inhabited

/-- The question whether some point of `box` reaches one of the `cases`. -/
structure Query where
  /-- The range of each coordinate: inputs, strengths and whatever else is free. -/
  box : Box
  /-- What is computed from the point. -/
  nodes : List Node
  /-- The conjunctions to be ruled out. -/
  cases : List (List Atom)
  deriving DecidableEq, Repr, Inhabited

variable {K : Type} [Field K] [LE K] [LT K]

open Classical in
/-- `own` is a possible result of the node at the point `x`, where `value k` is node `k`. -/
def Node.Holds (x : Nat → K) (value : Nat → Nat → K) (own : Nat → K) : Node → Prop
  | .input offset width => ∀ i < width, own i = x (offset + i)
  | .block inner none => ∀ i < inner.width, own i = inner.activate (inner.affine value i)
  | .block inner (some tolerance) => ∀ i < inner.width, ∃ z,
      tolerance.Admits (inner.magnitude value i) (inner.affine value i) z ∧ own i = inner.activate z
  | .require source width => ∀ i < width, 0 ≤ value source i

/-- The atom is true of the last node's values `y`. -/
def Atom.Holds (atom : Atom) (y : Nat → K) : Prop :=
  if atom.strict then 0 < y atom.index else 0 ≤ y atom.index

/-- `value` is a run of the query's nodes from the point `x` of its box. -/
structure Query.Run (query : Query) (x : Nat → K) (value : Nat → Nat → K) : Prop where
  /-- The point lies in the box. -/
  inside : ∀ i (h : i < query.box.length), query.box[i].Contains (x i)
  /-- Each node has a value that it can take. -/
  nodes : ∀ k (h : k < query.nodes.length), query.nodes[k].Holds x value (value k)

/-- No run reaches any case. -/
def Query.Infeasible (query : Query) (K : Type) [Field K] [LE K] [LT K] : Prop :=
  ∀ (x : Nat → K) value, query.Run x value →
    ∀ case ∈ query.cases, ¬ ∀ atom ∈ case, atom.Holds (value (query.nodes.length - 1))

open Std in
/-- The query is infeasible over every ordered field: what a certificate proves. -/
def Query.Impossible (query : Query) : Prop :=
  ∀ (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K],
    query.Infeasible K

end Steering
