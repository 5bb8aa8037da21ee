import Steering.Tactic.Conclusions
import Steering.Tactic.Streamline

/-! # The lemmas from which proofs are built, restated so that the kernel evaluates twins -/

namespace Steering.Tactic.Streamline
open Rounded

streamline Steering.check_sound Rounds.cons Rounds.band impossible_of_excludes

streamline Program.Reaches.start Program.Reaches.advance Program.Reaches.derive

streamline Program.Sums.cons Program.Reaches.addNode

streamline Program.Excludes.finish Program.Excludes.cons Program.Excludes.split Program.Excludes.of_covers

streamline Frame.Refuted.split Frame.Refuted.of_refutes

streamline Problem.mk Property.mk Bound.mk Conclusion.box_ok

streamline Problem.selective_of_impossible Problem.selectiveIn_of_impossible Problem.breaks_of_impossible
  Problem.unsteerable_of_impossible

streamline Property.unsat_of_impossible Property.satisfied_of_impossible

streamline Bound.holds_of_impossible Bound.broken_of_impossible

end Steering.Tactic.Streamline
