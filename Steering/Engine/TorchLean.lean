import Steering.Engine.Chain
import Steering.Engine.Model
import Steering.Search.Matrix

/-!
# Steering claims as TorchLean queries

A `crown_query_v1` file has one chain of layers, one box and no splits. So each condition becomes
several files, whose boxes cover the problem's.
-/

namespace Steering.Engine.TorchLean
open Lean Chain

/-- The most files that one export may have. -/
def maxFiles : Nat := 10000

/-- The most weights in all those files together. -/
def maxTotalWeights : Nat := 20000000

private def table (rows columns : Nat) (entry : Nat → Nat → Rat) : Array (Array Rat) :=
  (Array.range rows).map fun i => (Array.range columns).map (entry i)

private def unit (i j : Nat) : Rat := if i = j then 1 else 0

/-- A linear layer that also hands on `carried` more values. `extra i k` is what neuron `i` takes of value
`k` of those. They are not negative, so the ReLUs hand them on as well. -/
private def widened (carried columns : Nat) (entry : Nat → Nat → Rat) (bias : Array Rat)
    (extra : Nat → Nat → Rat := fun _ _ => 0) : Layer Rat :=
  .linear (table (bias.size + carried) (columns + carried) fun i j =>
    if i < bias.size then if j < columns then entry i j else extra i (j - columns)
    else unit (i + columns) (j + bias.size)) (bias ++ Array.replicate carried 0)

/-- The network as a chain with its steers. Each range of strengths is one more input, from zero up. -/
def layers (network : Network) (steers : List Steer) : EngineM (List (Layer Rat)) := do
  let ranged := (steers.zipIdx.filter fun (steer, _) => steer.strength.lower < steer.strength.upper).map (·.2)
  let edits (value : Nat) := steers.zipIdx.flatMap fun (steer, index) =>
    (steer.sites.filter (·.value == value)).map fun site =>
      let v := site.direction.toArray
      let image (strength : Rat) := (site.apply strength (v.toList.map fun _ => 0)).toArray
      let (least, next) := (image steer.strength.lower, image (steer.strength.lower + 1))
      let square := v.foldl (fun total x => total + x * x) 0
      let entry (i j : Nat) := match site.edit with
        | .add => unit i j
        | .rotate cos _ => cos * unit i j
        | .ablate | .clamp => unit i j - v[i]! * v[j]! / square
      widened ranged.length v.size entry least fun i k => if ranged[k]! == index then next[i]! - least[i]! else 0
  let blocks ← network.blocks.zipIdx.flatMapM fun (block, k) => do
    let some term := block.terms.head?.filter fun term => term.source == k && block.terms.length == 1
      | throw (.input "network" s!"is not a chain of layers, which TorchLean's format needs: block {k} reads \
          the values {block.terms.map (·.source)}, and not value {k} alone (a skip connection, separate heads \
          or a LeakyReLU)")
    return widened ranged.length term.weights.columns term.weights.entry block.bias.toArray ::
      (if block.rectified then [.relu] else []) ++ edits (k + 1)
  return edits 0 ++ blocks

/-- One condition: on each piece of the box, one of the `choices` has only rows below zero. -/
structure Goal where
  /-- Starts the names of its files. -/
  name : String
  /-- The chain. -/
  layers : List (Layer Rat)
  /-- Its inputs. -/
  box : Array (Rat × Rat)
  /-- Rows on the outputs, as linear layers. -/
  choices : List (Layer Rat)
  /-- Is zero excluded? -/
  strict : Bool

/-- The conditions of a problem. -/
def goals (problem : Problem) : EngineM (List Goal) := do
  if let some index := problem.guards.findIdx? (·.maxDrift.isSome) then
    throw (.input s!"guards[{index}].max_drift" "compares two runs, so it is not a chain that TorchLean can take")
  let box := (problem.box.map fun range => (range.lower, range.upper)).toArray
  let ranges := (problem.strengths.map fun range => ((0 : Rat), range.upper - range.lower)).filter (0 < ·.2)
  let (plain, steered) := (← layers problem.network [], ← layers problem.network problem.steers)
  let leads (margin : Margin) : List (Nat → Rat) :=
    if margin.against.isEmpty then [fun j => margin.sign * unit margin.label j]
    else margin.against.map fun rival j => unit margin.label j - unit rival j
  let rows (carried : Nat) (sign offset : Rat) (leads : List (Nat → Rat)) : Layer Rat :=
    .linear (table leads.length (problem.network.outputs + carried) fun i j => sign * leads[i]! j)
      (.replicate leads.length offset)
  let before name choices strict : Goal := { name, layers := plain, box, choices, strict }
  let after name offset margin strict : Goal :=
    { name, layers := steered, box := box ++ ranges, choices := [rows ranges.length (-1) offset (leads margin)], strict }
  let target := problem.target
  return [before "target_before" ((leads target.toMargin).map fun lead => rows 0 1 target.before [lead]) false,
    after "target_after" target.after target.toMargin false] ++ problem.guards.zipIdx.flatMap fun (guard, i) =>
      [before s!"guard{i}_before" [rows 0 (-1) 0 (leads guard.toMargin)] true,
        after s!"guard{i}_after" 0 guard.toMargin true]

