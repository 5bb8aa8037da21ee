import Steering.Check.Rounded.Dense.FormsLemmas

/-! # Blurred sources and a loosened sum cover a tolerance -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- The number that a `factor` stands for. -/
def ratio (factor : Nat) : K := (factor : K) / ((2 ^ 64 : Nat) : K)

theorem ratio_mul (factor : Nat) : (ratio factor : K) * ((2 ^ 64 : Nat) : K) = (factor : K) := by
  rw [ratio, Field.div_eq_mul_inv, Semiring.mul_assoc, Field.inv_mul_cancel, Semiring.mul_one]
  exact fun zero => Std.lt_irrefl (zero ▸ OrderedRing.pos_natCast_of_pos (R := K) (2 ^ 64) (by decide))

theorem ratio_pos {factor : Nat} (positive : 0 < factor) : (0 : K) < ratio factor := by
  rw [ratio, Field.div_eq_mul_inv]
  exact OrderedRing.mul_pos (OrderedRing.pos_natCast_of_pos _ positive)
    (Field.IsOrdered.inv_pos_iff.mpr (OrderedRing.pos_natCast_of_pos _ (by decide)))

theorem ratio_nonneg (factor : Nat) : (0 : K) ≤ ratio factor := by
  rw [ratio, Field.div_eq_mul_inv]
  exact OrderedRing.mul_nonneg (natCast_nonneg _) (Field.IsOrdered.inv_nonneg_iff.mpr (natCast_nonneg _))

theorem between_portion (factor size : Nat) : (((size * factor) >>> 64 : Nat) : K) ≤ ratio factor * (size : K) ∧
    ratio factor * (size : K) ≤ (portion factor size : K) := by
  obtain ⟨lower, upper⟩ := between_div (x := ratio factor * (size : K)) (n := size * factor) (den := 2 ^ 64)
    (by decide) (by rw [CommSemiring.mul_comm (ratio _), Semiring.mul_assoc, ratio_mul, Semiring.natCast_mul])
  rw [← Semiring.natCast_add, ← Nat.shiftRight_eq_div_pow] at upper
  exact ⟨Nat.shiftRight_eq_div_pow .. ▸ lower, le_trans upper (natCast_le (Nat.add_le_add_left (Nat.sub_le ..) _))⟩

theorem Scalar.Rounds.le_succ {scalar : Scalar} {unit : Nat} {weight : K} (rounds : scalar.Rounds unit weight) :
    weight * (unit : K) ≤ ((scalar.plus + 1 : Nat) : K) := by
  obtain ⟨⟨-, upper⟩, one, -⟩ := rounds
  replace one := natCast_le (K := K) one
  have := natCast_nonneg (K := K) scalar.minus
  rw [Semiring.natCast_add]
  grind

theorem relative_le_ratio (relative : Rat) : (ofRat relative : K) ≤ ratio ((Scalar.of 64 relative).plus + 1) := by
  refine (Field.IsOrdered.mul_le_mul_iff_of_pos_right (OrderedRing.pos_natCast_of_pos _ (Nat.two_pow_pos 64))).mp ?_
  rw [ratio_mul]
  exact (Scalar.of_rounds ⟨64, 0, 0⟩ relative).le_succ

namespace Frame
variable {frame : Frame} {ξ : Nat → K} {count factor : Nat} {form result : Form} {h low high z : K}

