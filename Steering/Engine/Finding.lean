import Steering.Engine.Evaluate
import Steering.Engine.Session
import Steering.Tactic.Derive

/-! # The theorems that a certificate file stands for, for the kernel and as Lean files -/

namespace Steering.Engine
open Lean Tactic

/-- An entry of a certificate file, with its claim. -/
structure Finding where
  /-- How the claim differs from the posed one. -/
  variant : Variant
  /-- The claim. -/
  claim : Claim
  /-- What settles it. -/
  evidence : Evidence
  /-- The outputs at its witness, without steering and with it. They are computed before the kernel runs,
  which may leave no time for them. -/
  outputs : List Rat × List Rat
  /-- The name of its problem, property or bound. -/
  subject : String := ""
  /-- Tells its theorems from those of other findings. -/
  suffix : String := ""

/-- Is the claim true? -/
def Finding.holds (finding : Finding) : Bool := finding.evidence.reason matches .holds _

/-- The name of the main theorem, without the suffix. -/
private def Finding.kind (finding : Finding) : String :=
  if finding.claim matches .unsteerable .. then "impossible" else if finding.holds then "certified" else "refuted"

/-- The name of the main theorem. -/
def Finding.name (finding : Finding) : String := finding.kind ++ finding.suffix

/-- The findings, with names that depend on their places in the list. -/
def named (findings : List Finding) : List Finding :=
  findings.mapIdx fun i finding =>
    let subject := match finding.claim with | .unsat _ => "property" | .holds _ => "bound" | _ => "problem"
    let number (alike : Nat) := if alike == 1 then "" else toString (i + 1)
    { finding with
      subject := subject ++ number findings.length, suffix := number (findings.countP (·.kind == finding.kind)) }

private def outputsAt (claim : Claim) (reason : Reason) : List Rat × List Rat :=
  let plain := evaluateFast claim.network fun _ h => h
  match claim, reason with
  | .selective problem _, .fails query case point =>
    let { input, strengths, .. } := breach problem query case point
    (plain input, evaluateFast problem.network (intervene problem.steers strengths) input)
  | _, .fails _ _ x => (plain x, [])
  | _, .holds _ => ([], [])

/-- The entries with their claims and names; none if one does not belong to the command. -/
def Session.findings? (session : Session) (entries : List Entry) : Option (List Finding) :=
  named <$> entries.mapM fun (variant, evidence) => do
    let claim ← session.claim? variant
    if let .fails query .. := evidence.reason then
      -- A result says that all of these strengths fail, as they do if a condition before steering does.
      if let .strengths _ range := variant then guard (range.lower == range.upper || query == 0)
      guard !(claim matches .unsteerable ..)
    return { variant, claim, evidence, outputs := outputsAt claim evidence.reason }

/-- A theorem, for a reader. -/
structure Stated where
  /-- Its name, without the namespace. -/
  name : String
  /-- Its statement in Lean, about an ordered field `K`. -/
  statement : String
  /-- The same in words. -/
  words : String
  /-- Its proof, if that follows from the theorem before it. -/
  proof : Option String := none

private def conditionSource : Condition → String
  | .targetBefore => ".targetBefore"
  | .targetAfter => ".targetAfter"
  | .guardBefore k => s!"(.guardBefore {k})"
  | .guardAfter k => s!"(.guardAfter {k})"
  | .guardDrift k => s!"(.guardDrift {k})"

private def Finding.scope (finding : Finding) : String :=
  match finding.variant with
  | .radius radius => s!" at radius {Decimal.format radius}"
  | .strengths _ ⟨low, high⟩ =>
    if low = high then s!" at strength {Decimal.format low}"
    else s!" at every strength from {Decimal.format low} to {Decimal.format high}"
  | _ => ""

