import Steering.Check.Lower.Sound.Problem
import Steering.Check.Lower.Sound.Property
import Steering.Check.Lower.Sound.Shift

/-!
# Every claim as queries

| Claim | Queries | Theorem |
| --- | --- | --- |
| `Selective` | `problem.queries` | `Problem.selective_of_impossible` |
| `SelectiveIn` | `problem.queries arithmetic` | `Problem.selectiveIn_of_impossible` |
| `Breaks` | `problem.refutation` | `Problem.breaks_of_impossible` |
| `Unsteerable` | `problem.shiftQuery` | `Problem.unsteerable_of_impossible` |
| `Unsat` | `property.queries` | `Property.unsat_of_impossible` |
| `SatisfiedBy` | `property.refutation` | `Property.satisfied_of_impossible` |
| `Bound.Holds` | `bound.queries` | `Bound.holds_of_impossible` |
| `BrokenBy` | `bound.refutation` | `Bound.broken_of_impossible` |

The definitions under `Lower/` are what the kernel runs, and `Lower/Sound/` has the proofs. A stored
certificate has a step for each neuron of each node, so the nodes and their order are part of its format.
-/