/-- A widened form encloses what is near two numbers that the form encloses. -/
theorem Encloses.widen {error : Nat} (below : frame.Encloses count ξ form low) (above : frame.Encloses count ξ form high)
    (lower : (low - z) * (frame.unit : K) ≤ (error : K)) (upper : (z - high) * (frame.unit : K) ≤ (error : K)) :
    frame.Encloses count ξ (form.widen error) z := by
  obtain ⟨a, packs, spread, -, floor⟩ := below
  obtain ⟨_, packs', -, ceiling, -⟩ := above
  rw [packs'.linear_eq, ← packs.linear_eq] at ceiling
  obtain ⟨row, up, down, _⟩ := form
  refine ⟨a, packs, spread, ?_⟩
  unfold_raw [Form.widen, Semiring.natCast_add] at floor ceiling ⊢
  clear packs packs' spread
  constructor <;> grind

theorem Encloses.within_excess (encloses : frame.Encloses count ξ form h) :
    Within (h * (frame.unit : K)) ((form.size - frame.offset : Nat) : K) := by
  obtain ⟨_, _⟩ := encloses.within_size
  have := sub_le_natCast_sub (K := K) form.size frame.offset
  generalize form.size - frame.offset = n at *
  clear encloses
  constructor <;> grind

/-- A blurred form encloses its neuron with any relative error that the factor allows. -/
theorem Encloses.blur {δ : K} (encloses : frame.Encloses count ξ form h) (small : Within δ (ratio factor)) :
    frame.Encloses count ξ (form.blur frame factor) (h + δ * h) := by
  obtain ⟨_, _⟩ := small.mul encloses.within_excess
  have := (between_portion (K := K) factor (form.size - frame.offset)).2
  refine encloses.widen (error := portion factor (form.size - frame.offset)) encloses ?_ ?_ <;>
    generalize portion factor (form.size - frame.offset) = error, form.size - frame.offset = n at * <;>
    clear encloses small <;> grind

/-- `form` encloses the sum `h` give or take the relative error of its `products`, and `rest` is the
magnitude of its bias. -/
theorem Encloses.loosen {tolerance : Tolerance} {products rest : K} {most : Nat}
    (same : factor = (Scalar.of 64 tolerance.relative).plus + 1)
    (below : frame.Encloses count ξ form (h + -ratio factor * products))
    (above : frame.Encloses count ξ form (h + ratio factor * products))
    (nonneg : 0 ≤ products + rest) (bias : rest * (frame.unit : K) ≤ (most : K))
    (admits : tolerance.Admits (products + rest) h z)
    (loosened : form.loosen frame (((Scalar.of frame.fraction tolerance.limit).plus * factor) >>> 64)
      (portion factor most + ((Scalar.of frame.fraction tolerance.absolute).plus + 1)) = some result) :
    frame.Encloses count ξ result z := by
  have positive := ratio_pos (K := K) (factor := factor) (by omega)
  have relative := OrderedRing.mul_le_mul_of_nonneg_right (same ▸ relative_le_ratio (K := K) tolerance.relative) nonneg
  have absolute := (Scalar.of_rounds (K := K) frame.toPrecision tolerance.absolute).le_succ
  have limit := (Scalar.of_rounds (K := K) frame.toPrecision tolerance.limit).plus_le
  replace bias := le_trans (OrderedRing.mul_le_mul_of_nonneg_left bias (le_of_lt positive)) (between_portion factor most).2
  have ceiling := (between_portion (K := K) factor (Scalar.of frame.fraction tolerance.limit).plus).1
  have ⟨left, _⟩ := below.within_excess
  have ⟨_, right⟩ := above.within_excess
  unfold_raw [Form.loosen, Option.ite_none_left_eq_some, Option.some.injEq] at loosened
  obtain ⟨small, rfl⟩ := loosened
  replace limit := limit.resolve_left fun zero => small (by simp [zero])
  clear same
  generalize (Scalar.of frame.fraction tolerance.absolute).plus + 1 = lost, portion factor most = part,
    form.size - frame.offset = n, (ratio factor : K) = ρ at *
  have inside : products + rest ≤ ofRat tolerance.limit := by
    refine frame.le_of_mul_unit_le (le_trans ((Field.IsOrdered.mul_le_mul_iff_of_pos_left positive).mp
      (le_trans ?_ (le_trans (natCast_le (show n + part ≤ _ by omega)) ceiling))) limit)
    rw [Semiring.natCast_add]
    clear below above admits small ceiling limit relative absolute
    grind
  have ⟨lower, upper⟩ : Within (z - h) (ρ * (products + rest) + ofRat tolerance.absolute) := by
    have ⟨_, _⟩ := admits inside
    clear below above admits small ceiling limit absolute
    constructor <;> grind
  replace lower := OrderedRing.mul_le_mul_of_nonneg_right lower (natCast_nonneg frame.unit)
  replace upper := OrderedRing.mul_le_mul_of_nonneg_right upper (natCast_nonneg frame.unit)
  refine below.widen above ?_ ?_ <;> rw [Semiring.natCast_add] <;>
    clear below above admits small ceiling limit relative <;> grind

end Frame

variable [DecidableLE K]

theorem Bias.Encloses.magnitude_le {bias : Bias} {precision : Precision} {b : K} (encloses : bias.Encloses precision b) :
    magnitude b * (precision.unit : K) ≤ ((bias.up + (bias.down - bias.up) - precision.offset : Nat) : K) := by
  obtain ⟨_, _⟩ := encloses
  refine le_trans ?_ (sub_le_natCast_sub ..)
  have := natCast_le (K := K) (show bias.up ≤ bias.up + (bias.down - bias.up) by omega)
  have := natCast_le (K := K) (show bias.down ≤ bias.up + (bias.down - bias.up) by omega)
  generalize bias.up + (bias.down - bias.up) = most at *
  unfold magnitude
  split <;> grind

/-- With the signs of their errors chosen well, its sources move a sum by `δ` times the magnitude of its
products. -/
theorem exists_errors (block : Block) (value : Nat → Nat → K) (i : Nat) (δ : K) :
    ∃ error : Term → Nat → K, (∀ term j, error term j = δ ∨ error term j = -δ) ∧
      (block.terms.map fun term => term.weights.apply
        (fun j => value term.source j + error term j * value term.source j) i).sum + ofRat (block.bias.getD i 0) =
      block.affine value i + δ * (block.magnitude value i - magnitude (ofRat (block.bias.getD i 0))) := by
  refine ⟨fun term j => if 0 ≤ ofRat (term.weights.entry i j) * value term.source j then δ else -δ,
    fun _ _ => by dsimp only; split <;> simp, ?_⟩
  have moved (w x : K) : w * (x + (if 0 ≤ w * x then δ else -δ) * x) = w * x + δ * magnitude (w * x) := by
    unfold magnitude; split <;> grind
  have spread (f g : Term → K) :
      (block.terms.map fun term => f term + δ * g term).sum = (block.terms.map f).sum + δ * (block.terms.map g).sum := by
    clear moved
    induction block.terms <;> simp only [List.map, List.sum_nil, List.sum_cons] <;> grind
  simp only [Block.affine, Block.magnitude, Weights.apply, moved, sum_add, sum_mul_left, spread]
  clear moved spread
  grind

end Steering.Rounded
