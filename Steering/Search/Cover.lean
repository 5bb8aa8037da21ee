import Steering.Search.Branch

/-!
# Splitting boxes

Each box gets the first of a few treatments that closes it: a plain pass, a pass with tightened bounds, and
ReLU splits on either. If one input bears much of the blame and those cost too much, it is cut in two.
-/

namespace Steering.Search

/-- A pass, with the root of each case's tree. -/
structure Survey where
  /-- The pass. -/
  pass : Pass
  /-- The roots, those with the greatest bounds first. -/
  roots : Array (Arena × Twig)
  deriving Inhabited

/-- Runs a pass on the region, and takes `effort` steps for each row of each case's linear program. A case
that is closed goes on to its best margin. -/
def Survey.of (context : Context) (region : Region) (strategy : Strategy) (effort : Float := 0.2) :
    SearchM Survey := do
  let pass ← Pass.run context region strategy
  let roots ← context.compute context.goals.size (100 * pass.slots * pass.radii.size) fun case =>
    let (arena, twig) := Arena.root context.circuit region pass case
    (arena, twig.solve (-arena.objective.own) ((effort * toFloat twig.program.rows.size).toUInt64.toNat + 10))
  return { pass, roots := roots.qsort (·.2.simplex.bound > ·.2.simplex.bound) }

namespace Survey

/-- The case that is most open. -/
def case (survey : Survey) : Nat := survey.roots[0]!.1.case

/-- Its bound. -/
def bound (survey : Survey) : Float := survey.roots[0]!.2.simplex.bound

/-- A leaf of the tree of boxes, if trees for all cases are found within the `budget`. -/
def close (survey : Survey) (context : Context) (budget : Float) (share : Float := 0) :
    SearchM (Option (Boxes × Ledger)) := do
  -- Overflow in floats, or beyond a tolerance's limit.
  unless survey.pass.ledger.largest < 1e100 do return none
  let mut trees := Array.replicate survey.roots.size (Branches.leaf .done [])
  let mut ledger : Ledger := {}
  let total := sumBy survey.roots.size fun i => max 1e-100 survey.roots[i]!.2.simplex.bound
  for (arena, twig) in survey.roots do
    let some (tree, cost) ← arena.grow context twig (budget - ledger.seconds)
      (share * max 1e-100 twig.simplex.bound / total) | return none
    (trees, ledger) := (trees.set! arena.case tree, ledger ++ cost)
  return some (.leaf survey.pass.plan trees.toList, survey.pass.ledger ++ ledger)

/-- For each variable, how fast the open cases' bounds grow as its range is stretched: by itself, and
through the triangles of later ReLUs. Only the latter counts for an input. -/
def blame (survey : Survey) : FloatArray :=
  let pass := survey.pass
  let direct := survey.roots.foldl (init := zeros pass.radii.size) fun blame (_, twig) =>
    if twig.simplex.bound < 0 then blame else
    let exposure := twig.simplex.exposure twig.program
    let weight := twig.simplex.bound / max survey.bound 1e-100
    tabulate blame.size fun j =>
      blame.get! j + weight * (exposure.get! j + (twig.simplex.reduced.get! j).abs) / 2
  pass.kinks.foldr (init := pass.inputs.foldl (·.set! ·.1 0) direct) fun kink blame =>
    let slope := kink.value.scale
    let growth := (slope * slope + (1 - slope) * (1 - slope)) / 2 *
      (kink.upper - kink.lower) / (2 * kink.sum.reach)
    let factor := growth * blame.get! kink.value.index / kink.value.own
    let base := kink.value.base
    foldRange base.size blame fun blame j => bump blame j (factor * (base.get! j).abs)

/-- For each node and neuron, what it is worth to lower its triangle by 1, if it is worth `price` seconds
to lower the bound by 1. -/
def worth (survey : Survey) (price : Float) : Array FloatArray :=
  let blame := survey.blame
  survey.pass.kinks.foldl (init := survey.pass.forms.map (zeros ·.size)) fun worth kink =>
    worth.modify kink.node (·.set! kink.neuron (price * blame.get! kink.value.index / kink.value.own))

/-- For each of the pass's inputs, its share in the triangles that keep the cases open. -/
def influence (survey : Survey) : FloatArray :=
  let blame := survey.blame
  let shares := tabulate survey.pass.inputs.size fun i => blame.get! survey.pass.inputs[i]!.1
  addScaled (zeros shares.size) (1 / (norm shares + 1e-100)) shares

end Survey

/-- What became of a box. -/
private inductive Fate where
  | closed (leaf : Boxes) (ledger : Ledger)
  | cut (index : Nat) (place : Float) (case : Nat) (bound : Float)
  deriving Inhabited

/-- A short binary fraction near the middle of coordinate `i`. -/
private def Region.cut (region : Region) (i : Nat) : Float :=
  let unit := Float.scaleB 1 ((region.radius i).frExp.2 - 6)
  (region.middle i / unit).round * unit

