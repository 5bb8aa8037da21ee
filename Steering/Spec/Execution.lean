import Steering.Spec.Problem
import Steering.Spec.Rounding

/-!
# The claim in float32

Libraries add in different orders, so a network has many float32 *executions* on one input. The claim
here is about all that keep each sum within the standard bound on its rounding error.
-/

namespace Steering
open Lean.Grind

/-- The error of a float32 sum whose terms are each rounded at most `k` times:
`γₖ = k u / (1 - k u)` of its magnitude, with `u = 2⁻²⁴`, and `4 k · 2⁻¹²⁶` for underflow.
Nothing is assumed of a sum above `2¹²⁶`, nor when `k u > 1/2`. -/
def Tolerance.float32 (k : Nat) : Tolerance where
  relative := mkRat k (2 ^ 24 - k)
  absolute := mkRat (4 * k : Nat) (2 ^ 126)
  limit := if k ≤ 2 ^ 23 then (2 ^ 126 : Nat) else -1

/-- How sums are computed. -/
inductive Arithmetic where
  /-- With no error. -/
  | exact
  /-- With any error that `Tolerance.float32` admits. -/
  | float32
  deriving DecidableEq, Repr, Inhabited

/-- The number of products in each neuron's sum. -/
def Block.products (block : Block) : Nat :=
  (block.terms.map fun term => match term.weights with
    | .diagonal _ => 1
    | weights => weights.columns).sum

/-- The factor on `h` in the steered value. -/
def Edit.keep : Edit → Rat
  | .rotate cos _ => cos
  | _ => 1

variable {K : Type} [Field K] [LE K] [DecidableLE K]

/-- `computed` can stand for the sum `exact`, of magnitude `size`, after `k` roundings. -/
def Arithmetic.Computes (arithmetic : Arithmetic) (k : Nat) (size exact computed : K) : Prop :=
  match arithmetic with
  | .exact => computed = exact
  | .float32 => (Tolerance.float32 k).Admits size exact computed

/-- `computed` can stand for the sum of `terms`, after `k` roundings. -/
def Arithmetic.Sums (arithmetic : Arithmetic) (k : Nat) (terms : List K) (computed : K) : Prop :=
  arithmetic.Computes k (terms.map magnitude).sum terms.sum computed

/-- `stored` is `x` with each coordinate rounded once. -/
def Arithmetic.Stores (arithmetic : Arithmetic) (x stored : List K) : Prop :=
  stored.length = x.length ∧ ∀ i < x.length, arithmetic.Sums 1 [x.getD i 0] (stored.getD i 0)

/-- `h` is a possible value of the block: a sum of `n` products and a bias is rounded `n + 1` times. -/
def Block.Executes (block : Block) (arithmetic : Arithmetic) (earlier : List (List K)) (h : List K) :
    Prop :=
  let value k j := (earlier.getD k []).getD j 0
  ∃ z : Nat → K, h = (List.range block.width).map (fun i => block.activate (z i)) ∧
    ∀ i < block.width,
      arithmetic.Computes (block.products + 1) (block.magnitude value i) (block.affine value i) (z i)

/-- `amount` is a possible factor on the direction in the steered value. The counts of roundings
include those of the strength, the site's weight, the sine and the direction. -/
def Site.Amount (site : Site) (arithmetic : Arithmetic) (strength : K) (h : List K) (amount : K) :
    Prop :=
  let n := site.direction.length
  let α := ofRat site.weight * strength
  let v (i : Nat) : K := ofRat (site.direction.getD i 0)
  let projects (α : K) := ∃ dot,
    arithmetic.Sums (n + 1) ((List.range n).map fun i => v i * h.getD i 0) dot ∧
    arithmetic.Sums (2 * n + 6) [α, -(dot / sum n fun i => v i * v i)] amount
  match site.edit with
  | .add => arithmetic.Sums 4 [α, 0] amount
  | .rotate _ sin => arithmetic.Sums 4 [α, ofRat sin] amount
  | .ablate => projects 0
  | .clamp => projects α

