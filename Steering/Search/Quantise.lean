import Steering.Search.Ledger
import Steering.Search.Circuit

/-!
# From a draft to a certificate

Picks the precision that the ledger calls for, and rounds the draft's numbers to it.
-/

namespace Steering.Search

/-- The least `n` with `x < 2 ^ n`. -/
private def bitsFor (x : Float) : Nat := x.frExp.2.toNat

/-- The share of each margin that is kept for rounding, as a power of a half. A tree stops as soon as it
closes, so its margins say little, and half of them buy shorter numbers. -/
private def reserve : Boxes → Nat
  | .leaf _ cases => if cases.all (· matches .leaf ..) then 6 else 1
  | .split .. => 1

/-- The precision that should do, with `extra` more bits after the point and half as many before it. -/
private def precisionFor (boxes : Boxes) (ledger : Ledger) (circuit : Circuit) (extra : Nat) : Precision :=
  let integer := bitsFor (1.01 * max ledger.largest circuit.largest) + extra / 2
  let widest := circuit.query.nodes.foldl (max · ·.width) ledger.variables
  { fraction := max (bitsFor ledger.strain + reserve boxes) (bitsFor ledger.clearance) + 2 + extra, integer
    headroom := max (widest.log2 + 1) (bitsFor (1.01 * ledger.multipliers) - integer) }

section
variable (round : Nat → Nat)

private def roundCombination : Combination → Combination
  | .done => .done
  | .terms i a j b k c l d rest => .terms i (round a) j (round b) k (round c) l (round d) (roundCombination rest)

private def roundStep (step : Step) : Step :=
  { shape := if let .relax slope := step.shape then .relax (round slope) else step.shape
    lower := roundCombination round step.lower, upper := roundCombination round step.upper }

private def roundBranches : Branches → Branches
  | .leaf combination multipliers => .leaf (roundCombination round combination) (multipliers.map round)
  | .split kink inactive active => .split kink (roundBranches inactive) (roundBranches active)

private def roundBoxes : Boxes → Boxes
  | .leaf plan cases =>
    .leaf { radii := plan.radii.map round, steps := plan.steps.map (·.map (roundStep round)) }
      (cases.map (roundBranches round))
  | .split index cut below above =>
    .split index (cut.sign * round cut.natAbs) (roundBoxes below) (roundBoxes above)

end

/-- The certificate for the tree, with `extra` more bits than should be needed. -/
def quantise (boxes : Boxes) (ledger : Ledger) (circuit : Circuit) (extra : Nat) : Rounded.Certificate :=
  let precision := precisionFor boxes ledger circuit extra
  let fraction := precision.fraction
  let round (n : Nat) :=
    if fraction < draftBits then (n >>> (draftBits - fraction - 1) + 1) / 2 else n <<< (fraction - draftBits)
  { precision, boxes := roundBoxes round boxes
    spare := (List.range circuit.cases.size).map fun case =>
      let margin := if ledger.margin case < infinity then min ledger.largest (ledger.margin case) else 0
      (toFixed fraction (margin - margin.scaleB (-reserve boxes))).toNat }

end Steering.Search