/-- A part of a goal's box that passes. -/
structure Piece where
  /-- The part. -/
  box : Array (Rat × Rat)
  /-- The rows that stay below zero on it. -/
  rows : Layer Rat
  /-- The lower slopes at each ReLU. -/
  slopes : List (Array Bool)

/-- Halves the goal's box until every piece passes, or says why not. -/
def Goal.split (goal : Goal) (budget : Nat) (deadline : Option Nat) : IO (Except String (Array Piece)) := do
  let floats := goal.layers.map (·.map Search.approximate)
  let passes (box : Array (Rat × Rat)) : Option Piece := goal.choices.findSome? fun rows =>
    let (bound, slopes) := worst (floats ++ [rows.map Search.approximate])
      (box.map (·.map Search.approximate Search.approximate))
    -- Rationals are slow, so they decide only what rounding could have changed.
    let exactly (_ : Unit) :=
      let (bound, _) := worst (goal.layers ++ [rows]) box slopes
      if goal.strict then bound < 0 else bound ≤ 0 |> decide
    if bound < -1e-6 || bound < 1e-6 && exactly () then some { box, rows, slopes } else none
  let pull := (Array.range goal.box.size).map fun j => match goal.layers.head? with
    | some (.linear weights _) => weights.foldl (fun total row => total + row[j]!.abs) 0
    | _ => 1
  let mut (pieces, stack) := ((#[] : Array Piece), #[goal.box])
  while let some box := stack.back? do
    stack := stack.pop
    if let some piece := passes box then pieces := pieces.push piece; continue
    let middle := box.map fun (low, high) => (low + high) / 2
    if (passes (middle.zip middle)).isNone then return .error s!"{goal.name} fails at a point of the box"
    if budget < pieces.size + stack.size + 2 then return .error s!"{goal.name} needs more than {budget} files"
    if deadline.any (· < (← IO.monoMsNow)) then return .error s!"the time ran out on {goal.name}"
    let reach (j : Nat) := pull[j]! * (box[j]!.2 - box[j]!.1)
    let j := (List.range box.size).foldl (fun best j => if reach best < reach j then j else best) 0
    stack := (stack.push (box.set! j (middle[j]!, box[j]!.2))).push (box.set! j (box[j]!.1, middle[j]!))
  return .ok pieces

/-- The file for a piece. -/
def Goal.query (goal : Goal) (piece : Piece) : Json :=
  let vector (entries : Array Rat) := toJson (entries.map toString)
  let fields : Layer Rat → List (String × Json)
    | .linear weights bias => [("weights", toJson (weights.map vector)), ("bias", vector bias)]
    | .relu => []
  let (layers, _) := goal.layers.foldl (init := (#[], piece.slopes)) fun (layers, slopes) layer =>
    if layer matches .relu then
      let alpha := vector ((slopes.headD #[]).map fun steep => if steep then 1 else 0)
      (layers.push (Json.mkObj [("kind", "relu"), ("alpha", alpha)]), slopes.tail)
    else (layers.push (Json.mkObj (("kind", "linear") :: fields layer)), slopes)
  Json.mkObj [("format", "crown_query_v1"), ("input_dim", toJson piece.box.size), ("layers", toJson layers),
    ("input", Json.mkObj [("lo", vector (piece.box.map (·.1))), ("hi", vector (piece.box.map (·.2)))]),
    ("query", Json.mkObj (("strict", toJson goal.strict) :: fields piece.rows))]

/-- Writes the queries for a problem into `out`. If some condition does not pass, it writes none. -/
def write (problem : Problem) (out : System.FilePath) (deadline : Option Nat) : EngineM Json := do
  let mut files : Array (String × Goal × Piece) := #[]
  for goal in ← goals problem do
    let size := (goal.layers.map fun | .linear weights _ => (weights.map (·.size)).sum | .relu => 0).sum
    match ← goal.split (min maxFiles (maxTotalWeights / (size + 1)) - files.size) deadline with
    | .error reason => return Json.mkObj [("verdict", "inconclusive"), ("reason", reason)]
    | .ok pieces => files := files ++ pieces.mapIdx fun i piece => (s!"{goal.name}_{i}.json", goal, piece)
  for (name, goal, piece) in files do IO.FS.writeFile (out / name) ((goal.query piece).compress ++ "\n")
  return Json.mkObj [("files", toJson (files.map (·.1))), ("command", "lake exe verify -- crown-query FILE")]

end Steering.Engine.TorchLean
