import Steering.Theory.Rows

/-!
# The part of one vector orthogonal to others

Gram and Schmidt's process needs no roots, so it runs in the rationals. What it leaves of `t` is all that
a vector orthogonal to the others can see of `t`.
-/

namespace Steering
open Lean.Grind Std

/-- `a·b`, over the first `n` coordinates. -/
def overlap (n : Nat) (a b : List Rat) : Rat := sum n fun j => a.getD j 0 * b.getD j 0

/-- `t` less its projection on `b`; all of `t` if `b` is zero. -/
def reject (n : Nat) (b t : List Rat) : List Rat :=
  let c := overlap n b t / overlap n b b
  (List.range n).map fun j => t.getD j 0 - c * b.getD j 0

/-- Orthogonal vectors, some perhaps zero, with the same span. -/
def orthogonalize (n : Nat) : List (List Rat) → List (List Rat)
  | [] => []
  | g :: gs => let basis := orthogonalize n gs; basis.foldr (reject n) g :: basis

/-- The part of `t` orthogonal to all of `gs`. -/
def orthogonalPart (n : Nat) (gs : List (List Rat)) (t : List Rat) : List Rat :=
  (orthogonalize n gs).foldr (reject n) t

/-- `δ p / ‖p‖²`: the shortest vector whose product with `p` is `δ`. -/
def scaledTo (n : Nat) (p : List Rat) (δ : Rat) : List Rat :=
  let c := δ / overlap n p p
  (List.range n).map fun j => c * p.getD j 0

variable {K : Type} [Field K]

/-- A list of rationals as a vector over `K`. -/
def vector (a : List Rat) (j : Nat) : K := ofRat (a.getD j 0)

