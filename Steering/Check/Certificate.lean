/-!
# Certificates

Plain data. Any values are sound, so the search that picks them needs no proof.

On one box the checker runs through the nodes once, and encloses each neuron in a *form*:
`Σ aᵥ ξᵥ + c ± e`, over variables `ξᵥ ∈ [-rᵥ, rᵥ]` that are numbered as they are introduced.
Matrices act on `a` and `c`, and their absolute values on `e`. A neuron's `Step` says what becomes of
the form `z` of its sum. On the way the checker collects *facts*, forms known to be at least zero.
Each case is then refuted by a `Branches` tree, whose leaves are Farkas combinations of facts.

Numbers are fixed-point: `n` stands for `n / 2 ^ fraction`.
-/

namespace Steering

/-- The fixed-point format. Rounding adds a few units of `2 ^ -fraction`, times the sum of the radii
or of the sizes of the neurons read, to each `e`. -/
structure Precision where
  /-- Bits after the point. -/
  fraction : Nat
  /-- Bits before it: each weight, coefficient, radius and neuron stays below `2 ^ integer`. -/
  integer : Nat
  /-- No node has `2 ^ headroom` neurons and no box that many variables. The multipliers of a
  combination sum to less than `2 ^ (integer + headroom)`. -/
  headroom : Nat
  deriving DecidableEq, Repr, Inhabited

/-- A sum of multiples of the facts of a pass. Those are kept two to a slot, the newest slot first, so
slot `s` holds the facts numbered `2 * s` and `2 * s + 1`. -/
inductive Combination where
  /-- The empty sum. -/
  | done
  /-- `a` times fact `i`, `b` times fact `j`, and so on. The kernel pays for each constructor, so one
  holds four terms. -/
  | terms (i a j b k c l d : Nat) (rest : Combination)
  deriving DecidableEq, Repr, Inhabited

/-- The combination with these terms, each the number of a fact and its multiplier. -/
def Combination.ofList : List (Nat × Nat) → Combination
  | [] => .done
  | [(i, a)] => .terms i a 0 0 0 0 0 0 .done
  | [(i, a), (j, b)] => .terms i a j b 0 0 0 0 .done
  | [(i, a), (j, b), (k, c)] => .terms i a j b k c 0 0 .done
  | (i, a) :: (j, b) :: (k, c) :: (l, d) :: rest => .terms i a j b k c l d (ofList rest)

/-- The terms whose multiplier is not zero. -/
def Combination.toList : Combination → List (Nat × Nat)
  | .done => []
  | .terms i a j b k c l d rest => [(i, a), (j, b), (k, c), (l, d)].filter (·.2 != 0) ++ rest.toList

/-- What becomes of the form `z` of a neuron's sum, known to lie in `[l, u]`. To *introduce* a variable
is to give it the coefficient 1 and to take its radius off `e`, as far as `e` goes. -/
inductive Shape where
  /-- Only the interval of the neuron is kept, in `c ± e`. This is exact for a dead ReLU. -/
  | interval
  /-- The same, and then a variable is introduced. This is the step for inputs. -/
  | fresh
  /-- `z` is kept, with `[0, max (-l) 0]` added under a ReLU. This is exact for an active one. -/
  | keep
  /-- For a ReLU: `h = slope · z + [0, max (slope · -l) ((1 - slope) · u)]`, and then a variable is
  introduced. This adds a slot with the facts `h ≥ 0` and `h - z ≥ 0`, and a *kink* to split on. -/
  | relax (slope : Nat)
  deriving DecidableEq, Repr, Inhabited

/-- The plan for one neuron. `u` is the greatest value of `z + upper`, and `-l` that of `-z + lower`,
over the variables' box. Both combine the facts of earlier nodes, not those of this one. -/
structure Step where
  /-- How the neuron is enclosed. -/
  shape : Shape
  /-- Tightens the lower bound. -/
  lower : Combination := .done
  /-- Tightens the upper bound. -/
  upper : Combination := .done
  deriving DecidableEq, Repr, Inhabited

/-- The plan for one box. A `require` node takes no steps, and adds one slot for each neuron that it
constrains, in order, with that fact in both places. -/
structure Plan where
  /-- The radius of each variable. -/
  radii : List Nat
  /-- For each node, a step for each neuron. -/
  steps : List (List Step)
  deriving DecidableEq, Repr, Inhabited

/-- Refutes one case on one box. Each of its atoms is *assumed*, in order, and so is the side taken at
each split. Kinks are numbered from the newest. -/
inductive Branches where
  /-- The combination, plus these multiples of the assumptions from the newest on, is negative on the
  whole of the variables' box. -/
  | leaf (combination : Combination) (multipliers : List Nat)
  /-- A split on a ReLU's sign. `inactive` assumes `-h ≥ 0`, and `active` assumes `z - h ≥ 0`. -/
  | split (kink : Nat) (inactive active : Branches)
  deriving DecidableEq, Repr, Inhabited

/-- Covers the query's box with smaller ones. -/
inductive Boxes where
  /-- One pass through the nodes, then one tree for each case. -/
  | leaf (plan : Plan) (cases : List Branches)
  /-- Coordinate `index` is at most `cut` in `below`, and at least `cut` in `above`. -/
  | split (index : Nat) (cut : Int) (below above : Boxes)
  deriving Repr, Inhabited

/-- A proof in fixed-point arithmetic that a query is infeasible. -/
structure Rounded.Certificate where
  /-- The format of all its numbers. -/
  precision : Precision
  /-- For each case, by how much it is missed: an atom's fact is `neuron + spare ≥ 0`. -/
  spare : List Nat
  /-- The tree. -/
  boxes : Boxes
  deriving Repr, Inhabited

end Steering
