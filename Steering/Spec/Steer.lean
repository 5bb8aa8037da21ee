import Steering.Spec.Network

/-!
# Interventions

Steering replaces a value `h` of the network, for every block that reads it.
-/

namespace Steering
open Lean.Grind

/-- How the direction `v` changes `h` at strength `α`. -/
inductive Edit where
  /-- `h + α v` -/
  | add
  /-- `cos · h + (sin + α) v` -/
  | rotate (cos sin : Rat)
  /-- `h - (h·v / v·v) v` -/
  | ablate
  /-- `h + (α - h·v / v·v) v` -/
  | clamp
  deriving DecidableEq, Repr, Inhabited

/-- One place at which a network is steered. -/
structure Site where
  /-- The number of the value: 0 is the input, and `k` is the result of the `k`-th block. -/
  value : Nat
  /-- The vector `v`, used as it stands. -/
  direction : List Rat
  /-- What is done with it. -/
  edit : Edit := .add
  /-- The factor on the strength at this site. -/
  weight : Rat := 1
  deriving DecidableEq, Repr, Inhabited

/-- Sites that share one strength. -/
structure Steer where
  /-- The sites, applied in this order where several edit one value. -/
  sites : List Site
  /-- The claim is for every strength in this interval. -/
  strength : Interval
  deriving DecidableEq, Repr, Inhabited

/-- Adding `strength · direction` to one value. -/
def Steer.add (value : Nat) (direction : List Rat) (strength : Rat) : Steer :=
  { sites := [{ value, direction }], strength := ⟨strength, strength⟩ }

/-- The site exists, the direction fits it, and nothing is projected on the zero vector. -/
def Site.wellFormed (site : Site) (network : Network) : Bool :=
  network.widths[site.value]? == some site.direction.length &&
    (!(site.edit == .ablate || site.edit == .clamp) || site.direction.any (· != 0))

variable {K : Type} [Field K]

/-- The steered value, where the shared strength is `strength`. -/
def Site.apply (site : Site) (strength : K) (h : List K) : List K :=
  let α := ofRat site.weight * strength
  let v (i : Nat) : K := ofRat (site.direction.getD i 0)
  let along := sum h.length (fun i => h.getD i 0 * v i) / sum h.length (fun i => v i * v i)
  (List.range h.length).map fun i =>
    match site.edit with
    | .add => h.getD i 0 + α * v i
    | .rotate cos sin => ofRat cos * h.getD i 0 + (ofRat sin + α) * v i
    | .ablate => h.getD i 0 - along * v i
    | .clamp => h.getD i 0 + (α - along) * v i

/-- Value `k` after all its sites, given one strength for each of `steers`. -/
def intervene (steers : List Steer) (strengths : List K) (k : Nat) (h : List K) : List K :=
  (steers.zip strengths).foldl (init := h) fun h (steer, strength) =>
    steer.sites.foldl (fun h site => if site.value = k then site.apply strength h else h) h

end Steering
