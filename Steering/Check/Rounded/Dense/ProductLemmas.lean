import Steering.Check.Rounded.Dense.Product
import Steering.Packed.Grid

/-! # Each way to multiply gives the same product -/

namespace Steering.Rounded
open Packed

variable {top stride blankRow start : Nat}

/-- The sum of the columns, each times its source's run at bit `start`, with its signs. -/
def exactProduct (stride blankRow start : Nat) : List Live → Int
  | [] => 0
  | source :: live => exactProduct stride blankRow start live +
    source.column * ((source.row >>> start % 2 ^ stride : Nat) - (blankRow >>> start % 2 ^ stride : Nat))

theorem natCast_negated (positive : 0 < top) (x : Nat) : ∃ q : Int, ((top - x % top : Nat) : Int) = top * q - x := by
  have := congrArg (Nat.cast (R := Int)) (Nat.div_add_mod x top)
  have small := Nat.mod_lt x positive
  generalize x / top = q, x % top = r at *
  exact ⟨q + 1, by rw [Int.natCast_add, Int.natCast_mul] at this; rw [Int.mul_add]; omega⟩

theorem denseProduct_eq (positive : 0 < top) (live : List Live) : ∃ q : Int,
    (denseProduct stride blankRow live (negatedColumns top live) start : Int) =
      exactProduct stride blankRow start live + top * q := by
  obtain ⟨q, negated⟩ := natCast_negated positive (fold live 0 fun source sum => sum + source.column)
  refine ⟨q * (blankRow >>> start % 2 ^ stride : Nat), ?_⟩
  unfold_raw [denseProduct, negatedColumns, foldWith_eq, Nat.one_shiftLeft]
  rw [Int.natCast_add, Int.natCast_mul, negated]
  clear negated
  induction live with
  | nil => simp only [fold_nil, exactProduct]; generalize blankRow >>> start % 2 ^ stride = blank; grind
  | cons source live ih =>
    simp only [fold_cons, exactProduct, Int.natCast_add, Int.natCast_mul]
    generalize fold (β := Nat) live _ _ = sum, blankRow >>> start % 2 ^ stride = blank,
      source.row >>> start % 2 ^ stride = run at ih ⊢
    generalize fold (β := Nat) live _ _ = columns at ih ⊢
    grind

theorem sparseProduct_eq (positive : 0 < top) (live : List Live) :
    ∃ q : Int, (sparseProduct top stride blankRow live start : Int) = exactProduct stride blankRow start live + top * q := by
  unfold_raw [sparseProduct, foldWith_eq, Nat.one_shiftLeft]
  induction live with
  | nil => exact ⟨0, by simp [exactProduct]⟩
  | cons source live ih =>
    obtain ⟨q, ih⟩ := ih
    obtain ⟨q', negated⟩ := natCast_negated positive source.column
    rw [fold_cons, exactProduct]
    generalize fold (β := Nat) live _ _ = sum, source.row >>> start % 2 ^ stride = run at ih ⊢
    generalize blankRow >>> start % 2 ^ stride = blank, top - source.column % top = minus at negated ⊢
    split
    · exact ⟨q, by simp [*]⟩
    split
    · refine ⟨q + q' * (blank - run), ?_⟩
      simp only [Int.natCast_add, Int.natCast_mul, Int.natCast_sub ‹run ≤ blank›]; grind
    · refine ⟨q, ?_⟩
      simp only [Int.natCast_add, Int.natCast_mul, Int.natCast_sub (show blank ≤ run by omega)]; grind

theorem exactProduct_touching (live : List Live) (run : Nat) :
    exactProduct stride blankRow (stride * run) (touching stride blankRow live (run / 8)) =
      exactProduct stride blankRow (stride * run) live := by
  have inside (x : Nat) := (lane_window (w := stride) (n := 8) (by omega) x run).symm
  unfold_raw [touching, Live.touches, Nat.one_shiftLeft]
  induction live with
  | nil => rfl
  | cons source live ih =>
    rw [fold_cons, exactProduct, ← ih]
    by_cases blank : source.row >>> (stride * 8 * (run / 8)) % 2 ^ (stride * 8) =
      blankRow >>> (stride * 8 * (run / 8)) % 2 ^ (stride * 8)
    · rw [inside source.row, inside blankRow]; simp [blank]
    · rw [if_neg blank]; rfl

theorem product_eq (positive : 0 < top) (live : List Live) (runs run : Nat) : ∃ q : Int,
    (product top stride blankRow live (negatedColumns top live) runs run : Int) =
      exactProduct stride blankRow (stride * run) live + top * q := by
  unfold_raw [product, force_eq]
  split
  · exact denseProduct_eq positive live
  split
  · exact sparseProduct_eq positive live
  · exact exactProduct_touching live run ▸ sparseProduct_eq positive _

end Steering.Rounded
