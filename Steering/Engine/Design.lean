import Steering.Engine.Harvest
import Steering.Engine.Model
import Steering.Search.Design
import Steering.Search.Radius
import Steering.Theory.Gradient

/-!
# Designing a shift

Floats propose shifts, and the prover answers with a proof or a worse input. When none works within the
norm, the worst inputs are those on which no shift does. Then the two ends of the bracket are drawn
together, in a little more time.
-/

namespace Steering.Engine
open Tactic Search

/-- One run of `design`. -/
private structure Designer extends Harvest where
  /-- The problem, with a zero shift. -/
  problem : Problem
  region : Engine.Region
  /-- The direction of a baseline, with norm 1. -/
  along : Option (List Rat)
  maxNorm : Rat
  tuner : Tuner

/-- The vector to five digits of its largest entry. If that is all but `limit`, it is exactly that. -/
private def shorten (v : FloatArray) (limit : Rat) : List Rat :=
  let size := largest v
  if !(0 < size && size < infinity) then .replicate v.size 0 else
  let unit := powerOfTen (exactly size) / 10000
  v.toList.map fun x =>
    let short : Rat := (exactly x.abs / unit + 1 / 2).floor * unit
    let bounded := if (x.abs - approximate limit).abs ≤ 1e-9 * size then limit
      else if x.abs ≤ approximate limit then min limit short else short
    if x < 0 then -bounded else bounded

/-- The shift less its exact part along the gradients of guards that may not drift at all, which no
rounded shift would satisfy. Past a size this is too slow, and the shift is left as it is. -/
private def withoutDrift (problem : Problem) (shift : List Rat) : List Rat :=
  let (network, site) := (problem.network, problem.site)
  let still := problem.guards.filter fun guard => guard.maxDrift == some 0 && guard.Linear
  let weights := ((network.blocks.drop site).flatMap (·.terms.map Cost.weights)).sum
  if still.isEmpty || 10 ^ 6 < weights * shift.length then shift else
  let center := problem.box.map fun range => (range.lower + range.upper) / 2
  let output := network.outputRows (network.patternAt (shiftAt site shift) center)
    { network.shiftChart site with input := center.map ({ const := · }) }
  let part := orthogonalPart shift.length (still.map fun guard => (guard.row output).slope) shift
  part.map (· * min 1 (supNorm shift / supNorm part))

namespace Designer
variable (designer : Designer)

private def box : Search.Region := .ofBox designer.problem.box

private def shift (controls : FloatArray) : List Rat :=
  let short := shorten controls designer.maxNorm
  designer.along.elim (withoutDrift designer.problem short) (·.map (· * short.head!))

/-- Proves the controls in `seconds` and keeps that, or gives the goal in the way and its outcome. A
counterexample becomes a probe. -/
private def attempt (before : Certificate) (controls : FloatArray) (seconds : Float) : IO (Option (Nat × Outcome)) := do
  let shift := designer.shift controls
  let some problem := designer.problem.withShift shift | return some (0, .undecided default)
  let some (query, outcome) ← designer.prove (.shift shift) problem before seconds | return none
  let goal := goalOf problem query (match outcome with | .refuted { case, .. } | .undecided { case, .. } => case | _ => 0)
  if let .refuted witness := outcome then designer.tuner.watch designer.box goal (approximateAll witness.point)
  return some (goal, outcome)

/-- The controls that work on the largest box, given some that work on the problem's. The conditions
before steering bound that box, whatever the shift. -/
private def widest (controls : FloatArray) : IO FloatArray := do
  let regions (radius : Float) := Search.Region.ofBox (designer.region.resize (exactly radius)).box
  let radius := approximate designer.region.radius
  let tuner := { designer.tuner with deadline := (← designer.within ((← designer.left) / 4)).deadline }
  let limit ← attackRadius (designer.problem.query .exact .before) regions radius tuner.deadline
  tuner.widen regions (approximate designer.maxNorm) radius (1.03 * limit) controls