variable [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {n : Nat} {gs : List (List Rat)} {a b t : List Rat} {v : Nat → K}

/-- A square is not negative. -/
theorem square_nonneg (z : K) : 0 ≤ z * z := Semiring.pow_two z ▸ OrderedRing.sq_nonneg

/-- A sum of squares is zero only if each is. -/
theorem sum_squares_le_zero : sum n (fun j => v j * v j) ≤ 0 ↔ ∀ j < n, v j = 0 := by
  refine ⟨fun zero => ?_, fun zero => le_of_eq (sum_eq_zero fun j lt => by rw [zero j lt, Semiring.zero_mul])⟩
  induction n with
  | zero => nofun
  | succ n ih =>
    have first := sum_nonneg (n := n) fun j _ => square_nonneg (v j)
    have last := square_nonneg (v n)
    rw [sum_succ] at zero
    have square : v n * v n = 0 := by clear ih; generalize v n * v n = z at *; grind only
    exact Nat.forall_lt_succ_right.mpr ⟨ih (by rwa [square, Semiring.add_zero] at zero),
      (Field.of_mul_eq_zero square).elim id id⟩

/-- `‖a‖²` is not negative. -/
theorem overlap_self_nonneg : 0 ≤ overlap n a a := sum_nonneg (K := Rat) fun _ _ => square_nonneg _

/-- `‖a‖² = 0` only for the zero vector. -/
theorem overlap_self_eq_zero : overlap n a a = 0 ↔ ∀ j < n, a.getD j 0 = 0 :=
  Iff.trans ⟨le_of_eq, (Rat.le_antisymm · overlap_self_nonneg)⟩ (sum_squares_le_zero (K := Rat))

/-- The product of rational vectors is the same in every field. -/
theorem inner_vector : inner n a (vector b : Nat → K) = ofRat (overlap n a b) := by
  simp only [inner, vector, overlap, ofRat_sum, ofRat_mul]

private theorem overlap_comm : overlap n a b = overlap n b a := sum_congr fun _ _ => Rat.mul_comm _ _

private theorem inner_reject :
    inner n (reject n b t) v = inner n t v - ofRat (overlap n b t / overlap n b b) * inner n b v := by
  simp only [inner, ← sum_mul_left, ← sum_sub]
  exact sum_congr fun j lt => by rw [reject, getD_map_range, if_pos lt, ofRat_sub, ofRat_mul]; grind only

private theorem overlap_reject :
    overlap n a (reject n b t) = overlap n a t - overlap n b t / overlap n b b * overlap n a b := by
  simpa only [inner_vector, ofRat_rat, overlap_comm (b := a)] using
    inner_reject (n := n) (b := b) (t := t) (v := (vector a : Nat → Rat))

/-- A vector orthogonal to `gs` cannot tell `t` from its orthogonal part. So the rest is in their span. -/
theorem inner_orthogonalPart (orthogonal : ∀ g ∈ gs, inner n g v = 0) :
    inner n (orthogonalPart n gs t) v = inner n t v := by
  induction gs generalizing t with
  | nil => rfl
  | cons g gs ih =>
    have ⟨first, others⟩ := List.forall_mem_cons.mp orthogonal
    show inner n (reject n (orthogonalPart n gs g) (orthogonalPart n gs t)) v = _
    rw [inner_reject, ih others, ih others, first, Semiring.mul_zero]
    clear ih orthogonal others; grind only

private theorem overlap_orthogonalPart (orthogonal : ∀ g ∈ gs, overlap n g b = 0) :
    overlap n (orthogonalPart n gs t) b = overlap n t b := by
  simpa only [inner_vector, ofRat_rat] using inner_orthogonalPart (n := n) (gs := gs) (t := t)
    (v := (vector b : Nat → Rat)) (by simpa only [inner_vector, ofRat_rat])

/-- The orthogonal part is orthogonal. -/
theorem orthogonalPart_orthogonal : ∀ g ∈ gs, overlap n g (orthogonalPart n gs t) = 0 := by
  induction gs generalizing t with
  | nil => nofun
  | cons g gs ih =>
    show ∀ other ∈ g :: gs, overlap n other (reject n (orthogonalPart n gs g) (orthogonalPart n gs t)) = 0
    have others : ∀ other ∈ gs, overlap n other (reject n (orthogonalPart n gs g) (orthogonalPart n gs t)) = 0 :=
      fun other mem => by rw [overlap_reject, ih other mem, ih other mem, Rat.mul_zero, Rat.sub_self]
    refine List.forall_mem_cons.mpr ⟨?_, others⟩
    rw [← overlap_orthogonalPart others, overlap_reject]
    generalize orthogonalPart n gs g = b
    by_cases zero : overlap n b b = 0
    · rw [zero, Rat.mul_zero, overlap, sum_eq_zero fun j lt => by rw [overlap_self_eq_zero.mp zero j lt, Rat.zero_mul]]
      exact Rat.sub_self
    · rw [Rat.div_mul_cancel zero, Rat.sub_self]

/-- `t·p = ‖p‖²`. -/
theorem overlap_part : overlap n t (orthogonalPart n gs t) = overlap n (orthogonalPart n gs t) (orthogonalPart n gs t) :=
  (overlap_orthogonalPart orthogonalPart_orthogonal).symm

/-- `‖v - a‖² = ‖v‖² - 2 a·v + ‖a‖²`. -/
theorem sum_squares_sub : sum n (fun j => (v j - vector a j) * (v j - vector a j)) =
    sum n (fun j => v j * v j) - 2 * inner n a v + ofRat (overlap n a a) := by
  simp only [← inner_vector, inner, ← sum_mul_left, ← sum_sub, ← sum_add]
  exact sum_congr fun j _ => by rw [vector]; grind only

/-- The orthogonal part is no longer than the whole, so selectivity never makes a shift shorter. -/
theorem orthogonalPart_le : overlap n (orthogonalPart n gs t) (orthogonalPart n gs t) ≤ overlap n t t := by
  have nonneg := sum_nonneg (n := n) fun j _ => square_nonneg ((vector t j : Rat) - vector (orthogonalPart n gs t) j)
  rw [sum_squares_sub, inner_vector, overlap_comm (b := t), overlap_part] at nonneg
  simp only [vector, ofRat_rat] at nonneg
  change 0 ≤ overlap n t t - _ + _ at nonneg
  grind only

/-- **A direction orthogonal to `gs` that moves `t` exists iff the orthogonal part is not zero.** -/
theorem exists_direction_iff : (∃ v : Nat → K, (∀ g ∈ gs, inner n g v = 0) ∧ 0 < inner n t v) ↔
    overlap n (orthogonalPart n gs t) (orthogonalPart n gs t) ≠ 0 := by
  constructor
  · intro ⟨v, orthogonal, moves⟩ zero
    rw [← inner_orthogonalPart orthogonal, inner, sum_eq_zero fun j lt => by
      rw [overlap_self_eq_zero.mp zero j lt, ofRat_zero, Semiring.zero_mul]] at moves
    exact lt_irrefl moves
  · refine fun nonzero => ⟨vector (orthogonalPart n gs t), fun g mem => ?_, ?_⟩
    · rw [inner_vector, orthogonalPart_orthogonal g mem, ofRat_zero]
    · rw [inner_vector, overlap_part]; exact ofRat_pos (Rat.lt_of_le_of_ne overlap_self_nonneg nonzero.symm)

variable {p : List Rat} {δ : Rat}

/-- Products with `δ p / ‖p‖²` are multiples of those with `p`. -/
theorem overlap_scaledTo : overlap n a (scaledTo n p δ) = δ / overlap n p p * overlap n a p := by
  refine Eq.trans (sum_congr fun j lt => ?_) (sum_mul_left n _ _)
  rw [scaledTo, getD_map_range, if_pos lt]; grind only

/-- The squared length of `δ p / ‖p‖²` is `δ² / ‖p‖²`. -/
theorem overlap_scaledTo_self (nonzero : overlap n p p ≠ 0) :
    overlap n (scaledTo n p δ) (scaledTo n p δ) = δ ^ 2 / overlap n p p := by
  rw [overlap_scaledTo, overlap_comm (b := p) (a := scaledTo n p δ), overlap_scaledTo, Rat.div_mul_cancel nonzero]
  grind only

/-- Any `v` with `p·v ≥ δ` is longer than `δ p / ‖p‖²` by at least its distance from it, in squares. -/
theorem scaledTo_shortest (nonzero : overlap n p p ≠ 0) (nonneg : 0 ≤ δ) (reaches : ofRat δ ≤ inner n p v) :
    ofRat (δ ^ 2 / overlap n p p) +
      sum n (fun j => (v j - vector (scaledTo n p δ) j) * (v j - vector (scaledTo n p δ) j)) ≤
    sum n fun j => v j * v j := by
  have scaled : inner n (scaledTo n p δ) v = ofRat (δ / overlap n p p) * inner n p v := by
    refine Eq.trans (sum_congr fun j lt => ?_) (sum_mul_left n _ _)
    rw [scaledTo, getD_map_range, if_pos lt, ofRat_mul, Semiring.mul_assoc]
  have factor : 0 ≤ δ / overlap n p p :=
    Rat.mul_nonneg nonneg (Field.IsOrdered.inv_nonneg_iff.mpr overlap_self_nonneg)
  have le := OrderedRing.mul_le_mul_of_nonneg_left reaches (ofRat_nonneg factor)
  rw [← scaled, ← ofRat_mul, show δ / overlap n p p * δ = δ ^ 2 / overlap n p p by grind only] at le
  rw [sum_squares_sub, overlap_scaledTo_self nonzero]
  generalize (ofRat (δ ^ 2 / overlap n p p) : K) = price at le
  clear scaled factor reaches nonneg nonzero
  grind only

end Steering
