import Steering.Engine.Prove
import Steering.Search.Decimal

/-!
# Results

All that is said of a claim is read off findings that the kernel accepted, so `check` says the same.
-/

namespace Steering.Engine
open Lean Tactic

/-- Keys of a result. -/
abbrev Fields := List (String × Json)

/-- The keys that name a condition. -/
def conditionFields (condition : Condition) : Fields :=
  let (name, guard) := conditionName condition
  [("condition", name), ("guard", toJson guard)]

/-- By how much a certificate misses the case numbered `case`. -/
private def spare (case : Nat) : Certificate → Rat
  | .rounded certificate => mkRat (certificate.spare.getD case 0) (2 ^ certificate.precision.fraction)
  | .exact _ => 0

/-- Each condition with the bound that the certificates give it. -/
private def conditions (problem : Problem) (certificates : List Certificate) : List Json :=
  let spares := (problem.stages.zip certificates).flatMap fun (stage, certificate) =>
    (problem.cases stage).zipIdx.map fun ((condition, _), case) => (condition, spare case certificate)
  let all := [Condition.targetBefore, .targetAfter] ++
    (List.range problem.guards.length).flatMap fun k => [.guardBefore k, .guardAfter k, .guardDrift k]
  all.filterMap fun condition => do
    let room ← ((spares.filter (·.1 == condition)).map (·.2)).min?
    let (relation, required, sign) : String × Rat × Rat := match condition with
      | .targetBefore => ("<=", -problem.target.before, -1)
      | .targetAfter => (">=", problem.target.after, 1)
      | .guardBefore _ | .guardAfter _ => (">", 0, 1)
      | .guardDrift k => ("<=", problem.guards[k]!.maxDrift.getD 0, -1)
    let bound := sign * max (sign * required) (Decimal.roundDown (sign * required + room))
    return Json.mkObj <| conditionFields condition ++
      [("relation", toJson relation), ("required", exact required), ("bound", exact bound)]

private def isFloat32 (q : Rat) : Bool :=
  let size := q.num.natAbs
  let odd := size >>> (size ^^^ (size - 1)).log2
  q.den == 2 ^ q.den.log2 && q.den.log2 ≤ 149 && odd < 2 ^ 24 && size < 2 ^ 128

/-- The bounds of a true claim, or the witness of a false one. -/
private def Finding.fields (finding : Finding) : Fields :=
  match finding.claim, finding.evidence.reason with
  | .selective problem _, .holds _ => [("conditions", toJson (conditions problem finding.evidence.certificates))]
  | .selective problem _, .fails query case point =>
    let { condition, input, strengths, .. } := breach problem query case point
    conditionFields condition ++ [("witness", exacts input), ("strengths", exacts strengths),
      ("margins", margins problem finding.outputs.1 finding.outputs.2)]
  | _, .fails _ _ x => [("witness", exacts x), ("outputs", exacts finding.outputs.1), ("witness_is_float32", x.all isFloat32)]
  | _, .holds _ => []

/-- The strengths that `strengths` maps: by default those of the problem, or if that has just one, from
zero to twice that. -/
def Session.range (session : Session) : EngineM Interval := do
  let .selective problem _ := session.posed | throw (.fault "there are no strengths")
  if let some (low, high) ← (session.job.get "range").optional Input.range then return ⟨low, high⟩
  let ⟨low, high⟩ := problem.steers.head!.strength
  return if low < high then ⟨low, high⟩ else if low = 0 then ⟨-1, 1⟩ else ⟨min 0 (2 * low), max 0 (2 * low)⟩

/-- The union of closed intervals, in order. -/
private def union (ranges : List Interval) : List Interval :=
  List.reverse <| (ranges.mergeSort (·.lower ≤ ·.lower)).foldl (init := []) fun
    | last :: earlier, next =>
      if next.lower ≤ last.upper then ⟨last.lower, max last.upper next.upper⟩ :: earlier else next :: last :: earlier
    | [], next => [next]

