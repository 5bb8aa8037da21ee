import Steering.Check.Lower.Problem

/-!
# No small shift works, as a query

A few inputs are fixed and the shift is the point. The one case says that the conditions after
steering hold at all those inputs together.
-/

namespace Steering
open Lower

namespace Lower

/-- Adds node 0 to the value numbered `site`. -/
def addShift (site width k : Nat) (tape : Tape) : Tape :=
  bif k.beq site then tape.combine width [(1, tape.focus), (1, 0)] else tape

/-- Rows that follow from a bound on the drift between the outputs in `slot` and `slot + 1`. With
several rivals the bound is no conjunction, and is left out. -/
def driftRows (guard : Guard) (slot : Nat) : List Row :=
  match guard.maxDrift, leads guard.toMargin slot, leads guard.toMargin (slot + 1) with
  | some bound, [after], [before] =>
    [⟨after ++ negate before, bound, false⟩, ⟨before ++ negate after, bound, false⟩]
  | _, _, _ => []

/-- The conditions on the steered output in `slot`, with the plain one in `slot + 1`. -/
def successRows (problem : Problem) (slot : Nat) : List Row :=
  above problem.target.toMargin slot problem.target.after false ++
    problem.guards.flatMap fun guard => above guard.toMargin slot 0 true ++ driftRows guard slot

/-- Runs the network on the fixed input `x`. -/
def Tape.networkAt (tape : Tape) (network : Network) (x : List Rat) (edit : Nat → Tape → Tape) : Tape :=
  (tape.push (.block ⟨[], x, false⟩ none)).network .exact network edit

/-- The shift in node 0, and the runs on each input. The list's last input comes first. -/
def shiftCircuit (problem : Problem) (site width : Nat) : (inputs : List (List Rat)) → Circuit × List Row
  | [] => (⟨Tape.start width 0, []⟩, [])
  | x :: inputs =>
    let network := problem.network
    let (circuit, rows) := shiftCircuit problem site width inputs
    let after := circuit.tape.networkAt network x (addShift site width)
    let before := after.networkAt network x fun _ tape => tape
    let slots := circuit.slots ++ [⟨after.focus, network.outputs⟩]
    (bif problem.guards.any (·.maxDrift.isSome) then ⟨before, slots ++ [⟨before.focus, network.outputs⟩]⟩
      else ⟨after, slots⟩, rows ++ successRows problem circuit.slots.length)

end Lower

/-- Does some shift of the value numbered `site`, with `‖shift‖∞ ≤ norm`, work on all the `inputs`?
The point is the shift. -/
def Problem.shiftQuery (problem : Problem) (site : Nat) (norm : Rat) (inputs : List (List Rat)) : Query :=
  match problem.network.widths[site]? with
  | none => .feasible
  | some width =>
    let (circuit, rows) := shiftCircuit problem site width inputs
    bif atMost 0 norm && inputs.all (inside problem.box)
    then circuit.query (List.replicate width ⟨-norm, norm⟩) [rows] else .feasible

end Steering
