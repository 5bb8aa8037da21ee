import Steering.Search.Context

/-!
# One box

The checker's forward pass in floats, choosing each `Step` on the way. Variables are scaled to
`[-1, 1]`, and variable 0 is kept for the objective of a case.
-/

namespace Steering.Search

/-- An enclosure of a neuron: `affine ± error`. -/
structure Form where
  /-- The part that depends on the variables. -/
  affine : Affine := {}
  /-- The rest. -/
  error : Float := 0
  /-- How much more error the checker's rounding may add, in units of its last place. -/
  noise : Float := 0
  /-- The noise on top of that, for each unit of the sum of all the radii, which is not known yet. -/
  gain : Float := 0
  /-- The greatest distance from the center. -/
  reach : Float := 0
  /-- For a sum, a bound on the coefficients that the checker meets as it adds the terms up. -/
  steepness : Float := 0
  deriving Inhabited

/-- The greatest absolute value. -/
def Form.size (form : Form) : Float := form.affine.center.abs + form.reach

/-- The fact that the neuron is at least zero. -/
def Form.fact (form : Form) : Affine := form.affine.map 1 form.error

/-- A ReLU whose sign is open. -/
structure Kink where
  /-- Its node. -/
  node : Nat
  /-- Its place there. -/
  neuron : Nat
  /-- Its sum `z`, with the scale 1 and no variable of its own. -/
  sum : Form
  /-- Its value `h`, exactly, on the same base. -/
  value : Affine
  /-- `h - z`. -/
  excess : Affine
  /-- The least value of `z`. -/
  lower : Float
  /-- The greatest. -/
  upper : Float
  /-- The slot of the facts `h ≥ 0` and `h - z ≥ 0`. -/
  slot : Nat
  deriving Inhabited

/-- The choices that shape a pass. -/
structure Strategy where
  /-- Nodes behind fewer layers of ReLUs than this keep intervals only. -/
  start : Nat := 0
  /-- For each node and neuron, the kernel's seconds that it is worth to lower its triangle by 1. -/
  worth : Array FloatArray := #[]
  /-- Lowers triangles by a sweep alone, and writes no proof of it. Such a pass is only an estimate. -/
  rough : Bool := false
  deriving Inhabited

/-- What the checker knows of a box. -/
structure Pass where
  /-- For each node, a form for each neuron. -/
  forms : Array (Array Form) := #[]
  /-- The radius that each variable has in the certificate. -/
  radii : FloatArray := zeros 1
  /-- Each variable that stands for a coordinate, with that coordinate. -/
  inputs : Array (Nat × Nat) := #[]
  /-- The open ReLUs, oldest first. -/
  kinks : Array Kink := #[]
  /-- Each required neuron that could be negative, with its slot. -/
  required : Array (Form × Nat) := #[]
  /-- The number of slots. -/
  slots : Nat := 0
  /-- For each node, a step for each neuron. -/
  steps : Array (Array Step) := #[]
  /-- What all this costs. -/
  ledger : Ledger := {}
  deriving Inhabited

/-- The program with the further row `affine ≥ 0`, which has a base of its own. -/
def Program.add (program : Program) (affine : Affine) (slot : Nat) (priority noise : Float)
    (preferred := false) : Program :=
  { program with
    bases := program.bases.push affine.base
    rows := program.rows.push
      { affine, shared := program.bases.size, fact := 2 * slot, priority, noise, preferred
        size := affine.spread + affine.center.abs } }

/-- The same function, with its newest variable as its own. -/
private def Affine.onNewest (f : Affine) : Affine :=
  let base := tabulate (max f.base.size (f.index + 1)) f.coefficient
  let faint := 1e-9 * largest base
  let index := foldRange base.size 0 fun newest j => if (base.get! j).abs > faint then j else newest
  { base := base.set! index 0, index, own := base.get! index, center := f.center }

/-- The height of the triangle over `[lower, upper]`. -/
def height (lower upper : Float) : Float :=
  if lower < 0 && 0 < upper then upper * -lower / (upper - lower) else 0

namespace Pass

