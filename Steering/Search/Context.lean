import Steering.Search.Witness
import Steering.Search.Ledger

/-!
# What the workers of one search share

The best points so far, the clock, and the cores.
-/

namespace Steering.Search

/-- The time to set aside for `seconds` of the kernel's estimated work. Some of it cannot be shared. -/
def Options.checkTime (options : Options) (seconds : Float) : Float :=
  options.caution * seconds * (0.15 + 0.85 / toFloat (max 1 options.jobs))

/-- Why a search ends without a certificate. -/
inductive Stop where
  /-- A case of the query at this position is reached. -/
  | refuted (query : Nat) (witness : Witness)
  /-- The case stays open, with this upper bound on its least atom. -/
  | undecided (case : Nat) (bound : Float) (tight : Bool)
  deriving Inhabited

/-- A computation that may end the search. -/
abbrev SearchM := EIO Stop

/-- Runs `action`. If time runs out in it, and it knows no bound, the case is open by `bound`. -/
def openBy {α : Type} (case : Nat) (bound : Float) (action : SearchM α) : SearchM α :=
  action.adapt fun stop => if let .undecided _ known false := stop then
    if known == infinity then .undecided case bound false else stop else stop

/-- The part of a search that changes. -/
structure Tally where
  /-- For each case, the point that came nearest. -/
  best : Array Trial
  /-- The cores that have no work. -/
  idle : Nat
  /-- The kernel's estimated seconds for what is proved so far. -/
  seconds : Float := 0
  /-- The share of the tree that is proved. -/
  done : Float := 0
  /-- The nanoseconds spent on random attacks. -/
  attacking : Nat := 0
  /-- Their number. -/
  attacks : Nat := 0
  /-- When progress was last reported, in milliseconds. -/
  reported : Nat
  /-- The leaves at which nothing is left to split, and yet the case is neither ruled out nor reached. -/
  ties : Nat := 0
  /-- How the search ends unless a clear counterexample turns up, once there is a tie. -/
  tie : Option Stop := none
  /-- Set by the first worker that ends the search. -/
  stopped : Bool := false
  deriving Inhabited

/-- One search. -/
structure Context where
  /-- The query. -/
  circuit : Circuit
  /-- Its position among the queries. -/
  position : Nat
  /-- Its cases. -/
  goals : Array Goal
  /-- The settings. -/
  options : Options
  /-- When it began, in milliseconds. -/
  began : Nat
  /-- What changes. -/
  tally : IO.Ref Tally
  /-- One attack on the queries that wait for this one, given a number that varies. -/
  elsewhere : Nat → SearchM Unit := fun _ => pure ()

namespace Context

/-- A search that has not begun. -/
def new (circuit : Circuit) (position : Nat) (options : Options) : BaseIO Context := do
  let goals := (Array.range circuit.cases.size).map (Goal.of circuit)
  let began ← IO.monoMsNow
  let tally ← IO.mkRef { best := goals.map fun _ => {}, idle := options.jobs - 1, reported := began }
  return { circuit, position, goals, options, began, tally }

/-- The point that came nearest to the case. -/
def best (context : Context) (case : Nat) : BaseIO Trial := return (← context.tally.get).best[case]!

/-- Notes a trial. A new record is climbed from, and a success ends the search. -/
def record (context : Context) (case : Nat) (trial : Trial) : SearchM Unit := do
  let best ← context.best case
  unless best.point.isEmpty || trial.score > best.score do return
  let goal := context.goals[case]!
  let trial := trial.better (goal.climb context.circuit.region trial.point 16 0.2)
  if trial.succeeds then throw (.refuted context.position (goal.witness trial))
  context.tally.modify fun tally => { tally with best := tally.best.modify case (·.better trial) }

/-- One random attack on the case. -/
def attack (context : Context) (case seed : Nat) : SearchM Unit :=
  context.record case (context.goals[case]!.explore context.circuit.region seed)

/-- Gives up if another worker has ended the search, or if time is out, or would be with `more` seconds
of work for the kernel. -/
def checkClock (context : Context) (more : Float := 0) : SearchM Unit := do
  let now ← IO.monoMsNow
  let tally ← context.tally.get
  let checked := now + (1000 * context.options.checkTime (tally.seconds + more)).toUInt64.toNat
  if tally.stopped || context.options.deadline.any (· ≤ now) || context.options.checkBy.any (· ≤ checked) then
    throw (.undecided 0 infinity false)

