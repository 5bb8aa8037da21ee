import Std.Internal.UV.System
import Steering.Tactic.QuoteCertificate
import Steering.Tactic.Twins

/-!
The kernel's time for the matrix step, against a plain `List Rat` product in the same run.

    lake build Steering.Tactic.Prover Steering.Tactic.Twins && lake env lean test/bench/kernel.lean
-/

open Lean hiding quote
open Steering Packed Rounded Tactic

def plainProduct (rows : List (List Rat)) (columns : List (List Rat)) : List (List Rat) :=
  rows.map fun row => columns.map fun column => (List.zipWith (· * ·) row column).sum

/-- Makes the kernel compute every number of the forms. -/
def digest (forms : Option (List Form)) : Nat := raw%
  fold (forms.getD []) 0 fun form rest => form.casesOn fun row up down spread =>
    row % 1000003 + up + down + spread + rest

def orEmpty (layer : Option Layer) : Layer := layer.getD default

def randomBits (bits : Nat) : IO Nat :=
  (List.range (bits / 60 + 1)).foldlM (fun x _ => return x <<< 60 + (← IO.rand 0 (2 ^ 60 - 1))) 0
    <&> (· % 2 ^ bits)

def randomList {α : Type} (length : Nat) (item : IO α) : IO (List α) :=
  (List.range length).mapM fun _ => item

/-- A number between -1 and 1 with the 24 bits of a float32. -/
def randomWeight : IO Rat := return mkRat ((← randomBits 25) - 2 ^ 24 : Int) (2 ^ 24)

/-- The CPU seconds of this process so far. -/
def cpuSeconds : IO Float := do
  let usage ← Std.Internal.UV.System.getrusage
  return (usage.userTime + usage.systemTime).toFloat / 1000

/-- The seconds that the kernel takes to check `term = value`. -/
def timeKernel {α : Type} [Quoted α] (term : Expr) (value : α) : CoreM Float := do
  let claim (run : Nat) := proved (.num `timed run) (mkApp3 (mkConst ``Eq [1]) (Quoted.type α) term (quote value))
    (byRfl (Quoted.type α) (quote value))
  let environment := (← getEnv).toKernelEnv
  let start ← cpuSeconds
  let mut runs := 0
  while (← cpuSeconds) < start + 0.2 do
    discard <| ofExceptKernelException (← IO.lazyPure fun _ => environment.addDeclCore 0 0 (claim runs) none)
    runs := runs + 1
  return ((← cpuSeconds) - start) / runs.toFloat

instance : Quoted Frame :=
  ⟨app ``Frame, fun f => app ``Frame.mk #[quote f.toPrecision, quote f.capacity, quote f.radii]⟩

/-- The nanoseconds for each multiply-add of a plain product. -/
def timePlain (size : Nat) : CoreM Float := do
  let matrix := randomList size (randomList size randomWeight)
  let (left, right) := (← matrix, ← matrix)
  let seconds ← timeKernel (app ``plainProduct #[quote left, quote right]) (plainProduct left right)
  return seconds * 1e9 / (size ^ 3).toFloat

/-- Times a layer whose sources have `count` random coefficients each. -/
def timeLayer (plain : Float) (height columns count : Nat) : CoreM Unit := do
  let bits := 50
  let precision : Precision := ⟨26, 8, 11⟩
  let frame : Frame := ⟨precision, count, ones precision.width count * 1000⟩
  let block : Block := ⟨[⟨0, .packed columns bits (2 ^ (bits - 1)) (← randomList height (randomBits (bits * columns)))⟩],
    ← randomList height randomWeight, true⟩
  let sources ← randomList columns do
    let row := frame.zero - frame.ones * frame.unit +
      ((← randomBits (frame.width * count)) &&& frame.ones * (2 * frame.unit - 1))
    return Form.mk row (frame.offset + (← randomBits 20)) (frame.offset + (← randomBits 20)) (frame.spread row)
  let some layer := Layer.prepare precision block none | throwError "the weights do not fit"
  let forms := layer.apply frame count fun _ => sources
  if forms.isNone then throwError "the product overflows"
  let run (layer : Expr) := app ``digest #[twin ``Layer.apply
    #[layer, quote frame, quote count, .lam `k (app ``Nat) (quote sources) .default]]
  let apply ← timeKernel (run (quote layer)) (digest forms)
  -- As in a pass on one box, which rounds the weights as it goes.
  let both ← timeKernel (run (app ``orEmpty #[twin ``Layer.prepare
    #[quote precision, quote block, quote (none : Option Tolerance), quote (sheetDepth height)]])) (digest forms)
  let products := (height * columns * (count + 1)).toFloat
  let whole (x : Float) := x.round.toUInt64
  IO.println s!"| {height}×{columns}, {count} variables | {whole (apply * 1e9 / products)} | \
    {whole (plain * products / apply / 1e9)} | {whole (plain * products / both / 1e9)} |"

run_meta do
  IO.setRandSeed 0
  let plain ← timePlain 8
  IO.println "| product | ns per multiply-add | times faster | with rounding the weights |\n| --- | --- | --- | --- |"
  IO.println s!"| List Rat, 8×8 by 8×8 | {plain.toUInt64} | 1 | 1 |"
  timeLayer plain 50 50 5
  timeLayer plain 50 50 64
  timeLayer plain 256 128 192
  timeLayer plain 512 512 16
