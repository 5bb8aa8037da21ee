import Steering.Engine.Shift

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
  /-- The direction of a baseline. The one control is then the norm of the shift, with a sign. -/
  along : Option (List Rat)
  maxNorm : Rat
  tuner : Tuner

/-- The kernel's seconds above which a shift's proof is not followed by those of the bracket. -/
private def dear : Float := 6

namespace Designer
variable (designer : Designer)

private def box : Search.Region := .ofBox designer.problem.box

private def shift (controls : FloatArray) : List Rat :=
  let short := shorten controls designer.maxNorm
  designer.along.elim (withoutDrift designer.problem short) fun v =>
    let size := Decimal.roundDown (short.head!.abs / supNorm v)
    v.map (· * if short.head! < 0 then -size else size)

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

/-- Keeps the refutation of a baseline's least shift that flips the target, or else of its best. -/
private def refuteShift (best : FloatArray) : IO Unit := do
  let targets := (Lower.failures designer.problem .targetAfter).length
  let reckless := { designer.tuner with goals := designer.tuner.goals.extract 0 targets, probes := ← IO.mkRef #[] }
  let tuning ← reckless.seek designer.box (approximate designer.maxNorm) best
  let controls ← if tuning.works then reckless.shrink designer.box tuning.controls else pure tuning.controls
  let shift := designer.shift controls
  let some problem := designer.problem.withShift shift | return
  discard (designer.tuner.attack designer.box controls)
  let hints := (← designer.worstInputs controls 1).map (· ++ [1])
  if let .error (query, .refuted witness) ← solveQueries (problem.queries .exact).tail { ← designer.within infinity with hints } then
    discard (designer.refute (.shift shift) problem (query + 1) witness)

/-- Settles whether some shift within the norm works. Gives the last controls, and whether they do. -/
private def decide (before : IO (Option Certificate)) (start : FloatArray) : IO (FloatArray × Bool) := do
  let (box, limit) := (designer.box, approximate designer.maxNorm)
  let tight := { designer.tuner with slacks := tabulate designer.tuner.goals.size (min 0 <| designer.tuner.slacks.get! ·) }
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

/-- Certifies the controls `least`, unless they gain too little on the norm `known` to be worth
the kernel's time. Each proof that fails in `seconds` asks for more slack, and that is looked for from the
controls `ample`. -/
private def lighten (before : Certificate) (least ample : FloatArray) (known seconds : Float) : IO Unit := do
  let mut (tuner, least) := (designer.tuner, least)
  for round in [0:6] do
    if (1 - 0.002 - 0.03 * (← designer.owed)) * known ≤ largest least || (← designer.left) ≤ 0 then return
    let some (goal, outcome) ← designer.attempt before least seconds | return
    if outcome matches .undecided _ then
      tuner := { tuner with slacks := bump tuner.slacks goal (0.02 * tuner.scales.get! goal * Float.pow 2 (toFloat round)) }
    let tuning ← tuner.fit designer.box (.ball tuner.width (if known < infinity then known else 2 * largest ample)) ample
    unless tuning.works do return
    least ← tuner.shrink designer.box tuning.controls

/-- Proves that no shift works within a norm a little below that of `least`, the least controls that seem
to work, and above `known`. Each try may take `seconds`, on up to `count` inputs. -/
private def raise (least : FloatArray) (known : Rat) (seconds : Float) (count : Nat) : IO Unit := do
  let inputs ← designer.worstInputs least count
  for share in [0.997, 0.98, 0.93, 0.8, 0.6, 0.3, 0.1] do
    let norm := Decimal.roundDown (exactly (share * largest least)) 4
    if norm ≤ known || (← designer.left) ≤ 0 then return
    let claim := designer.unsteerable norm
    if let .ok certificates ← solveQueries (claim.queries (.holds inputs)) (← designer.within seconds) then
      return ← designer.keep (.impossible norm) claim ⟨.holds inputs, certificates⟩

/-- Draws the ends of the bracket together, after `decide` gave its last `controls` and whether they work.
Where they do and their proof was dear, that would more than double the wait, and is left out. -/
private def bracket (before : Option Certificate) (start controls : FloatArray) (works : Bool) : IO Unit := do
  let (entries, owed) := (← designer.entries, ← designer.owed)
  if entries.any (·.2.reason matches .fails ..) || works && dear < owed then return
  let seconds := min ((← designer.left) / 4) (1 + designer.settings.checkTime (1.5 * owed))
  let tuner := { designer.tuner with deadline := (← designer.within (3 * seconds)).deadline }
  let mut tuning : Tuning := { controls, excess := if works then 0 else infinity }
  for factor in [4.0, 64] do
    unless tuning.works do
      tuning ← tuner.seek designer.box (factor * max (approximate designer.maxNorm) (largest start)) start
  let least ← if tuning.works then tuner.shrink designer.box tuning.controls else pure controls
  if designer.along.isNone && (tuning.works || entries.isEmpty) then
    designer.raise least (if works || entries.isEmpty then 0 else designer.maxNorm) seconds (if owed < 1.5 then 3 else 1)
  let proved := entries.findSome? fun | (.shift _, evidence) => evidence.certificates.head? | _ => none
  if let (some before, true) := (proved <|> before, tuning.works) then
    designer.lighten before least tuning.controls (if works then largest controls else infinity) seconds

end Designer

/-- A shift within the job's `max_norm` with its proof, or a proof that there is none; and then the ends of
the bracket around the least norm. A failed condition before steering is given instead. -/
def design (region : Region) (posed : Problem) (arithmetic : Arithmetic) (job : Input) (settings : Settings) :
    EngineM (List Entry) := do
  let maxNorm ← (job.get "max_norm").number
  (job.get "max_norm").require (0 ≤ maxNorm) "is negative"
  let zero := List.replicate (posed.network.width posed.site) (0 : Rat)
  let some problem := posed.withShift zero | throw (.fault "the site does not fit")
  let (box, targets) := (Search.Region.ofBox problem.box, (Lower.failures problem .targetAfter).length)
  let tunerFor (along : Option (List Rat)) := Tuner.new
    (goalsOf (designQueries problem problem.site (along.map fun v => v.map (· / supNorm v))))
    problem.network.inputs (if along.isSome then 1 else zero.length) 1e-3 settings.deadline
  let along ← baseline posed job do return closedForm (← tunerFor none) box targets (selective := false)
  let run : IO (List Entry) := do
    let harvest ← Harvest.new settings arithmetic
    -- The full proof of these conditions can be dear, and is not needed if no shift works.
    let first ← harvest.before (.shift zero) problem (← harvest.within ((← harvest.left) / 8))
    if first matches .error (.refuted _) then return ← harvest.entries
    let before : IO (Option Certificate) := first.toOption.elim
      (return (← harvest.before (.shift zero) problem (← harvest.within infinity)).toOption) (pure ·)
    let designer : Designer := { harvest with problem, region, along, maxNorm, tuner := ← tunerFor along }
    let start := closedForm designer.tuner box targets
    let (controls, works) ← designer.decide before start
    designer.bracket first.toOption start controls works
    harvest.entries
  run

end Steering.Engine
