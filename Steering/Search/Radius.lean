import Steering.Search.Clock
import Steering.Search.Decimal
import Steering.Search.Solve

/-!
# The largest radius

Attacks bring the refuted end down, and proofs climb towards it. Each proof may cost a few times the
one before, so the last is the dearest that the kernel can still check in time.
-/

namespace Steering.Search

/-- What is known of the largest radius at which all the queries are impossible. -/
structure Bracket where
  /-- A radius, with a certificate for each of its queries. -/
  certified : Option (Rat × List Rounded.Certificate) := none
  /-- A smaller radius with far cheaper certificates, if the kernel might be too slow for those above. -/
  fallback : Option (Rat × List Rounded.Certificate) := none
  /-- A radius, with the position of a query and a witness for it. -/
  refuted : Option (Rat × Nat × Witness) := none
  /-- The kernel may well have no time for even the cheapest of these certificates. -/
  hurried : Bool := false
  deriving Inhabited

/-- The ends of a bracket are left this far apart, relative to its size. -/
private def closeness : Float := 1e-4

/-- `x` to six significant digits. -/
private def shortDecimal (x : Float) : Rat := Decimal.nearest (Decimal.lastPlace (exactly x)) (exactly x)

/-- The state of the search for a bracket. -/
private structure Climb where
  queries : Rat → List Query
  options : Options
  began : Moment
  decoded : Decoded
  proved : Option (Rat × List Priced) := none
  /-- What was proved with the cheapest bounds. -/
  footing : Option (Rat × List Priced) := none
  refuted : Option (Rat × Nat × Witness) := none
  /-- The least radius that the method cannot prove, however long it runs. -/
  ceiling : Float := infinity

private abbrev ClimbM := StateRefT Climb BaseIO

private def circuitsAt (radius : Rat) : ClimbM (List Circuit) :=
  modifyGet fun climb =>
    let (circuits, decoded) := ((climb.queries radius).mapM Circuit.ofQuery).run climb.decoded
    (circuits, { climb with decoded })

/-- The options, with the last witness as a hint. -/
private def Climb.hinted (climb : Climb) : Options :=
  { climb.options with hints := climb.refuted.toList.map (·.2.2.point) ++ climb.options.hints }

private def Climb.low (climb : Climb) : Float := (climb.proved.map (approximate ·.1)).getD 0

private def Climb.high (climb : Climb) : Float := (climb.refuted.map (approximate ·.1)).getD infinity

/-- The seconds that checking the proofs of a radius may take. -/
private def Climb.checkTime (climb : Climb) (proved : Option (Rat × List Priced)) : Float :=
  climb.options.checkTime (proved.elim 0 (·.2.map (·.2) |>.sum))

/-- The seconds that remain for proofs and their checking. -/
private def remaining : ClimbM Float := do
  let options := (← get).options
  secondsUntil (options.checkBy <|> options.deadline)

/-- Does an attack refute this radius? -/
private def attackAt (radius : Rat) : ClimbM Bool := do
  for (circuit, index) in (← circuitsAt radius).zipIdx do
    let context ← Context.new circuit index (← get).hinted
    if let .error (.refuted _ witness) ← context.scout.toBaseIO then
      modify ({ · with refuted := (radius, index, witness) })
      return true
  return false

/-- Lowers the refuted end by bisection, as far as attacks go in a tenth of the time. -/
private def descend : ClimbM Unit := do
  let reserve := 0.9 * (← remaining)
  let mut low := (← get).low
  for _ in [0:40] do
    let high := (← get).high
    if high - low ≤ closeness / 2 * high || (← remaining) < reserve then break
    let middle := shortDecimal ((low + high) / 2)
    unless ← attackAt middle do low := approximate middle

/-- Doubles the radius until an attack succeeds. If none does, gives the last radius that was tried. -/
private def ascend (start : Rat) : ClimbM Rat := do
  let reserve := 0.9 * (← remaining)
  let mut radius := start
  for _ in [0:30] do
    if ← attackAt radius then descend; break
    let boxes (radius : Rat) : ClimbM (List Box) := return ((← get).queries radius).map (·.box)
    -- A clipped box stops growing.
    if (← boxes radius) == (← boxes (2 * radius)) || (← remaining) < reserve then break
    radius := 2 * radius
  return radius