/-- The finding's theorems, the main one last. -/
def Finding.theorems (finding : Finding) : List Stated :=
  let (subject, name, witness, scope) := (finding.subject, finding.name, "witness" ++ finding.suffix, finding.scope)
  let inFloats (arithmetic : Arithmetic) := if arithmetic == .exact then "" else ", in every float32 execution"
  let selective (arithmetic : Arithmetic) :=
    if arithmetic == .exact then s!"{subject}.Selective K" else s!"{subject}.SelectiveIn .float32 K"
  let point (x : List Rat) := s!"(K := K) (List.map ofRat {Source.vector x})"
  match finding.claim, finding.evidence.reason with
  | .selective _ arithmetic, .holds _ => [{
      name, statement := selective arithmetic
      words := s!"for every input in the box{scope}, the target flips and every guard holds{inFloats arithmetic}" }]
  | .selective problem arithmetic, .fails query case x =>
    let { condition, input, strengths, .. } := breach problem query case x
    [{ name := witness, words := s!"{(conditionName condition).1} fails at the witness, which lies in the box{scope}"
       statement := s!"{subject}.Breaks {conditionSource condition} {Source.vector strengths} {Source.vector input} K" },
     { name, statement := s!"¬ {selective arithmetic}", words := s!"the steering is not selective{scope}"
       proof := if arithmetic == .exact then s!"({witness} K).not_selective"
         else s!"fun works => ({witness} K).not_selective works.selective" }]
  | .unsteerable _ site norm, _ => [{
      name, statement := s!"{subject}.Unsteerable {site} {Source.number norm} K"
      words := s!"every shift of norm at most {Decimal.format norm} breaks a condition somewhere in the box" }]
  | .unsat _, .holds _ => [{ name, statement := s!"{subject}.Unsat K", words := "no input satisfies the assertions" }]
  | .unsat _, .fails _ _ x =>
    [{ name := witness, statement := s!"{subject}.SatisfiedBy {point x}", words := "the witness satisfies the assertions" },
     { name, statement := s!"¬ {subject}.Unsat K", words := "some input satisfies the assertions"
       proof := s!"Property.SatisfiedBy.not_unsat ({witness} K)" }]
  | .holds _, .holds _ => [{ name, statement := s!"{subject}.Holds K", words := "the query holds on the whole box" }]
  | .holds _, .fails _ _ x =>
    [{ name := witness, statement := s!"{subject}.BrokenBy {point x}", words := "the query fails at the witness, which lies in the box" },
     { name, statement := s!"¬ {subject}.Holds K", words := "the query does not hold on the whole box"
       proof := s!"Bound.BrokenBy.not_holds ({witness} K)" }]

/-- The declarations of a finding in the namespace `space`, which defines `network`, made on `jobs` cores. -/
def Finding.declarations (finding : Finding) (space : Name) (jobs : Nat) : Array Declaration :=
  let (subject, name) := (space.str finding.subject, space.str finding.name)
  let derivation := finding.claim.derive finding.evidence (app subject) name jobs
  let claim := finding.claim.statement (app subject)
  #[finding.claim.define subject (app (space.str "network"))] ++ derivation.declarations ++
    match derivation.counterexample with
    | none => #[proved name (app ``Conclusion.Always #[claim]) derivation.proof]
    | some { statement, negation } =>
      let witness := space.str ("witness" ++ finding.suffix)
      #[proved witness (app ``Conclusion.Always #[statement]) derivation.proof,
        proved name (app ``Conclusion.Never #[claim]) (mkApp negation (app witness))]

/-- The name of the certificate file in a proof folder. -/
def certificateFile : String := "certificate.bin"

/-- The Lean file of a proof folder that holds the weights, with its path. -/
def Session.weightsSource (session : Session) : String × String :=
  (s!"{session.name}/Weights.lean", Source.weights session.name session.posed.network)

/-- Its other Lean files. -/
def Session.sources (session : Session) (findings : List Finding) : List (String × String) :=
  let name := session.name
  let module (imported about : String) (parts : List String) :=
    Source.header name imported about ++ String.join parts ++ s!"\nend {name}\n"
  let definitions := findings.map fun finding =>
    s!"\n/-- What `{finding.name}` is about. -/\ndef {finding.subject} : " ++ (· ++ "\n") (match finding.claim with
      | .selective problem _ | .unsteerable problem .. => Source.problem problem
      | .unsat property => Source.property property
      | .holds bound => Source.bound bound)
  let theorems := findings.zipIdx.flatMap fun (finding, i) => finding.theorems.map fun stated =>
    s!"\n/-- {stated.words.capitalize}. -/\ntheorem {stated.name} : {stated.statement} :=\n  \
      {stated.proof.getD s!"by from_certificate \"{certificateFile}\" {i}"}\n"
  let field := "open Lean.Grind Std\n\n\
    variable (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]\n"
  [(s!"{name}/Statement.lean", module s!"{name}.Weights" "What the theorems are about." definitions),
   (s!"{name}.lean", module s!"{name}.Statement" "The theorems, for every ordered field." (field :: theorems))]

end Steering.Engine
