import Steering.Search.Cost
import Steering.Search.Simplex
import Steering.Search.Matrix

/-!
# What a certificate costs

The search writes its numbers with `draftBits` bits after the point, and keeps a ledger from which the
final precision and the kernel's time follow.
-/

namespace Steering.Search

/-- The bits after the point of a certificate in the making. -/
def draftBits : Nat := 56

/-- A number of a certificate in the making. -/
def draft (x : Float) : Nat :=
  if x < 128 then (x * 72057594037927936).toUInt64.toNat else (toFixed draftBits x).toNat

/-- What a part of a certificate needs. -/
structure Ledger where
  /-- The kernel's estimated time. -/
  seconds : Float := 0
  /-- The greatest weight, coefficient, radius or neuron. -/
  largest : Float := 1
  /-- The greatest sum of a combination's multipliers. -/
  multipliers : Float := 0
  /-- The most variables of a box. -/
  variables : Nat := 0
  /-- The greatest ratio of a leaf's rounding error, in units of the last place, to its slack. -/
  strain : Float := 1
  /-- The same for the dead ReLUs and their distance from zero. -/
  clearance : Float := 1
  /-- For each case, the least margin by which its atoms are missed; absent if there is none yet. -/
  margins : FloatArray := .empty
  deriving Inhabited

/-- The margin of a case. -/
def Ledger.margin (ledger : Ledger) (case : Nat) : Float :=
  if case < ledger.margins.size then ledger.margins.get! case else infinity

instance : Append Ledger where
  append a b :=
    { seconds := a.seconds + b.seconds, largest := max a.largest b.largest
      multipliers := max a.multipliers b.multipliers, variables := max a.variables b.variables
      strain := max a.strain b.strain, clearance := max a.clearance b.clearance
      margins := tabulate (max a.margins.size b.margins.size) fun c => min (a.margin c) (b.margin c) }

/-- A simplex's multipliers, as a certificate states them. -/
structure Proof where
  /-- The multipliers of the pass's facts. -/
  combination : Combination := .done
  /-- Those of the assumptions, the newest first. -/
  multipliers : List Nat := []
  /-- The kernel's estimated time. -/
  seconds : Float := 0
  /-- Their sum. -/
  total : Float := 0
  /-- The greatest coefficient of the bound. -/
  steepness : Float := 0
  /-- How far rounding may move the bound, in units of the last place. -/
  noise : Float := 0
  deriving Inhabited

/-- The multipliers times `factor`, where the pass has `known` slots and assumptions take the others of
the `slots`. -/
def Simplex.proof (s : Simplex) (program : Program) (known : Nat) (slots := known) (factor : Float := 1) : Proof :=
  let count := s.active.size
  let row (q : Nat) := program.rows[s.active[q]!]!
  let value (q : Nat) := if s.multipliers.get! q > 1e-14 then s.multipliers.get! q * factor else 0
  let byFact := foldRange count (zeros (2 * slots)) fun sum q => bump sum (row q).fact (value q)
  let terms := foldRange (2 * known) [] fun terms fact =>
    if byFact.get! fact == 0 then terms else (2 * (known - 1 - fact / 2) + fact % 2, draft (byFact.get! fact)) :: terms
  { combination := .ofList terms, total := sumBy count value
    multipliers := foldRange (slots - known) [] fun older i => draft (byFact.get! (2 * (known + i))) :: older
    seconds := Price.combination + Price.multiplier * toFloat (terms.length + 2 * (slots - known))
    noise := sumBy count fun q => value q * (row q).noise + (row q).size / 2 }

end Steering.Search
