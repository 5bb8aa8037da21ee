import Steering.Search.Circuit

/-!
# Looking for counterexamples

Projected gradient ascent on the least atom of a case, and random starts for it.
-/

namespace Steering.Search

/-- One case of a circuit. -/
structure Goal where
  /-- The circuit. -/
  circuit : Circuit
  /-- The position of the case. -/
  case : Nat
  /-- The nodes that it reads. -/
  needed : Array Bool
  deriving Inhabited

/-- A point, with how near it comes to a case. -/
structure Trial where
  /-- The point. -/
  point : FloatArray := .empty
  /-- The least of the atoms and of the required neurons that are negative. -/
  score : Float := -infinity
  /-- A size below which floats cannot tell the score from zero. -/
  blur : Float := 0
  deriving Inhabited

/-- The trial with the greater score. -/
def Trial.better (a b : Trial) : Trial := if b.score > a.score || a.point.isEmpty then b else a

/-- Is the case reached, beyond doubt? -/
def Trial.succeeds (trial : Trial) : Bool := trial.score > trial.blur

/-- A number in `[0, 1)` that looks random, by Steele, Lea and Flood's SplitMix64. -/
def random (seed i : Nat) : Float :=
  let z := (seed.toUInt64 <<< 32 + i.toUInt64 + 1) * 0x9E3779B97F4A7C15
  let z := (z ^^^ z >>> 30) * 0xBF58476D1CE4E5B9
  let z := (z ^^^ z >>> 27) * 0x94D049BB133111EB
  ((z ^^^ z >>> 31) >>> 11).toFloat / 9007199254740992

namespace Goal

/-- The goal of reaching this case. -/
def of (circuit : Circuit) (case : Nat) : Goal := { circuit, case, needed := circuit.ancestors #[case] }

/-- The size of the numbers whose rounding reaches the last node. It is the largest value of any node, unless
the matrices after that node shrink it, as they do in a network with tiny outputs. -/
private def scaleOf (circuit : Circuit) (values : Array FloatArray) : Float :=
  let sizes := tabulate values.size (largest values[·]!)
  let top := largest sizes
  let scales := foldRange values.size sizes fun scales k => match circuit.gates[k]! with
    | .layer layer =>
      let read := sumBy layer.gains.size fun t => layer.gains[t]!.2 * scales.get! layer.gains[t]!.1
      scales.set! k (max (scales.get! k) (min top read))
    | _ => scales
  max 1e-200 (scales.get! (values.size - 1))

/-- The neurons that must not be negative, as a node and a place in it: the atoms, and those of the
required ones that clearly are. -/
private def conditions (goal : Goal) (values : Array FloatArray) : Array (Nat × Nat) :=
  goal.circuit.gates.foldl (init := goal.circuit.cases[goal.case]!.map (values.size - 1, ·)) fun
    | found, .require source width =>
      let blur := 1e-12 * maxBy values.size 1e-200 (largest values[·]!)
      foldRange width found fun found i => if values[source]!.get! i < -blur then found.push (source, i) else found
    | found, _ => found

private def judge (goal : Goal) (point : FloatArray) (values : Array FloatArray) : Trial :=
  let conditions := goal.conditions values
  { point, blur := 1e-12 * scaleOf goal.circuit values
    score := -maxBy conditions.size (-1e308) fun c => -values[conditions[c]!.1]!.get! conditions[c]!.2 }

/-- How near the point comes. -/
def trial (goal : Goal) (point : FloatArray) : Trial :=
  goal.judge point (goal.circuit.values goal.needed point)

/-- The best point on a climb of `steps` steps inside the region. The first is `pace` times its radius,
and they shrink to a fiftieth of that. -/
def climb (goal : Goal) (region : Region) (start : FloatArray) (steps : Nat) (pace : Float := 1) :
    Trial := Id.run do
  let mut best : Trial := {}
  let mut point := region.clip start.get!
  let mut momentum := zeros region.size
  for step in [0:steps] do
    let values := goal.circuit.values goal.needed point
    let trial := goal.judge point values
    best := best.better trial
    let some (node, i) := (goal.conditions values).find? fun (node, i) => values[node]!.get! i ≤ trial.score
      | break
    let seeds := (Array.replicate values.size .empty).set! node ((zeros values[node]!.size).set! i 1)
    let gradient := goal.circuit.gradient values seeds
    momentum := addScaled gradient 0.5 momentum
    let length := pace * Float.pow 0.02 (toFloat step / toFloat steps)
    let next := region.clip fun i =>
      let slope := momentum.get! i
      point.get! i + (if slope > 0 then length else if slope < 0 then -length else 0) * region.radius i
    if largest (addScaled next (-1) point) == 0 then return best
    point := next
  return best.better (goal.trial point)

/-- A climb from the best of some random points. Depending on the seed, few or most of their coordinates
lie on the region's faces, where ReLU networks tend to have their extremes. -/
def explore (goal : Goal) (region : Region) (seed : Nat) : Trial :=
  let samples := if region.size ≤ 16 then 100 else 2
  let stretch := Float.pow 2 (toFloat (seed % 4))
  let start := foldRange samples ({} : Trial) fun best sample => best.better <| goal.trial <|
    region.clip fun i =>
      region.middle i + region.radius i * stretch * (2 * random seed (sample * region.size + i) - 1)
  goal.climb region start.point 24 (if region.size ≤ 16 then 0.3 else 1)

end Goal
end Steering.Search
