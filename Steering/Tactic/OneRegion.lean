import Steering.Search.Pass
import Steering.Tactic.Claim
import Steering.Theory.Radius

/-!
# The method of one region

It proves a claim only where no ReLU changes sign on the box, so that the network is affine there. That is
the region condition of the theory, and its largest radius is `Problem.regionRadius`.
-/

namespace Steering.Tactic
open Search

/-- Does each ReLU of the network keep its sign on the box, as far as floats can tell? -/
def Claim.inOneRegion (claim : Claim) : BaseIO Bool :=
  let queries := match claim with
    | .selective problem _ => [Stage.before, .after].map (problem.query .exact)
    | _ => claim.queries (.holds [])
  (Circuit.ofQueries queries).allM fun circuit => do
    let .ok pass ← (Pass.run (← Context.new circuit 0 {}) circuit.region {}).toBaseIO | return false
    return pass.kinks.all fun kink => min (-kink.lower) kink.upper ≤ 1e-10 * kink.upper - 1e-10 * kink.lower

/-- The exact radius of the region, where the theory gives it, the network is small, and the number is
short enough to print. -/
def Claim.regionRadius? : Claim → Option Rat
  | .selective problem .exact => do
    let weights := (problem.network.blocks.flatMap (·.terms.map fun term => term.weights.height * term.weights.columns)).sum
    guard (weights * problem.network.inputs ≤ 10000)
    let radius ← problem.regionRadius problem.box.center
    guard (0 ≤ radius && radius.den < 10 ^ 12)
    return radius
  | _ => none

end Steering.Tactic