/-- The inputs at which the controls come nearest to failing, at most `count`. -/
private def worstInputs (controls : FloatArray) (count : Nat) : BaseIO (List (List Rat)) := do
  let ranked := designer.tuner.rank designer.box (← designer.tuner.probes.get) controls
  let inputs := (ranked.filter (·.1 ≥ ranked[0]!.1 - 0.01)).toList.map fun (_, probe, _) =>
    designer.problem.box.mapIdx fun i range =>
      let share : Rat := max 0 (min 1 ((exactly (500 * (probe.place.get! i + 1)) + 1 / 2).floor / 1000))
      range.lower + share * (range.upper - range.lower)
  return inputs.eraseDups.take count

private def unsteerable (norm : Rat) : Claim := .unsteerable designer.problem designer.problem.site norm

/-- Keeps the refutation of a baseline's best shift. -/
private def refuteShift (controls : FloatArray) : IO Unit := do
  let shift := designer.shift controls
  let some problem := designer.problem.withShift shift | return
  let hints := (← designer.worstInputs controls 1).map (· ++ [1])
  if let .error (query, .refuted witness) ← solveQueries (problem.queries .exact).tail { ← designer.within infinity with hints } then
    discard (designer.refute (.shift shift) problem (query + 1) witness)

/-- Settles whether some shift within the norm works. Gives the last controls, and whether they do. -/
private def decide (before : IO (Option Certificate)) (start : FloatArray) : IO (FloatArray × Bool) := do
  let (box, limit) := (designer.box, approximate designer.maxNorm)
  let tight := { designer.tuner with slacks := .empty }
  let mut tuning ← designer.tuner.seek box limit start
  let mut inputs : List (List Rat) := []
  for round in [0:60] do
    if (← designer.left) ≤ 0 then break
    let roomy := tuning.works
    unless roomy do tuning ← tight.fit box (.ball tight.width limit) tuning.controls
    if tuning.works then
      let some before ← before | break
      let controls ← if roomy && round < 4 then designer.widest tuning.controls else pure tuning.controls
      match ← designer.attempt before controls infinity with
      | none => return (controls, true)
      | some (_, .refuted _) =>
        tuning ← designer.tuner.seek box limit controls
        -- Floats cannot see a failure with no slack, such as a guard's margin of exactly zero.
        if roomy || tuning.works then continue
      | some _ => break
    if designer.along.isSome then
      designer.refuteShift tuning.controls
      break
    let more := (inputs ++ (← designer.worstInputs tuning.controls 3)).eraseDups
    if more.length == inputs.length && round > 8 then break
    inputs := more
    let claim := designer.unsteerable designer.maxNorm
    match ← solveQueries (claim.queries (.holds inputs)) (← designer.within infinity) with
    | .ok certificates =>
      designer.keep (.impossible designer.maxNorm) claim ⟨.holds inputs, certificates⟩
      break
    | .error (_, .refuted { point, .. }) =>
      -- This shift works on the inputs so far. Either it works on the box, or it shows another input.
      let found := approximateAll point
      discard (tight.attack box found)
      inputs := (inputs ++ (← designer.worstInputs found 1)).eraseDups
      tuning ← designer.tuner.fit box (.ball tight.width limit) found
    | .error _ => break
  return (tuning.controls, false)

/-- Certifies a shift of nearly least norm, from controls that work, unless it would be no less than
`known`. Each proof that takes over `seconds` asks for more slack. -/
private def lighten (before : Certificate) (controls : FloatArray) (known seconds : Float) : IO Unit := do
  let mut tuner := designer.tuner
  for round in [0:6] do
    let tuning ← tuner.fit designer.box (.ball tuner.width (largest controls)) controls
    if !tuning.works || (← designer.left) ≤ 0 then return
    let least ← tuner.shrink designer.box tuning.controls
    if 0.998 * known ≤ largest least then return
    match ← designer.attempt before least seconds with
    | none => return
    | some (goal, .undecided gap) =>
      let scale := tuner.scales.get! goal
      let more := max (min gap.bound (0.2 * scale)) (0.01 * scale * Float.pow 2 (toFloat round))
      tuner := { tuner with slacks := bump tuner.slacks goal more }
    | some _ => pure ()

