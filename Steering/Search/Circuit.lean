import Steering.Check.Query
import Steering.Search.Matrix

/-!
# A query in floats

Its values and gradients at a point.
-/

namespace Steering.Search

/-- A `Block` in floats. -/
structure Layer where
  /-- Each source, with its matrix. -/
  terms : Array (Nat × Matrix)
  /-- For each term, its source and the most by which its matrix can enlarge a vector. -/
  gains : Array (Nat × Float)
  /-- One entry for each neuron. -/
  bias : FloatArray
  /-- Does a ReLU follow the sum? -/
  rectified : Bool
  /-- The error allowed in each neuron. -/
  tolerance : Option Tolerance
  deriving Inhabited

/-- A `Node` in floats. -/
inductive Gate where
  /-- Coordinates of the point. -/
  | input (offset width : Nat)
  /-- A block. -/
  | layer (layer : Layer)
  /-- The neurons of `source` are not negative. -/
  | require (source width : Nat)
  deriving Inhabited

/-- A box in floats. -/
structure Region where
  /-- The least value of each coordinate. -/
  lower : FloatArray
  /-- The greatest. -/
  upper : FloatArray
  deriving Inhabited

namespace Region

/-- The number of coordinates. -/
@[inline] def size (region : Region) : Nat := region.lower.size

/-- The middle of coordinate `i`. -/
@[inline] def middle (region : Region) (i : Nat) : Float :=
  (region.lower.get! i + region.upper.get! i) / 2

/-- Half the width of coordinate `i`. -/
@[inline] def radius (region : Region) (i : Nat) : Float :=
  (region.upper.get! i - region.lower.get! i) / 2

/-- The middle point. -/
def center (region : Region) : FloatArray := tabulate region.size region.middle

/-- The point of the region nearest to the one with the coordinates `f`. -/
@[inline] def clip (region : Region) (f : Nat → Float) : FloatArray :=
  tabulate region.size fun i => max (region.lower.get! i) (min (region.upper.get! i) (f i))

/-- The box, rounded. -/
def ofBox (box : Box) : Region :=
  ⟨approximateAll (box.map (·.lower)), approximateAll (box.map (·.upper))⟩

end Region

/-- A `Query` in floats. -/
structure Circuit where
  /-- The exact query. -/
  query : Query
  /-- Its box. -/
  region : Region
  /-- Its nodes. -/
  gates : Array Gate
  /-- The neurons of the last node that each case needs to be at least zero. -/
  cases : Array (Array Nat)
  /-- The greatest absolute value of a weight or bias. -/
  largest : Float
  deriving Inhabited

/-- A matrix in floats, with two measures of its size. -/
structure Measured where
  /-- The matrix. -/
  matrix : Matrix
  /-- The greatest entry that the checker makes room for. -/
  largest : Float
  /-- The greatest sum of a row's absolute values. -/
  gain : Float

/-- Measures the `matrix` that the `weights` round to. -/
def Measured.of (weights : Weights) (matrix : Matrix) : Measured where
  matrix
  largest := match weights with
    | .packed _ bits denominator _ => approximate (mkRat (2 ^ (bits - 1)) denominator)
    | _ => matrix.largest
  gain := Search.largest (matrix.applyAbs (tabulate weights.columns fun _ => 1))

/-- Matrices already rounded: queries repeat their weights. -/
abbrev Decoded := List (Weights × Measured)

private def decode (weights : Weights) : StateM Decoded Measured := do
  if let some known := (← get).lookup weights then return known
  let measured := .of weights (.ofWeights weights)
  modify ((weights, measured) :: ·)
  return measured

/-- The query, rounded. -/
def Circuit.ofQuery (query : Query) : StateM Decoded Circuit := do
  let mut gates := #[]
  let mut top : Float := 1
  for node in query.nodes do
    match node with
    | .input offset width => gates := gates.push (.input offset width)
    | .require source width => gates := gates.push (.require source width)
    | .block block tolerance =>
      let bias := approximateAll block.bias
      top := max top (Search.largest bias)
      let terms ← block.terms.toArray.mapM fun term => return (term.source, ← decode term.weights)
      top := terms.foldl (max · ·.2.largest) top
      gates := gates.push <| .layer {
        terms := terms.map (Prod.map id (·.matrix)), gains := terms.map (Prod.map id (·.gain))
        bias, rectified := block.rectified, tolerance }
  let cases := query.cases.toArray.map fun case => case.toArray.map (·.index)
  return { query, region := .ofBox query.box, gates, cases, largest := top }

/-- The queries, rounded, where some of their matrices are `decoded` already. -/
def Circuit.ofQueries (queries : List Query) (decoded : Decoded := []) : List Circuit :=
  (queries.mapM Circuit.ofQuery).run' decoded

namespace Circuit

/-- The number of multiplications in one evaluation. -/
def weights (circuit : Circuit) : Nat :=
  circuit.gates.foldl (init := 0) fun
    | count, .layer layer => layer.terms.foldl (· + ·.2.count) count
    | count, _ => count

/-- For each node, whether a `require` or one of the `cases` reads it, directly or not. -/
def ancestors (circuit : Circuit) (cases : Array Nat) : Array Bool := Id.run do
  let count := circuit.gates.size
  let mut wanted : Array FloatArray := circuit.query.nodes.toArray.map (zeros ·.width)
  for case in cases do
    for atom in circuit.cases[case]! do wanted := wanted.modify (count - 1) (·.set! atom 1)
  for k in (List.range count).reverse do
    match circuit.gates[k]! with
    | .input .. => pure ()
    | .require source width => wanted := wanted.set! source (tabulate width fun _ => 1)
    | .layer layer =>
      -- Unrelated factors, so that no column cancels.
      let own := wanted[k]!
      let own := tabulate own.size fun i => if own.get! i == 0 then 0 else (toFloat i + 0.1).sqrt
      for (source, matrix) in layer.terms do
        wanted := wanted.modify source (matrix.addTransposed · own)
  return wanted.map (Search.largest · > 0)

/-- The value of each node that is `needed`. -/
def values (circuit : Circuit) (needed : Array Bool) (x : FloatArray) : Array FloatArray :=
  circuit.gates.foldl (init := #[]) fun values gate => values.push <|
    if !needed[values.size]! then .empty else
    match gate with
    | .input offset width => tabulate width fun i => x.get! (offset + i)
    | .require .. => .empty
    | .layer layer =>
      let z := layer.terms.foldl (init := layer.bias) fun z (source, matrix) =>
        addScaled z 1 (matrix.apply values[source]!)
      if layer.rectified then tabulate z.size fun i => max 0 (z.get! i) else z

/-- The gradient, in the point, of `Σ seeds[k] · values[k]`. -/
def gradient (circuit : Circuit) (values seeds : Array FloatArray) : FloatArray := Id.run do
  let mut seeds := seeds
  let mut result := zeros circuit.region.size
  for k in (List.range circuit.gates.size).reverse do
    let own := seeds[k]!
    if own.isEmpty then continue
    match circuit.gates[k]! with
    | .require .. => pure ()
    | .input offset width =>
      result := foldRange width result fun sum i => bump sum (offset + i) (own.get! i)
    | .layer layer =>
      let value := values[k]!
      let own := if !layer.rectified then own else
        tabulate own.size fun i => if value.get! i > 0 then own.get! i else 0
      for (source, matrix) in layer.terms do
        seeds := seeds.modify source fun sum =>
          matrix.addTransposed (if sum.isEmpty then zeros values[source]!.size else sum) own
  return result

end Circuit
end Steering.Search
