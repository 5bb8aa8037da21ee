import Steering.Search.Vector

/-!
# Linear programs

A dual simplex method for `max objective(x)` over `x ∈ [-1, 1]ⁿ` with every row at least zero. It keeps
only the *active* rows, which are few, and the inverse of their matrix on as many *basic* variables.
Every iterate gives a bound with multipliers that prove it, so it may stop at any time, and it goes on
from where it was when a row is added.
-/

namespace Steering.Search

/-- `scale · base·x + own · x[index] + center`. A ReLU, its sum and its facts all share one `base`. -/
structure Affine where
  /-- The dense part. -/
  base : FloatArray := .empty
  /-- The factor on it. -/
  scale : Float := 1
  /-- One more variable. -/
  index : Nat := 0
  /-- The factor on that. -/
  own : Float := 0
  /-- The constant term. -/
  center : Float := 0
  deriving Inhabited

namespace Affine

/-- The value at `x`, given `base·x`. -/
@[inline] def valueWith (f : Affine) (product : Float) (x : FloatArray) : Float :=
  f.scale * product + f.own * x.get! f.index + f.center

/-- The value at `x`. -/
def value (f : Affine) (x : FloatArray) : Float := f.valueWith (dot f.base x) x

/-- The coefficient of variable `j`. -/
@[inline] def coefficient (f : Affine) (j : Nat) : Float :=
  let dense := if j < f.base.size then f.scale * f.base.get! j else 0
  if j == f.index then dense + f.own else dense

/-- Those of the first `n` variables. -/
def coefficients (f : Affine) (n : Nat) : FloatArray := bump (addScaled (zeros n) f.scale f.base) f.index f.own

/-- The greatest distance from `center`. -/
def spread (f : Affine) : Float := f.scale.abs * norm f.base + f.own.abs

/-- The greatest value. -/
def peak (f : Affine) : Float := f.center + f.spread

/-- The greatest coefficient, if each variable but the first is rescaled to one of the `radii`. -/
def steepness (f : Affine) (radii : FloatArray) : Float :=
  let own := if f.own == 0 || f.index == 0 then 0 else f.own.abs / radii.get! f.index
  maxBy f.base.size own fun j => if j == 0 then 0 else (f.scale * f.base.get! j).abs / radii.get! j

/-- `factor · f + shift`. -/
def map (f : Affine) (factor shift : Float) : Affine :=
  { f with scale := factor * f.scale, own := factor * f.own, center := factor * f.center + shift }

/-- `sum` plus the coefficients of `Σ factor i · term i` over `i < n`. -/
@[inline] def addAll (sum : FloatArray) (n : Nat) (factor : Nat → Float) (term : Nat → Affine) :
    FloatArray :=
  let sum := combine sum n (fun i => factor i * (term i).scale) (term · |>.base)
  foldRange n sum fun sum i => bump sum (term i).index (factor i * (term i).own)

end Affine

/-- An affine function that is at least zero. -/
structure Row where
  /-- The function. -/
  affine : Affine
  /-- The position of its base in `Program.bases`. -/
  shared : Nat
  /-- Its name in a certificate: twice its slot, counted from the oldest, plus one for a second fact. -/
  fact : Nat
  /-- The violated row with the greatest violation times this is taken first. -/
  priority : Float
  /-- How far rounding may move it, in units of the certificate's last place. -/
  noise : Float
  /-- A bound on its absolute value. -/
  size : Float
  /-- May the opening sweep use it to cancel its own variable, which no earlier row may hold? -/
  preferred : Bool := false
  deriving Inhabited

/-- The constraints of a linear program. -/
structure Program where
  /-- The number of variables. -/
  variables : Nat
  /-- The distinct bases of the rows. -/
  bases : Array FloatArray := #[]
  /-- The rows. -/
  rows : Array Row := #[]
  deriving Inhabited

/-- Whether a simplex can go on. -/
inductive Status where
  /-- The bound may still fall. -/
  | running
  /-- The point meets every row, so the bound is the maximum. -/
  | optimal
  /-- No point meets every row. The multipliers are final. -/
  | infeasible
  deriving DecidableEq, Inhabited