/-- The linear program of the facts that bear on the variables that are `wanted`, and its kinks: kink
`i` has base `i`. If `related`, a sweep takes a required fact where it can, and not a triangle. -/
def program (pass : Pass) (wanted : Nat → Bool) (related := false) : Program × Array Nat := Id.run do
  let mut (bases, rows, used) := (#[], #[], #[])
  for h : i in [0:pass.kinks.size] do
    let kink := pass.kinks[i]
    let index := kink.value.index
    unless wanted index || pass.required.any (·.1.affine.coefficient index != 0) do continue
    let row : Row := { affine := kink.value, shared := used.size, fact := 2 * kink.slot
                       priority := 1 / kink.value.own, noise := 2 * kink.sum.noise, size := 2 * kink.sum.size
                       preferred := kink.value.scale < 0.5 }
    bases := bases.push kink.value.base
    rows := (rows.push row).push { row with affine := kink.excess, fact := row.fact + 1, preferred := !row.preferred }
    used := used.push i
  let program := pass.required.foldl (init := { variables := pass.radii.size, bases, rows })
    fun program (form, slot) => program.add form.fact slot (1 / (form.size + 1e-30)) form.noise related
  unless related do return (program, used)
  return ({ program with rows := (program.rows.toList.mergeSort (·.affine.index ≤ ·.affine.index)).toArray }, used)

/-- The forms of a layer's sums. -/
private def sums (pass : Pass) (context : Context) (layer : Layer) : SearchM (Array Form) := do
  let width := layer.bias.size
  let mut (centers, errors, noises, gains) := (layer.bias, zeros width, zeros width, zeros width)
  let mut magnitudes := tabulate width fun i => (layer.bias.get! i).abs
  let mut rounding := 2.0
  let mut length := 0
  for (source, matrix) in layer.terms do
    let forms := pass.forms[source]!
    let column (f : Form → Float) := tabulate forms.size fun j => f forms[j]!
    centers := addScaled centers 1 (matrix.apply (column (·.affine.center)))
    noises := addScaled noises 1 (matrix.applyAbs (column (·.noise + if layer.tolerance.isSome then 1 else 0)))
    gains := addScaled gains 1 (matrix.applyAbs (column (·.gain)))
    if forms.any (·.error > 0) then errors := addScaled errors 1 (matrix.applyAbs (column (·.error)))
    if layer.tolerance.isSome then
      magnitudes := addScaled magnitudes 1 (matrix.applyAbs (column (·.size)))
    rounding := rounding + norm (column (·.size))
    length := forms.foldl (init := length) fun length form =>
      max length (if form.affine.own == 0 then form.affine.base.size else form.affine.index + 1)
  if let some ⟨relative, absolute, limit⟩ := layer.tolerance then
    let (relative, absolute, limit) := (approximate relative, approximate absolute, approximate limit)
    -- The checker rules out overflow only this far below the limit.
    errors := tabulate width fun i => errors.get! i +
      if magnitudes.get! i < relative * limit / 2 then relative * magnitudes.get! i + absolute else infinity
  -- Only the neurons that depend on a variable are read.
  let live : Array (Array Nat × Array Affine) := layer.terms.map fun (source, _) =>
    let forms : Array Form := pass.forms[source]!
    let indices := (Array.range forms.size).filter fun j => forms[j]!.reach > forms[j]!.error
    (indices, indices.map (forms[·]!.affine))
  context.compute width (length * live.foldl (· + ·.1.size) 0) fun i =>
    let parts : Array Affine := layer.terms.zipWith (bs := live) fun
      | (source, .diagonal entries), _ => pass.forms[source]![i]!.affine.map (entries.get! i) 0
      | (_, .dense rows), (indices, terms) =>
        let row := rows[i]!
        { base := Affine.addAll (zeros length) indices.size (row.get! indices[·]!) (terms[·]!) }
    -- A ReLU needs its sum as one dense vector.
    let affine : Affine :=
      if parts.size == 1 && (!layer.rectified || parts[0]!.own == 0 && parts[0]!.scale == 1) then parts[0]!
      else { base := Affine.addAll (zeros length) parts.size (fun _ => 1) (parts[·]!) }
    { affine := { affine with center := centers.get! i }, error := errors.get! i
      noise := noises.get! i + rounding, gain := gains.get! i + toFloat parts.size
      reach := affine.spread + errors.get! i
      steepness := sumBy parts.size (parts[·]!.steepness pass.radii) }

/-- The range of a neuron's sum, with the combinations that prove it. -/
private structure Range where
  lower : Float
  upper : Float
  below : Proof := {}
  above : Proof := {}

/-- The range of `z`, each end lowered by a sweep of the program `facts`, and then by the simplex method
unless `rough`, as far as that is `worth` its cost. -/
private def range (pass : Pass) (facts : Program) (z : Form) (worth : Float) (rough : Bool) : Range := Id.run do
  let mut range : Range := { lower := z.affine.center - z.reach, upper := z.affine.center + z.reach }
  let least := Price.combination + Price.multiplier * toFloat pass.slots / 4
  -- The nearer end first: it may settle the sign.
  for up in if z.affine.center < 0 then [true, false] else [false, true] do
    let before := height range.lower range.upper
    if pass.slots == 0 || worth * before ≤ least then break
    let objective := z.affine.map (if up then 1 else -1) z.error
    let far := (if up then range.lower else range.upper) / (range.upper - range.lower)
    let floor := 2 * Price.multiplier / (worth * far * far)
    let mut (program, simplex) := (facts, Simplex.sweep facts objective floor)
    if rough then
      range := if up then { range with upper := min range.upper simplex.bound }
        else { range with lower := max range.lower (-simplex.bound) }
      continue
    let settled := -1e-6 * z.reach
    if simplex.bound > settled then
      let exposure := simplex.exposure facts
      program := (pass.program (exposure.get! · > floor)).1
      simplex := ((Simplex.sweep program objective).factored program).run program settled
        (program.rows.size / 2 + 10)
    let sum := simplex.sum program objective
    let proof := { simplex.proof program pass.slots with steepness := sum.steepness pass.radii }
    let better := if up then { range with upper := sum.peak, above := proof }
      else { range with lower := -sum.peak, below := proof }
    if worth * (before - height better.lower better.upper) > proof.seconds then range := better
  return range

/-- The range of `z` by a sweep of the `related` facts, if that is far narrower: `z` is then the difference of
two runs that stay close, and its form has lost that. -/
private def narrowed? (pass : Pass) (related : Program) (z : Form) : Option Range := do
  let before := height (z.affine.center - z.reach) (z.affine.center + z.reach)
  guard (before > 1e-9 * pass.ledger.largest)
  let side (sign : Float) : Option (Float × Proof) := do
    let objective := z.affine.map sign z.error
    let simplex := Simplex.sweep related objective (1e-12 * z.reach)
    guard (simplex.bound < objective.peak / 4)
    let sum := simplex.sum related objective
    return (sum.peak, { simplex.proof related pass.slots with steepness := sum.steepness pass.radii })
  let (upper, above) ← side 1
  let (low, below) ← side (-1)
  return { lower := -low, upper, below, above }

/-- Adds a neuron to the newest node. -/
private def push (pass : Pass) (form : Form) (step : Step) : Pass :=
  let node := pass.forms.size - 1
  { pass with forms := pass.forms.modify node (·.push form), steps := pass.steps.modify node (·.push step) }

/-- Adds a neuron of which only the interval is kept, under a variable of its own if `fresh`. -/
private def pushInterval (pass : Pass) (lower upper noise gain : Float) (fresh : Bool) : Pass :=
  let (center, reach) := ((lower + upper) / 2, (upper - lower) / 2)
  if fresh && reach > 0 then
    let form := { affine := { index := pass.radii.size, own := reach, center }, noise, gain, reach }
    { pass with radii := pass.radii.push reach }.push form { shape := .fresh }
  else pass.push { affine := { center }, error := reach, noise, gain, reach } { shape := .interval }

/-- Accounts for a dead ReLU whose sum `z` stays `clear` of zero, up to `noise`. Either the precision is to keep
it so, or, where that would be dear, the noise that is returned goes on into the neuron. -/
private def keepClear (pass : Pass) (z : Form) (clear noise : Float) : Pass × Float :=
  if clear ≤ z.size / 100 then (pass, noise)
  else ({ pass with ledger.clearance := max pass.ledger.clearance (noise / clear) }, 0)

/-- Adds the ReLU of `z`. -/
private def pushRelu (pass : Pass) (z : Form) (range : Range) (neuron : Nat) : Pass :=
  let ⟨lower, upper, below, above⟩ := range
  let step : Step := { shape := .keep, lower := below.combination, upper := above.combination }
  let pass := { pass with ledger := { pass.ledger with
    seconds := pass.ledger.seconds + below.seconds + above.seconds
    largest := max pass.ledger.largest (max below.steepness above.steepness / 2)
    multipliers := max pass.ledger.multipliers (max below.total above.total) } }
  if upper ≤ 0 then
    let (pass, noise) := pass.keepClear z (-upper) (z.noise + above.noise)
    pass.push { noise, gain := if noise == 0 then 0 else z.gain } { step with shape := .interval }
  else if lower ≥ 0 then
    -- Where the sign is settled by a hair, the checker's rounding opens it again.
    pass.push (if lower < 1e-9 * pass.ledger.largest then { z with noise := 2 * z.noise + below.noise } else z) step
  else
    let slope := upper / (upper - lower)
    let own := height lower upper / 2 + slope * z.error
    let center := slope * z.affine.center + height lower upper / 2
    let value : Affine := { base := z.affine.base, scale := slope, index := pass.radii.size, own, center }
    let excess := { value with scale := slope - 1, center := center - z.affine.center + z.error }
    let noise := z.noise + z.size + (below.noise * slope + above.noise * (1 - slope)) / 2
    let kink := { node := pass.forms.size - 1, neuron, sum := { z with noise }, value, excess, lower
                  upper, slot := pass.slots }
    { pass with radii := pass.radii.push own, kinks := pass.kinks.push kink, slots := pass.slots + 1 }.push
      { affine := value, noise, gain := z.gain + 1, reach := slope * (z.reach - z.error) + own }
      { step with shape := .relax (draft slope) }

/-- Adds a layer that stands behind `depth` layers of ReLUs, its own included. -/
private def pushLayer (pass : Pass) (context : Context) (layer : Layer) (depth : Nat) (strategy : Strategy) :
    SearchM Pass := do
  let sums ← pass.sums context layer
  let worth := strategy.worth.getD pass.forms.size .empty
  let linear := strategy.start < depth || strategy.start == depth && !layer.rectified
  let facts := if worth.isEmpty then default else (pass.program fun _ => true).1
  let related := if pass.required.isEmpty then none else some (pass.program (fun _ => true) true).1
  let ranges ← context.compute (if linear && layer.rectified then sums.size else 0)
    (facts.rows.size * facts.variables * if strategy.rough then 1 else 30) fun i =>
    (related.bind (pass.narrowed? · sums[i]!)).getD <|
      pass.range facts sums[i]! (if i < worth.size then worth.get! i else 0) strategy.rough
  let top := maxBy sums.size 0 fun i => max sums[i]!.size sums[i]!.steepness
  let weights := layer.terms.foldl (· + ·.2.count) 0
  let seconds := Price.neuron * toFloat sums.size + Price.product * toFloat (weights * (pass.radii.size + 1))
  let mut pass := { pass with forms := pass.forms.push #[], steps := pass.steps.push #[]
                              ledger := pass.ledger ++ { seconds, largest := top } }
  for h : i in [0:sums.size] do
    let z := sums[i]
    if h : i < ranges.size then pass := pass.pushRelu z ranges[i] i
    else if linear then pass := pass.push z { shape := .keep }
    else
      let (lower, upper) := (z.affine.center - z.reach, z.affine.center + z.reach)
      let floor := if layer.rectified then 0 else -infinity
      let (cleared, noise) := pass.keepClear z (if layer.rectified then -upper else 0) z.noise
      pass := cleared.pushInterval (max floor lower) (max floor upper) noise
        (if noise == 0 then 0 else z.gain) (strategy.start == depth)
  return pass

end Pass

/-- For each node, the most layers of ReLUs on a path to it, its own included. -/
def Circuit.depths (circuit : Circuit) : Array Nat :=
  circuit.gates.foldl (init := #[]) fun depths gate => depths.push <| match gate with
    | .layer layer => layer.terms.foldl (fun most term => max most depths[term.1]!) 0 + layer.rectified.toNat
    | _ => 0

/-- The factor by which the radii raise the noise. -/
def Pass.amplification (pass : Pass) : Float :=
  let outputs := pass.forms.back?.getD #[]
  1 + norm pass.radii * maxBy outputs.size 0 fun i => outputs[i]!.gain / outputs[i]!.noise

/-- Encloses every neuron on the region. -/
def Pass.run (context : Context) (region : Region) (strategy : Strategy) : SearchM Pass := do
  let circuit := context.circuit
  let mut pass : Pass := {}
  for gate in circuit.gates, depth in circuit.depths do
    if let .layer layer := gate then
      pass ← pass.pushLayer context layer depth strategy
      continue
    pass := { pass with forms := pass.forms.push #[], steps := pass.steps.push #[] }
    if let .input offset width := gate then
      for i in [offset:offset + width] do
        let index := pass.radii.size
        pass := pass.pushInterval (region.lower.get! i) (region.upper.get! i) 2 0 (strategy.start == 0)
        if index < pass.radii.size then pass := { pass with inputs := pass.inputs.push (index, i) }
      pass := { pass with ledger := pass.ledger ++ { seconds := Price.neuron * toFloat width } }
    if let .require source width := gate then
      -- A fact may hold with equality, and then floats alone would make it look false.
      let blur := 1e-12 * pass.ledger.largest
      for form in pass.forms[source]!.extract 0 width do
        let form := { form with error := form.error + blur, reach := form.reach + blur }
        if form.fact.center < form.affine.spread then
          pass := { pass with required := pass.required.push ({ form with affine := form.affine.onNewest }, pass.slots) }
        pass := { pass with slots := pass.slots + 1 }
  let top := max (largest pass.radii) (max (largest region.lower) (largest region.upper))
  let clearance := pass.ledger.clearance * pass.amplification
  return { pass with ledger := pass.ledger ++ { largest := top, variables := pass.radii.size, clearance } }

/-- The pass as the certificate states it. -/
def Pass.plan (pass : Pass) : Plan :=
  { radii := pass.radii.toList.tail.map draft, steps := pass.steps.toList.map (·.toList) }

/-- The point of the region at which the variables have the values `x`. -/
def Pass.locate (pass : Pass) (region : Region) (x : FloatArray) : FloatArray :=
  let point := pass.inputs.foldl (init := region.center) fun point (index, i) =>
    bump point i (region.radius i * x.get! index)
  region.clip point.get!

end Steering.Search