private def Region.halves (region : Region) (i : Nat) (place : Float) : Array Region :=
  #[{ region with upper := region.upper.set! i place }, { region with lower := region.lower.set! i place }]

/-- A quick estimate of what tightening gives: CROWN's bounds for every neuron. -/
private def Survey.sketch (context : Context) (region : Region) : SearchM Survey :=
  let worth := context.circuit.query.nodes.toArray.map fun node => tabulate node.width fun _ => infinity
  Survey.of context region { worth, rough := true }

/-- Closes a box that its `plain` survey leaves open by splitting ReLUs alone, however long that takes. -/
private def settle (context : Context) (region : Region) (plain : Survey) (share : Float) : SearchM Fate := do
  let price := 100 * plain.pass.ledger.seconds / max 1e-100 plain.bound
  let tight ← Survey.of context region { worth := plain.worth price } 4
  context.advance 0 tight.pass.ledger.seconds
  let branch := context.options.method == .branch
  let close := tight.close context (if branch then infinity else 0) share
  let some (leaf, ledger) ← if share == 1 then openBy tight.case tight.bound close else close
    | throw (.undecided tight.case tight.bound branch)
  return .closed leaf ledger

/-- Tries to close a box that could also be cut, where attacks miss the case by `room`. It does not try if
the `sketch` is far off: the more kinks, the more a try costs, and the less it gains on the sketch. -/
private def attempt (context : Context) (region : Region) (plain sketch : Survey) (room share : Float) :
    SearchM (Option (Boxes × Ledger)) := do
  let kinks := toFloat sketch.pass.kinks.size
  unless kinks < 60 || sketch.bound < 200 * room * Float.pow (100 / kinks) 4 do return none
  let cost := plain.pass.ledger.seconds
  let tight ← Survey.of context region { worth := plain.worth (2 * cost / (room + max 0 sketch.bound / 10)) } 4
  -- A cut gains less if many inputs share the blame, or if many cuts have not helped.
  tight.close context <|
    (0.25 * cost + 0.01) * Float.pow 2 (1 / largest plain.influence) * Float.pow share (-0.08)

/-- Closes the box or cuts it, given its `plain` survey. It counts for `share` of the search's progress. -/
private def treat (context : Context) (region : Region) (plain : Survey) (share : Float) : SearchM Fate := do
  let closed (result : Boxes × Ledger) : SearchM Fate := do
    context.advance share result.2.seconds
    return .closed result.1 result.2
  let branch := context.options.method == .branch
  let cost := plain.pass.ledger.seconds
  let start := plain.pass.locate region plain.roots[0]!.2.simplex.point
  let trial := context.goals[plain.case]!.climb region start 12 0.5
  context.record plain.case trial
  -- If the whole box's bound is all but zero, and reached, no split gives a proof or a clear counterexample.
  let best ← context.best plain.case
  if share == 1 && -best.blur ≤ best.score && plain.bound ≤ 1e4 * best.blur then
    context.noteTie plain.case plain.bound best (final := true)
  context.checkClock cost
  let room := max 1e-100 (-trial.score)
  if plain.bound < room || plain.pass.kinks.size < 30 then
    if let some result ← plain.close context (if branch then 0.5 * cost else 0) then return ← closed result
  context.poll plain.case trial.point
  let cuttable := largest plain.influence > 0.1 && plain.pass.kinks.size > 8 && share > 1e-12
  unless branch && cuttable do return ← settle context region plain share
  let sketch ← Survey.sketch context region
  if let some result ← attempt context region plain sketch room share then return ← closed result
  let influence := (if sketch.bound > 0 then sketch else plain).influence
  let index := plain.pass.inputs[argmax influence.size (-1) influence.get! % influence.size]!.2
  return .cut index (region.cut index) sketch.case (max 0 sketch.bound)

/-- A tree for each of the regions, level by level so that counterexamples are met early. -/
partial def cover (context : Context) (regions : Array Region) (share : Float := 1) :
    SearchM (Array Boxes × Ledger) := do
  if regions.isEmpty then return (#[], {})
  let fates ← context.map regions fun region => do
    let plain ← Survey.of context region {}
    (if share == 1 then openBy plain.case plain.bound else id) (treat context region plain share)
  let halves := (regions.zip fates).flatMap fun
    | (region, .cut index place ..) => region.halves index place
    | _ => #[]
  let (case, bound) := fates.foldl (init := (0, 0.0)) fun
    | worst, .cut _ _ case bound => if worst.2 ≤ bound then (case, bound) else worst
    | worst, _ => worst
  let mut (below, ledger) ← openBy case bound (cover context halves (share / 2))
  let mut (trees, next) := (#[], 0)
  for fate in fates do
    match fate with
    | .closed leaf cost => (trees, ledger) := (trees.push leaf, ledger ++ cost)
    | .cut index place .. =>
      trees := trees.push (.split index (toFixed draftBits place) below[next]! below[next + 1]!)
      next := next + 2
  return (trees, ledger)

end Steering.Search
