import Steering.Search.Context
import Steering.Search.Pass

/-!
# Splitting ReLUs

Branch and bound for one case on one box. Each node of the tree is the parent's linear program with one
more row, so the simplex goes on from the parent's optimum.
-/

namespace Steering.Search

/-- One case on one box. -/
structure Arena where
  /-- The box. -/
  region : Region
  /-- Its pass. -/
  pass : Pass
  /-- The position of the case. -/
  case : Nat
  /-- Variable 0, scaled to cover the atoms. Each atom's row keeps it below that atom. -/
  objective : Affine
  /-- The kinks that bear on the case. The base of entry `i` is the programs' base `i`. -/
  kinks : Array Nat
  /-- The position of the first atom's row. -/
  firstAtom : Nat
  /-- The number of atoms. -/
  atoms : Nat
  deriving Inhabited

/-- A node of the tree. -/
structure Twig where
  /-- The facts. -/
  program : Program
  /-- The bound on the least atom. -/
  simplex : Simplex
  /-- The number of slots. -/
  slots : Nat
  deriving Inhabited

/-- Lowers the bound for up to `fuel` steps, or to `cutoff`. -/
def Twig.solve (twig : Twig) (cutoff : Float) (fuel : Nat := 4 * twig.program.rows.size + 100) : Twig :=
  { twig with simplex := twig.simplex.run twig.program cutoff fuel }

/-- The twig with one more fact about the `kink`, whose base is `shared`. -/
private def Twig.assume (twig : Twig) (kink : Kink) (shared : Nat) (affine : Affine) : Twig :=
  let row := { affine, shared, fact := 2 * twig.slots, priority := 1 / kink.value.own
               noise := 2 * kink.sum.noise, size := 2 * kink.sum.size }
  { program := { twig.program with rows := twig.program.rows.push row }
    simplex := twig.simplex.resume, slots := twig.slots + 1 }

private def Arena.swept (circuit : Circuit) (region : Region) (pass : Pass) (case : Nat) (related : Bool) :
    Arena × Twig := Id.run do
  let atoms := circuit.cases[case]!.map (pass.forms.back![·]!)
  let scale := 2 * maxBy atoms.size 1e-100 (atoms[·]!.size)
  let objective : Affine := { own := if atoms.isEmpty then 1 else scale }
  let mut (program, kinks) := pass.program (fun j => atoms.any (·.affine.coefficient j != 0)) related
  let arena := { region, pass, case, objective, kinks, firstAtom := program.rows.size, atoms := atoms.size }
  let least := argmax atoms.size (-infinity) (-atoms[·]!.fact.peak)
  for h : i in [0:atoms.size] do
    let base := tabulate program.variables atoms[i].affine.coefficient
    program := program.add { base, own := -scale, center := atoms[i].fact.center } (pass.slots + i)
      (1000 / scale) atoms[i].noise (i == least)
  let simplex := (Simplex.sweep program objective).factored program
  return (arena, { program, slots := pass.slots + atoms.size, simplex })

/-- The root of the case's tree, after a sweep from the atom that seems least. -/
def Arena.root (circuit : Circuit) (region : Region) (pass : Pass) (case : Nat) : Arena × Twig :=
  let plain := Arena.swept circuit region pass case false
  if pass.required.isEmpty then plain else
  let related := Arena.swept circuit region pass case true
  if related.2.simplex.bound < plain.2.simplex.bound then related else plain

namespace Arena

/-- The multiplier of each atom. -/
def atomWeights (arena : Arena) (twig : Twig) : FloatArray :=
  foldRange twig.simplex.active.size (zeros arena.atoms) fun weights q =>
    let row := twig.simplex.active[q]!
    if row < arena.firstAtom then weights
    else bump weights (row - arena.firstAtom) (twig.simplex.multipliers.get! q)

/-- The twig as a leaf, if its bound is below `cutoff`. -/
def leaf? (arena : Arena) (twig : Twig) (cutoff : Float) : Option (Branches × Ledger) := do
  guard (twig.simplex.bound < cutoff)
  let sum := twig.simplex.sum twig.program arena.objective
  let slack := -sum.peak
  guard (slack > -cutoff / 2)
  -- Any multiple is as good a proof, and this one stays within the checker's range.
  let factor := min (min 1 (64 / norm twig.simplex.multipliers))
    (arena.pass.ledger.largest / sum.steepness arena.pass.radii)
  let proof := twig.simplex.proof twig.program arena.pass.slots twig.slots factor
  let margin := slack / norm (arena.atomWeights twig)
  return (.leaf proof.combination proof.multipliers,
    { seconds := proof.seconds, multipliers := proof.total
      strain := (proof.noise * arena.pass.amplification + 2 + norm arena.pass.radii) / (slack * factor)
      margins := tabulate (arena.case + 1) fun c => if c == arena.case then margin else infinity })

