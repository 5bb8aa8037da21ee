import Steering.Spec.Network

/-!
# Exact values of a block

`Block.eval` is written to be read, and takes cubic time. This gives the same values in linear time.
-/

namespace Steering.Search

/-- The sum of the `count` digits of `row`, each times its factor, the first of which is at `start`. -/
private def dotDigits (bits : Nat) (factors : Array Int) (row start count : Nat) : Int :=
  if count ≤ 1 then row * factors.getD start 0 else
    let high := row >>> (bits * (count / 2))
    dotDigits bits factors (row - high <<< (bits * (count / 2))) start (count / 2) +
      dotDigits bits factors high (start + count / 2) (count - count / 2)

private def product (h : List Rat) : Weights → List Rat
  | .dense rows => rows.map fun row => (row.zipWith (· * ·) h).sum
  | .diagonal entries => entries.zipWith (· * ·) h
  | .packed columns bits denominator rows =>
    let common := h.foldl (Nat.lcm · ·.den) 1
    let factors : Array Int := h.toArray.map fun q => q.num * (common / q.den : Nat)
    let raised := factors.sum * (2 ^ (bits - 1) : Nat)
    rows.map fun row => mkRat (dotDigits bits factors row 0 columns - raised) (common * denominator)

/-- `Block.eval`, for a block whose matrices fit the `earlier` values. -/
def evaluateBlock (block : Block) (earlier : Array (List Rat)) : List Rat :=
  let sums := block.terms.foldl (init := block.bias) fun sums term =>
    sums.zipWith (· + ·) (product earlier[term.source]! term.weights)
  sums.map block.activate

end Steering.Search
