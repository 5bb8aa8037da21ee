/-!
# Exact certificates

Plain data. Any values are sound, so the search that picks them needs no proof.

The exact checker writes every neuron as an affine form with integer coefficients. A ReLU whose sign
it cannot settle is a *kink*, and gets a variable of its own. On the way it collects *facts*, forms
known to be at least zero. Facts and kinks are both numbered from the newest.
-/

namespace Steering.Exact

/-- Refutes one case. It starts with one more fact for each atom: fact `i` is atom `i`. -/
inductive Tree where
  /-- A Farkas combination, as pairs of a fact and its multiplier. It is negative on the whole box,
  or never positive although it uses a strict fact. -/
  | leaf (combination : List (Nat × Nat))
  /-- A split on the sign of a kink `g = relu t`. `off` gets the fact `-g ≥ 0`, and `on` gets
  `t - g ≥ 0`. -/
  | split (kink : Nat) (off on : Tree)
  deriving DecidableEq, Repr, Inhabited

/-- A proof without rounding that a query is infeasible. -/
structure Certificate where
  /-- Every coefficient stays below `2 ^ bits`. -/
  bits : Nat
  /-- One tree for each case. -/
  cases : List Tree
  deriving DecidableEq, Repr, Inhabited

end Steering.Exact