/-- An iterate. The objective plus `Σ multipliers · active rows` is at most `bound` on the cube. -/
structure Simplex where
  /-- Where the active rows are zero and each other variable is at its `side`. -/
  point : FloatArray
  /-- The coefficients of that sum. -/
  reduced : FloatArray
  /-- The sign of each coefficient, and zero for a basic variable. -/
  sides : FloatArray
  /-- The active rows. -/
  active : Array Nat := #[]
  /-- One for each active row, none negative. -/
  multipliers : FloatArray := .empty
  /-- The basic variables. -/
  basic : Array Nat := #[]
  /-- A row for each basic variable, and a column for each active row. -/
  inverse : Array FloatArray := #[]
  /-- The bound. -/
  bound : Float
  /-- Whether it can go on. -/
  status : Status := .running
  deriving Inhabited

namespace Simplex

/-- The sweep over the rows before `i`: the sum's coefficients, the rows used and their multipliers. -/
private def sweepFrom (rows : @& Array Row) (floor : Float) (reduced : FloatArray) (active : Array Nat)
    (factors : FloatArray) : (i : Nat) → FloatArray × Array Nat × FloatArray
  | 0 => (reduced, active, factors)
  | i + 1 =>
    let affine := rows[i]!.affine
    let factor := if rows[i]!.preferred then -reduced.get! affine.index / affine.own else 0
    if factor * affine.own.abs > floor then
      let factors := factors.set! active.size factor
      let reduced := (addScaled reduced (factor * affine.scale) affine.base).set! affine.index 0
      sweepFrom rows floor reduced (active.push i) factors i
    else sweepFrom rows floor reduced active factors i

/-- CROWN's backward pass: from the last row to the first, each preferred one cancels its own variable
if that lowers the bound and the coefficient is above `floor`. The result must be `factored` to go on. -/
def sweep (program : Program) (objective : Affine) (floor : Float := 0) : Simplex := Id.run do
  let (reduced, active, factors) := sweepFrom program.rows floor (objective.coefficients program.variables)
    (.emptyWithCapacity program.bases.size) (zeros program.bases.size) program.rows.size
  let rows := active.reverse
  let multipliers := tabulate rows.size fun q => factors.get! (rows.size - 1 - q)
  let basic := rows.map (program.rows[·]!.affine.index)
  let sides := basic.foldl (·.set! · 0) (tabulate reduced.size fun j => if reduced.get! j < 0 then -1 else 1)
  let constants := sumBy rows.size fun q => multipliers.get! q * program.rows[rows[q]!]!.affine.center
  return { point := sides, reduced, sides, active := rows, multipliers, basic
           bound := objective.center + norm reduced + constants }

/-- Completes a sweep with its point and inverse. Its matrix is triangular. -/
def factored (s : Simplex) (program : Program) : Simplex :=
  let k := s.active.size
  let row (p : Nat) := program.rows[s.active[p]!]!.affine
  let point := foldRange k s.point fun point p => point.set! s.basic[p]! (-(row p).value point / (row p).own)
  let inverse := foldRange k (Array.emptyWithCapacity k) fun inverse p =>
    let f := row p
    let lower := combine (zeros p) p (fun r => -f.coefficient s.basic[r]! / f.own) (inverse[·]!)
    inverse.push ((addScaled (zeros k) 1 lower).set! p (1 / f.own))
  { s with point, inverse }

/-- For each variable, the size of its coefficient before an active row of its own cancelled it. -/
def exposure (s : Simplex) (program : Program) : FloatArray :=
  foldRange s.active.size (tabulate s.reduced.size fun j => (s.reduced.get! j).abs) fun sum q =>
    let f := program.rows[s.active[q]!]!.affine
    bump sum f.index (s.multipliers.get! q * f.own.abs)

