import Steering.Search.Pass
import Steering.Search.Simplex

/-!
# Lowering the greatest of some piecewise linear functions

A bundle method with a trust region. Each step minimises the greatest of a few tangents by a linear
program, so it lands exactly on the corners where least norms lie, and a step that fails at a ReLU's
kink adds the tangent from the far side.
-/

namespace Steering.Search

/-- A function near one point. -/
structure Tangent where
  /-- The point. -/
  point : FloatArray
  /-- The value there. -/
  value : Float
  /-- The gradient there. -/
  slope : FloatArray
  deriving Inhabited

/-- The tangent's value at `x`. -/
def Tangent.at (tangent : Tangent) (x : FloatArray) : Float :=
  tangent.value + dot tangent.slope x - dot tangent.slope tangent.point

/-- The point of the region at which the greatest tangent is least. -/
private def lowest (tangents : Array Tangent) (region : Region) : FloatArray := Id.run do
  let center := region.center
  -- Variable 0 is how far the greatest tangent lies above the first. The others are the coordinates.
  let rows : Array Affine := tangents.map fun tangent =>
    { base := tabulate (region.size + 1) fun j => if j == 0 then 0 else tangent.slope.get! (j - 1) * region.radius (j - 1)
      center := tangent.at center }
  let first := rows[0]!
  let size := maxBy rows.size 1e-100 fun i => rows[i]!.peak - first.center + first.spread
  let program := (rows.extract 1).foldl (init := { variables := region.size + 1 }) fun (program : Program) row =>
    program.add { base := addScaled first.base (-1) row.base, scale := 1 / size, own := 1
                  center := 1 + (first.center - row.center) / size } 0 1 0
  let simplex := (Simplex.sweep program { first.map (-1 / size) 0 with own := -1 }).run program (-1e9)
    (20 * rows.size)
  return region.clip fun j => center.get! j + region.radius j * simplex.point.get! (j + 1)

/-- The best point of `bounds` within `reach` of `point`, and the greatest tangent's value there. A
coordinate that no binding tangent reads stays where it is, if it can. -/
private def stride (tangents : Array Tangent) (bounds : Region) (point : FloatArray) (reach : Float) :
    FloatArray × Float :=
  let top (x : FloatArray) := maxBy tangents.size (-infinity) (tangents[·]!.at x)
  let moving (read : Array Tangent) : FloatArray :=
    let step (j : Nat) := if read.any (·.slope.get! j != 0) then reach else 0
    lowest tangents ⟨bounds.clip fun j => point.get! j - step j, bounds.clip fun j => point.get! j + step j⟩
  let free := moving tangents
  let least := top free
  let sparing := moving (tangents.filter (·.at free ≥ least - 1e-9))
  if top sparing ≤ least + 1e-14 then (sparing, top sparing) else (free, least)

/-- A point of `bounds` near `start` where a function is at most `aim`, or else locally least, with its
tangents. `survey` gives the tangents of the greatest pieces at a point, the greatest first. -/
def descend (survey : FloatArray → Array Tangent) (bounds : Region) (start : FloatArray) (aim : Float) :
    Array Tangent := Id.run do
  let mut here := survey (bounds.clip start.get!)
  let mut nearby : Array Tangent := #[]
  let mut reach := largest (tabulate bounds.size bounds.radius) / 2
  let mut failures := 0
  for _ in [0:40] do
    let { point, value, .. } := here[0]!
    if !(aim < value) then break
    -- The function is not convex, so a tangent from elsewhere may pass above it here.
    let tangents := here ++ nearby.map fun tangent => { tangent with point, value := value - (value - tangent.at point).abs }
    let (next, hoped) := stride tangents bounds point reach
    if !(1e-12 < value - hoped) || 2 ≤ failures && 8 * (value - hoped) < value.abs then break
    let there := survey next
    let share := (value - there[0]!.value) / (value - hoped)
    if 0.05 < share then
      (here, nearby) := (there, if share < 0.9 then here else #[])
      if 0.6 < share then reach := 2 * reach
    else
      (nearby, reach, failures) := ((there ++ nearby).extract 0 16, reach / 2, failures + 1)
  return here

end Steering.Search
