import Steering.Check.Rounded.Check
import Steering.Search.Cover
import Steering.Search.Quantise

/-!
# Deciding a query

A short attack, then the cheap kinds of bound, then branch and bound.
-/

namespace Steering.Search

/-- A certificate before it is rounded. -/
structure Draft where
  /-- The query. -/
  circuit : Circuit
  /-- The tree. -/
  boxes : Boxes
  /-- What it needs. -/
  ledger : Ledger
  deriving Inhabited

/-- The certificate, with more bits if the compiled checker needs them. -/
def Draft.finish (draft : Draft) (options : Options) : Rounded.Certificate :=
  let round (extra : Nat) :=
    quantise draft.boxes draft.ledger draft.circuit.cases.size (draft.ledger.precision draft.circuit extra)
  if options.probe then round 0 else
  ([0, 8].findSome? fun extra => (some (round extra)).filter (Rounded.check draft.circuit.query)).getD (round 24)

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

/-- Climbs towards each case from the center and from the hints. -/
def scout (context : Context) : SearchM Unit := do
  let region := context.circuit.region
  let hints := (context.options.hints.filter (·.length == region.size)).map approximateAll
  for goal in context.goals do
    context.record goal.case (goal.climb region region.center 8)
    for hint in hints do context.record goal.case (goal.climb region hint 12 0.2)

/-- A proof of the whole query. -/
def prove (context : Context) : SearchM Draft := do
  let circuit := context.circuit
  let last := circuit.depths.foldl max 0
  if context.goals.isEmpty then
    let pass := Pass.run circuit circuit.region { start := last + 1 }
    return ⟨circuit, .leaf pass.plan [], pass.ledger⟩
  -- Where the full pass is dear, intervals up to some layer may do.
  let full := circuit.productCost 0
  let starts := if context.options.method == .interval then [last + 1] else
    ((List.range' 1 last).reverse.filter fun start => 0.05 + 2 * circuit.productCost start < full)
  for start in starts do
    let survey := Survey.of circuit circuit.region { start }
    if let some (leaf, ledger) ← survey.close context 0 then return ⟨circuit, leaf, ledger⟩
    if context.options.method == .interval then throw (.undecided survey.case survey.bound false)
    context.poll survey.case survey.bound
  let (trees, ledger) ← cover context #[circuit.region]
  if let some tie := (← context.tally.get).tie then throw tie
  return ⟨circuit, trees[0]!, ledger⟩

/-- The answer for a search that ended with no certificate. -/
def outcome (context : Context) (stop : Stop) : BaseIO Outcome := do
  let tie := (← context.tally.get).tie
  match if stop matches .refuted _ then stop else tie.getD stop with
  | .refuted witness => return .refuted witness
  | .undecided case bound tight =>
    let best ← context.best case
    return .undecided { case, bound, tight, reached := best.score
                        point := exactPoint context.circuit.query.box best.point }

end Context

/-- Drafts for all the circuits, or the position and outcome of one that has none. A counterexample to
any of them goes before an open case. -/
def draftAll (circuits : List Circuit) (options : Options) :
    BaseIO (Except (Nat × Outcome) (List Draft)) := do
  let contexts ← circuits.mapM (Context.new · options)
  for (context, index) in contexts.zipIdx do
    if let .error stop ← context.scout.toBaseIO then return .error (index, ← context.outcome stop)
  let mut (drafts, seconds) := (#[], 0.0)
  let mut undecided := none
  for (context, index) in contexts.zipIdx do
    context.advance 0 seconds
    let progress done := options.progress ((toFloat index + done) / toFloat contexts.length)
    let context := { context with began := ← IO.monoMsNow, options := { options with progress } }
    match ← context.prove.toBaseIO with
    | .ok draft => (drafts, seconds) := (drafts.push draft, seconds + draft.ledger.seconds)
    | .error stop =>
      let outcome ← context.outcome stop
      if outcome matches .refuted _ then return .error (index, outcome)
      undecided := undecided <|> some (index, outcome)
  return if let some failure := undecided then .error failure else .ok drafts.toList

/-- A certificate for each query, or the position and outcome of one that has none. -/
def solveAll (queries : List Query) (options : Options := {}) :
    IO (Except (Nat × Outcome) (List Rounded.Certificate)) := do
  let circuits := (queries.mapM Circuit.ofQuery).run' []
  return (← draftAll circuits options).map (·.map (·.finish options))

/-- Decides whether some point of the query's box reaches one of its cases. -/
def solve (query : Query) (options : Options := {}) : IO Outcome := do
  match ← solveAll [query] options with
  | .ok certificates => return .certified certificates.head!
  | .error (_, outcome) => return outcome

end Steering.Search
