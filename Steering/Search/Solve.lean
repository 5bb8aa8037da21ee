import Steering.Check.Rounded.Check
import Steering.Search.Cover
import Steering.Search.Quantise

/-!
# Deciding a query

A short attack, then the cheap kinds of bound, then branch and bound.
-/

namespace Steering.Search

/-- A certificate, with the kernel's estimated seconds for it. -/
abbrev Priced := Rounded.Certificate × Float

/-- Rounds a tree. The ledger's bounds on rounding are estimates, so the certificate is tried with the
compiled checker and gets more bits if it needs them, unless it is long, far from the limit of floats,
and free of required facts, whose forms cancel. -/
private def finish (circuit : Circuit) (boxes : Boxes) (ledger : Ledger) : SearchM Priced := do
  let trusted := ledger.seconds > 0.25 && ledger.strain * ledger.largest < 1e16 && ledger.strain < 1e13 &&
    !circuit.gates.any (· matches .require ..)
  for extra in [0, 8, 24] do
    let certificate := quantise boxes ledger circuit extra
    if trusted || Rounded.check circuit.query certificate then
      return (certificate, kernelSeconds circuit.query certificate)
  throw (.undecided (argmax circuit.cases.size (-infinity) (-ledger.margin ·) % circuit.cases.size) 0 true)

/-- The kernel's seconds for the matrices of a pass with this `Strategy.start`, roughly. -/
private def Circuit.productCost (circuit : Circuit) (start : Nat) : Float := Id.run do
  let mut (variables, products) := (0, 0)
  for gate in circuit.gates, depth in circuit.depths do
    match gate with
    | .input _ width => if start == 0 then variables := variables + width
    | .require .. => pure ()
    | .layer layer =>
      if depth == start && layer.rectified then variables := variables + layer.bias.size
      else if depth ≥ start then products := layer.terms.foldl (· + ·.2.count * variables) products
  return Price.product * toFloat products

namespace Context

/-- Climbs towards each case from the center and from the hints. Unless it is to be `quick`, random
attacks follow, for about a fiftieth of the time that the cheapest proof would take. -/
def scout (context : Context) (quick := false) : SearchM Unit := do
  let circuit := context.circuit
  let region := circuit.region
  let hints := (context.options.hints.filter (·.length == region.size)).map approximateAll
  for goal in context.goals do
    if goal.case > 0 then context.checkClock
    context.record goal.case (goal.trial region.center)
    for hint in hints do context.record goal.case (goal.climb region hint 12 0.2)
  if quick || context.goals.isEmpty || maxBy region.size 0 region.radius == 0 then return
  let neurons := toFloat (circuit.query.nodes.map (·.width)).sum
  let attack := 100 * (5e-10 * toFloat circuit.weights + 1e-8 * neurons)
  let rounds := min 40 (0.02 * (Price.neuron * neurons + circuit.productCost 0) / attack)
  for seed in [0:rounds.ceil.toUInt64.toNat] do
    -- Every other attack is on the case that has come nearest.
    let best := (← context.tally.get).best
    context.attack (if seed % 2 == 0 then argmax best.size (-infinity) (best[·]!.score) % best.size
      else seed / 2 % best.size) seed

/-- How near the attacks have come to any case. -/
def nearest (context : Context) : BaseIO Float := do
  let best := (← context.tally.get).best
  return maxBy best.size (-infinity) (best[·]!.score)