/-- Called between steps, on a case that is open at `point`. It checks the clock, reports progress, and
spends a tenth of the time on attacks. -/
def poll (context : Context) (case : Nat) (point : FloatArray) : SearchM Unit := do
  context.checkClock
  let now ← IO.monoMsNow
  if (← context.tally.get).reported + 1000 ≤ now then
    let done ← context.tally.modifyGet fun tally => (tally.done, { tally with reported := now })
    (context.options.progress done).toEIO fun _ => .undecided 0 infinity false
  for _ in [0:16] do
    if now - context.began ≤ (← context.tally.get).attacking / 100000 then break
    let before ← IO.monoNanosNow
    let turn ← context.tally.modifyGet fun tally => (tally.attacks, { tally with attacks := tally.attacks + 1 })
    let seed := turn / 4 + 1000
    match turn % 4 with
    | 0 => context.record case (context.goals[case]!.climb context.circuit.region point 20 0.5)
    | 1 => context.attack case seed
    | 2 => context.attack (seed / 4 % context.goals.size) (seed + 1000000)
    | _ => context.elsewhere seed
    let spent := (← IO.monoNanosNow) - before
    context.tally.modify fun tally => { tally with attacking := tally.attacking + spent }

/-- Counts a `share` of the tree as proved, for `seconds` of the kernel's time. -/
def advance (context : Context) (share seconds : Float) : BaseIO Unit :=
  context.tally.modify fun tally => { tally with done := tally.done + share, seconds := tally.seconds + seconds }

/-- Notes that a bound cannot be lowered by splitting, though the trial at its point does not succeed.
After a few of these, or one that is `final`, the search stops looking for a clear counterexample elsewhere. -/
def noteTie (context : Context) (case : Nat) (bound : Float) (trial : Trial) (final := false) : SearchM Unit := do
  let tally ← context.tally.get
  let mut tie := tally.tie.getD (.undecided case bound true)
  if tie matches .undecided .. && trial.score ≥ -trial.blur then
    if let some witness := context.goals[case]!.tie? trial then tie := .refuted context.position witness
  context.tally.modify fun tally => { tally with ties := tally.ties + 1, tie }
  if final || tally.ties ≥ 32 then throw tie

/-- Of two reasons to stop, the one that says more. -/
private def merge : Stop → Stop → Stop
  | stop@(.refuted ..), _ | _, stop@(.refuted ..) => stop
  | a@(.undecided _ first _), b@(.undecided _ second _) => if first < second then b else a

/-- Runs two computations, at once if a core is idle. -/
def both {α : Type} (context : Context) (first second : SearchM α) : SearchM (α × α) := do
  let claimed ← context.tally.modifyGet fun tally => (decide (tally.idle > 0), { tally with idle := tally.idle - 1 })
  unless claimed do return (← first, ← second)
  -- Whichever ends first frees a core.
  let ended ← IO.mkRef false
  let run (action : SearchM α) : BaseIO (Except Stop α) := do
    let result ← action.toBaseIO
    let last ← ended.modifyGet (·, true)
    context.tally.modify fun tally =>
      { tally with idle := tally.idle + (!last).toNat, stopped := tally.stopped || !result.isOk }
    return result
  let task ← (run second).asTask .dedicated
  match ← run first, ← IO.wait task with
  | .ok a, .ok b => return (a, b)
  | .error a, .error b => throw (merge a b)
  | .error stop, _ | _, .error stop => throw stop

/-- Maps over the items, on all idle cores. -/
partial def map {α β : Type} (context : Context) (items : Array α) (f : α → SearchM β) :
    SearchM (Array β) := do
  if items.size ≤ 1 then items.mapM f else
  let (front, back) ← context.both (context.map (items.extract 0 (items.size / 2)) f)
    (context.map (items.extract (items.size / 2)) f)
  return front ++ back

/-- `f 0, …, f (n - 1)`, each of about `work` multiplications. Long work is shared, and heeds the clock. -/
def compute {α : Type} (context : Context) (n work : Nat) (f : Nat → α) : SearchM (Array α) := do
  let size := 20000000 / (work + 1) + 1
  if n ≤ size then return (Array.range n).map f
  Array.flatten <$> context.map (Array.range ((n + size - 1) / size)) fun part => do
    context.checkClock
    return (Array.range' (part * size) (min size (n - part * size))).map f

end Context
end Steering.Search
