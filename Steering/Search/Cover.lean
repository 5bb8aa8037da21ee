import Steering.Search.Branch

/-!
# Splitting boxes

Each box gets the cheapest of a few treatments: a plain pass, a pass with tightened bounds, and ReLU
splits on either. If the inputs are few and those cost more than two boxes would, it is cut in two.
-/

namespace Steering.Search

/-- A pass, with the root of each case's tree. -/
structure Survey where
  /-- The pass. -/
  pass : Pass
  /-- The roots, those with the greatest bounds first. -/
  roots : Array (Arena × Twig)
  deriving Inhabited

/-- Runs a pass on the region, and solves each case's linear program. -/
def Survey.of (circuit : Circuit) (region : Region) (strategy : Strategy) : Survey :=
  let pass := Pass.run circuit region strategy
  let roots := (Array.range circuit.cases.size).map (Arena.root circuit region pass)
  { pass, roots := roots.qsort (·.2.simplex.bound > ·.2.simplex.bound) }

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
  let mut trees := Array.replicate survey.roots.size (Branches.leaf .done)
  let mut ledger : Ledger := {}
  let total := sumBy survey.roots.size fun i => max 1e-100 survey.roots[i]!.2.simplex.bound
  for (arena, twig) in survey.roots do
    let some (tree, cost) ← arena.grow context twig (budget - ledger.seconds)
      (share * max 1e-100 twig.simplex.bound / total) | return none
    (trees, ledger) := (trees.set! arena.case tree, ledger ++ cost)
  return some (.leaf survey.pass.plan trees.toList, survey.pass.ledger ++ ledger)

/-- For each variable, how much its range adds to the open cases' bounds, as a share of each. -/
def blame (survey : Survey) : FloatArray :=
  survey.roots.foldl (init := zeros survey.pass.radii.size) fun blame (arena, twig) =>
    if twig.simplex.bound < 0 then blame else
    let atoms := Affine.addAll (zeros blame.size) arena.atoms (arena.atomWeights twig).get!
      fun a => twig.program.rows[arena.firstAtom + a]!.affine
    let weight := 1 / max survey.bound 1e-100
    tabulate blame.size fun j =>
      blame.get! j + weight * (0.5 * (atoms.get! j).abs + 0.5 * (twig.simplex.reduced.get! j).abs)

/-- The strategy that tightens bounds where that pays, if closing the gap is worth `price` seconds. -/
def tightening (survey : Survey) (price : Float) : Strategy :=
  let blame := survey.blame
  { worth := survey.pass.kinks.foldl (init := survey.pass.forms.map (zeros ·.size)) fun worth kink =>
      worth.modify kink.node (·.set! kink.neuron (price * blame.get! kink.value.index / kink.value.own)) }

/-- For each of the pass's inputs, its share in the triangles that keep the cases open. -/
def influence (survey : Survey) : FloatArray :=
  let blame := survey.blame
  let pass := survey.pass
  let shares := pass.kinks.foldl (init := zeros pass.inputs.size) fun shares kink =>
    let own := tabulate shares.size fun i => (kink.sum.affine.coefficient pass.inputs[i]!.1).abs
    addScaled shares (blame.get! kink.value.index / (norm own + 1e-100)) own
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

/-- Of the inputs with most influence, the one whose halves have the lowest bounds. -/
private def chooseCut (circuit : Circuit) (region : Region) (survey : Survey) : Nat :=
  let influence := survey.influence
  let inputs := (Array.range influence.size).filter (influence.get! · ≥ 0.4 * largest influence)
  let inputs := ((inputs.qsort (influence.get! · > influence.get! ·)).extract 0 3).map (survey.pass.inputs[·]!.2)
  if inputs.size == 1 then inputs[0]! else
  inputs[argmax inputs.size (-infinity) fun c =>
    let halves := region.halves inputs[c]! (region.cut inputs[c]!)
    Neg.neg <| sumBy 2 fun h => Float.pow (max 0 (Survey.of circuit halves[h]! {}).bound) 1]?.getD inputs[0]!

/-- Closes the box or cuts it. It counts for `share` of the search's progress. -/
private def treat (context : Context) (region : Region) (share : Float) : SearchM Fate := do
  let circuit := context.circuit
  let closed (result : Boxes × Ledger) : SearchM Fate := do
    context.advance share result.2.seconds
    return .closed result.1 result.2
  let plain := Survey.of circuit region {}
  let cost := plain.pass.ledger.seconds
  let branch := context.options.method == .branch
  if let some result ← plain.close context (if branch then 0.5 * cost else 0) then return ← closed result
  context.poll plain.case plain.bound
  context.record plain.case <| context.goals[plain.case]!.climb region
    (plain.pass.locate region plain.roots[0]!.2.simplex.point) 12 0.5
  let cuttable := branch && largest plain.influence > 0.15 && share > 1e-12
  let tight := Survey.of circuit region (plain.tightening (if cuttable then 4 * cost else 100 * cost))
  if cuttable || !branch then
    let budget := if branch then 3 * cost + 0 * (tight.pass.ledger.seconds - cost) else 0
    if let some result ← tight.close context budget then return ← closed result
    unless branch do throw (.undecided tight.case tight.bound false)
    let index := chooseCut circuit region plain
    return .cut index (region.cut index) tight.case tight.bound
  context.advance 0 tight.pass.ledger.seconds
  let some (leaf, ledger) ← tight.close context infinity share | throw (.undecided tight.case infinity true)
  return .closed leaf ledger

/-- A tree for each of the regions, level by level so that counterexamples are met early. -/
partial def cover (context : Context) (regions : Array Region) (share : Float := 1) :
    SearchM (Array Boxes × Ledger) := do
  if regions.isEmpty then return (#[], {})
  let fates ← context.map regions (treat context · share)
  let halves := (regions.zip fates).flatMap fun
    | (region, .cut index place ..) => region.halves index place
    | _ => #[]
  let mut (below, ledger) ←
    try cover context halves (share / 2)
    catch
      | stop@(.undecided _ _ false) => throw stop
      | stop => throw stop
  let mut (trees, next) := (#[], 0)
  for fate in fates do
    match fate with
    | .closed leaf cost => (trees, ledger) := (trees.push leaf, ledger ++ cost)
    | .cut index place .. =>
      trees := trees.push (.split index (toFixed draftBits place) below[next]! below[next + 1]!)
      next := next + 2
  return (trees, ledger)

end Steering.Search