/-- A proof of the whole query. A `quick` search neither tightens nor splits. -/
def prove (context : Context) (quick : Bool) : SearchM Priced := do
  let circuit := context.circuit
  let last := circuit.depths.foldl max 0
  if context.goals.isEmpty then
    let pass ← Pass.run context circuit.region { start := last + 1 }
    return ← finish circuit (.leaf pass.plan []) pass.ledger
  -- Where the full pass is dear, intervals up to some layer may do.
  let full := circuit.productCost 0
  let intervals := context.options.method == .interval
  let starts := if intervals then [last + 1] else
    ((List.range' 1 last).reverse.filter fun start => 0.05 + 2 * circuit.productCost start < full) ++
      if quick then [0] else []
  for start in starts do
    let survey ← Survey.of context circuit.region { start }
    -- The simplex method rarely makes up for a sweep that is far off.
    if survey.pass.slots < 100 || survey.bound < -(← context.best survey.case).score then
      if let some (leaf, ledger) ← survey.close context 0 then return ← finish circuit leaf ledger
    if intervals || start == 0 then throw (.undecided survey.case survey.bound false)
    openBy survey.case survey.bound context.checkClock
  let (trees, ledger) ← cover context #[circuit.region]
  if let some tie := (← context.tally.get).tie then throw tie
  finish circuit trees[0]! ledger

/-- The answer for a search that ended with no certificate, and the query that it is about. -/
def outcome (context : Context) (stop : Stop) : BaseIO (Nat × Outcome) := do
  let tie := (← context.tally.get).tie
  match if stop matches .refuted .. then stop else tie.getD stop with
  | .refuted query witness => return (query, .refuted witness)
  | .undecided case bound tight =>
    let best ← context.best case
    return (context.position, .undecided
      { case, bound, tight, reached := best.score, point := exactPoint context.circuit.query.box best.point })

end Context

/-- The position of each circuit with its certificate or its outcome, the likeliest to fail first. A counterexample
is the only answer, as is any failure of a `quick` search. -/
def proveEach (circuits : List Circuit) (options : Options) (quick := false) :
    BaseIO (List (Nat × Except Outcome Priced)) := do
  let alone (failure : Nat × Outcome) := [failure.map id .error]
  let mut ranked := #[]
  for (circuit, position) in circuits.zipIdx do
    let context ← Context.new circuit position options
    if let .error stop ← (context.scout quick).toBaseIO then return alone (← context.outcome stop)
    ranked := ranked.push (← context.nearest, context)
  -- The one that is likeliest to fail goes first.
  let contexts := (ranked.qsort (·.1 > ·.1)).map (·.2)
  let mut (answers, seconds) := (#[], 0.0)
  for (context, index) in contexts.zipIdx do
    context.advance 0 seconds
    let progress done := options.progress ((toFloat index + done) / toFloat contexts.size)
    let elsewhere (seed : Nat) : SearchM Unit := do
      let waiting := contexts.size - index - 1
      let other := contexts.getD (index + 1 + seed / 4 % waiting) context
      unless other.goals.isEmpty do other.attack (seed / 4 / max 1 waiting % other.goals.size) (seed + 2000000)
    let context := { context with began := ← IO.monoMsNow, options := { options with progress }, elsewhere }
    match ← (context.prove quick).toBaseIO with
    | .ok proof => (answers, seconds) := (answers.push (context.position, .ok proof), seconds + proof.2)
    | .error stop =>
      let failure ← context.outcome stop
      if quick || failure.2 matches .refuted _ then return alone failure
      answers := answers ++ alone failure
  return answers.toList

/-- The first failure among the answers, or else all of them in the order of their positions. -/
def gather {α : Type} (answers : List (Nat × Except Outcome α)) : Except (Nat × Outcome) (List α) := do
  let proofs ← answers.mapM fun (position, answer) => (answer.mapError (position, ·)).map (position, ·)
  return (proofs.mergeSort (·.1 ≤ ·.1)).map (·.2)

/-- Certificates for all the circuits, or the position and outcome of one that has none. A counterexample to
any of them goes before an open case. -/
def proveAll (circuits : List Circuit) (options : Options) (quick := false) :
    BaseIO (Except (Nat × Outcome) (List Priced)) :=
  gather <$> proveEach circuits options quick

/-- A certificate for each query, or the position and outcome of one that has none. -/
def solveAll (queries : List Query) (options : Options := {}) :
    IO (Except (Nat × Outcome) (List Rounded.Certificate)) := do
  return (← proveAll (Circuit.ofQueries queries options.decoded) options).map (·.map (·.1))

/-- Decides whether some point of the query's box reaches one of its cases. -/
def solve (query : Query) (options : Options := {}) : IO Outcome := do
  match ← solveAll [query] options with
  | .ok certificates => return .certified certificates.head!
  | .error (_, outcome) => return outcome

end Steering.Search
