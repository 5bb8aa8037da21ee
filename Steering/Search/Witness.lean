import Steering.Search.Attack
import Steering.Search.Evaluate
import Steering.Search.Outcome

/-!
# Exact witnesses

Turns a point in floats into one with short rational coordinates inside the exact box.
-/

namespace Steering.Search

private def clamp (range : Interval) (q : Rat) : Rat := max range.lower (min range.upper q)

/-- The multiple of `1 / steps` nearest to `x` in the interval, or else an end of it. -/
private def snap (steps : Nat) (range : Interval) (x : Float) : Rat :=
  let nearest := (exactly x * steps + 1 / 2).floor
  clamp range (mkRat (max (range.lower * steps).ceil (min (range.upper * steps).floor nearest)) steps)

/-- The float32 nearest to `x` in the interval, or else an end of it. -/
private def snapSingle (range : Interval) (x : Float) : Rat :=
  let single := x.toFloat32
  let near := [single, .ofBits (single.toBits + 1), .ofBits (single.toBits - 1)].filter (·.isFinite)
  ((near.map (exactly ·.toFloat)).find? fun q => clamp range q == q).getD (clamp range (exactly x))

/-- An end of the interval if `x` is all but there, and else `x` to `digits` decimal places. -/
private def snapDecimal (digits : Nat) (range : Interval) (x : Float) : Rat :=
  let near (q : Rat) := (approximate q - x).abs ≤ 1e-14 * x.abs
  if near range.lower then range.lower else if near range.upper then range.upper
  else snap (10 ^ digits) range x

/-- The point, exactly, inside the box. -/
def exactPoint (box : Box) (x : FloatArray) : List Rat :=
  box.zipWith (fun range x => clamp range (exactly x)) x.toList

/-- A short witness near a trial that succeeds. It is a float32 point if one near it succeeds too. -/
def Goal.witness (goal : Goal) (trial : Trial) : Witness :=
  let box := goal.circuit.query.box
  let attempt (share : Float) (round : Interval → Float → Rat) : Option (List Rat) :=
    let point := box.zipWith round trial.point.toList
    let rounded := goal.trial (approximateAll point)
    if rounded.succeeds && rounded.score ≥ share * trial.score then point else none
  let short (bits : Nat) (range : Interval) (x : Float) :=
    snapSingle range (approximate (snap (2 ^ bits) range x))
  let point := [2, 4, 8, 12, 16].findSome? (attempt 0.5 <| short ·) <|> attempt 0 snapSingle <|>
    [9, 12, 15].findSome? (attempt 0 <| snapDecimal ·)
  { case := goal.case, point := point.getD (exactPoint box trial.point) }

/-- Does the point reach the case, in exact arithmetic? -/
def reaches (query : Query) (witness : Witness) : Bool := Id.run do
  let mut values : Array (List Rat) := #[]
  for node in query.nodes do
    match node with
    | .input offset width => values := values.push ((witness.point.drop offset).take width)
    | .require source width =>
      if (values[source]!.take width).any (· < 0) then return false
      values := values.push []
    | .block block _ => values := values.push (evaluateBlock block values)
  return (query.cases.getD witness.case []).all fun atom =>
    let value := values.back![atom.index]!
    if atom.strict then 0 < value else 0 ≤ value

/-- A witness near a trial whose score floats cannot tell from zero. -/
def Goal.tie? (goal : Goal) (trial : Trial) : Option Witness :=
  let box := goal.circuit.query.box
  let points := [3, 9].map (fun digits => box.zipWith (snapDecimal digits) trial.point.toList) ++
    [exactPoint box trial.point]
  (points.eraseDups.map (Witness.mk goal.case)).find? fun witness =>
    (goal.trial (approximateAll witness.point)).score ≥ -trial.blur && reaches goal.circuit.query witness

end Steering.Search
