import Steering.Engine.Model

/-!
# Exact evaluation

`Network.eval` is written to be read, and takes cubic time. This gives the same values in linear time.
-/

namespace Steering.Engine
open Lean

/-- The sum of the `count` digits of `row`, each times its factor, the first of which is at `start`. -/
private def dotDigits (bits : Nat) (factors : Array Int) (row start count : Nat) : Int :=
  if count ≤ 1 then row * factors.getD start 0 else
    let high := row >>> (bits * (count / 2))
    dotDigits bits factors (row - high <<< (bits * (count / 2))) start (count / 2) +
      dotDigits bits factors high (start + count / 2) (count - count / 2)

private def product (h : List Rat) : Weights → List Rat
  | .dense rows => rows.map fun row => (row.zipWith (· * ·) h).sum
  | .diagonal entries => entries.zipWith (· * ·) h
  | .packed columns bits denominator rows =>
    let common := h.foldl (Nat.lcm · ·.den) 1
    let factors : Array Int := h.toArray.map fun q => q.num * (common / q.den : Nat)
    let raised := factors.sum * (2 ^ (bits - 1) : Nat)
    rows.map fun row => mkRat (dotDigits bits factors row 0 columns - raised) (common * denominator)

/-- `Network.evalWith` for a well-formed network. -/
def evaluateFast (network : Network) (edit : Nat → List Rat → List Rat) (x : List Rat) : List Rat :=
  Array.back! <| network.blocks.foldl (init := #[edit 0 x]) fun values block =>
    let sums := block.terms.foldl (init := block.bias) fun sums term =>
      sums.zipWith (· + ·) (product values[term.source]! term.weights)
    values.push (edit values.size (sums.map block.activate))

/-- Every margin, given the outputs without steering and with it. -/
def margins (problem : Problem) (before after : List Rat) : Json :=
  Json.mkObj [("target_before", exact (problem.target.value before)),
    ("target_after", exact (problem.target.value after)),
    ("guard_before", exacts (problem.guards.map (·.value before))),
    ("guard_after", exacts (problem.guards.map (·.value after)))]

/-- The command `evaluate`. -/
def evaluate (network : Network) (job : Input) : EngineM Json := do
  let run := if ← (job.get "spec").orElse false Input.bool then network.evalWith else evaluateFast network
  let points ← (job.get "points").list (Input.vectorOf network.inputs)
  let outputs := points.map (run fun _ h => h)
  let plain := ("outputs", toJson (outputs.map exacts))
  unless (job.get "steers").present do return Json.mkObj [plain]
  let problem ← job.problem network (.replicate network.inputs default)
  let strengths ← (job.get "strengths").orElse (problem.strengths.map (·.lower)) (Input.vectorOf problem.steers.length)
  let steered := points.map (run (intervene problem.steers strengths))
  return Json.mkObj [plain, ("steered", toJson (steered.map exacts)),
    ("margins", toJson (outputs.zipWith (margins problem) steered))]

end Steering.Engine
