import Lean.Elab.Tactic.Basic
import Lean.Meta.Eval
import Lean.Meta.Tactic.TryThis
import Steering.Tactic.Decimal
import Steering.Tactic.Decide
import Steering.Tactic.Derive

/-!
# `certify` and `refute`

Each evaluates the claim in the goal, searches for evidence or reads it from a file, and hands the
kernel the checks. Nothing here is trusted.
-/

/-- How long `certify` and `refute` search. -/
register_option steering.timeout : Nat := { defValue := 60, descr := "seconds that `certify` and `refute` search" }

namespace Steering
open Lean Meta Elab Lean.Elab.Tactic

namespace Tactic

/-- What a goal asks for. -/
inductive Aim where
  /-- The claim. -/
  | claim
  /-- Its negation. -/
  | negation
  /-- That a given witness breaks it. -/
  | witness
  deriving DecidableEq

/-- A goal, read. -/
structure Goal where
  /-- The claim. -/
  claim : Claim
  /-- What is asked about it. -/
  aim : Aim
  /-- The ordered field. -/
  field : Expr

private unsafe def evaluateUnsafe (α : Type) (type : Name) (term : Expr) : MetaM α := do
  let term ← zetaReduce term
  if term.hasFVar || term.hasMVar then throwError "this must be a closed term, with no variables:{indentExpr term}"
  if term.hasSorry then throwAbortTactic
  evalExpr α (mkConst type) term

@[implemented_by evaluateUnsafe]
private opaque evaluate (α : Type) (type : Name) (term : Expr) : MetaM α

/-- Reads a goal, through any definitions that wrap it. -/
partial def readGoal (type : Expr) (aim : Aim := .claim) : MetaM Goal := do
  let type ← whnfCore (← instantiateMVars type).cleanupAnnotations
  let problem := evaluate Problem ``Problem
  match_expr type with
  | Problem.Selective p K _ _ _ => return ⟨.selective (← problem p) .exact, aim, K⟩
  | Problem.SelectiveIn p arithmetic K _ _ _ =>
    return ⟨.selective (← problem p) (← evaluate Arithmetic ``Arithmetic arithmetic), aim, K⟩
  | Problem.Unsteerable p site norm K _ _ _ =>
    return ⟨.unsteerable (← problem p) (← evaluate Nat ``Nat site) (← evaluate Rat ``Rat norm), aim, K⟩
  | Property.Unsat p K _ _ _ => return ⟨.unsat (← evaluate Property ``Property p), aim, K⟩
  | Bound.Holds b K _ _ _ => return ⟨.holds (← evaluate Bound ``Bound b), aim, K⟩
  | Problem.Breaks p _ _ _ K _ _ _ => return ⟨.selective (← problem p) .exact, .witness, K⟩
  | Property.SatisfiedBy K _ _ _ p _ => return ⟨.unsat (← evaluate Property ``Property p), .witness, K⟩
  | Bound.BrokenBy K _ _ _ b _ => return ⟨.holds (← evaluate Bound ``Bound b), .witness, K⟩
  | _ =>
    if let (some inner, .claim) := (type.not?, aim) then return ← readGoal inner .negation
    let some unfolded ← unfoldDefinition? type
      | throwError "expected `problem.Selective K`, `problem.SelectiveIn arithmetic K`, \
          `problem.Unsteerable site norm K`, `bound.Holds K` or `property.Unsat K`, or a negation, not{indentExpr type}"
    readGoal unfolded aim

