import Steering.Theory.Float32.Sum

/-!
# Float32 programs are executions

`Problem.SelectiveIn .float32` speaks of all executions within a tolerance. Here are the programs that
this takes in: each step is given by the rounding hypothesis alone.
-/

namespace Steering
open Lean.Grind Std Binary32

variable {K : Type} [Field K]

/-- The products in row `i` of the matrix times `h`. A diagonal matrix has just one. -/
def Weights.products (weights : Weights) (h : Nat → K) (i : Nat) : List K :=
  match weights with
  | .diagonal _ => [ofRat (weights.entry i i) * h i]
  | _ => (List.range weights.columns).map fun j => ofRat (weights.entry i j) * h j

/-- What neuron `i` adds up: its products and its bias. -/
def Block.summands (block : Block) (value : Nat → Nat → K) (i : Nat) : List K :=
  (block.terms.flatMap fun term => term.weights.products (value term.source) i) ++ [ofRat (block.bias.getD i 0)]

theorem Weights.sum_products {f : K → K} (zero : f 0 = 0) (weights : Weights) (h : Nat → K) (i : Nat) :
    ((weights.products h i).map f).sum = sum weights.columns fun j => f (ofRat (weights.entry i j) * h j) := by
  cases weights
  case dense | packed => exact congrArg List.sum List.map_map
  rename_i entries
  refine (Semiring.add_zero _).trans ?_
  by_cases lt : i < entries.length
  · rw [sum_eq_single (n := (diagonal entries).columns) lt fun j _ other => ?_]
    simp [entry, other.symm, Semiring.zero_mul, zero]
  · rw [sum_eq_zero fun _ _ => ?_] <;> simp [entry, lt, Semiring.zero_mul, zero]

theorem Block.sum_summands {f : K → K} (zero : f 0 = 0) (block : Block) (value : Nat → Nat → K) (i : Nat) :
    ((block.summands value i).map f).sum = (block.terms.map fun term => sum term.weights.columns fun j =>
      f (ofRat (term.weights.entry i j) * value term.source j)).sum + f (ofRat (block.bias.getD i 0)) := by
  rw [summands, List.map_append, list_sum_append]
  refine congr (congrArg _ ?_) (Semiring.add_zero _)
  induction block.terms with
  | nil => rfl
  | cons _ _ ih => rw [List.flatMap_cons, List.map_append, list_sum_append, ih, Weights.sum_products zero]; rfl

theorem Block.length_summands (block : Block) (value : Nat → Nat → K) (i : Nat) :
    (block.summands value i).length = block.products + 1 := by
  rw [summands, List.length_append, List.length_flatMap]
  refine congrArg (List.sum · + 1) (List.map_congr_left fun term _ => ?_)
  cases term.weights <;> simp [Weights.products]

variable [LE K] [DecidableLE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- A block whose neurons add up their products and bias in float32, each in an order of its own, is
within `γₙ₊₁ (Σ |w| |h| + |b|)` plus underflow of the exact sums. -/
theorem Block.executes_of_adds (block : Block) (earlier : List (List K)) (z : Nat → K)
    (adds : ∀ i < block.width, Adds 0 (block.summands (fun k j => (earlier.getD k []).getD j 0) i) (z i)) :
    block.Executes .float32 earlier ((List.range block.width).map fun i => block.activate (z i)) := by
  refine ⟨z, rfl, fun i lt => ?_⟩
  have sums := (adds i lt).sums (k := block.products + 1) (by rw [length_summands]; omega)
  rw [Arithmetic.Sums, sum_summands (f := Steering.magnitude) (if_pos (le_refl _)), ← List.map_id (block.summands ..),
    sum_summands (f := id) rfl] at sums
  exact sums

/-- Rounding each coordinate of the input is covered. -/
theorem Arithmetic.stores_of_rounds {x stored : List K} (length : stored.length = x.length)
    (rounds : ∀ i < x.length, Rounds (x.getD i 0) (stored.getD i 0)) : Arithmetic.float32.Stores x stored :=
  ⟨length, fun i lt => (Adds.rounded (.exact 0) (rounds i lt)).sums (Nat.le_refl _)⟩

/-- So is `h + α * v` in float32, with the strength, the site's weight and the direction converted first. -/
theorem Site.executes_of_adds {site : Site} (add : site.edit = .add) {strength amount : K} {h steered : List K}
    (scales : Adds 2 [ofRat site.weight * strength] amount) (length : steered.length = site.direction.length)
    (adds : ∀ i < site.direction.length,
      Adds 1 [h.getD i 0, ofRat (site.direction.getD i 0) * amount] (steered.getD i 0)) :
    site.Executes .float32 strength h steered := by
  refine ⟨amount, ?_, length, fun i lt => ?_⟩
  · have zero : Steering.magnitude (0 : K) = 0 := if_pos (le_refl _)
    simpa only [Amount, add, Arithmetic.Sums, List.map, List.sum_cons, List.sum_nil, zero, Semiring.add_zero] using
      scales.sums (k := 4) (Nat.le_succ 3)
  · simpa only [add, Edit.keep, ofRat_one, Semiring.one_mul] using (adds i lt).sums (k := 3) (Nat.le_refl _)

/-- `amount` is the factor on the direction, computed in float32. For `ablate` and `clamp` at a site of width `n`,
`1 / v·v` counts as a constant that is off by at most `2n + 4` conversions. -/
def Site.AddsAmount (site : Site) (strength : K) (h : List K) (amount : K) : Prop :=
  let n := site.direction.length
  let α := ofRat site.weight * strength
  let v (i : Nat) : K := ofRat (site.direction.getD i 0)
  let projects (α : K) := ∃ dot, Adds 1 ((List.range n).map fun i => v i * h.getD i 0) dot ∧
    Adds (2 * n + 4) [α, -(dot / sum n fun i => v i * v i)] amount
  match site.edit with
  | .add => Adds 2 [α, 0] amount
  | .rotate _ sin => Adds 2 [α, ofRat sin] amount
  | .ablate => projects 0
  | .clamp => projects α

/-- Every kind of site is covered: first the factor on the direction, and then `keep * h + amount * v`. -/
theorem Site.executes_of_addsAmount {site : Site} {strength amount : K} {h steered : List K}
    (scales : site.AddsAmount strength h amount) (length : steered.length = site.direction.length)
    (adds : ∀ i < site.direction.length,
      Adds 1 [ofRat site.edit.keep * h.getD i 0, ofRat (site.direction.getD i 0) * amount] (steered.getD i 0)) :
    site.Executes .float32 strength h steered := by
  refine ⟨amount, ?_, length, fun i lt => (adds i lt).sums (Nat.le_refl _)⟩
  revert scales
  unfold AddsAmount Amount
  cases site.edit
  case add | rotate => exact fun scales => Adds.sums scales (Nat.le_refl _)
  case ablate | clamp =>
    exact fun ⟨dot, dots, scales⟩ => ⟨dot, dots.sums (by simp [Nat.add_comm]), scales.sums (Nat.le_refl _)⟩

end Steering
