import Steering.Engine.Input
import Steering.Search.Circuit
import Steering.Spec.Problem

/-! # The network and the problem of a job -/

namespace Steering.Engine
open Tactic

/-- The most weights that a network may have. -/
def maxWeights : Nat := 30000000

/-- The most bits that all the packed weights of one matrix may take. -/
def maxBits : Nat := 2 ^ 32

/-- Rationals as a packed matrix, unless their common denominator is too large for that to pay. -/
def packRationals (entries : Array Rat) (height columns : Nat) : Weights :=
  let common := entries.foldlM (init := 1) fun common q => (some (Nat.lcm common q.den)).filter (·.log2 < 1200)
  let rows {α : Type} (row : Nat → α) := (List.range height).map fun i => row (i * columns)
  match common.filter fun _ => 16 < entries.size with
  | none => .dense (rows fun start => (entries.extract start (start + columns)).toList)
  | some denominator =>
    let numerators : Array Int := entries.map fun q => q.num * (denominator / q.den : Nat)
    let bits := (numerators.foldl (fun most (n : Int) => max most n.natAbs) 0).log2 + 2
    let middle : Int := (1 <<< (bits - 1) : Nat)
    .packed columns bits denominator
      (rows fun start => joinDigits bits (fun k => (numerators[k]! + middle).toNat) start columns)

namespace Input

/-- A matrix, given row by row as one vector. -/
def matrix (height columns : Nat) (input : Input) : EngineM Weights := do
  let some stored ← input.stored?
    | return packRationals (← input.vectorOf (height * columns)).toArray height columns
  input.require (stored.count == height * columns) s!"has {stored.count} entries, and needs {height * columns}"
  let (least, greatest) := stored.places
  let bits := (greatest - least).toNat + 2
  input.require (bits * stored.count ≤ maxBits)
    s!"needs {bits} bits for each of its {stored.count} weights, since their sizes differ so widely"
  return stored.pack height columns least bits

/-- A term of a block with `height` neurons, given the widths of the earlier values. -/
def term (widths : Array Nat) (height : Nat) (input : Input) : EngineM Term := do
  let source ← (input.get "source").nat
  let some columns := widths[source]? | (input.get "source").reject "is not an earlier value"
  let diagonal := input.get "diagonal"
  unless diagonal.present do return ⟨source, ← (input.get "dense").matrix height columns⟩
  diagonal.require (height == columns) "is not square"
  let entries ← diagonal.vectorOf height
  unless ← (input.get "reciprocal").orElse false bool do return ⟨source, .diagonal entries⟩
  diagonal.require (entries.all (· != 0)) "divides by zero"
  return ⟨source, .diagonal (entries.map (·⁻¹))⟩

/-- A network. -/
def network (input : Input) : EngineM Network := do
  let inputs ← (input.get "inputs").nat
  (input.get "inputs").require (0 < inputs && inputs ≤ maxWeights) s!"must be from 1 to {maxWeights}"
  let mut widths := #[inputs]
  let mut blocks := #[]
  let mut weights := 0
  for block in ← (input.get "blocks").list pure do
    let bias ← (block.get "bias").vector
    block.require (!bias.isEmpty) "has no neurons"
    let terms ← (block.get "terms").list (term widths bias.length)
    for term in terms do
      weights := weights + bias.length * (if term.weights matches .diagonal _ then 1 else term.weights.columns)
    input.require (weights ≤ maxWeights) s!"has more than {maxWeights} weights"
    blocks := blocks.push { terms, bias, rectified := ← (block.get "relu").bool }
    widths := widths.push bias.length
  return { inputs, blocks := blocks.toList }

/-- The stored matrices of the `network` that was read from here, for the search. Unpacking the exact ones
again would take it as long as packing them took. -/
def decoded (network : Network) (input : Input) : EngineM Search.Decoded := do
  let terms := (← (input.get "blocks").list fun block => (block.get "terms").list pure).flatten
  (terms.zip (network.blocks.flatMap (·.terms))).filterMapM fun (given, ⟨_, weights⟩) => do
    let (some stored, .packed columns ..) := (← (given.get "dense").stored?, weights) | return none
    return some (weights, .of weights <| .dense <| (Array.range weights.height).map fun i =>
      Search.tabulate columns fun j => .ofBits (stored.bits (i * columns + j)))

end Input

/-- A box as it was given, so that it can be resized. -/
structure Region where
  /-- The middle, before clipping. -/
  center : List Rat
  /-- Half the width in each coordinate, before clipping. -/
  radii : List Rat
  /-- The valid range of each coordinate. -/
  clip : Option Box

