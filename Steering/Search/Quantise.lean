import Steering.Search.Ledger
import Steering.Search.Circuit

/-!
# From a draft to a certificate

Picks the precision that the ledger calls for, and rounds the draft's numbers to it.
-/

namespace Steering.Search

/-- The least `n` with `x < 2 ^ n`. -/
private def bitsFor (x : Float) : Nat := x.frExp.2.toNat

/-- The precision that should do, with `extra` more bits after the point and half as many before it. -/
def Ledger.precision (ledger : Ledger) (circuit : Circuit) (extra : Nat) : Precision :=
  -- The ledger sees whole sums, and a part of a sum can be larger.
  let integer := bitsFor (1.01 * max ledger.largest circuit.largest) + extra / 2
  let widest := circuit.query.nodes.foldl (max · ·.width) ledger.variables
  { fraction := bitsFor ledger.strain + 6 + extra, integer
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

/-- The certificate in this precision. It claims all but a sixty-fourth of each margin. -/
def quantise (boxes : Boxes) (ledger : Ledger) (cases : Nat) (precision : Precision) :
    Rounded.Certificate :=
  let fraction := precision.fraction
  let round (n : Nat) :=
    if fraction < draftBits then (n >>> (draftBits - fraction - 1) + 1) / 2 else n <<< (fraction - draftBits)
  { precision, boxes := roundBoxes round boxes
    spare := (List.range cases).map fun case =>
      let margin := if ledger.margin case < infinity then min ledger.largest (ledger.margin case) else 0
      (toFixed fraction (margin * 63 / 64)).toNat }

end Steering.Search
