import Steering.Engine.Harvest
import Steering.Search.Strengths

/-! # The map of strengths -/

namespace Steering.Engine
open Tactic Search

/-- One run of `strengths`. -/
private structure Mapper extends Harvest where
  problem : Problem
  axis : Axis
  range : Interval

namespace Mapper
variable (mapper : Mapper)

/-- Is the stretch long enough to be cut, or to be tried as a remainder? -/
private def long (stretch : Interval) : Bool := mapper.range.upper - mapper.range.lower < 32 * (stretch.upper - stretch.lower)

private def at? (range : Interval) : Option Problem := mapper.problem.withStrengths 0 range

/-- Refutes one strength at which an attack succeeds, unless that is done. -/
private def refuteAt (strength : Rat) : IO Unit := do
  let known := (← mapper.entries).any fun | (.strengths _ range, _) => range == ⟨strength, strength⟩ | _ => false
  if known || (← mapper.left) ≤ 0 then return
  let some problem := mapper.at? ⟨strength, strength⟩ | return
  let hints := [(← mapper.axis.worst strength).toList.map exactly]
  let settings := { ← mapper.within 1 with hints, method := .crown }
  if let .error (query, .refuted witness) ← solveQueries (problem.queries .exact).tail settings then
    discard (mapper.refute (.strengths 0 ⟨strength, strength⟩) problem (query + 1) witness)

/-- Works on one stretch, with `seconds` for each proof, and gives the stretches that remain of it. A proof
is dearest at the ends, where the claim is about to fail, so those are given up first. -/
private def settle (before : Certificate) (seconds : Float) (stretch : Interval) : IO (List Interval) := do
  let (⟨low, high⟩, axis) := (stretch, mapper.axis)
  let trim (share : Rat) (spared : List Rat) : Interval :=
    let inward (place other : Rat) :=
      if spared.contains place then place else max low (min high (axis.snap (place + share * (other - place))))
    ⟨inward low high, inward high low⟩
  for range in [stretch, trim (1 / 100) [mapper.range.lower, mapper.range.upper], trim (1 / 10) []].eraseDups do
    let some problem := mapper.at? range | continue
    match ← mapper.prove (.strengths 0 range) problem before seconds with
    | none => return [⟨low, range.lower⟩, ⟨range.upper, high⟩].filter mapper.long
    | some (query, .refuted { case, point }) =>
      axis.tuner.watch axis.region (goalOf problem query case) (approximateAll point)
      let exact := point[problem.network.inputs]!
      let short := max low (min high (axis.snap exact))
      let strength := if ← axis.works short then exact else short
      let ends (place : Rat) := if place == strength then pure [] else return [(place, ← axis.works place)]
      let outline ← axis.outline ((← ends low) ++ (strength, false) :: (← ends high))
      -- The prover's witness may be one that attacks cannot find again.
      if let (some single, true) := (mapper.at? ⟨exact, exact⟩, ← axis.works strength) then
        discard (mapper.refute (.strengths 0 ⟨exact, exact⟩) single (query + 1) { case, point })
      for edge in if outline.edges.isEmpty then #[strength] else outline.edges do mapper.refuteAt edge
      return outline.stretches.toList
    | some _ => if (← mapper.left) ≤ 0 then return []
  let middle := axis.snap ((low + high) / 2)
  return if mapper.long stretch && low < middle && middle < high then [⟨low, middle⟩, ⟨middle, high⟩] else []

end Mapper

/-- Certified intervals and refuted points of the first intervention's strength, within `range`. -/
def mapStrengths (problem : Problem) (arithmetic : Arithmetic) (range : Interval) (settings : Settings) :
    IO (List Entry) := do
  let harvest ← Harvest.new settings arithmetic
  let some whole := problem.withStrengths 0 range | return []
  let began ← IO.monoMsNow
  let before ← harvest.before (.strengths 0 range) whole (← harvest.within (0.7 * (← harvest.left)))
  if before matches .error (.refuted _) then return ← harvest.entries
  let spent := toFloat ((← IO.monoMsNow) - began) / 1000 + checkSeconds (whole.queries arithmetic) before.toOption.toList
  let goals := goalsOf (whole.queries .exact).tail settings.decoded
  let length := range.upper - range.lower
  let axis : Axis := { tuner := ← Tuner.new goals problem.network.inputs 1 0 settings.deadline
                       region := goals[0]!.circuit.region, unit := if length == 0 then 1 else Decimal.powerOfTen (length / 1000) }
  let mapper : Mapper := { harvest with problem, axis, range }
  let outline ← axis.survey range (← harvest.within ((← harvest.left) / 8)).deadline
  for edge in outline.edges do mapper.refuteAt edge
  if let .ok before := before then
    let mut stretches := outline.stretches.toList
    repeat
      let stretch :: rest := stretches.mergeSort fun a b => b.upper - b.lower ≤ a.upper - a.lower | break
      if (← harvest.left) ≤ 0 then break
      -- Until something is certified, a proof may take a good share of the time.
      let first := (← harvest.entries).all (·.2.reason matches .fails ..)
      let seconds := max (1 + 4 * spent) (min (if first then 4 else 0) ((← harvest.left) / 12))
      stretches := (← mapper.settle before seconds stretch) ++ rest
  -- The samples far from any edge say least, and may at most double the kernel's work.
  let owed ← harvest.owed
  for strength in outline.failures do
    if (← harvest.owed) < 2 * owed + 2 then mapper.refuteAt strength
  harvest.entries

end Steering.Engine
