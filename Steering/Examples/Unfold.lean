import Steering.Theory.Cast

/-! # Closed forms of small networks -/

namespace Steering.Examples
open Lean.Grind Std

variable {K : Type} [Field K]

/-- A numeral means the same in every field. -/
theorem ofRat_numeral (n : Nat) : (ofRat (no_index (OfNat.ofNat n)) : K) = (Semiring.ofNat n).ofNat :=
  (ofRat_natCast n).trans (Semiring.ofNat_eq_natCast n).symm

variable [LE K]

/-- The box with no sides holds only the empty vector. -/
theorem contains_nil {x : List K} : Box.Contains [] x ↔ x = [] := by simp [Box.Contains]

/-- A box, one side at a time. -/
theorem contains_cons {range : Interval} {box : Box} {x : List K} :
    Box.Contains (range :: box) x ↔ ∃ z rest, x = z :: rest ∧ range.Contains z ∧ box.Contains rest := by
  cases x with
  | nil => simp [Box.Contains]
  | cons z rest => simp [Box.Contains, Nat.forall_lt_succ_left', and_assoc, and_left_comm]

/-- The points of a box with one side. -/
theorem contains_one {a : Interval} {x : List K} : Box.Contains [a] x ↔ ∃ z, x = [z] ∧ a.Contains z := by
  simp only [contains_cons, contains_nil]; grind

/-- The points of a box with two sides. -/
theorem contains_two {a b : Interval} {x : List K} :
    Box.Contains [a, b] x ↔ ∃ y z, x = [y, z] ∧ a.Contains y ∧ b.Contains z := by
  rw [contains_cons]; simp only [contains_one]; grind

/-- Rewrites runs of the named small networks, and their margins, to arithmetic in the field. -/
scoped macro "unfold_network" "[" names:Lean.Parser.Tactic.simpLemma,* "]"
    place:(Lean.Parser.Tactic.location)? : tactic =>
  `(tactic| simp [$names,*, Problem.steered, Problem.strengths, Network.eval, Network.evalWith,
    Network.values, Block.eval, Block.width, Block.activate, Block.affine, Weights.apply, Weights.columns,
    Weights.entry, Steer.add, intervene, Site.apply, Margin.value, Interval.Contains, sum, List.range_succ,
    ofRat_neg, ofRat_div, ofRat_add, ofRat_sub, ofRat_numeral, Semiring.add_zero, Semiring.zero_mul,
    Semiring.mul_zero, Semiring.one_mul, Semiring.mul_one, AddCommMonoid.zero_add] $[$place]?)

end Steering.Examples