/-- The end of a step along a ray of multipliers. -/
private structure Stride where
  length : Float
  gain : Float
  /-- The variables whose coefficients change sign on the way. -/
  flipped : Array Nat
  /-- The variable whose coefficient ends at zero, if that is what ends the step. -/
  entering : Option Nat
  deriving Inhabited

/-- Passes the `times` at which the `candidates` change sign, in order, while the bound still falls
and no further than `limit`. -/
private partial def walk (candidates : Array Nat) (times direction : FloatArray)
    (limit length gain rate : Float) (flipped : Array Nat) : Stride :=
  let next := argmax times.size (-limit) fun i => -times.get! i
  if next == times.size then ⟨limit, gain + rate * (limit - length), flipped, none⟩ else
  let j := candidates[next]!
  let time := times.get! next
  let gain := gain + rate * (time - length)
  let slower := rate - 2 * (direction.get! j).abs
  if slower ≤ 1e-9 * rate then ⟨time, gain, flipped, some j⟩
  else walk candidates (times.set! next infinity) direction limit time gain slower (flipped.push j)

/-- The best step along a ray on which `reduced` changes by `direction`, and the bound falls at
`rate`. -/
private def stride (reduced sides direction : FloatArray) (limit rate : Float) : Stride :=
  let tiny := 1e-11 * largest direction
  let candidates := foldRange sides.size (Array.emptyWithCapacity sides.size) fun found j =>
    let speed := -sides.get! j * direction.get! j
    if speed > tiny && (reduced.get! j).abs < limit * speed then found.push j else found
  let times := tabulate candidates.size fun i =>
    let j := candidates[i]!
    (reduced.get! j / direction.get! j).abs
  walk candidates times direction limit 0 0 rate #[]

/-- The inverse after active row `q` gives way to a row that is `-Σ weights · active rows` on the basic
variables. -/
private def exchange (inverse : Array FloatArray) (weights : FloatArray) (q : Nat) :
    Array FloatArray :=
  let pivot := weights.get! q
  inverse.map fun row =>
    let factor := -row.get! q / pivot
    if factor == 0 then row else (addScaled row factor weights).set! q factor

/-- The inverse after a variable with this `column` turns basic, held by an active row of its own. -/
private def border (inverse : Array FloatArray) (column : FloatArray) : Array FloatArray :=
  let k := column.size
  let products := dots inverse column
  (inverse.mapIdx fun p row => extend row k (-products.get! p)).push ((zeros (k + 1)).set! k 1)

private def swapPop {α : Type} [Inhabited α] (items : Array α) (i : Nat) : Array α :=
  (items.set! i items.back!).pop