/-- The largest of the radii. -/
def Region.radius (region : Region) : Rat := region.radii.foldl max 0

/-- The region in the same proportions, with the largest radius `radius`. -/
def Region.resize (region : Region) (radius : Rat) : Region :=
  let largest := region.radius
  { region with radii := region.radii.map fun r => if largest = 0 then radius else r / largest * radius }

/-- The points of the region. -/
def Region.box (region : Region) : Box :=
  let box : Box := region.center.zipWith (fun c r => ⟨c - r, c + r⟩) region.radii
  region.clip.elim box (box.zipWith fun a b => ⟨max a.lower b.lower, min a.upper b.upper⟩)

/-- A proof of `ok`, or else the blame on `field`. -/
def ensure (field cause : String) (ok : Bool) : EngineM (PLift (ok = true)) :=
  if h : ok then pure ⟨h⟩ else throw (.input field cause)

/-- The problem, or the field that makes it malformed. -/
def checkedProblem (network : Network) (box : Box) (steers : List Steer) (target : Target)
    (guards : List Guard) : EngineM Problem := do
  let ⟨network_ok⟩ ← ensure "network" "has matrices whose shapes disagree" _
  let ⟨box_ok⟩ ← ensure "box" "is empty" _
  let ⟨steers_ok⟩ ← ensure "steers" "needs a site that fits the network, and no zero direction to project on" _
  let ⟨target_ok⟩ ← ensure "target" "needs distinct outputs, and positive thresholds" _
  let ⟨guards_ok⟩ ← ensure "guards" "needs a guard, each with distinct outputs and no negative drift" _
  return { network, box, steers, target, guards, network_ok, box_ok, steers_ok, target_ok, guards_ok }

namespace Input

/-- A box with `inputs` coordinates. -/
def region (inputs : Nat) (input : Input) : EngineM Region := do
  let clip ← (input.get "clip").optional fun clip => do
    let [low, high] ← clip.list (spread inputs) | clip.reject "must be a lower and an upper end"
    let box : Box := low.zipWith Interval.mk high
    clip.require box.wellFormed "is reversed"
    return box
  let (center, radii) ← if (input.get "center").present then
      pure (← (input.get "center").vectorOf inputs, ← (input.get "radius").spread inputs)
    else
      let (lower, upper) := (← (input.get "lower").spread inputs, ← (input.get "upper").spread inputs)
      pure (lower.zipWith (fun l u => (l + u) / 2) upper, lower.zipWith (fun l u => (u - l) / 2) upper)
  if let some i := radii.findIdx? (· < 0) then
    if (input.get "center").present then (input.get "radius").reject "is negative"
    else (input.get "lower").reject s!"is above `upper` at index {i}"
  let region : Region := { center, radii, clip }
  if let some i := region.box.findIdx? fun range => range.upper < range.lower then
    (input.get "clip").reject s!"leaves the box empty at index {i}"
  return region

/-- A site. With no `direction`, it has the zero vector. -/
def site (network : Network) (input : Input) : EngineM Site := do
  let value ← (input.get "value").nat
  let some width := network.widths[value]? | (input.get "value").reject "is not a value of the network"
  let direction ← (input.get "direction").orElse (.replicate width 0) (vectorOf width)
  let edit ← (input.get "kind").orElse .add fun kind => do
    if kind.json == "rotate" then return .rotate (← (input.get "cos").number) (← (input.get "sin").number)
    kind.choice [("add", .add), ("ablate", .ablate), ("clamp", .clamp)]
  let site : Site := { value, direction, edit, weight := ← (input.get "weight").orElse 1 number }
  (input.get "direction").require (site.wellFormed network) "is zero, so nothing can be projected on it"
  return site

/-- Sites with their strength. -/
def steer (network : Network) (input : Input) : EngineM Steer := do
  let (low, high) ← (input.get "strength").orElse (1, 1) range
  return { sites := ← (input.get "sites").list (site network), strength := ⟨low, high⟩ }

/-- The outputs that a target or a guard compares. -/
def margin (input : Input) : EngineM Margin :=
  return { label := ← (input.get "label").nat, against := ← (input.get "against").orElse [] (list nat)
           sign := ← (input.get "sign").orElse 1 int }

/-- The problem of a whole job, on the given box. -/
def problem (network : Network) (box : Box) (job : Input) : EngineM Problem := do
  let target := job.get "target"
  checkedProblem network box (← (job.get "steers").list (steer network))
    { ← target.margin with before := ← (target.get "before").number, after := ← (target.get "after").number }
    (← (job.get "guards").list fun guard =>
      return { ← guard.margin with maxDrift := ← (guard.get "max_drift").optional number })

end Input

end Steering.Engine
