import Steering.Check.Lower.Tape
import Steering.Theory.Values

/-!
# Runs of a tape

A lowering is sound if every real execution gives a run of its query. `tape.Knows x P` says that the
tape has a run with the property `P`, whatever is appended later. It is built up a node at a time.
-/

namespace Steering.Lower
open Lean.Grind Std Classical

variable {K : Type} [Field K]

/-- A list as a vector that ends in zeros. -/
def entries (h : List K) (i : Nat) : K := h.getD i 0

/-- The sum of `f` over the products and the bias of neuron `i`. This is the neuron's sum for the
identity, and its magnitude for the absolute value. -/
def total (f : K → K) (block : Block) (value : Nat → Nat → K) (i : Nat) : K :=
  (block.terms.map fun term => sum term.weights.columns fun j =>
    f (ofRat (term.weights.entry i j) * value term.source j)).sum + f (ofRat (block.bias.getD i 0))

theorem sum_diagonal {f : K → K} (zero : f 0 = 0) {width i : Nat} (lt : i < width) (c : Rat) (h : Nat → K) :
    (sum (Weights.diagonal (List.replicate width c)).columns fun j =>
      f (ofRat ((Weights.diagonal (List.replicate width c)).entry i j) * h j)) = f (ofRat c * h i) := by
  rw [sum_eq_single (k := i) (by simpa [Weights.columns])]
  · simp [Weights.entry, lt]
  · intro j _ other
    simp [Weights.entry, other.symm, Semiring.zero_mul, zero]

theorem getD_replicate_zero (width i : Nat) : (List.replicate width (0 : Rat)).getD i 0 = 0 := by
  grind

theorem total_combination {f : K → K} (zero : f 0 = 0) {width i : Nat} (lt : i < width)
    (parts : List (Rat × Nat)) (rectified : Bool) (value : Nat → Nat → K) :
    total f (combination width parts rectified) value i =
      ((parts.map fun part => ofRat part.1 * value part.2 i).map f).sum := by
  simp only [total, combination, List.map_map, Function.comp_def, sum_diagonal zero lt,
    getD_replicate_zero, ofRat_zero, zero, Semiring.add_zero]

variable [LE K]

/-- Each of the nodes, given newest first, has a value that it can take. -/
def AllHold (x : Nat → K) (value : Nat → Nat → K) : List Node → Prop
  | [] => True
  | node :: earlier => node.Holds x value (value earlier.length) ∧ AllHold x value earlier

/-- At the point `x` the nodes can take values of which `P` is true, whatever later nodes take. -/
def Tape.Knows (tape : Tape) (x : Nat → K) (P : (Nat → Nat → K) → Prop) : Prop :=
  tape.reversed.length = tape.size ∧ ∃ known : Nat → Nat → K,
    ∀ value, (∀ k < tape.size, value k = known k) → AllHold x value tape.reversed ∧ P value

/-- The same, and the vector in focus is `h`. -/
abbrev Tape.Shows (tape : Tape) (x : Nat → K) (P : (Nat → Nat → K) → Prop) (h : Nat → K) : Prop :=
  tape.Knows x fun value => P value ∧ value tape.focus = h

namespace Tape.Knows
variable {tape : Tape} {x : Nat → K} {P Q : (Nat → Nat → K) → Prop}

theorem empty (x : Nat → K) : Tape.Knows {} x fun _ => True :=
  ⟨rfl, fun _ _ => 0, fun _ _ => ⟨trivial, trivial⟩⟩

theorem imp (knows : tape.Knows x P) (weaker : ∀ value, P value → Q value) : tape.Knows x Q :=
  have ⟨size, known, run⟩ := knows
  ⟨size, known, fun value same => (run value same).imp_right (weaker value)⟩

/-- What is known is true of some values. -/
theorem elim (knows : tape.Knows x P) : ∃ value, AllHold x value tape.reversed ∧ P value :=
  have ⟨_, known, run⟩ := knows
  ⟨known, run known fun _ _ => rfl⟩

/-- A new node may take any value that it admits. -/
theorem push (knows : tape.Knows x P) {node : Node} (own : Nat → K)
    (admits : ∀ value, P value → node.Holds x value own) : (tape.push node).Shows x P own := by
  obtain ⟨size, known, run⟩ := knows
  refine ⟨congrArg Nat.succ size, fun k => if k = tape.size then own else known k, fun value same => ?_⟩
  have new : value tape.size = own := (same _ (Nat.lt_succ_self _)).trans (if_pos rfl)
  have ⟨earlier, p⟩ := run value fun k lt => (same k (Nat.lt_succ_of_lt lt)).trans (if_neg (Nat.ne_of_lt lt))
  exact ⟨⟨by rw [size, new]; exact admits value p, earlier⟩, p, new⟩

/-- A new block may take any value that the arithmetic can compute. -/
theorem compute (knows : tape.Knows x P) {arithmetic : Arithmetic} {k : Nat} {block : Block} (own : Nat → K)
    (computes : ∀ value, P value → ∀ i < block.width, ∃ z,
      arithmetic.Computes k (block.magnitude value i) (block.affine value i) z ∧ own i = block.activate z) :
    (tape.push (.block block (tolerance arithmetic k))).Shows x P own := by
  refine knows.push own fun value p => ?_
  cases arithmetic
  · intro i lt
    obtain ⟨_, rfl, same⟩ := computes value p i lt
    exact same
  · exact computes value p

/-- The same for a block without a ReLU, where neuron `i` adds up `terms i`. -/
theorem sums [IsLinearOrder K] (knows : tape.Knows x P) {arithmetic : Arithmetic} {k : Nat} {block : Block} (own : Nat → K)
    (terms : Nat → List K) (linear : block.rectified = false)
    (sums : ∀ i < block.width, arithmetic.Sums k (terms i) (own i))
    (adds : ∀ value, P value → ∀ i < block.width, ∀ f : K → K, f 0 = 0 →
      total f block value i = ((terms i).map f).sum) :
    (tape.push (.block block (tolerance arithmetic k))).Shows x P own := by
  refine knows.compute own fun value p i lt => ⟨own i, ?_, by simp [Block.activate, linear]⟩
  have size : block.magnitude value i = _ := adds value p i lt magnitude (if_pos (le_refl _))
  have exact : block.affine value i = _ := adds value p i lt id rfl
  rw [size, exact, List.map_id]
  exact sums i lt

theorem combine (knows : tape.Knows x P) {width : Nat} {parts : List (Rat × Nat)} {rectified : Bool}
    (own : Nat → K) (adds : ∀ value, P value → ∀ i < width,
      own i = (if rectified then relu else id) (parts.map fun part => ofRat part.1 * value part.2 i).sum) :
    (tape.combine width parts rectified).Shows x P own := by
  refine knows.push own fun value p i lt => ?_
  replace lt : i < width := by simpa [Block.width, combination] using lt
  have exact : (combination width parts rectified).affine value i = _ :=
    total_combination (f := id) rfl lt parts rectified value
  rw [adds value p i lt, exact, List.map_id]
  cases rectified <;> rfl

end Steering.Lower.Tape.Knows
