import Lean.Data.Json
import Steering.Engine.Blob
import Steering.Tactic.Decimal

/-!
# Reading JSON

Each value carries its path, so that an error names the field. Arrays may lie in a binary blob.
-/

namespace Steering.Engine
open Lean

/-- Why the engine has no answer. -/
inductive Failure where
  /-- The job is wrong. -/
  | input (field cause : String)
  /-- The engine is. -/
  | fault (message : String)

/-- The engine's monad. -/
abbrev EngineM := EIO Failure

instance : MonadLift IO EngineM := ⟨IO.toEIO fun error => .fault (toString error)⟩

/-- The deepest that a document may nest. -/
def maxNesting : Nat := 1000

/-- A value in a JSON document. -/
structure Input where
  /-- The value. -/
  json : Json
  /-- Where it stands. -/
  path : String := ""
  /-- The bytes that stored arrays point into. -/
  blob : ByteArray := .empty

namespace Input

/-- What would make Lean's parser run out of time or stack: a long number or exponent, or deep nesting. -/
private def excess? (bytes : ByteArray) : Option String := Id.run do
  let mut (quoted, escaped, depth, digits, allowed) := (false, false, 0, 0, Decimal.limit)
  for byte in bytes do
    let c := Char.ofUInt8 byte
    if quoted then (quoted, escaped) := (escaped || c != '"', !escaped && c == '\\')
    else if c.isDigit then digits := digits + 1
    else if c == 'e' || c == 'E' then (digits, allowed) := (0, 3)
    else if c != '+' && c != '-' then
      (quoted, digits, allowed) := (c == '"', 0, Decimal.limit)
      depth := if c == '[' || c == '{' then depth + 1 else if c == ']' || c == '}' then depth - 1 else depth
    if allowed < digits then return "holds a number that is too large"
    if maxNesting < depth then return s!"is nested deeper than the limit of {maxNesting}"
  return none

/-- The document in a file. -/
def read (path : System.FilePath) : EngineM Input := do
  let bytes ← (IO.FS.readBinFile path).toEIO fun _ => .input "" "cannot be read"
  let some text := String.fromUTF8? bytes | throw (.input "" "is not UTF-8 text")
  if let some cause := excess? bytes then throw (.input "" cause)
  match Json.parse (text.dropPrefix '\uFEFF').copy with
  | .ok json => return { json }
  | .error cause => throw (.input "" s!"is not JSON: {cause}")

/-- Blames this value. -/
def reject {α : Type} (input : Input) (cause : String) : EngineM α := throw (.input input.path cause)

/-- Blames this value unless `ok`. -/
def require (input : Input) (ok : Bool) (cause : String) : EngineM Unit := unless ok do input.reject cause

/-- The value under a key, which is `null` if there is none. -/
def get (input : Input) (key : String) : Input :=
  { input with
    json := input.json.getObjValD key, path := if input.path.isEmpty then key else s!"{input.path}.{key}" }

/-- Is there a value? -/
def present (input : Input) : Bool := !input.json.isNull

/-- Reads a value that may be absent. -/
def optional {α : Type} (input : Input) (read : Input → EngineM α) : EngineM (Option α) :=
  if input.present then some <$> read input else pure none

/-- Reads a value that has a default. -/
def orElse {α : Type} (input : Input) (default : α) (read : Input → EngineM α) : EngineM α :=
  if input.present then read input else pure default

private def expect {α : Type} (input : Input) (what : String) : Except String α → EngineM α
  | .ok value => pure value
  | .error _ => input.reject (if input.present then s!"must be {what}" else "is missing")

/-- A string. -/
def text (input : Input) : EngineM String := input.expect "a string" input.json.getStr?

/-- `true` or `false`. -/
def bool (input : Input) : EngineM Bool := input.expect "true or false" input.json.getBool?

/-- A count or an index. -/
def nat (input : Input) : EngineM Nat := input.expect "a whole number, not negative" input.json.getNat?

/-- An integer. -/
def int (input : Input) : EngineM Int := input.expect "a whole number" input.json.getInt?

/-- A JSON number, where exactness does not matter. -/
def float (input : Input) : EngineM Float := (·.toFloat) <$> input.expect "a number" input.json.getNum?

/-- The value of one of several words. -/
def choice {α : Type} (choices : List (String × α)) (input : Input) : EngineM α := do
  let some value := choices.lookup (← input.text)
    | input.reject s!"must be one of {", ".intercalate (choices.map (·.1))}"
  return value

/-- A list. -/
def list {α : Type} (read : Input → EngineM α) (input : Input) : EngineM (List α) := do
  let items ← input.expect "a list" input.json.getArr?
  Array.toList <$> items.mapIdxM fun i json => read { input with json, path := s!"{input.path}[{i}]" }

/-- An exact number. -/
def number (input : Input) : EngineM Rat := do
  if let .ok n := input.json.getInt? then return n
  let text ← input.expect "a number in a string, such as \"1/3\"" input.json.getStr?
  let some value := Decimal.parse? text
    | input.reject s!"is not a decimal or a fraction of at most {Decimal.limit} digits"
  return value

/-- The floats that this value points at, if it is not a list. All are finite. -/
def stored? (input : Input) : EngineM (Option Stored) := do
  let .obj _ := input.json | return none
  let stored : Stored := {
    bytes := input.blob, offset := ← (input.get "offset").nat, count := ← (input.get "count").nat
    double := ← (input.get "dtype").choice [("float32", false), ("float64", true)] }
  input.require (stored.offset + stored.count * (if stored.double then 8 else 4) ≤ input.blob.size)
    "lies outside the blob"
  input.require (stored.count.all fun i _ => (stored.get i).exponent != 2047) "holds a NaN or an infinity"
  return stored

/-- A vector. -/
def vector (input : Input) : EngineM (List Rat) := do
  match ← input.stored? with
  | some stored => return (List.range stored.count).map fun i => (stored.get i).toRat
  | none => input.list number

/-- A vector of a known length. -/
def vectorOf (length : Nat) (input : Input) : EngineM (List Rat) := do
  let entries ← input.vector
  input.require (entries.length == length) s!"has {entries.length} entries, and needs {length}"
  return entries

/-- A vector of a known length, or one number for all its entries. -/
def spread (length : Nat) (input : Input) : EngineM (List Rat) :=
  if input.json matches .str _ | .num _ then List.replicate length <$> input.number
  else input.vectorOf length

/-- Two numbers, the lesser first. -/
def range (input : Input) : EngineM (Rat × Rat) := do
  let [low, high] ← input.vector | input.reject "must be two numbers"
  input.require (low ≤ high) "is reversed"
  return (low, high)

end Input

/-- An exact number in a result. -/
def exact (q : Rat) : Json := Decimal.format q

/-- A list of them. -/
def exacts (qs : List Rat) : Json := toJson (qs.map exact)

end Steering.Engine
