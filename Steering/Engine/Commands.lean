import Steering.Engine.Design
import Steering.Engine.Folder
import Steering.Engine.Strengths
import Steering.Search.Radius

/-! # The searches behind the deciding commands -/

namespace Steering.Engine
open Lean Tactic

/-- Entries for a certificate file, the cheapest to check first; and the keys that say why, should they
not settle the question. -/
abbrev Found := List Entry × Fields

private def because (reason : String) : Fields := [("reason", reason)]

namespace Session
variable (session : Session)

private def settings : EngineM Settings := do
  let (method, oneRegion) ← (session.job.get "method").orElse (.branch, false) <| Input.choice
    [("interval", .interval, false), ("region", .branch, true), ("crown", .crown, false), ("branch", .branch, false)]
  let now ← (IO.monoMsNow : IO _)
  let early (most : Nat) := session.deadline.map fun deadline => deadline - min most ((deadline - now) / 10)
  return { method, oneRegion, jobs := session.jobs, deadline := early 600, checkBy := early 400
           progress := fun done => session.progress s!"Searching: {(100 * done).toUInt8}%" }

private def decide (settings : Settings) : IO Found := do
  match ← session.posed.decide settings with
  | .ok evidence => return ([(.posed, evidence)], [])
  | .error { query, gap, reason } =>
    let condition := if let .selective problem _ := session.posed
      then conditionFields (breach problem query gap.case []).condition else []
    return ([], because reason ++ condition ++ if gap.bound.isFinite then [("gap", toJson gap.bound)] else [])

/-- The entry for a radius, if `settings` prove it. -/
private def proveAt (settings : Settings) (radius : Rat) : IO (Option Entry) := do
  let some claim := session.claim? (.radius radius) | return none
  if settings.oneRegion then unless ← claim.inOneRegion do return none
  return (← solveQueries (claim.queries (.holds [])) settings).toOption.map (.radius radius, ⟨.holds [], ·⟩)

/-- The largest radius below `high` that `settings` prove, by bisection. -/
private def bisect (settings : Settings) (high : Rat) : IO (List Entry) := do
  let mut (low, high, best) := ((0 : Rat), high, [])
  for round in [:40] do
    if high - low ≤ high / 10000 && 0 < round || settings.deadline.any (· ≤ (← IO.monoMsNow)) then break
    let radius := if round == 0 then 0 else Decimal.roundDown ((low + high) / 2)
    if let some entry ← session.proveAt settings radius then (low, best) := (radius, [entry]) else high := radius
  return best

/-- The largest radius up to `high` that keeps one region: the theory's exact number if that is attained. -/
private def regionRadius (settings : Settings) (high : Rat) : IO (List Entry) := do
  if let some radius := (session.claim? (.radius 0)).bind (·.regionRadius?) then
    let beyond ← session.proveAt settings (radius * 1.0001 + high / 10 ^ 9)
    if let (some entry, none) := (← session.proveAt settings radius, beyond) then return [entry]
  session.bisect settings high

private def radius (settings : Settings) : EngineM Found := do
  if (session.claim? (.radius 0)).isNone then
    ((session.job.get "box").get "clip").reject "excludes the center, so the small boxes are empty"
  let queries radius := (session.claim? (.radius radius)).elim [.feasible] (·.queries (.holds []))
  let bracket ← Search.bracket queries session.region.radius
    (if settings.oneRegion then { settings.toOptions with method := .interval } else settings.toOptions)
  let refuted ← bracket.refuted.toList.filterMapM fun (radius, query, { case, point }) => do
    let some claim := session.claim? (.radius radius) | return none
    return (← claim.confirm (.fails query case point) settings).map (Variant.radius radius, ·)
  let certified ← match bracket.certified, settings.oneRegion with
    | some best, false => pure <| (bracket.fallback.toList ++ [best]).map fun (radius, certificates) =>
      (.radius radius, ⟨.holds [], certificates.map .rounded⟩)
    | none, false => session.bisect settings 0
    | certified, true => session.regionRadius settings ((bracket.refuted.map (·.1) <|> certified.map (·.1)).getD session.region.radius)
  return (refuted ++ certified, because "no radius was proved or refuted in the time")

/-- Searches, has the kernel check what was found, and writes the folder if one is wanted. -/
def run : EngineM Fields := do
  let settings ← session.settings
  let (entries, doubt) ← match session.command, session.posed with
    | .radius, _ => session.radius settings
    | .strengths, .selective problem arithmetic =>
      pure (← mapStrengths problem arithmetic (← session.range) settings, because "no strength was proved or refuted in the time")
    | .design, .selective problem arithmetic =>
      pure (← design session.region problem arithmetic session.job settings,
        because "no shift within the norm was proved selective, and not all were ruled out")
    | _, _ => session.decide settings
  session.lap "search"
  let some findings := session.findings? entries | throw (.fault "the search gave a malformed claim")
  let proved ← session.prove findings .fault
  let reached := entries.take proved.findings.length
  let (holding, failing) := reached.partition (·.2.reason matches .holds _)
  -- Of the radii proved, the last is the largest. Names depend on how many findings are kept.
  let kept := (session.findings? (if session.command == .radius then failing ++ holding.getLast?.toList else reached)).getD []
  let written ← (session.job.get "out").orElse [] fun out => do
    if kept.isEmpty then return [] else session.write kept (← out.text)
  return written ++ (← session.report { proved with findings := kept } (if reached.length < entries.length then late else doubt))

end Session

end Steering.Engine
