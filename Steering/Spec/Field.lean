/-!
# Numbers

Weights, boxes and thresholds are rationals. Inputs and activations range over any ordered field
`K`, given by Lean's own classes, so a theorem covers irrational inputs too.
-/

namespace Steering
open Lean.Grind

variable {K : Type} [Field K]

attribute [local instance] Semiring.natCast Ring.intCast in
/-- A rational as an element of `K`. -/
def ofRat (q : Rat) : K := (q.num : K) / (q.den : K)

/-- `f 0 + … + f (n - 1)`. -/
def sum (n : Nat) (f : Nat → K) : K := ((List.range n).map f).sum

/-- The positive part of `z`. -/
def relu [LE K] [DecidableLE K] (z : K) : K := if 0 ≤ z then z else 0

/-- `|z| ≤ bound`. -/
def Within [LE K] (z bound : K) : Prop := -bound ≤ z ∧ z ≤ bound

/-- The closed interval from `lower` to `upper`. -/
structure Interval where
  /-- The least point. -/
  lower : Rat
  /-- The greatest point. -/
  upper : Rat
  deriving DecidableEq, Repr, Inhabited

/-- `z` lies in the interval. -/
def Interval.Contains [LE K] (range : Interval) (z : K) : Prop :=
  ofRat range.lower ≤ z ∧ z ≤ ofRat range.upper

/-- One interval for each coordinate. -/
abbrev Box := List Interval

/-- The points within `radius` of `center` in every coordinate. -/
def Box.around (center : List Rat) (radius : Rat) : Box :=
  center.map fun c => ⟨c - radius, c + radius⟩

/-- `x` has one coordinate for each interval, and each lies in its own. -/
def Box.Contains [LE K] (box : Box) (x : List K) : Prop :=
  x.length = box.length ∧ ∀ i (h : i < box.length), box[i].Contains (x.getD i 0)

/-- No interval is reversed, so the box holds a point. -/
def Box.wellFormed (box : Box) : Bool := box.all fun range => range.lower ≤ range.upper

end Steering