private def strengthFields (range : Interval) (findings : List Finding) : Fields :=
  let spans := findings.filterMap fun finding =>
    if let .strengths _ span := finding.variant then some (span, finding) else none
  let settled := union (spans.map (·.1))
  let gaps := (range.lower :: settled.map (·.upper)).zipWith Interval.mk (settled.map (·.lower) ++ [range.upper])
  let pairs (ranges : List Interval) := toJson (ranges.map fun r => exacts [r.lower, r.upper])
  let refuted := (spans.filter (!·.2.holds)).mergeSort (·.1.lower ≤ ·.1.lower)
  [("range", exacts [range.lower, range.upper]), ("certified", pairs (union ((spans.filter (·.2.holds)).map (·.1)))),
   ("refuted", toJson (refuted.map fun (span, finding) => Json.mkObj (("strength", exact span.lower) :: finding.fields))),
   ("open", pairs (gaps.filter fun gap => gap.lower < gap.upper || settled.isEmpty))]

/-- The finding that gives a design its verdict, and the design's keys. A `baseline` is refuted by the failure
of its best shift. -/
private def designFields (maxNorm : Rat) (baseline : Bool) (findings : List Finding) : Option Finding × Fields :=
  let decides (finding : Finding) := match finding.variant, finding.claim, finding.evidence.reason with
    | .shift shift, _, .holds _ => supNorm shift ≤ maxNorm
    | .impossible bound, _, _ => maxNorm ≤ bound
    | _, .selective problem _, .fails query case point => baseline || (breach problem query case point).stage == .before
    | _, _, _ => false
  let shifts := findings.filterMap fun finding => if let .shift shift := finding.variant then some (shift, finding) else none
  let keys (prefixed : String) (shift : List Rat) := [(prefixed ++ "direction", exacts shift), (prefixed ++ "norm", exact (supNorm shift))]
  let first := shifts.head?.elim [] fun (shift, finding) => finding.fields ++ if supNorm shift == 0 then [] else keys "" shift
  let working := ((shifts.filter (·.2.holds)).map (·.1)).mergeSort (supNorm · ≤ supNorm ·)
  let impossible := findings.filterMap fun finding => if let .impossible bound := finding.variant then some bound else none
  (findings.find? decides,
    first ++ working.head?.elim [] (keys "least_") ++ impossible.max?.toList.map (("impossible_norm", exact ·)))

private def leaves : Certificate → Nat
  | .rounded certificate => boxes certificate.boxes
  | .exact certificate => (certificate.cases.map tree).sum
where
  boxes : Boxes → Nat
    | .leaf _ cases => (cases.map branches).sum
    | .split _ _ below above => boxes below + boxes above
  branches : Branches → Nat
    | .leaf .. => 1
    | .split _ off on => branches off + branches on
  tree : Exact.Tree → Nat
    | .leaf _ => 1
    | .split _ off on => tree off + tree on

/-- The result for what was proved. `doubt` has the keys for an inconclusive one. -/
def Session.report (session : Session) (proved : Proved) (doubt : Fields) : EngineM Fields := do
  let findings := proved.findings
  let best := findings.find? (·.holds) <|> findings.head?
  let (main, fields) : Option Finding × Fields ← match session.command with
    | .certify | .verify => pure (best, best.elim [] (·.fields))
    | .radius => pure (best, findings.flatMap fun finding => match finding.variant with
      | .radius radius => (if finding.holds then "certified_radius" else "refuted_radius", exact radius) :: finding.fields
      | _ => [])
    | .strengths => pure (best, strengthFields (← session.range) findings)
    | .design =>
      let baseline := (← (session.job.get "direction").orElse "optimised" Input.text) != "optimised"
      pure (designFields (← (session.job.get "max_norm").number) baseline findings)
  let qualified (name : String) := s!"{session.name}.{name}"
  let verdict := main.elim "inconclusive" fun finding =>
    if finding.holds && !finding.claim matches .unsteerable .. then "certified" else "refuted"
  let theorems := (findings.mergeSort fun a b => a.holds || !b.holds).flatMap (·.theorems.reverse)
  return (if main.isNone then doubt else []) ++ fields ++ [
    ("verdict", toJson verdict), ("theorem", toJson (main.map (qualified ·.name))),
    ("theorems", toJson (theorems.map fun stated =>
      Json.mkObj [("name", qualified stated.name), ("statement", stated.statement), ("words", stated.words)])),
    ("axioms", toJson (proved.axioms.map toString)), ("cpu_seconds", ← session.cpuSeconds),
    ("leaves", toJson (findings.flatMap (·.evidence.certificates.map leaves)).sum)]

end Steering.Engine
