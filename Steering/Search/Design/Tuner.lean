import Steering.Search.Attack
import Steering.Search.Design.Descent

/-!
# Choosing some coordinates against all the others

A few coordinates of a query's point are *controls*: a shift, or a strength. We look for controls at
which no choice of the other coordinates reaches a case. Descent lowers the cases at the worst points
known, the *probes*, and attacks then find worse ones.
-/

namespace Steering.Search

/-- A point at which a case is watched. -/
structure Probe where
  /-- The position of the case among the goals. -/
  goal : Nat
  /-- Each coordinate from -1 to 1, so that the probe grows with the box. -/
  place : FloatArray
  deriving Inhabited

/-- The controls, and how near the worst probe comes to its case there. -/
structure Tuning where
  /-- The controls. -/
  controls : FloatArray
  /-- The score plus the slack wanted, over the scale of the case. -/
  excess : Float
  deriving Inhabited

/-- No case is known to come within its slack, beyond the error of floats. -/
def Tuning.works (tuning : Tuning) : Bool := tuning.excess ≤ 1e-11

/-- One search for controls. -/
structure Tuner where
  /-- The cases to keep out of reach. -/
  goals : Array Goal
  /-- The first control's place in the point. -/
  offset : Nat
  /-- The number of controls. -/
  width : Nat
  /-- A typical size of each case's score. -/
  scales : FloatArray
  /-- By how much each case should be missed. -/
  slacks : FloatArray
  /-- The value of `IO.monoMsNow` at which to stop improving. -/
  deadline : Option Nat
  /-- The worst points known. -/
  probes : IO.Ref (Array Probe)

/-- The points within `radius` of zero in each of `width` coordinates. -/
def Region.ball (width : Nat) (radius : Float) : Region := ⟨tabulate width fun _ => -radius, tabulate width fun _ => radius⟩

/-- The goals of all the queries' cases, in order. -/
def goalsOf (queries : List Query) (decoded : Decoded := []) : Array Goal :=
  (Circuit.ofQueries queries decoded).toArray.flatMap fun circuit =>
    (Array.range circuit.cases.size).map (Goal.of circuit)

/-- Narrows the ends `good` and `bad` to within `closeness` times the larger, and gives the good one. -/
def bisect (holds : Float → BaseIO Bool) (good bad closeness : Float) : BaseIO Float := do
  let mut (good, bad) := (good, bad)
  for _ in [0:40] do
    if (good - bad).abs ≤ closeness * max good bad then break
    let middle := (good + bad) / 2
    if ← holds middle then good := middle else bad := middle
  return good

namespace Tuner

/-- A search that wants `slack` times each case's score at the middle of its box to spare. A score of
zero there is a drift that must be exactly zero, and is allowed the error of floats. -/
def new (goals : Array Goal) (offset width : Nat) (slack : Float) (deadline : Option Nat) : BaseIO Tuner := do
  let sizes := tabulate goals.size fun i => (goals[i]!.trial goals[i]!.circuit.region.center).score.abs
  return { goals, offset, width, deadline, probes := ← IO.mkRef #[]
           scales := tabulate goals.size fun i => max (sizes.get! i) (max 1e-100 (0.01 * sizes.get! 0))
           slacks := tabulate goals.size fun i =>
             if sizes.get! i < 1e-10 * sizes.get! 0 then -1e-9 * sizes.get! 0 else slack * sizes.get! i }

variable (tuner : Tuner) (region : Region)

/-- Has the deadline passed? -/
def late : BaseIO Bool := return tuner.deadline.any (· ≤ (← IO.monoMsNow))

/-- The region with the controls fixed. It need not have coordinates for them. -/
def pin (controls : FloatArray) : Region :=
  let fix (ends : FloatArray) := tabulate (max region.size (tuner.offset + tuner.width)) fun i =>
    if tuner.offset ≤ i && i < tuner.offset + tuner.width then controls.get! (i - tuner.offset) else ends.get! i
  ⟨fix region.lower, fix region.upper⟩

private def locate (probe : Probe) : FloatArray := region.clip fun i => region.middle i + region.radius i * probe.place.get! i

private def excess (goal : Nat) (score : Float) : Float := (score + tuner.slacks.get! goal) / tuner.scales.get! goal