/-- Proves the greatest norm above `known` that it can, in `seconds`, to be impossible. `least` are the
least controls that seem to work. -/
private def raise (least : FloatArray) (known : Rat) (seconds : Float) : IO Unit := do
  let inputs ← designer.worstInputs least 3
  let queries (norm : Rat) := (designer.unsteerable norm).queries (.holds inputs)
  let options := { (← designer.within seconds).toOptions with hints := [least.toList.map exactly] }
  if let some (norm, certificates) := (← bracket queries (Decimal.roundUp (exactly (largest least))) options).certified then
    if known < norm then designer.keep (.impossible norm) (designer.unsteerable norm) ⟨.holds inputs, certificates.map .rounded⟩

end Designer

/-- The direction that the job asks for, with norm 1; none if it is to be optimised. -/
private def baseline (problem : Problem) (job : Input) (steepest : BaseIO FloatArray) : EngineM (Option (List Rat)) := do
  let given := problem.steers.head!.sites.head!.direction
  let kind := job.get "direction"
  let unit (v : FloatArray) := some (shorten (addScaled (zeros v.size) (1 / largest v) v) 1)
  match ← kind.orElse "optimised" Input.text with
  | "optimised" => return none
  | "unconstrained" => return unit (← steepest.toIO)
  | "random" => return unit (gaussian (← (job.get "seed").orElse 0 Input.nat) given.length)
  | "given" => return unit (approximateAll given)
  | _ => kind.reject "must be optimised, unconstrained, random or given"

/-- A shift within the job's `max_norm` with its proof, or a proof that there is none; and then the ends of
the bracket around the least norm. A failed condition before steering is given instead. -/
def design (region : Region) (posed : Problem) (arithmetic : Arithmetic) (job : Input) (settings : Settings) :
    EngineM (List Entry) := do
  let maxNorm ← (job.get "max_norm").number
  (job.get "max_norm").require (0 ≤ maxNorm) "is negative"
  let zero := List.replicate (posed.network.width posed.site) (0 : Rat)
  let some problem := posed.withShift zero | throw (.fault "the site does not fit")
  let (box, targets) := (Search.Region.ofBox problem.box, (Lower.failures problem .targetAfter).length)
  let tunerFor (along : Option (List Rat)) := Tuner.new (goalsOf (designQueries problem problem.site along))
    problem.network.inputs (if along.isSome then 1 else zero.length) 1e-3 settings.deadline
  let along ← baseline posed job do return (← tunerFor none).closedForm box targets (selective := false)
  let run : IO (List Entry) := do
    let began ← IO.monoMsNow
    let harvest ← Harvest.new settings arithmetic
    -- The full proof of these conditions can be dear, and is not needed if no shift works.
    let first ← harvest.before (.shift zero) problem (← harvest.within ((← harvest.left) / 8))
    if first matches .error (.refuted _) then return ← harvest.entries
    let before : IO (Option Certificate) := first.toOption.elim
      (return (← harvest.before (.shift zero) problem (← harvest.within infinity)).toOption) (pure ·)
    let designer : Designer := { harvest with problem, region, along, maxNorm, tuner := ← tunerFor along }
    let start := designer.tuner.closedForm box targets
    let (controls, works) ← designer.decide before start
    let seconds := min ((← harvest.left) / 4) (max 1 (← harvest.owed))
    let deadline := (← harvest.within (max seconds (toFloat ((← IO.monoMsNow) - began) / 1000))).deadline
    let designer := { designer with tuner := { designer.tuner with deadline } }
    let mut tuning : Tuning := { controls, excess := if works then 0 else infinity }
    for factor in [4.0, 64] do
      unless tuning.works do tuning ← designer.tuner.seek box (factor * max (approximate maxNorm) (largest start)) start
    let least ← if tuning.works then designer.tuner.shrink box tuning.controls else pure controls
    let entries ← harvest.entries
    if entries.any (·.2.reason matches .fails ..) then return entries
    let proved := entries.findSome? fun | (.shift _, evidence) => evidence.certificates.head? | _ => none
    if let (some before, true) := (proved <|> first.toOption, tuning.works) then
      designer.lighten before tuning.controls (if works then largest controls else infinity) seconds
    if along.isNone && 0 < largest least && (tuning.works || entries.isEmpty) then
      designer.raise least (if works || entries.isEmpty then 0 else maxNorm) seconds
    harvest.entries
  run

end Steering.Engine
