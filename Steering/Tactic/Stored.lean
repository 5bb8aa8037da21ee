import Steering.Check
import Steering.Tactic.Codec

/-!
# Certificate files

A file is the bytes `STEERING`, the format's version and a list of entries. Files are kept by users,
so a later version may add variants and must never renumber them.
-/

namespace Steering.Tactic
open Codec

/-- Which queries settle a claim. -/
inductive Reason where
  /-- The claim holds. That no shift works is shown on a few `inputs`; other claims need none. -/
  | holds (inputs : List (List Rat))
  /-- It fails, because `point` reaches the case numbered `case` of its query numbered `query`. -/
  | fails (query case : Nat) (point : List Rat)
  deriving Inhabited

/-- All that the kernel needs to settle a claim. -/
structure Evidence where
  /-- Selects the queries. -/
  reason : Reason
  /-- One for each of them. -/
  certificates : List Certificate

/-- How a claim differs from the problem that was posed. -/
inductive Variant where
  /-- In no way. -/
  | posed
  /-- The box has this radius. -/
  | radius (radius : Rat)
  /-- The intervention numbered `steer` has these strengths. -/
  | strengths (steer : Nat) (range : Interval)
  /-- This vector is added at the site. -/
  | shift (direction : List Rat)
  /-- No shift within this norm works. -/
  | impossible (norm : Rat)
  deriving Inhabited

/-- One entry of a certificate file. -/
abbrev Entry := Variant × Evidence

/-- A count of bits. It is bounded, since the checker raises 2 to it. -/
private def getBits : Decoder Nat := do
  let bits ← next
  if bits ≤ 2 ^ 20 then return bits else throw "asks for too many bits"

instance : Codec Combination := via Combination.toList .ofList

/-- Most steps tighten no bound, and take one byte. -/
instance : Codec Step where
  put step bytes :=
    let tightened := step.lower != .done || step.upper != .done
    let shape := match step.shape with
      | .interval => 0 | .fresh => 1 | .keep => 2 | .relax slope => 3 + slope
    let bytes := put (2 * shape + tightened.toNat) bytes
    if tightened then put (step.lower, step.upper) bytes else bytes
  next := do
    let code ← getTag
    let shape : Shape := match code / 2 with
      | 0 => .interval | 1 => .fresh | 2 => .keep | slope + 3 => .relax slope
    if code % 2 = 0 then return { shape } else return { shape, lower := ← next, upper := ← next }

private def putBranches : Branches → ByteArray → ByteArray
  | .leaf combination multipliers, bytes => put (combination, multipliers) (tag 0 bytes)
  | .split kink off on, bytes => putBranches on (putBranches off (put kink (tag 1 bytes)))

private def getBranches : (fuel : Nat) → Decoder Branches
  | 0 => throw "nests too deeply"
  | fuel + 1 => do
    match ← getTag with
    | 0 => return .leaf (← next) (← next)
    | 1 => return .split (← next) (← getBranches fuel) (← getBranches fuel)
    | _ => unknown

instance : Codec Branches := ⟨putBranches, getBranches maxDepth⟩

private def putBoxes : Boxes → ByteArray → ByteArray
  | .leaf plan cases, bytes => put (plan.radii, plan.steps, cases) (tag 0 bytes)
  | .split index cut below above, bytes => putBoxes above (putBoxes below (put (index, cut) (tag 1 bytes)))

private def getBoxes : (fuel : Nat) → Decoder Boxes
  | 0 => throw "nests too deeply"
  | fuel + 1 => do
    match ← getTag with
    | 0 => return .leaf ⟨← next, ← next⟩ (← next)
    | 1 => return .split (← next) (← next) (← getBoxes fuel) (← getBoxes fuel)
    | _ => unknown

private def putTree : Exact.Tree → ByteArray → ByteArray
  | .leaf combination, bytes => put combination (tag 0 bytes)
  | .split kink off on, bytes => putTree on (putTree off (put kink (tag 1 bytes)))

private def getTree : (fuel : Nat) → Decoder Exact.Tree
  | 0 => throw "nests too deeply"
  | fuel + 1 => do
    match ← getTag with
    | 0 => return .leaf (← next)
    | 1 => return .split (← next) (← getTree fuel) (← getTree fuel)
    | _ => unknown

instance : Codec Exact.Tree := ⟨putTree, getTree maxDepth⟩

instance : Codec Certificate where
  put
    | .rounded ⟨⟨fraction, integer, headroom⟩, spare, boxes⟩ =>
      putBoxes boxes ∘ put (fraction, integer, headroom, spare) ∘ tag 0
    | .exact ⟨bits, cases⟩ => put (bits, cases) ∘ tag 1
  next := do
    match ← getTag with
    | 0 => return .rounded ⟨⟨← getBits, ← getBits, ← getBits⟩, ← next, ← getBoxes maxDepth⟩
    | 1 => return .exact ⟨← getBits, ← next⟩
    | _ => unknown

instance : Codec Evidence where
  put evidence := put evidence.certificates ∘ match evidence.reason with
    | .holds inputs => put inputs ∘ tag 0
    | .fails query case point => put (query, case, point) ∘ tag 1
  next := do
    match ← getTag with
    | 0 => return ⟨.holds (← next), ← next⟩
    | 1 => return ⟨.fails (← next) (← next) (← next), ← next⟩
    | _ => unknown

instance : Codec Variant where
  put
    | .posed => tag 0
    | .radius radius => put radius ∘ tag 1
    | .strengths steer range => put (steer, range) ∘ tag 2
    | .shift direction => put direction ∘ tag 3
    | .impossible norm => put norm ∘ tag 4
  next := do
    match ← getTag with
    | 0 => return .posed
    | 1 => return .radius (← next)
    | 2 => return .strengths (← next) (← next)
    | 3 => return .shift (← next)
    | 4 => return .impossible (← next)
    | _ => unknown

/-- The version of the format that `encode` writes. -/
def formatVersion : Nat := 1

private def magic : ByteArray := "STEERING".toUTF8

/-- The file that holds the entries. -/
def encode (entries : List Entry) : ByteArray := put (formatVersion, entries) magic

/-- The entries of a file, or what is wrong with it. -/
def decode (bytes : ByteArray) : Except String (List Entry) :=
  let file : Decoder (List Entry) := do
    unless bytes.extract 0 magic.size == magic do throw "is not a certificate file"
    let version ← getTag
    unless version == formatVersion do throw s!"has format {version}, and this release reads {formatVersion}"
    next
  match file.run bytes |>.run magic.size with
  | .ok entries position => if position == bytes.size then .ok entries else .error "has bytes left over"
  | .error cause _ => .error cause

end Steering.Tactic