/-- Raises the multiplier of a constraint `violated ≥ 0` as far as pays. It is row `entering`, or else
the bound on the basic variable at position `leaving`. `values` are the rows' at the point. -/
private def pivot (s : Simplex) (program : Program) (values : FloatArray) (violated : Affine)
    (entering : Option Nat) (leaving : Nat) (cutoff : Float) : Simplex := Id.run do
  let ⟨point, reduced, sides, active, multipliers, basic, inverse, bound, _⟩ := s
  let k := active.size
  let row (q : Nat) := program.rows[active[q]!]!.affine
  let weights := mix k (tabulate k fun p => -violated.coefficient basic[p]!) inverse
  let direction := Affine.addAll (violated.coefficients point.size) k weights.get! row
  let tiny := -1e-11 * largest weights
  let time (q : Nat) :=
    if weights.get! q < tiny then max 0 (multipliers.get! q) / -weights.get! q else infinity
  let blocking := argmax k (-infinity) (-time ·)
  let violation := violated.value point
  let step := stride reduced sides direction (if blocking < k then time blocking else infinity)
    (-violation)
  if step.length == infinity then
    let rate := -violation - 2 * sumBy step.flipped.size fun i => (direction.get! step.flipped[i]!).abs
    let passed := maxBy step.flipped.size 0 fun i =>
      (reduced.get! step.flipped[i]! / direction.get! step.flipped[i]!).abs
    let length := passed + 2 * (bound - cutoff) / rate
    let multipliers := addScaled multipliers length weights
    return { point, reduced, sides, status := .infeasible, bound := 2 * cutoff - bound
             active := active ++ entering.toArray
             multipliers := if entering.isSome then extend multipliers k length else multipliers }
  let mut multipliers := addScaled multipliers step.length weights
  let mut reduced := addScaled reduced step.length direction
  let mut (point, sides, basic, inverse, weights) := (point, sides, basic, inverse, weights)
  for j in step.flipped do
    sides := sides.set! j (-sides.get! j)
    point := point.set! j (sides.get! j)
  let moved (f : Affine) := 2 * sumBy step.flipped.size fun i =>
    f.coefficient step.flipped[i]! * sides.get! step.flipped[i]!
  let mut residuals := tabulate k fun q => values.get! active[q]! + moved (row q)
  let residual := violation + moved violated
  let mut q := blocking
  let mut active := active
  if let some j := step.entering then
    inverse := border inverse (tabulate k fun q => (row q).coefficient j)
    weights := weights.push (-direction.get! j)
    (basic, active, q) := (basic.push j, active.push 0, k)
    (multipliers, residuals) := (extend multipliers k 0, residuals.push 0)
    (sides, reduced) := (sides.set! j 0, reduced.set! j 0)
  inverse := exchange inverse weights q
  let shifts := dots inverse (residuals.set! q residual)
  point := foldRange basic.size point fun point p => bump point basic[p]! (-shifts.get! p)
  if let some index := entering then
    (active, multipliers) := (active.set! q index, multipliers.set! q step.length)
  else
    let j := violated.index
    (sides, point) := (sides.set! j (-violated.own), point.set! j (-violated.own))
    reduced := reduced.set! j (-violated.own * step.length)
    let last := active.size - 1
    (basic, active, multipliers) := (swapPop basic leaving, swapPop active q, retire multipliers q last)
    inverse := (swapPop inverse leaving).map (retire · q last)
  return { point, reduced, sides, active, multipliers, basic, inverse, bound := bound - step.gain }

/-- Takes up to `fuel` steps, and stops once the bound is below `cutoff`. -/
def run (s : Simplex) (program : Program) (cutoff : Float) : (fuel : Nat) → Simplex
  | 0 => s
  | fuel + 1 =>
    if s.bound < cutoff || s.status != .running then s else
    let products := dots program.bases s.point
    let values := tabulate program.rows.size fun i =>
      let row := program.rows[i]!
      row.affine.valueWith (products.get! row.shared) s.point
    let excess (p : Nat) := (s.point.get! s.basic[p]!).abs - 1
    let values' := foldRange s.active.size values fun v q => v.set! s.active[q]! 0
    let urgency (i : Nat) := -values'.get! i * program.rows[i]!.priority
    let i := argmax values.size 1e-8 urgency
    let p := argmax s.basic.size (if i < values.size then urgency i else 1e-8) excess
    if p < s.basic.size then
      let index := s.basic[p]!
      let wall : Affine := { index, own := if s.point.get! index < 0 then 1 else -1, center := 1 }
      run (s.pivot program values wall none p cutoff) program cutoff fuel
    else if i < values.size then
      run (s.pivot program values program.rows[i]!.affine (some i) 0 cutoff) program cutoff fuel
    else { s with status := .optimal }

/-- The iterate, ready for a program that has gained rows. -/
def resume (s : Simplex) : Simplex := if s.status == .optimal then { s with status := .running } else s

/-- The objective plus the multiples of the active rows, computed afresh: the steps gather rounding
errors. -/
def sum (s : Simplex) (program : Program) (objective : Affine) : Affine :=
  let factor (q : Nat) := max 0 (s.multipliers.get! q)
  let row (q : Nat) := program.rows[s.active[q]!]!.affine
  { base := Affine.addAll (objective.coefficients program.variables) s.active.size factor row
    center := objective.center + sumBy s.active.size fun q => factor q * (row q).center }

end Simplex
end Steering.Search
