import Steering.Engine.Finding
import Steering.Search.Radius
import Steering.Tactic.Decide

/-! # The two ends of the largest radius -/

namespace Steering.Engine
open Tactic Search

namespace Session
variable (session : Session)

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

/-- Entries for radii, in the order in which the kernel should check them. A certified radius goes first,
unless it is zero or the kernel has no time for it. A larger one that is far dearer goes last. -/
def radii (settings : Settings) : EngineM (List Entry) := do
  if (session.claim? (.radius 0)).isNone then
    ((session.job.get "box").get "clip").reject "excludes the center, so the small boxes are empty"
  let queries radius := (session.claim? (.radius radius)).elim [.feasible] (·.queries (.holds []))
  let bracket ← bracket queries session.region.radius
    (if settings.oneRegion then { settings.toOptions with method := .interval } else settings.toOptions)
  let refuted ← bracket.refuted.toList.filterMapM fun (radius, query, { case, point }) => do
    let some claim := session.claim? (.radius radius) | return none
    return (← claim.confirm (.fails query case point) settings).map (Variant.radius radius, ·)
  let positive := (bracket.certified.map (·.1)).filter (0 < ·)
  let high := (bracket.refuted.map (·.1) <|> positive).getD session.region.radius
  if settings.oneRegion then return (← session.regionRadius settings high) ++ refuted
  let certified : List Entry := (bracket.fallback.toList ++ bracket.certified.toList).map fun (radius, certificates) =>
    (.radius radius, ⟨.holds [], certificates.map .rounded⟩)
  if positive.isSome then
    return if bracket.hurried then refuted ++ certified else certified.take 1 ++ refuted ++ certified.drop 1
  -- Fixed point has proved no box, and exact arithmetic may.
  let exact ← session.bisect { settings with deadline := ← limitIn ((← secondsUntil settings.deadline) / 2) } high
  return refuted ++ if exact.isEmpty then certified else exact

end Session

/-- Of the findings for radii, the refutation and the last proof, which is for the largest. -/
def bracketEnds (findings : List Finding) : List Finding :=
  findings.filter (!·.holds) ++ (findings.findRev? (·.holds)).toList

end Steering.Engine
