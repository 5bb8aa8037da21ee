import Steering.Spec.Network

/-!
# Inexact neurons

What it means for a neuron to be computed with a bounded error.
-/

namespace Steering
open Lean.Grind

/-- A bound on a neuron's error, in terms of the magnitude of its sum. -/
structure Tolerance where
  /-- The error for each unit of magnitude. -/
  relative : Rat
  /-- The error on top of that, from underflow. -/
  absolute : Rat
  /-- Above this magnitude the sum may overflow, and nothing is known of the result. -/
  limit : Rat
  deriving DecidableEq, Repr, Inhabited

variable {K : Type} [Field K] [LE K] [DecidableLE K]

/-- `|z|`. -/
def magnitude (z : K) : K := if 0 ≤ z then z else -z

/-- `Σ |w| |h| + |b|` for neuron `i`. -/
def Block.magnitude (block : Block) (value : Nat → Nat → K) (i : Nat) : K :=
  (block.terms.map fun term => sum term.weights.columns fun j =>
    Steering.magnitude (ofRat (term.weights.entry i j) * value term.source j)).sum +
    Steering.magnitude (ofRat (block.bias.getD i 0))

/-- `computed` is within the tolerance of `exact`, a sum of the magnitude `size`. -/
def Tolerance.Admits (tolerance : Tolerance) (size exact computed : K) : Prop :=
  size ≤ ofRat tolerance.limit →
    Within (computed - exact) (ofRat tolerance.relative * size + ofRat tolerance.absolute)

end Steering
