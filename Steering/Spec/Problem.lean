import Steering.Spec.Steer

/-!
# The claim

Steering is *selective* on a box when, for every input in it, the target prediction flips and every
guard prediction holds.
-/

namespace Steering
open Lean.Grind

/-- How far one output leads its rivals. -/
structure Margin where
  /-- The output that should lead. -/
  label : Nat
  /-- Its rivals; none for a head with one logit. -/
  against : List Nat := []
  /-- With no rivals, the sign that the logit should have. -/
  sign : Int := 1
  deriving DecidableEq, Repr, Inhabited

/-- The behaviour that steering should change. -/
structure Target extends Margin where
  /-- Without steering, the label trails by at least this. -/
  before : Rat
  /-- With steering, it leads by at least this. -/
  after : Rat
  deriving DecidableEq, Repr, Inhabited

/-- A behaviour that steering should leave alone. -/
structure Guard extends Margin where
  /-- The most that steering may move the margin, if that is bounded. -/
  maxDrift : Option Rat := none
  deriving DecidableEq, Repr, Inhabited

/-- The indices are outputs, the label is not its own rival, and only a lone logit has a sign. -/
def Margin.wellFormed (margin : Margin) (outputs : Nat) : Bool :=
  margin.label < outputs && margin.against.all (fun j => j < outputs && j != margin.label) &&
    (margin.sign == 1 || margin.sign == -1 && margin.against.isEmpty)

/-- A claim about steering. Its proof fields rule out every problem that would hold, or fail, only
because it is malformed; they are filled in without being written. -/
structure Problem where
  /-- The model. -/
  network : Network
  /-- The inputs that the claim covers. -/
  box : Box
  /-- The interventions; their strengths vary independently. -/
  steers : List Steer
  /-- What should flip. -/
  target : Target
  /-- What should hold. -/
  guards : List Guard
  /-- The shapes of the matrices agree. -/
  network_ok : network.wellFormed := by decide +kernel
  /-- The box fits the network and is not empty. -/
  box_ok : box.length == network.inputs && box.wellFormed := by decide +kernel
  /-- There is a site, each fits the network, and no range of strengths is empty. -/
  steers_ok : !steers.isEmpty && steers.all fun steer =>
    !steer.sites.isEmpty && steer.sites.all (·.wellFormed network) &&
      steer.strength.lower ≤ steer.strength.upper := by decide +kernel
  /-- The target's thresholds are positive, so the prediction does flip. -/
  target_ok : target.wellFormed network.outputs && 0 < target.before && 0 < target.after := by
    decide +kernel
  /-- There is a guard, and no bound on drift is negative. -/
  guards_ok : !guards.isEmpty && guards.all fun guard =>
    guard.wellFormed network.outputs && 0 ≤ guard.maxDrift.getD 0 := by decide +kernel

/-- The strengths that the claim covers, one interval for each intervention. -/
def Problem.strengths (problem : Problem) : Box := problem.steers.map (·.strength)

section
variable {K : Type} [Field K] [LE K] [DecidableLE K]

/-- The margin in the output `y`: the least lead over a rival, or the signed logit. -/
def Margin.value (margin : Margin) (y : List K) : K :=
  let lead (rival : Nat) := y.getD margin.label 0 - y.getD rival 0
  match margin.against with
  | [] => ofRat margin.sign * y.getD margin.label 0
  | first :: others =>
    others.foldl (fun least rival => if least ≤ lead rival then least else lead rival) (lead first)

/-- The output on `x` when the network is steered with the strengths `α`. -/
def Problem.steered (problem : Problem) (α x : List K) : List K :=
  problem.network.evalWith (intervene problem.steers α) x

end

open Classical in
/-- For every input in the box and every strength allowed, the target flips and the guards hold. -/
structure Problem.Selective (problem : Problem) (K : Type) [Field K] [LE K] [LT K] : Prop where
  /-- Without steering, the target's label trails. -/
  target_before : ∀ x : List K, problem.box.Contains x →
    problem.target.value (problem.network.eval x) ≤ -ofRat problem.target.before
  /-- With steering, it leads. -/
  target_after : ∀ α x : List K, problem.strengths.Contains α → problem.box.Contains x →
    ofRat problem.target.after ≤ problem.target.value (problem.steered α x)
  /-- Without steering, each guard's label leads. -/
  guard_before : ∀ guard ∈ problem.guards, ∀ x : List K, problem.box.Contains x →
    0 < guard.value (problem.network.eval x)
  /-- With steering, it still does. -/
  guard_after : ∀ guard ∈ problem.guards, ∀ α x : List K,
    problem.strengths.Contains α → problem.box.Contains x → 0 < guard.value (problem.steered α x)
  /-- Steering moves a guard's margin by no more than its bound, if it has one. -/
  guard_drift : ∀ guard ∈ problem.guards, ∀ bound ∈ guard.maxDrift, ∀ α x : List K,
    problem.strengths.Contains α → problem.box.Contains x →
    Within (guard.value (problem.steered α x) - guard.value (problem.network.eval x)) (ofRat bound)

end Steering
