import Steering.Spec.Network

/-!
# Claims without steering

Linear formulas over a network's inputs and outputs, as a VNN-LIB file writes them. A `Property` says
that they can never all hold, and a `Bound` that one holds throughout a box.
-/

namespace Steering
open Lean.Grind

/-- A linear expression in the inputs and outputs. -/
inductive Linear where
  /-- A number. -/
  | constant (value : Rat)
  /-- `X_index` -/
  | input (index : Nat)
  /-- `Y_index` -/
  | output (index : Nat)
  /-- `left + right` -/
  | add (left right : Linear)
  /-- `left - right` -/
  | sub (left right : Linear)
  /-- `factor * inner` -/
  | scale (factor : Rat) (inner : Linear)
  deriving DecidableEq, Repr, Inhabited

/-- How two numbers compare. -/
inductive Relation where
  /-- `≤` -/
  | le
  /-- `<` -/
  | lt
  /-- `≥` -/
  | ge
  /-- `>` -/
  | gt
  /-- `=` -/
  | eq
  deriving DecidableEq, Repr, Inhabited

/-- A statement about the inputs and outputs. -/
inductive Formula where
  /-- The two sides are so related. -/
  | compare (left : Linear) (relation : Relation) (right : Linear)
  /-- Every part holds. -/
  | and (parts : List Formula)
  /-- Some part holds. -/
  | or (parts : List Formula)
  /-- The formula does not hold. -/
  | not (inner : Formula)
  deriving Repr, Inhabited

/-- TorchLean's query: `row · y + bias` is below zero for every row, or at most zero if not `strict`. -/
def Formula.rows (weights : List (List Rat)) (bias : List Rat) (strict : Bool) : Formula :=
  .and <| (weights.zip bias).map fun (row, bias) =>
    .compare (row.zipIdx.foldr (fun (w, j) rest => .add (.scale w (.output j)) rest) (.constant bias))
      (if strict then .lt else .le) (.constant 0)

/-- Every index is in range. -/
def Linear.wellFormed (inputs outputs : Nat) : Linear → Bool
  | .constant _ => true
  | .input index => index.blt inputs
  | .output index => index.blt outputs
  | .add left right | .sub left right => left.wellFormed inputs outputs && right.wellFormed inputs outputs
  | .scale _ inner => inner.wellFormed inputs outputs

mutual
/-- Every index is in range. -/
def Formula.wellFormed (inputs outputs : Nat) : Formula → Bool
  | .compare left _ right => left.wellFormed inputs outputs && right.wellFormed inputs outputs
  | .and parts | .or parts => Formula.allWellFormed inputs outputs parts
  | .not inner => inner.wellFormed inputs outputs

/-- Each of the formulas is well-formed. -/
def Formula.allWellFormed (inputs outputs : Nat) : List Formula → Bool
  | [] => true
  | part :: parts => part.wellFormed inputs outputs && Formula.allWellFormed inputs outputs parts
end

/-- A VNN-LIB query: the assertions describe the inputs and outputs that should never occur. -/
structure Property where
  /-- The model. -/
  network : Network
  /-- The file's `assert`s. -/
  assertions : List Formula
  /-- The shapes of the matrices agree. -/
  network_ok : network.wellFormed := by decide +kernel
  /-- The assertions name only inputs and outputs of the network. -/
  assertions_ok : Formula.allWellFormed network.inputs network.outputs assertions := by decide +kernel

/-- A plain bound, such as "output 0 stays below 4 on this box". -/
structure Bound where
  /-- The model. -/
  network : Network
  /-- The inputs that the claim covers. -/
  box : Box
  /-- What should be true of each of them and its output. -/
  claim : Formula
  /-- The shapes of the matrices agree. -/
  network_ok : network.wellFormed := by decide +kernel
  /-- The box fits the network and is not empty. -/
  box_ok : box.length == network.inputs && box.wellFormed := by decide +kernel
  /-- The claim names only inputs and outputs of the network. -/
  claim_ok : claim.wellFormed network.inputs network.outputs := by decide +kernel

variable {K : Type} [Field K]

/-- The expression's value at the input `x` and the output `y`. -/
def Linear.eval (x y : List K) : Linear → K
  | .constant value => ofRat value
  | .input index => x.getD index 0
  | .output index => y.getD index 0
  | .add left right => left.eval x y + right.eval x y
  | .sub left right => left.eval x y - right.eval x y
  | .scale factor inner => ofRat factor * inner.eval x y

variable [LE K] [LT K]

/-- `a` is so related to `b`. -/
def Relation.Holds (a b : K) : Relation → Prop
  | .le => a ≤ b
  | .lt => a < b
  | .ge => b ≤ a
  | .gt => b < a
  | .eq => a = b

/-- The formula is true of the input `x` and the output `y`. -/
def Formula.Holds (x y : List K) : Formula → Prop
  | .compare left relation right => relation.Holds (left.eval x y) (right.eval x y)
  | .and parts => ∀ part ∈ parts, part.Holds x y
  | .or parts => ∃ part, ∃ _ : part ∈ parts, part.Holds x y
  | .not inner => ¬ inner.Holds x y

open Classical in
/-- The input `x` and its output satisfy every assertion. -/
def Property.SatisfiedBy (property : Property) (x : List K) : Prop :=
  x.length = property.network.inputs ∧
    ∀ assertion ∈ property.assertions, assertion.Holds x (property.network.eval x)

/-- No input satisfies the assertions: VNN-LIB's `unsat`. -/
def Property.Unsat (property : Property) (K : Type) [Field K] [LE K] [LT K] : Prop :=
  ∀ x : List K, ¬ property.SatisfiedBy x

open Classical in
/-- The claim is true of every input in the box. -/
def Bound.Holds (bound : Bound) (K : Type) [Field K] [LE K] [LT K] : Prop :=
  ∀ x : List K, bound.box.Contains x → bound.claim.Holds x (bound.network.eval x)

open Classical in
/-- The input `x` lies in the box, and the claim is false of it. -/
def Bound.BrokenBy (bound : Bound) (x : List K) : Prop :=
  bound.box.Contains x ∧ ¬ bound.claim.Holds x (bound.network.eval x)

end Steering
