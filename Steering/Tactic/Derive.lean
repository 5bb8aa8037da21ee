import Steering.Tactic.Claim
import Steering.Tactic.Conclusions
import Steering.Tactic.Prover

/-!
# Claims and their proofs, as declarations

The engine and the tactics both go from a `Claim` and its `Evidence` to declarations for the kernel.
-/

namespace Steering.Tactic
open Lean

instance : Quoted Arithmetic :=
  ⟨app ``Arithmetic, fun | .exact => app ``Arithmetic.exact | .float32 => app ``Arithmetic.float32⟩

instance : Quoted Stage :=
  ⟨app ``Stage, fun | .before => app ``Stage.before | .after => app ``Stage.after | .drift => app ``Stage.drift⟩

instance : Quoted Condition where
  type := app ``Condition
  quote
    | .targetBefore => app ``Condition.targetBefore
    | .targetAfter => app ``Condition.targetAfter
    | .guardBefore k => app ``Condition.guardBefore #[quote k]
    | .guardAfter k => app ``Condition.guardAfter #[quote k]
    | .guardDrift k => app ``Condition.guardDrift #[quote k]

private def quoteLinear : Linear → Expr
  | .constant value => app ``Linear.constant #[quote value]
  | .input index => app ``Linear.input #[quote index]
  | .output index => app ``Linear.output #[quote index]
  | .add left right => app ``Linear.add #[quoteLinear left, quoteLinear right]
  | .sub left right => app ``Linear.sub #[quoteLinear left, quoteLinear right]
  | .scale factor inner => app ``Linear.scale #[quote factor, quoteLinear inner]

private def quoteFormula : Formula → Expr
  | .compare left relation right =>
    let relation := match relation with
      | .le => ``Relation.le | .lt => ``Relation.lt | .ge => ``Relation.ge | .gt => ``Relation.gt
      | .eq => ``Relation.eq
    app ``Formula.compare #[quoteLinear left, app relation, quoteLinear right]
  | .and parts => app ``Formula.and #[listOf (app ``Formula) (parts.map quoteFormula)]
  | .or parts => app ``Formula.or #[listOf (app ``Formula) (parts.map quoteFormula)]
  | .not inner => app ``Formula.not #[quoteFormula inner]

instance : Quoted Formula := ⟨app ``Formula, quoteFormula⟩

/-- Defines `name` as the problem, property or bound of the claim, given a term for its network. -/
def Claim.define (name : Name) (network : Expr) (claim : Claim) : Declaration :=
  let fits (box : Expr) := twin ``Conclusion.box_ok #[network, box, byEvaluation]
  match claim with
  | .selective problem _ | .unsteerable problem .. =>
    let box := quote problem.box
    definition name (app ``Problem) <| twin ``Problem.mk
      #[network, box, quote problem.steers, quote problem.target, quote problem.guards,
        byEvaluation, fits box, byEvaluation, byEvaluation, byEvaluation]
  | .unsat property => definition name (app ``Property) <|
    twin ``Property.mk #[network, quote property.assertions, byEvaluation, byEvaluation]
  | .holds bound =>
    let box := quote bound.box
    definition name (app ``Bound) <| twin ``Bound.mk #[network, box, quote bound.claim, byEvaluation, fits box, byEvaluation]

/-- The claim about `subject`, as a function of the field. -/
def Claim.statement (subject : Expr) : Claim → Expr
  | .selective _ .exact => app ``Problem.Selective #[subject]
  | .selective _ arithmetic => app ``Problem.SelectiveIn #[subject, quote arithmetic]
  | .unsteerable _ site norm => app ``Problem.Unsteerable #[subject, quote site, quote norm]
  | .unsat _ => app ``Property.Unsat #[subject]
  | .holds _ => app ``Bound.Holds #[subject]

/-- What a witness shows. -/
structure Counterexample where
  /-- That it breaks the claim, as a function of the field. -/
  statement : Expr
  /-- Turns a proof of that into one of the claim's negation. -/
  negation : Expr

/-- A proof for every ordered field, up to the declarations that it needs. -/
structure Derivation where
  /-- The checks of the certificates. -/
  declarations : Array Declaration
  /-- Proves the claim, or that the witness breaks it. -/
  proof : Expr
  /-- Present for a witness. -/
  counterexample : Option Counterexample := none

