import Steering.Check.Lower.Problem
import Steering.Search.Design.Tuner

/-!
# Looking for a shift

A shift is tuned, across ReLU boundaries, against the worst inputs of a box.
-/

namespace Steering.Search
open Lower

/-- The queries after steering, whose point is the input and then the controls. These are the entries
of a shift at `site`, or else its size `along` one direction. -/
def designQueries (problem : Problem) (site : Nat) (along : Option (List Rat)) : List Query :=
  let network := problem.network
  let width := network.widths.getD site 0
  let controls := if along.isSome then 1 else width
  let spread : Weights := along.elim (.diagonal (.replicate width 1)) fun v => .dense (v.map ([·]))
  let edit (k : Nat) (tape : Tape) := if k != site then tape else
    tape.push (.block ⟨[⟨tape.focus, .diagonal (.replicate width 1)⟩, ⟨1, spread⟩], .replicate width 0, false⟩ none)
  let start := ((Tape.start network.inputs 0).push (.input network.inputs controls)).seek 0
  let steered := start.network .exact network edit
  problem.stages.tail.map fun stage =>
    let plain := (steered.seek 0).network .exact network
    let circuit : Lower.Circuit := if stage == .after then steered.circuit network.outputs
      else ⟨plain, [⟨steered.focus, network.outputs⟩, ⟨plain.focus, network.outputs⟩]⟩
    circuit.query (problem.box ++ .replicate controls ⟨0, 0⟩) ((problem.cases stage).map (·.2))

/-- `width` numbers from a standard normal distribution, by Box and Muller's method. -/
def gaussian (seed width : Nat) : FloatArray :=
  tabulate width fun j => (-2 * (1 - random seed (2 * j)).log).sqrt * (6.283185307179586 * random seed (2 * j + 1)).cos

namespace Tuner
variable (tuner : Tuner) (region : Region)

/-- At the middle of the region and with no shift, the tangents of the few among `goals` that are nearest
to being reached, the nearest first. -/
def nearest (goals : Array Nat) : Array Tangent :=
  (tuner.rank region (goals.map ({ goal := ·, place := .empty })) .empty).extract 0 6 |>.map
    fun (_, probe, point) => tuner.tangent probe.goal point

/-- The best controls within `norm`, from `start` and, unless that works, from random ones. -/
def seek (norm : Float) (start : FloatArray) : BaseIO Tuning := do
  let bounds := Region.ball tuner.width norm
  let mut best ← tuner.fit region (.ball tuner.width (min norm (2 * largest start))) start
  for seed in [0:if tuner.width ≤ 64 then 12 else 3] do
    if best.works || (← tuner.late) then break
    let scattered := tabulate tuner.width fun j => norm * Float.pow 0.25 (toFloat (seed / 4)) * (2 * random seed j - 1)
    let tuning ← tuner.fit region bounds (if seed == 0 then best.controls else scattered)
    if tuning.excess < best.excess then best := tuning
  return best

/-- Controls within `norm` that work on the largest of the `regions` up to `limit`, and of those the
least; with the radius of that region. `controls` work at `radius`. -/
def widen (regions : Float → Region) (norm radius limit : Float) (controls : FloatArray) :
    BaseIO (FloatArray × Float) := do
  let best ← IO.mkRef controls
  let works (radius : Float) : BaseIO Bool := do
    if ← tuner.late then return false
    let last ← best.get
    let mut tuning ← tuner.fit (regions radius) (.ball tuner.width (min norm (2 * largest last))) last
    if !tuning.works && 2 * largest last < norm then
      tuning ← tuner.fit (regions radius) (.ball tuner.width norm) tuning.controls
    if tuning.works then best.set tuning.controls
    return tuning.works
  let radius ← if ← works limit then pure limit else bisect works radius limit 0.002
  return (← tuner.shrink (regions radius) (← best.get), radius)

end Tuner

/-- About the least radius above `radius` at which an attack reaches a case of the query. If none does,
the radius at which the `regions` stop growing, or a thousand times the first. -/
def attackRadius (query : Query) (regions : Float → Region) (radius : Float) (deadline : Option Nat) : BaseIO Float := do
  let tuner ← Tuner.new (goalsOf [query]) 0 0 0 deadline
  let holds (radius : Float) : BaseIO Bool := return !(← tuner.late) && (← tuner.attack (regions radius) .empty).works
  let mut good := radius
  for _ in [0:10] do
    let next := if good > 0 then 2 * good else 1 / 16
    let (small, large) := (regions good, regions next)
    if small.lower == large.lower && small.upper == large.upper then break
    unless ← holds next do return ← bisect holds good next 0.01
    good := next
  return good

end Steering.Search