/-- Tries to prove the radius, so that search and check take at most `allowance` seconds. Gives the
seconds that they do take. A `quick` proof is made even if the kernel seems to have no time for it. -/
private def proveAt (radius : Rat) (allowance : Float) (quick := false) : ClimbM (Option Float) := do
  let (climb, began, left) := (← get, ← IO.monoMsNow, ← remaining)
  let reserve := climb.checkTime climb.proved
  let limit (seconds : Float) := if quick then pure none else limitIn seconds
  let options := { climb.hinted with
    deadline := Option.merge min climb.options.deadline (← limit (left - reserve))
    checkBy := ← limit (min left allowance), progress := fun _ => pure () }
  match ← proveAll (← circuitsAt radius) options quick with
  | .ok proofs =>
    let seconds := climb.checkTime (radius, proofs)
    if climb.proved.isSome && seconds > max (← remaining) (1.1 * reserve) then return none
    modify ({ · with proved := (radius, proofs) })
    return toFloat ((← IO.monoMsNow) - began) / 1000 + seconds
  | .error (index, .refuted witness) =>
    modify ({ · with refuted := (radius, index, witness) })
    descend
    return none
  | .error (_, outcome) =>
    if !quick && (options.method != .branch || outcome matches .undecided { tight := true, .. }) then
      modify ({ · with ceiling := approximate radius })
    return none

/-- Is the time for searching over? -/
private def late : ClimbM Bool := do
  let climb ← get
  return (← secondsUntil climb.options.deadline) == 0 || (← remaining) ≤ climb.checkTime climb.proved

/-- Proves a first radius below `top` with the cheapest bounds, and improves it for a tenth of the time.
Gives the seconds that this proof takes. -/
private def footing (top : Float) : ClimbM Float := do
  let reserve := 0.9 * (← remaining)
  let mut (above, cost, rounds) := (top, 0, 0)
  for _ in [0:24] do
    let climb ← get
    if rounds == 4 || (← secondsUntil climb.options.deadline) == 0 || rounds > 0 && (← remaining) < reserve then break
    above := min above climb.high
    let radius := shortDecimal (if climb.low == 0 then above / 2.5 else (climb.low + above) / 2)
    if let some spent ← proveAt radius infinity (quick := true) then cost := spent else above := approximate radius
    if (← get).low > 0 then rounds := rounds + 1
  return cost

/-- Counts the kernel's time twice: a proof that it cannot finish is lost, and a little more time gains little. -/
private def beCautious : ClimbM Unit := do
  let climb ← get
  set { climb with options := ← climb.options.paced climb.began 2 }

/-- Raises the proved end towards the refuted one, or else towards `limit`. -/
private def rise (limit : Rat) : ClimbM Unit := do
  let total ← remaining
  beCautious
  let mut cost ← footing (min (approximate limit) (← get).high)
  modify fun climb => { climb with footing := climb.proved }
  -- What the first guess, the top itself, may cost. Most small networks need no other.
  let cheap := 2 * cost + min 4 (total / 20)
  let mut step := infinity
  for _ in [0:200] do
    beCautious
    let climb ← get
    let left ← remaining
    let top := min (approximate limit) (climb.high * (1 - closeness))
    let next := min (min top (climb.low + step)) ((climb.low + climb.ceiling) / 2)
    if next - climb.low ≤ closeness / 2 * next || (← late) || left < 1.15 * cost then break
    discard (climb.options.progress (if total < infinity then 1 - left / total else climb.low / top)).toBaseIO
    let radius := if next == approximate limit then limit else shortDecimal next
    let guess := step == infinity
    let taken := next - climb.low
    -- A step that is too long must leave time for a shorter one.
    let allowance := if left < 4 * cost then left else min (8 * cost) (left / 2)
    match ← proveAt radius (if guess then min cheap (left / 3) else max cheap allowance) with
    | some spent =>
      -- Aim at three times the cost, or at what time remains if that leaves no room for another round.
      let left := 0.9 * (← remaining)
      let wanted := if left < 5 * spent then left / spent else 3
      unless guess do
        step := taken * min (if spent < cheap / 8 then 2 else 1) (wanted.log / max 0.01 (spent / cost).log)
      cost := spent
    | none =>
      if (← get).high ≥ climb.high && climb.options.method == .branch then
        step := if guess && climb.low > 0 then min (taken / 3) (climb.low / 10) else taken / 2.5

/-- Brackets the largest radius, beginning at `start`. `options.checkBy` is when the kernel should have
checked both ends. -/
def bracket (queries : Rat → List Query) (start : Rat) (options : Options := {}) : IO Bracket := do
  let search : ClimbM Bracket := do
    unless ← attackAt 0 do
      rise (← ascend (if start > 0 then start else 1 / 100))
      if (← get).proved.isNone then discard (proveAt 0 infinity)
    beCautious
    let (climb, left) := (← get, ← remaining)
    let (dear, cheap) := (climb.checkTime climb.proved, climb.checkTime climb.footing)
    let risky := left < 4 * dear && 2 * cheap < dear
    let certificates (proved : Option (Rat × List Priced)) := proved.map (Prod.map id (·.map (·.1)))
    return { certified := certificates climb.proved, fallback := if risky then certificates climb.footing else none
             refuted := climb.refuted, hurried := 1.5 * left < cheap }
  search.run' { queries, options, began := ← Moment.now, decoded := options.decoded }

end Steering.Search
