import Steering.Engine.Model
import Steering.Spec.Property

/-! # What `verify` decides: VNN-LIB assertions, or a TorchLean query -/

namespace Steering.Engine
open Lean

/-- The value of an expression with no variables. -/
private def constant? : Linear → Option Rat
  | .constant value => value
  | .input _ | .output _ => none
  | .add left right => return (← constant? left) + (← constant? right)
  | .sub left right => return (← constant? left) - (← constant? right)
  | .scale factor inner => (factor * ·) <$> constant? inner

namespace Input

/-- The operator of an S-expression, and its arguments. -/
private def operation (input : Input) : EngineM (String × List Input) := do
  let head :: arguments ← input.list pure | input.reject "is an empty list"
  return (← head.text, arguments)

/-- A linear term. Arithmetic on constants alone is carried out, so that `(- 1)` can limit an input. -/
partial def linear (input : Input) : EngineM Linear := do
  unless input.json matches .arr _ do
    let index (letter : String) := input.json.getStr?.toOption.bind (·.dropPrefix? letter) |>.bind (·.toNat?)
    return (← ((index "X_").map Linear.input <|> (index "Y_").map Linear.output).getDM (.constant <$> input.number))
  let (operator, arguments) ← input.operation
  let times (a b : Linear) : EngineM Linear := match constant? a, constant? b with
    | some factor, _ => return .scale factor b
    | _, some factor => return .scale factor a
    | _, _ => input.reject "is not linear"
  let over (a b : Linear) : EngineM Linear := do
    let some divisor := constant? b | input.reject "is not linear"
    input.require (divisor != 0) "divides by zero"
    return .scale divisor⁻¹ a
  let term ← match operator, ← arguments.mapM linear with
    | "+", first :: rest => pure (rest.foldl .add first)
    | "-", [only] => pure (.scale (-1) only)
    | "-", first :: rest => pure (rest.foldl .sub first)
    | "*", first :: rest => rest.foldlM times first
    | "/", first :: rest => rest.foldlM over first
    | _, _ => input.reject "is not a sum, a difference, a product or a quotient"
  return (constant? term).elim term .constant

/-- An assertion. -/
partial def formula (input : Input) : EngineM Formula := do
  let (operator, arguments) ← input.operation
  match operator, arguments, [("<=", Relation.le), ("<", .lt), (">=", .ge), (">", .gt), ("=", .eq)].lookup operator with
  | "and", parts, _ => .and <$> parts.mapM formula
  | "or", parts, _ => .or <$> parts.mapM formula
  | "not", [inner], _ => .not <$> inner.formula
  | _, [left, right], some relation => return .compare (← left.linear) relation (← right.linear)
  | _, _, _ => input.reject "is not and, or, not, or a comparison of two terms"

/-- A list of assertions about the network. -/
def property (network : Network) (input : Input) : EngineM Property := do
  let assertions ← input.list formula
  let ⟨network_ok⟩ ← ensure "network" "has matrices whose shapes disagree" _
  let ⟨assertions_ok⟩ ← ensure input.path "names an input or an output that the model does not have" _
  return { network, assertions, network_ok, assertions_ok }

/-- A list of numbers as TorchLean writes them: integers and fractions, in strings. -/
private def fractions (length : Nat) (input : Input) : EngineM (List Rat) := do
  let entries ← input.list fun entry => do
    entry.require (entry.json matches .str _) "must be an integer or a fraction in a string, such as \"-3/2\""
    entry.number
  input.require (entries.length == length) s!"has {entries.length} entries, and needs {length}"
  return entries

private def affine (columns : Nat) (input : Input) : EngineM (List (List Rat) × List Rat) := do
  let rows ← (input.get "weights").list (fractions columns)
  (input.get "weights").require (!rows.isEmpty) "has no rows"
  return (rows, ← (input.get "bias").fractions rows.length)

/-- A `crown_query_v1` document. Its slopes are hints for another checker, and are only validated. -/
def crownQuery (input : Input) : EngineM Bound := do
  (input.get "format").choice [("crown_query_v1", ())]
  let inputs ← (input.get "input_dim").nat
  (input.get "input_dim").require (0 < inputs) "must be positive"
  let side (key : String) := ((input.get "input").get key).fractions inputs
  let box : Box := (← side "lo").zipWith Interval.mk (← side "hi")
  let mut (blocks, width) := ((#[] : Array Block), inputs)
  for layer in ← (input.get "layers").list pure do
    if ← (layer.get "kind").choice [("linear", true), ("relu", false)] then
      let (rows, bias) ← layer.affine width
      blocks := blocks.push ⟨[⟨blocks.size, packRationals rows.flatten.toArray bias.length width⟩], bias, false⟩
      width := bias.length
    else
      let slopes ← (layer.get "alpha").fractions width
      (layer.get "alpha").require (slopes.all fun slope => 0 ≤ slope && slope ≤ 1) "must lie between 0 and 1"
      if blocks.isEmpty then blocks := #[⟨[⟨0, .diagonal (.replicate width 1)⟩], .replicate width 0, false⟩]
      blocks := blocks.modify (blocks.size - 1) ({ · with rectified := true })
  (input.get "layers").require (!blocks.isEmpty) "is empty"
  let query := input.get "query"
  let (rows, bias) ← query.affine width
  let (network, claim) := (Network.mk inputs blocks.toList, Formula.rows rows bias (← (query.get "strict").bool))
  let ⟨network_ok⟩ ← ensure "layers" "has matrices whose shapes disagree" _
  let ⟨box_ok⟩ ← ensure "input" "has a `lo` above its `hi`" _
  let ⟨claim_ok⟩ ← ensure "query" "does not fit the last layer" _
  return { network, box, claim, network_ok, box_ok, claim_ok }

end Input

end Steering.Engine
