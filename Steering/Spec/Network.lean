import Steering.Spec.Field

/-!
# Networks

A network computes a list of vectors, its *values*. Value 0 is the input, block `k` computes value
`k + 1` from any earlier ones, and the last value is the output.
-/

namespace Steering
open Lean.Grind

/-- A matrix of exact rationals, with one row for each neuron that it feeds. -/
inductive Weights where
  /-- Written out row by row. -/
  | dense (rows : List (List Rat))
  /-- Square, and zero off the diagonal. -/
  | diagonal (entries : List Rat)
  /-- The literal for trained weights. A row is one number, whose `columns` digits in base
  `2 ^ bits`, least first, are the numerators over `denominator`, each raised by `2 ^ (bits - 1)`. -/
  | packed (columns bits denominator : Nat) (rows : List Nat)
  deriving DecidableEq, Repr, Inhabited

/-- The number of rows. -/
def Weights.height : Weights → Nat
  | .dense rows => rows.length
  | .diagonal entries => entries.length
  | .packed _ _ _ rows => rows.length

/-- The number of columns. -/
def Weights.columns : Weights → Nat
  | .dense rows => (rows.headD []).length
  | .diagonal entries => entries.length
  | .packed columns _ _ _ => columns

/-- The weight in row `i` and column `j`. -/
def Weights.entry : Weights → (i j : Nat) → Rat
  | .dense rows, i, j => (rows.getD i []).getD j 0
  | .diagonal entries, i, j => if i = j then entries.getD i 0 else 0
  | .packed _ bits denominator rows, i, j =>
    let digit : Nat := rows.getD i 0 >>> (bits * j) % 2 ^ bits
    mkRat ((digit : Int) - (2 ^ (bits - 1) : Nat)) denominator

/-- All rows have one length, and a literal divides by a positive number. -/
def Weights.wellFormed : Weights → Bool
  | .dense rows => rows.all fun row => row.length == (rows.headD []).length
  | .diagonal _ => true
  | .packed _ bits denominator _ => 0 < bits && 0 < denominator

/-- A matrix applied to an earlier value. -/
structure Term where
  /-- The number of the value that is read. -/
  source : Nat
  /-- The matrix that multiplies it. -/
  weights : Weights
  deriving DecidableEq, Repr, Inhabited

/-- A sum of terms and a bias, with or without a ReLU after it. -/
structure Block where
  /-- What the block reads. -/
  terms : List Term
  /-- One entry for each neuron. -/
  bias : List Rat
  /-- Does a ReLU follow the sum? -/
  rectified : Bool
  deriving DecidableEq, Repr, Inhabited

/-- The number of neurons. -/
def Block.width (block : Block) : Nat := block.bias.length

/-- A feed-forward ReLU network. -/
structure Network where
  /-- The length of the input. -/
  inputs : Nat
  /-- The blocks, in the order in which they run. -/
  blocks : List Block
  deriving DecidableEq, Repr, Inhabited

/-- The length of each value. -/
def Network.widths (network : Network) : List Nat := network.inputs :: network.blocks.map (·.width)

/-- The length of the output. -/
def Network.outputs (network : Network) : Nat := network.widths.getLastD 0

/-- Every term reads an earlier value, through a matrix of the right shape. -/
def Network.wellFormed (network : Network) : Bool :=
  network.blocks.zipIdx.all fun (block, k) => block.terms.all fun term =>
    term.source ≤ k && term.weights.wellFormed && term.weights.height == block.width &&
      term.weights.columns == network.widths.getD term.source 0

variable {K : Type} [Field K]

/-- Entry `i` of the matrix times the vector `h`. -/
def Weights.apply (weights : Weights) (h : Nat → K) (i : Nat) : K :=
  sum weights.columns fun j => ofRat (weights.entry i j) * h j

/-- Neuron `i` before its ReLU, where `value k j` is entry `j` of value `k`. -/
def Block.affine (block : Block) (value : Nat → Nat → K) (i : Nat) : K :=
  (block.terms.map fun term => term.weights.apply (value term.source) i).sum +
    ofRat (block.bias.getD i 0)

variable [LE K] [DecidableLE K]

/-- The block's ReLU, if it has one. -/
def Block.activate (block : Block) (z : K) : K := if block.rectified then relu z else z

/-- The block's value, given the earlier ones. -/
def Block.eval (block : Block) (earlier : List (List K)) : List K :=
  (List.range block.width).map fun i =>
    block.activate (block.affine (fun k j => (earlier.getD k []).getD j 0) i)

/-- All values on the input `x`, where value `k` passes through `edit k` before anything reads it. -/
def Network.values (network : Network) (edit : Nat → List K → List K) (x : List K) : List (List K) :=
  network.blocks.foldl (fun earlier block => earlier ++ [edit earlier.length (block.eval earlier)])
    [edit 0 x]

/-- The output on `x`, with the values edited on the way. -/
def Network.evalWith (network : Network) (edit : Nat → List K → List K) (x : List K) : List K :=
  (network.values edit x).getLastD []

/-- The output on `x`. -/
def Network.eval (network : Network) (x : List K) : List K := network.evalWith (fun _ h => h) x

end Steering