/-- The proof that `evidence` gives for the claim about the constant `subject`. The names of its
declarations start with `name`. Wrong evidence gives declarations that the kernel rejects.
The queries are shared among `jobs` cores. -/
def Claim.derive (claim : Claim) (evidence : Evidence) (subject : Expr) (name : Name) (jobs := 1) : Derivation :=
  let queries := claim.queries evidence.reason
  let checks := (queries.zip evidence.certificates).zipIdx
  let part (i : Nat) := name.str s!"query{i}"
  let impossible (query : Nat → Expr) : Array Declaration :=
    let share (core : Nat) := (checks.filter (·.2 * jobs / checks.length == core)).toArray.flatMap
      fun ((value, certificate), i) => Prover.infeasible (part i) (query i) value certificate
    if jobs ≤ 1 then share 0 else ((Array.range jobs).map fun core => Task.spawn fun _ => share core).flatMap (·.get)
  let all (queries : Expr) : Derivation :=
    let first := checks.length.fold (init := app ``Query.FirstImpossible.zero #[queries]) fun i _ earlier =>
      app ``Query.FirstImpossible.succ #[queries, quote i, earlier, app (part i)]
    { declarations := impossible fun i => app ``Query.nth #[queries, quote i]
      proof := app ``Query.FirstImpossible.all #[queries, quote checks.length, first, byEvaluation] }
  let ofAll (lemma queries : Name) (arguments : Array Expr) (more := arguments) : Derivation :=
    let all := all (twin queries more)
    { all with proof := twin lemma (arguments.push all.proof) }
  -- A formula takes the kernel long to lower, so its queries are evaluated once.
  let ofFormula (lemma lowering : Name) : Derivation :=
    let (type, value) := (Quoted.type (List Query), name.str "queries")
    let all := all (app value)
    { declarations := #[definition value type (quote queries)] ++ all.declarations
      proof := twin lemma #[subject, app ``Conclusion.allImpossible_of_eq
        #[twin lowering #[subject], app value, byRfl type (app value), all.proof]] }
  let ofOne (lemma query : Name) (arguments : Array Expr) (counterexample : Option Counterexample) : Derivation :=
    { declarations := impossible fun _ => twin query arguments
      proof := twin lemma (arguments.push (app (part 0))), counterexample }
  match claim, evidence.reason with
  | .selective _ .exact, .holds _ =>
    ofAll ``Problem.selective_of_impossible ``Problem.queries #[subject] #[subject, quote Arithmetic.exact]
  | .selective _ arithmetic, .holds _ =>
    ofAll ``Problem.selectiveIn_of_impossible ``Problem.queries #[subject, quote arithmetic]
  | .unsat _, .holds _ => ofFormula ``Property.unsat_of_impossible ``Property.queries
  | .holds _, .holds _ => ofFormula ``Bound.holds_of_impossible ``Bound.queries
  | .unsteerable _ site norm, reason =>
    let inputs := if let .holds inputs := reason then inputs else []
    ofOne ``Problem.unsteerable_of_impossible ``Problem.shiftQuery
      #[subject, quote site, quote norm, quote inputs] none
  | .selective problem arithmetic, .fails query case point =>
    let { stage, condition, input, strengths } := breach problem query case point
    let witness := #[quote condition, quote strengths, quote input]
    let negation := if arithmetic == .exact then app ``Conclusion.not_selective
      else app ``Conclusion.not_selectiveIn #[quote arithmetic]
    ofOne ``Problem.breaks_of_impossible ``Problem.refutation (#[subject, quote stage, quote case] ++ witness)
      (some ⟨app ``Problem.Breaks (#[subject] ++ witness), mkAppN negation (#[subject] ++ witness)⟩)
  | .unsat _, .fails query case point =>
    ofOne ``Property.satisfied_of_impossible ``Property.refutation #[subject, quote query, quote case, quote point]
      (some ⟨app ``Conclusion.Satisfies #[subject, quote point], app ``Conclusion.not_unsat #[subject, quote point]⟩)
  | .holds _, .fails query case point =>
    ofOne ``Bound.broken_of_impossible ``Bound.refutation #[subject, quote query, quote case, quote point]
      (some ⟨app ``Conclusion.Breaks #[subject, quote point], app ``Conclusion.not_holds #[subject, quote point]⟩)

end Steering.Tactic
