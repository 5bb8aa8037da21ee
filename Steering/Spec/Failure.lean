import Steering.Spec.Problem

/-!
# When steering fails

A witness breaks one named condition. A stronger failure is that no small shift works at all.
-/

namespace Steering
open Lean.Grind

/-- One condition of `Problem.Selective`. Guards are numbered from 0. -/
inductive Condition where
  /-- Without steering, the target's label trails. -/
  | targetBefore
  /-- With steering, it leads. -/
  | targetAfter
  /-- Without steering, the guard's label leads. -/
  | guardBefore (guard : Nat)
  /-- With steering, it still does. -/
  | guardAfter (guard : Nat)
  /-- The guard's margin moves by no more than its bound. -/
  | guardDrift (guard : Nat)
  deriving DecidableEq, Repr, Inhabited

variable {K : Type} [Field K] [LE K] [LT K]

/-- The condition is true of the outputs `before` and `after` steering. -/
def Problem.Meets [DecidableLE K] (problem : Problem) (before after : List K) : Condition → Prop
  | .targetBefore => problem.target.value before ≤ -ofRat problem.target.before
  | .targetAfter => ofRat problem.target.after ≤ problem.target.value after
  | .guardBefore k => ∀ guard ∈ problem.guards[k]?, 0 < guard.value before
  | .guardAfter k => ∀ guard ∈ problem.guards[k]?, 0 < guard.value after
  | .guardDrift k => ∀ guard ∈ problem.guards[k]?, ∀ bound ∈ guard.maxDrift,
    Within (guard.value after - guard.value before) (ofRat bound)

open Classical in
/-- The claim covers the strengths `α` and the input `x`, and the condition is false there. -/
structure Problem.Breaks (problem : Problem) (condition : Condition) (α x : List Rat) (K : Type)
    [Field K] [LE K] [LT K] : Prop where
  /-- The strengths are allowed. -/
  strengths : problem.strengths.Contains (K := K) (α.map ofRat)
  /-- The input lies in the box. -/
  inside : problem.box.Contains (K := K) (x.map ofRat)
  /-- The condition fails. -/
  fails : ¬ problem.Meets (K := K) (problem.network.eval (x.map ofRat))
    (problem.steered (α.map ofRat) (x.map ofRat)) condition

/-- The output on `x` with `shift` added to the value numbered `site`. -/
def Network.shifted [DecidableLE K] (network : Network) (site : Nat) (shift x : List K) : List K :=
  network.evalWith (x := x) fun k h =>
    if k = site then (List.range h.length).map fun i => h.getD i 0 + shift.getD i 0 else h

open Classical in
/-- Every shift of the value numbered `site` with `‖shift‖∞ ≤ norm` breaks a condition somewhere in
the box. The problem's own interventions play no part. -/
def Problem.Unsteerable (problem : Problem) (site : Nat) (norm : Rat) (K : Type) [Field K] [LE K]
    [LT K] : Prop :=
  ∀ shift : List K, (∀ entry ∈ shift, Within entry (ofRat norm)) →
    ∃ x condition, problem.box.Contains x ∧
      ¬ problem.Meets (problem.network.eval x) (problem.network.shifted site shift x) condition

end Steering