/-- Closes the goal with the evidence. -/
def Goal.close (goal : Goal) (evidence : Evidence) : TacticM Unit := do
  let name ← mkAuxDeclName `_certificate
  let derivation := goal.claim.derive evidence (app name) name
  let proof ← match goal.aim, derivation.counterexample with
    | .claim, none | .witness, some _ => pure derivation.proof
    | .negation, some counterexample => pure (mkApp counterexample.negation derivation.proof)
    | _, _ => throwError "the certificate shows the opposite"
  -- The checks read a copy of the claim in normal form, which the kernel compares with the goal's once.
  withOptions (fun options => maxRecDepth.set (maxHeartbeats.set options 0) (2 ^ 24)) do
    withTheReader Core.Context ({ · with maxHeartbeats := 0 }) do
      addDecl (goal.claim.define name (quote goal.claim.network))
      for declaration in derivation.declarations do addDecl declaration
  let proof ← mkAppOptM' proof (#[some goal.field] ++ .replicate 6 none)
  (← getMainGoal).assign (← mkExpectedTypeHint proof (← getMainTarget))
  replaceMainGoal []

private def showNumbers (numbers : List Rat) : String := toString (numbers.map Decimal.format)

private def showCondition (problem : Problem) (query case : Nat) : String :=
  let (name, guard) := conditionName (breach problem query case []).condition
  s!"`{name}`" ++ (guard.filter fun _ => 1 < problem.guards.length).elim "" (s!" of guard {·}")

private def showWitness (query case : Nat) (point : List Rat) : Claim → String
  | .selective problem _ =>
    let { input, strengths, .. } := breach problem query case point
    s!"{showCondition problem query case} fails at the input {showNumbers input}" ++
      if query == 0 then "" else s!" with the strengths {showNumbers strengths}"
  | _ => s!"it fails at the input {showNumbers point}"

private def showDoubt (doubt : Doubt) (claim : Claim) : String :=
  let subject := if let .selective problem _ := claim then showCondition problem doubt.query doubt.gap.case
    else "the claim"
  s!"{subject} is open: {doubt.reason}" ++
    if doubt.gap.tight then "" else s!". Its bound misses by {doubt.gap.bound}"

/-- Evidence that no shift works. A shift that works on the `inputs` so far is tried on the whole box, and
its counterexample joins them. -/
private def ruleOutShifts (problem : Problem) (site : Nat) (norm : Rat) (settings : Settings)
    (inputs : List (List Rat)) : (rounds : Nat) → MetaM Evidence
  | 0 => throwError "the claim is open: some shift works on each set of inputs tried"
  | rounds + 1 => do
    match ← solveQueries [problem.shiftQuery site norm inputs] settings with
    | .ok certificates => return ⟨.holds inputs, certificates⟩
    | .error (_, .refuted { point := shift, .. }) =>
      let some shifted := problem.with? (steers := [.add site shift 1]) |>.filter fun _ => 0 ≤ norm
        | throwError "expected a value of the network, and a norm that is not negative"
      let claim := Claim.selective shifted .exact
      match ← claim.decide settings with
      | .ok ⟨.holds _, _⟩ => throwError "the claim is false: the shift {showNumbers shift} is selective"
      | .ok ⟨.fails 0 case point, _⟩ => throwError "with no steering, {showWitness 0 case point claim}; use `refute`"
      | .ok ⟨.fails _ _ point, _⟩ => ruleOutShifts problem site norm settings ((problem.split point).1 :: inputs) rounds
      | .error doubt => throwError "for the shift {showNumbers shift}, {showDoubt doubt claim}"
    | .error _ => throwError "the claim is open: the search found neither a shift nor a proof"

/-- Searches for the evidence that the goal needs. -/
def Goal.search (goal : Goal) : MetaM Evidence := do
  if let some cause := goal.claim.unsupported? then throwError "the formula {cause}"
  let cancelled := (← readThe Core.Context).cancelTk?
  let settings : Settings := {
    deadline := (← IO.monoMsNow) + 1000 * steering.timeout.get (← getOptions)
    progress := fun _ => do if ← cancelled.elim (pure false) (·.isSet) then throw (.userError "interrupted") }
  if let .unsteerable problem site norm := goal.claim then
    unless goal.aim == .claim do throwError "`refute` does not take this claim; `certify` a shift that works"
    return ← ruleOutShifts problem site norm settings [problem.box.center] 50
  match ← goal.claim.decide settings, goal.aim with
  | .error doubt, _ => throwError showDoubt doubt goal.claim
  | .ok ⟨.fails query case point, _⟩, .claim =>
    throwError "the claim is false: {showWitness query case point goal.claim}"
  | .ok ⟨.holds _, _⟩, .negation => throwError "the claim is true, and `certify` proves it"
  | .ok evidence, _ => return evidence

private def settle (aim : Aim) (usage : String) : TacticM Evidence := withMainContext do
  let goal ← readGoal (← getMainTarget)
  if goal.aim != aim then throwError usage
  let evidence ← goal.search
  goal.close evidence
  return evidence

private def proveClaim := settle .claim "`certify` proves a claim; use `refute` for a negation"

private def proveNegation := settle .negation "`refute` proves a negation; use `certify` for a claim"

private def beside (file : String) : CoreM System.FilePath :=
  return (System.FilePath.parent (← getFileName)).getD "." / file

end Tactic
open Steering.Tactic

/-- Proves `problem.Selective K`, `problem.SelectiveIn arithmetic K`, `problem.Unsteerable site norm K`,
`bound.Holds K` or `property.Unsat K`, for any ordered field `K`. It searches for a certificate, and the
kernel checks that. If the claim is false, the error shows a counterexample. -/
scoped elab (name := certifyTactic) "certify" : tactic => discard proveClaim

/-- Proves the negation of a claim that `certify` takes, by finding a counterexample. -/
scoped elab (name := refuteTactic) "refute" : tactic => discard proveNegation

/-- `from_certificate "file"` proves what `certify` or `refute` did, from the certificate in that file
and with no search. The path is relative to this source file. A number after it selects an entry. -/
scoped elab (name := fromCertificateTactic) "from_certificate " file:str entry:(ppSpace num)? : tactic =>
  withMainContext do
    let entries ← match decode (← IO.FS.readBinFile (← beside file.getString)) with
      | .ok entries => pure entries
      | .error cause => throwErrorAt file "{file.getString} {cause}"
    let some (_, evidence) := entries[entry.elim 0 (·.getNat)]? | throwErrorAt file "there is no such entry"
    (← readGoal (← getMainTarget)).close evidence

private def store (evidence : Evidence) : TacticM Unit := do
  let stem := (System.FilePath.fileStem (← getFileName)).getD "Proof"
  let declaration := (privateToUserName ((← Term.getDeclName?).getD `example)).toString.map fun c =>
    if c.isAlphanum || c == '.' then c else '_'
  let position := (← getFileMap).toPosition ((← getRef).getPos?.getD 0)
  let file := s!"{stem}-{declaration}-{position.line}-{position.column}.certificate"
  IO.FS.writeBinFile (← beside file) (encode [(.posed, evidence)])
  Meta.Tactic.TryThis.addSuggestion (← getRef) (← `(tactic| from_certificate $(Syntax.mkStrLit file)))

/-- `certify`, which also stores the certificate beside this file and suggests a proof with no search. -/
scoped elab (name := certifyStoreTactic) "certify?" : tactic => do store (← proveClaim)

/-- `refute`, which also stores the certificate beside this file and suggests a proof with no search. -/
scoped elab (name := refuteStoreTactic) "refute?" : tactic => do store (← proveNegation)

end Steering
