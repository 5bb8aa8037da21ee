import Steering.Search.Decimal
import Steering.Search.Design.Tuner

/-!
# Where on the axis of strengths to try proofs

Selectivity is not monotone in strength. So attacks sample the whole axis, descent looks for a window
between each two samples that fail, and bisection only finds an edge between one that works and one that
fails. A failure between two that work is for the prover to find.
-/

namespace Steering.Search

/-- The strengths of one intervention, as attacks see them. -/
structure Axis where
  /-- Its one control is the strength. -/
  tuner : Tuner
  /-- The inputs, and the other strengths. -/
  region : Region
  /-- Strengths are multiples of this where they can be. -/
  unit : Rat

/-- What attacks suggest. -/
structure Outline where
  /-- The stretches on which they found no failure. -/
  stretches : Array Interval := #[]
  /-- The failing strengths next to those. -/
  edges : Array Rat := #[]
  /-- The other failing samples. -/
  failures : Array Rat := #[]

namespace Axis
variable (axis : Axis)

/-- The multiple of the unit nearest to `strength`. -/
def snap (strength : Rat) : Rat := Decimal.nearest axis.unit strength

private def controls (strength : Rat) : FloatArray := approximateAll [strength]

/-- Does the strength withstand an attack? -/
def works (strength : Rat) : BaseIO Bool := return (← axis.tuner.attack axis.region (controls strength)).works

/-- The worst point known at this strength, after an attack. -/
def worst (strength : Rat) : BaseIO FloatArray := do
  discard (axis.works strength)
  return (axis.tuner.rank axis.region (← axis.tuner.probes.get) (controls strength))[0]!.2.2

/-- Neighbours between `good` and `bad`, of which the first works and the second fails. -/
partial def edge (good bad : Rat) : BaseIO (Rat × Rat) := do
  let middle := axis.snap ((good + bad) / 2)
  if (middle - good) * (bad - middle) ≤ 0 || (← axis.tuner.late) then return (good, bad)
  if ← axis.works middle then edge middle bad else edge good middle

/-- The axis with ever finer units, for a window that is narrower than its own. -/
private def refinements : List Axis := (List.range 16).map fun k => { axis with unit := axis.unit / 10 ^ k }

/-- A strength that works between two that fail. -/
private def window (low high : Rat) : BaseIO (Option Rat) := do
  let tuning ← axis.tuner.fit axis.region (.ofBox [⟨low, high⟩]) (controls ((low + high) / 2))
  unless tuning.works do return none
  let found := exactly (tuning.controls.get! 0)
  (axis.refinements.map (·.snap found)).eraseDups.findM? fun strength =>
    pure (low < strength && strength < high : Bool) <&&> axis.works strength

/-- The outline given by samples in increasing order, each with whether it works. -/
def outline (samples : List (Rat × Bool)) : BaseIO Outline := do
  let mut outline : Outline := { failures := (samples.filter (!·.2)).toArray.map (·.1) }
  let mut start := samples.head!.1
  for (low, before) in samples, (high, after) in samples.tail do
    if before == after then continue
    let (good, bad) := if before then (low, high) else (high, low)
    let fine := (axis.refinements.find? (·.snap good == good)).filter (·.unit < axis.unit)
    let (good, bad) ← (fine.elim axis fun fine => { fine with unit := fine.unit / 100 }).edge good bad
    outline := { outline with edges := outline.edges.push bad }
    if before then outline := { outline with stretches := outline.stretches.push ⟨start, good⟩ } else start := good
  if let some (last, true) := samples.getLast? then
    outline := { outline with stretches := outline.stretches.push ⟨start, last⟩ }
  return outline

/-- The outline of a whole range. Windows are dear to look for and rare, so that stops at the time `windowsBy`. -/
def survey (range : Interval) (windowsBy : Option Nat) : BaseIO Outline := do
  let cells := 12
  let inner := (List.range' 1 (cells - 1)).map fun (i : Nat) => axis.snap (range.lower + (range.upper - range.lower) * i / cells)
  let hasty := { axis with tuner.deadline := windowsBy }
  let mut samples : Array (Rat × Bool) := #[]
  for strength in (range.lower :: inner.filter (fun s => range.lower < s && s < range.upper) ++ [range.upper]).eraseDups do
    if !samples.isEmpty && (← axis.tuner.late) then break
    let works ← axis.works strength
    if let (some (last, false), false, false) := (samples.back?, works, ← hasty.tuner.late) then
      if let some between ← hasty.window last strength then samples := samples.push (between, true)
    samples := samples.push (strength, works)
  axis.outline samples.toList

end Axis
end Steering.Search