/-- The tangent of a case's excess at a point of the pinned region, as a function of the controls. -/
def tangent (goal : Nat) (point : FloatArray) : Tangent :=
  let { circuit, case, needed } := tuner.goals[goal]!
  let values := circuit.values needed point
  let (atoms, last) := (circuit.cases[case]!, values.back!)
  let least := atoms[argmax atoms.size (-infinity) fun a => -last.get! atoms[a]!]?.getD atoms[0]!
  let seed := (zeros last.size).set! least (1 / tuner.scales.get! goal)
  let gradient := circuit.gradient values ((Array.replicate (values.size - 1) .empty).push seed)
  { point := tabulate tuner.width fun j => point.get! (tuner.offset + j), value := tuner.excess goal (last.get! least)
    slope := tabulate tuner.width fun j => gradient.get! (tuner.offset + j) }

/-- The probes with their excess and their point, the worst first. -/
def rank (probes : Array Probe) (controls : FloatArray) : Array (Float × Probe × FloatArray) :=
  let pinned := tuner.pin region controls
  let ranked := probes.map fun probe =>
    let point := locate pinned probe
    (tuner.excess probe.goal (tuner.goals[probe.goal]!.trial point).score, probe, point)
  ranked.qsort (·.1 > ·.1)

/-- Watches a case at a point of the region. -/
def watch (goal : Nat) (point : FloatArray) : BaseIO Unit :=
  let place := tabulate region.size fun i => if region.radius i > 0 then (point.get! i - region.middle i) / region.radius i else 0
  tuner.probes.modify (·.push { goal, place })

/-- Attacks the controls, and keeps the worst points found as probes. -/
def attack (controls : FloatArray) : BaseIO Tuning := do
  let pinned := tuner.pin region controls
  let ranked := tuner.rank region (← tuner.probes.get) controls
  tuner.probes.set ((ranked.extract 0 16).map (·.2.1))
  let mut worst := (ranked[0]?.map (·.1)).getD (-infinity)
  -- With many classes, few rivals are near.
  let central := (Array.range tuner.goals.size).map fun goal => { goal, place := .empty : Probe }
  let near := if central.size ≤ 6 then central else ((tuner.rank region central controls).extract 0 6).map (·.2.1)
  for index in (near.map (·.goal) ++ (ranked.extract 0 2).map (·.2.1.goal)).toList.eraseDups do
    let goal := tuner.goals[index]!
    let known := ranked.find? (·.2.1.goal == index)
    let mut trial := goal.climb pinned pinned.center 6
    if let some (_, _, point) := known then trial := trial.better (goal.climb pinned point 8 0.5)
    if trial.score > -0.3 * tuner.scales.get! index then trial := trial.better (goal.explore pinned controls.data.toList.sum.toBits.toNat)
    let excess := tuner.excess index trial.score
    if known.all (·.1 + 1e-9 < excess) then tuner.watch pinned index trial.point
    worst := max worst excess
  return { controls, excess := worst }

/-- Controls within `bounds` that work, or else the best that were found from `start`. -/
def fit (bounds : Region) (start : FloatArray) : BaseIO Tuning := do
  let mut tuning : Tuning := { controls := bounds.clip start.get!, excess := infinity }
  if (← tuner.probes.get).isEmpty then tuning ← tuner.attack region tuning.controls
  for _ in [0:12] do
    let probes ← tuner.probes.get
    let survey (controls : FloatArray) :=
      ((tuner.rank region probes controls).extract 0 6).map fun (_, probe, point) => tuner.tangent probe.goal point
    let lowest := (descend survey bounds tuning.controls (-0.02))[0]!
    tuning := { controls := lowest.point, excess := lowest.value }
    unless tuning.works do break
    tuning ← tuner.attack region tuning.controls
    if tuning.works || (← tuner.late) then break
  return tuning

/-- Controls of nearly least norm that work, given some that do. -/
def shrink (controls : FloatArray) : BaseIO FloatArray := do
  let best ← IO.mkRef controls
  discard <| bisect (good := largest controls) (bad := 0) (closeness := 0.002) fun norm => do
    if ← tuner.late then return false
    let last ← best.get
    let tuning ← tuner.fit region (.ball tuner.width norm) (addScaled (zeros last.size) (norm / largest last) last)
    if tuning.works then best.set tuning.controls
    return tuning.works
  -- The norm does not count the smaller entries, but a reader does.
  let best ← best.get
  let norm := largest best
  let sparse := tabulate best.size fun j => if (best.get! j).abs < 0.999 * norm then 0 else best.get! j
  return if (← tuner.attack region sparse).works then sparse else best

end Tuner
end Steering.Search
