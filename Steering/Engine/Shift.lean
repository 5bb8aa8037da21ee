import Steering.Engine.Harvest
import Steering.Engine.Model
import Steering.Search.Design
import Steering.Theory.Gradient
import Steering.Theory.Projection

/-! # Shifts in closed form, and as short exact numbers -/

namespace Steering.Engine
open Tactic Search

/-- `δ p / ‖p‖²`: the shortest shift that closes the target's gap `δ` with no drift of the guards, were
the network linear. The first `targets` goals are the target's. With `selective` off, or where `p` is
all but zero, it ignores the guards. -/
def closedForm (tuner : Tuner) (box : Search.Region) (targets : Nat) (selective := true) : FloatArray :=
  let exact (tangent : Tangent) := tangent.slope.toList.map fun x => exactly (-x)
  let target := (tuner.nearest box (.range targets))[0]!
  let guards := if selective then tuner.nearest box (.range' targets (tuner.goals.size - targets)) else #[]
  let (n, t) := (tuner.width, exact target)
  let p := orthogonalPart n (guards.toList.map exact) t
  approximateAll (scaledTo n (if overlap n t t < 10 ^ 12 * overlap n p p then p else t) (exactly target.value))

/-- The vector to five digits of its largest entry. If that is all but `limit`, it is exactly that. -/
def shorten (v : FloatArray) (limit : Rat) : List Rat :=
  let size := largest v
  if !(0 < size && size < infinity) then .replicate v.size 0 else
  let unit := Decimal.lastPlace (exactly size) 5
  v.toList.map fun x =>
    let short := Decimal.nearest unit (exactly x.abs)
    let bounded := if (x.abs - approximate limit).abs ≤ 1e-9 * size then limit
      else if x.abs ≤ approximate limit then min limit short else short
    if x < 0 then -bounded else bounded

/-- The shift less its exact part along the gradients of guards that may not drift at all, which no
rounded shift would satisfy. Past a size this is too slow, and the shift is left as it is. -/
def withoutDrift (problem : Problem) (shift : List Rat) : List Rat :=
  let (network, site) := (problem.network, problem.site)
  let still := problem.guards.filter fun guard => guard.maxDrift == some 0 && guard.Linear
  let weights := ((network.blocks.drop site).flatMap (·.terms.map Cost.weights)).sum
  if still.isEmpty || 10 ^ 6 < weights * shift.length then shift else
  let center := problem.box.center
  let output := network.outputRows (network.patternAt (shiftAt site shift) center)
    { network.shiftChart site with input := center.map ({ const := · }) }
  let part := orthogonalPart shift.length (still.map fun guard => (guard.row output).slope) shift
  part.map (· * min 1 (supNorm shift / supNorm part))

/-- The direction that the job asks for; none if it is to be optimised. -/
def baseline (problem : Problem) (job : Input) (steepest : BaseIO FloatArray) : EngineM (Option (List Rat)) := do
  let given := problem.steers.head!.sites.head!.direction
  let kind := job.get "direction"
  let unit (v : FloatArray) := some (shorten (addScaled (zeros v.size) (1 / largest v) v) 1)
  match ← kind.orElse "optimised" Input.text with
  | "optimised" => return none
  | "unconstrained" => return unit (← steepest.toIO)
  | "random" => return unit (gaussian (← (job.get "seed").orElse 0 Input.nat) given.length)
  | "given" => return given
  | _ => kind.reject "must be optimised, unconstrained, random or given"

end Steering.Engine
