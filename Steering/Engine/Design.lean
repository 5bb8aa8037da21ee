import Steering.Engine.Shift
import Steering.Search.Design.Provable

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
private def dear : Float := 3.5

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
  let (before, norm) := (designer.problem.query .exact .before, approximate designer.maxNorm)
  let limit ← attackRadius before regions radius tuner.deadline
  let mut best := (controls, radius)
  for _ in [0:6] do
    let (wider, reached) ← tuner.widen regions norm radius (1.03 * limit) controls
    best := (wider, reached)
    -- A short try at a proof finds narrow failures that attacks miss.
    let box := (designer.region.resize (exactly reached)).box
    let some problem := (designer.problem.with? (box := box)).bind (·.withShift (designer.shift wider)) | break
    let options : Options := { deadline := (← designer.within 0.3).deadline }
    let .error (query, .refuted { case, point }) ← solveAll (problem.queries .exact).tail options | break
    tuner.watch (.ofBox box) (goalOf problem query case) (approximateAll point)
  tuner.reinforce before regions norm best.2 best.1

/-- The inputs at which the controls come nearest to failing, at most `count`. -/
private def worstInputs (controls : FloatArray) (count : Nat) : BaseIO (List (List Rat)) := do
  let ranked := designer.tuner.rank designer.box (← designer.tuner.probes.get) controls
  let inputs := (ranked.filter (·.1 ≥ ranked[0]!.1 - 0.01)).toList.map fun (_, probe, _) =>
    designer.problem.box.mapIdx fun i range =>
      let share := max 0 (min 1 (Decimal.nearest 0.001 (exactly ((probe.place.get! i + 1) / 2))))
      range.lower + share * (range.upper - range.lower)
  return inputs.eraseDups.take count

/-- Proves in `seconds` that no shift within `norm` works on all the `inputs`, and keeps that. If one does,
gives the best controls near it, and the inputs with the worst for that shift added. -/
private def exclude (norm : Rat) (inputs : List (List Rat)) (seconds : Float) :
    IO (Except (Option (Tuning × List (List Rat))) Unit) := do
  let claim := Claim.unsteerable designer.problem designer.problem.site norm
  match ← solveQueries (claim.queries (.holds inputs)) (← designer.within seconds) with
  | .ok certificates => return .ok (← designer.keep (.impossible norm) claim ⟨.holds inputs, certificates⟩)
  | .error (_, .refuted { point, .. }) =>
    let found := approximateAll point
    discard (designer.tuner.attack designer.box found)
    let more := (inputs ++ (← designer.worstInputs found 1)).eraseDups
    return .error (← designer.tuner.fit designer.box (.ball found.size (approximate norm)) found, more)
  | .error _ => return .error none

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
    let .error (some next) ← designer.exclude designer.maxNorm more infinity | break
    (tuning, inputs) := next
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
to work, and above `known`. Each try may take `seconds`, and the first is on `count` inputs. A try that
fails may show lesser controls that work, and those are returned. -/
private def raise (least : FloatArray) (known : Rat) (seconds : Float) (count : Nat) : IO FloatArray := do
  let mut (least, inputs) := (least, ← designer.worstInputs least count)
  let mut shares := [0.997, 0.98, 0.93, 0.8, 0.6, 0.45, 0.3, 0.1]
  for _ in [0:12] do
    let share :: lower := shares | break
    let norm := Decimal.roundDown (exactly (share * largest least)) 4
    if norm ≤ known || (← designer.left) ≤ 0 then break
    match ← designer.exclude norm inputs seconds with
    | .ok () => break
    | .error (some (tuning, more)) =>
      if tuning.works then
        least ← designer.tuner.shrink designer.box tuning.controls
        inputs ← designer.worstInputs least count
      else if inputs.length < more.length && more.length < 2 * count then inputs := more
      else shares := lower
    | .error none => shares := lower
  return least

/-- Draws the ends of the bracket together, after `decide` gave its last `controls` and whether they work.
Where they do and their proof was dear, that would more than double the wait, and is left out. -/
private def bracket (before : Option Certificate) (start controls : FloatArray) (works : Bool) : IO Unit := do
  let (entries, owed) := (← designer.entries, ← designer.owed)
  if entries.any (·.2.reason matches .fails ..) || works && dear < owed then return
  let seconds := min ((← designer.left) / 4) (1 + (← designer.checkTime (1.5 * owed)))
  let tuner := { designer.tuner with deadline := (← designer.within (3 * seconds)).deadline }
  let mut tuning : Tuning := { controls, excess := if works then 0 else infinity }
  for factor in [4.0, 64] do
    unless tuning.works do
      tuning ← tuner.seek designer.box (factor * max (approximate designer.maxNorm) (largest start)) start
  let mut least ← if tuning.works then tuner.shrink designer.box tuning.controls else pure controls
  if designer.along.isNone && (tuning.works || entries.isEmpty) then
    least ← designer.raise least (if works || entries.isEmpty then 0 else designer.maxNorm) seconds (if owed < 1.5 then 3 else 1)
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
    (goalsOf (designQueries problem problem.site (along.map fun v => v.map (· / supNorm v))) settings.decoded)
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
