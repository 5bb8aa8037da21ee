import Steering.Engine.Harvest
import Steering.Search.Strengths

/-! # The map of strengths -/

namespace Steering.Engine
open Tactic Search

/-- One run of `strengths`. -/
private structure Mapper extends Harvest where
  problem : Problem
  axis : Axis
  /-- A stretch no longer than this is not cut further. -/
  finest : Rat

namespace Mapper
variable (mapper : Mapper)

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
  let trimmed := [(1 / 100 : Rat), 1 / 10].map fun share =>
    (⟨max low (axis.snap (low + share * (high - low))), min high (axis.snap (high - share * (high - low)))⟩ : Interval)
  for range in (stretch :: trimmed).eraseDups do
    let some problem := mapper.at? range | continue
    match ← mapper.prove (.strengths 0 range) problem before seconds with
    | none => return [⟨low, range.lower⟩, ⟨range.upper, high⟩].filter fun rest => mapper.finest < rest.upper - rest.lower
    | some (query, .refuted { case, point }) =>
      let strength := point[problem.network.inputs]!
      axis.tuner.watch axis.region (goalOf problem query case) (approximateAll point)
      let ends (place : Rat) := if place == strength then pure [] else return [(place, ← axis.works place)]
      let outline ← axis.outline ((← ends low) ++ (strength, false) :: (← ends high))
      for edge in outline.edges do mapper.refuteAt edge
      -- The prover's witness may be one that attacks cannot find again.
      if outline.edges.all (· != strength) || (← axis.works strength) then
        if let some single := mapper.at? ⟨strength, strength⟩ then
          discard (mapper.refute (.strengths 0 ⟨strength, strength⟩) single (query + 1) { case, point })
      return outline.stretches.toList
    | some _ => if (← mapper.left) ≤ 0 then return []
  let middle := axis.snap ((low + high) / 2)
  return if mapper.finest < high - low && low < middle && middle < high then [⟨low, middle⟩, ⟨middle, high⟩] else []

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
  let goals := goalsOf (whole.queries .exact).tail
  let length := range.upper - range.lower
  let axis : Axis := { tuner := ← Tuner.new goals problem.network.inputs 1 0 settings.deadline
                       region := goals[0]!.circuit.region, unit := if length == 0 then 1 else powerOfTen (length / 1000) }
  let mapper : Mapper := { harvest with problem, axis, finest := length / 32 }
  let outline ← axis.survey range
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
  for strength in outline.failures do mapper.refuteAt strength
  harvest.entries

end Steering.Engine