/-- The two sides of a split on the arena's kink `i`. -/
private def split (arena : Arena) (twig : Twig) (i : Nat) : Twig × Twig :=
  let kink := arena.pass.kinks[arena.kinks[i]!]!
  let side := twig.assume kink i
  (side (kink.value.map (-1) 0), side (kink.excess.map (-1) (2 * kink.sum.error)))

/-- For each kink, how much its triangle adds to the bound; zero if the optimum does not exploit it. -/
private def promises (arena : Arena) (twig : Twig) : FloatArray :=
  let x := twig.simplex.point
  let products := dots twig.program.bases x
  tabulate arena.kinks.size fun i =>
    let kink := arena.pass.kinks[arena.kinks[i]!]!
    let gap := min (kink.value.valueWith (products.get! i) x)
      (kink.excess.valueWith (products.get! i) x - 2 * kink.sum.error) / kink.value.own
    if gap < 1e-7 then 0 else max 0 (twig.simplex.reduced.get! kink.value.index) + 1e-9 * arena.objective.own

/-- Tries the most promising kinks for a few steps each, and takes the split that lowers both bounds most.
The more splits the bound seems to need, the more are tried. -/
private def choose (arena : Arena) (twig : Twig) (promises : FloatArray) (cutoff : Float) :
    Nat × Twig × Twig := Id.run do
  let room := twig.simplex.bound - cutoff
  let fall (child : Twig) := min room (twig.simplex.bound - child.simplex.bound) + 1e-3 * room
  let mut (best, top, promises) := (default, -1.0, promises)
  for tried in [1:33] do
    let i := argmax promises.size 0 promises.get!
    if i == promises.size then break
    promises := promises.set! i 0
    let (inactive, active) := arena.split twig i
    let inactive := inactive.solve cutoff 8
    -- The two falls are rarely far apart.
    if 2.5 * fall inactive > top then
      let active := active.solve cutoff 8
      let gain := (fall inactive * fall active).sqrt
      if gain > top then (best, top) := ((i, inactive, active), gain)
      if max inactive.simplex.bound active.simplex.bound < cutoff then break
    if toFloat tried > 2 * room / top then break
  return best

end Arena

/-- The bound below which a leaf is closed: a little of the margin that the case seems to have. -/
def Context.cutoff (context : Context) (case : Nat) : BaseIO Float := do
  let best ← context.best case
  return -max (best.blur / 8) (-best.score / 1024)

/-- A tree for the twig that costs the kernel at most `budget` seconds, if one is found. With no limit
on the budget, the twig counts for `share` of the search's progress. -/
partial def Arena.grow (arena : Arena) (context : Context) (twig : Twig) (budget share : Float) :
    SearchM (Option (Branches × Ledger)) := do
  let cutoff ← context.cutoff arena.case
  let twig := twig.solve cutoff
  if let some leaf := arena.leaf? twig cutoff then
    if budget == infinity then context.advance share leaf.2.seconds
    return leaf
  let trial := context.goals[arena.case]!.trial (arena.pass.locate arena.region twig.simplex.point)
  context.record arena.case trial
  if budget < 2 * (Price.combination + Price.multiplier * toFloat twig.simplex.active.size) then return none
  context.poll arena.case trial.point
  let promises := arena.promises twig
  let deepest := arena.pass.slots + arena.atoms + 2 * arena.kinks.size
  if !(largest promises > 0) || twig.simplex.status == .infeasible || twig.slots > deepest then
    if let some leaf := arena.leaf? twig (← context.cutoff arena.case) then return leaf
    -- Where floats have failed, a smaller box may do better. An exact optimum stays.
    if budget < infinity && twig.simplex.status != .optimal then return none
    context.noteTie arena.case twig.simplex.bound trial
    return some (.leaf .done [], {})
  let (i, inactive, active) := arena.choose twig promises cutoff
  -- The side with the greater bound first: a counterexample or a failure is likelier there.
  let swap := inactive.simplex.bound < active.simplex.bound
  let (first, second) := if swap then (active, inactive) else (inactive, active)
  let (some a, some b) ← show SearchM _ from
    if budget == infinity then
      context.both (arena.grow context first budget (share / 2)) (arena.grow context second budget (share / 2))
    else do
      let some a ← arena.grow context first (0.7 * budget) 0 | pure (none, none)
      pure (some a, ← arena.grow context second (budget - a.2.seconds) 0)
    | return none
  let kink := arena.pass.kinks.size - 1 - arena.kinks[i]!
  return some (if swap then .split kink b.1 a.1 else .split kink a.1 b.1, a.2 ++ b.2)

end Steering.Search