/-- `steered` is a possible result of the site on `h`. -/
def Site.Executes (site : Site) (arithmetic : Arithmetic) (strength : K) (h steered : List K) : Prop :=
  ∃ amount, site.Amount arithmetic strength h amount ∧ steered.length = site.direction.length ∧
    ∀ i < site.direction.length, arithmetic.Sums 3
      [ofRat site.edit.keep * h.getD i 0, ofRat (site.direction.getD i 0) * amount] (steered.getD i 0)

/-- The sites at value `k` in order, each with the number of its strength. -/
def sitesAt (steers : List Steer) (k : Nat) : List (Site × Nat) :=
  steers.zipIdx.flatMap fun (steer, number) => (steer.sites.filter (·.value == k)).map (·, number)

/-- `steered` is a possible result of the sites on `h`, one after another. -/
def Arithmetic.Steers (arithmetic : Arithmetic) (α : List K) :
    (sites : List (Site × Nat)) → (h steered : List K) → Prop
  | [], h, steered => steered = h
  | (site, number) :: sites, h, steered =>
    ∃ next, site.Executes arithmetic (α.getD number 0) h next ∧ arithmetic.Steers α sites next steered

/-- The blocks can lead from the `earlier` values to the output `y`, where `edit k` relates value `k`
to what is read in its place. -/
def Arithmetic.Continues (arithmetic : Arithmetic) (edit : Nat → List K → List K → Prop) :
    (blocks : List Block) → (earlier : List (List K)) → (y : List K) → Prop
  | [], earlier, y => y = earlier.getLastD []
  | block :: blocks, earlier, y => ∃ h edited, block.Executes arithmetic earlier h ∧
    edit earlier.length h edited ∧ arithmetic.Continues edit blocks (earlier ++ [edited]) y

/-- `y` is a possible output on `x`, with the values edited on the way. -/
def Network.Executes (network : Network) (arithmetic : Arithmetic)
    (edit : Nat → List K → List K → Prop) (x y : List K) : Prop :=
  ∃ stored edited, arithmetic.Stores x stored ∧ edit 0 stored edited ∧
    arithmetic.Continues edit network.blocks [edited] y

/-- `y` is a possible output on `x` without steering. -/
def Problem.Before (problem : Problem) (arithmetic : Arithmetic) (x y : List K) : Prop :=
  problem.network.Executes arithmetic (fun _ h edited => edited = h) x y

/-- `y` is a possible output on `x` when the network is steered with the strengths `α`. -/
def Problem.After (problem : Problem) (arithmetic : Arithmetic) (α x y : List K) : Prop :=
  problem.network.Executes arithmetic (fun k => arithmetic.Steers α (sitesAt problem.steers k)) x y

open Classical in
/-- `Selective` for every execution in the arithmetic. The two executions that drift compares may
round differently. -/
structure Problem.SelectiveIn (problem : Problem) (arithmetic : Arithmetic) (K : Type) [Field K]
    [LE K] [LT K] : Prop where
  /-- Without steering, the target's label trails. -/
  target_before : ∀ x y : List K, problem.box.Contains x → problem.Before arithmetic x y →
    problem.target.value y ≤ -ofRat problem.target.before
  /-- With steering, it leads. -/
  target_after : ∀ α x y : List K, problem.strengths.Contains α → problem.box.Contains x →
    problem.After arithmetic α x y → ofRat problem.target.after ≤ problem.target.value y
  /-- Without steering, each guard's label leads. -/
  guard_before : ∀ guard ∈ problem.guards, ∀ x y : List K, problem.box.Contains x →
    problem.Before arithmetic x y → 0 < guard.value y
  /-- With steering, it still does. -/
  guard_after : ∀ guard ∈ problem.guards, ∀ α x y : List K, problem.strengths.Contains α →
    problem.box.Contains x → problem.After arithmetic α x y → 0 < guard.value y
  /-- Steering moves a guard's margin by no more than its bound, if it has one. -/
  guard_drift : ∀ guard ∈ problem.guards, ∀ bound ∈ guard.maxDrift, ∀ α x before after : List K,
    problem.strengths.Contains α → problem.box.Contains x → problem.Before arithmetic x before →
    problem.After arithmetic α x after → Within (guard.value after - guard.value before) (ofRat bound)

end Steering
