import Steering.Spec.Problem
import Steering.Spec.Property
import Steering.Tactic.Decimal
import Steering.Tactic.Digits

/-!
# Values as Lean source

`check` compares a stored folder with this text, so what it prints is part of the folder's format.
-/

namespace Steering.Engine.Source

/-- Names that Lean or Lake has taken, in lower case since some file systems ignore the difference. -/
private def reserved : List String :=
  ["init", "lake", "lakefile", "lakemain", "lean", "leanc", "leanchecker", "leanir", "main", "prop", "sort", "std",
    "steering", "steeringcore", "steeringtactic", "test", "type"]

/-- The module and namespace for any text. It has only ASCII letters and digits, so it is never code. -/
def moduleName (text : String) : String :=
  let words := (text.split fun c : Char => !c.isAlphanum).toStringList
  let name := ((String.join (words.map (·.capitalize))).take 60).copy
  if name.front.isUpper && !name.isEmpty && !reserved.contains name.toLower then name else "Proof" ++ name

/-- A list on one line. -/
def list (items : List String) : String := s!"[{", ".intercalate items}]"

/-- A list with a line for each item. -/
def column (indent : Nat) (items : List String) : String :=
  s!"[{",".intercalate (items.map fun item => "\n".pushn ' ' indent ++ item)}]"

/-- A number that can stand as an argument. -/
def number (q : Rat) : String :=
  if q < 0 || (Decimal.places? q).isNone then s!"({Decimal.format q})" else Decimal.format q

/-- A list of numbers that can stand as an argument. -/
def vector (entries : List Rat) : String :=
  let words := entries.map Decimal.format
  if entries.length ≤ 16 then list words else
    let spaced (text : String) : String × Nat → String
      | (word, i) => text ++ (if i % 4 == 0 then "\n      " else " ") ++ word
    s!"(exact% \"{words.zipIdx.foldl spaced ""}\")"

/-- Appends a matrix. -/
private def pushWeights (text : String) : Weights → String
  | .dense rows => text ++ s!".dense {column 4 (rows.map vector)}"
  | .diagonal entries => text ++ s!".diagonal {vector entries}"
  | .packed columns bits denominator rows =>
    rows.foldl (fun text row => Tactic.pushHex (text.push '\n') row (row.log2 / 4 + 1))
      (text ++ s!".packed {columns} {bits} {denominator} (hex% \"") ++ "\")"

/-- The start of a module, up to its first definition. -/
def header (name imported about : String) : String :=
  s!"import {imported}\n\n/-! {about} -/\n\nnamespace {name}\nopen Steering\nset_option maxRecDepth 1000000\nset_option maxHeartbeats 0\n"

/-- The module that defines `network` in the namespace `name`. -/
def weights (name : String) (network : Network) : String := Id.run do
  let mut text := header name "Steering.Tactic" "The exact weights of the model."
  for (block, k) in network.blocks.zipIdx 1 do
    text := text ++ s!"\n/-- Computes value {k}. -/\ndef block{k} : Block where\n  terms := ["
    for (term, i) in block.terms.zipIdx do
      text := (pushWeights (text ++ s!"{if i = 0 then "" else ", "}⟨{term.source}, ") term.weights).push '⟩'
    text := text ++ s!"]\n  bias := {vector block.bias}\n  rectified := {block.rectified}\n"
  let blocks := (List.range' 1 network.blocks.length).map (s!"block{·}")
  return text ++ s!"\n/-- The model. -/\ndef network : Network := ⟨{network.inputs}, {list blocks}⟩\n\nend {name}\n"

private def interval (range : Interval) : String := s!"⟨{Decimal.format range.lower}, {Decimal.format range.upper}⟩"

private def box (ranges : Box) : String :=
  match (ranges.map fun range => (range.upper - range.lower) / 2).eraseReps with
  | [radius] => s!"Box.around {vector (ranges.map (·.lower + radius))} {number radius}"
  | _ => if ranges.length ≤ 16 then column 4 (ranges.map interval) else
    s!"List.zipWith Interval.mk\n    {vector (ranges.map (·.lower))}\n    {vector (ranges.map (·.upper))}"

private def site (site : Site) : String :=
  let edit := match site.edit with
    | .add => ".add" | .ablate => ".ablate" | .clamp => ".clamp"
    | .rotate cos sin => s!".rotate {number cos} {number sin}"
  s!"\{ value := {site.value}, edit := {edit}, weight := {Decimal.format site.weight}, \
    direction := {vector site.direction} }"

private def margin (margin : Margin) : String :=
  s!"label := {margin.label}, " ++
    if margin.against.isEmpty then s!"sign := {margin.sign}" else s!"against := {margin.against}"

/-- The type and the fields of a problem. -/
def problem (problem : Problem) : String :=
  let steers := problem.steers.map fun steer =>
    s!"\{ strength := {interval steer.strength}, sites := {column 6 (steer.sites.map site)} }"
  let guards := problem.guards.map fun guard =>
    s!"\{ {margin guard.toMargin}{guard.maxDrift.elim "" (s!", maxDrift := some {number ·}")} }"
  s!"Problem where\n  network := network\n  box := {box problem.box}\n  steers := {column 4 steers}\n  \
    target := \{ {margin problem.target.toMargin}, before := {Decimal.format problem.target.before}, \
    after := {Decimal.format problem.target.after} }\n  guards := {column 4 guards}"

private def linear : Linear → String
  | .constant value => s!"(.constant {number value})"
  | .input index => s!"(.input {index})"
  | .output index => s!"(.output {index})"
  | .add left right => s!"(.add {linear left} {linear right})"
  | .sub left right => s!"(.sub {linear left} {linear right})"
  | .scale factor inner => s!"(.scale {number factor} {linear inner})"

private def formula (indent : Nat) : Formula → String
  | .compare left relation right =>
    let relation := match relation with | .le => "le" | .lt => "lt" | .ge => "ge" | .gt => "gt" | .eq => "eq"
    s!".compare {linear left} .{relation} {linear right}"
  | .and parts => s!".and {column (indent + 2) (parts.map (formula (indent + 2)))}"
  | .or parts => s!".or {column (indent + 2) (parts.map (formula (indent + 2)))}"
  | .not inner => s!".not ({formula indent inner})"

/-- The type and the fields of a property. -/
def property (property : Property) : String :=
  s!"Property where\n  network := network\n  assertions := {column 4 (property.assertions.map (formula 4))}"

/-- The type and the fields of a bound. -/
def bound (bound : Bound) : String :=
  s!"Bound where\n  network := network\n  box := {box bound.box}\n  claim := {formula 2 bound.claim}"

end Steering.Engine.Source
