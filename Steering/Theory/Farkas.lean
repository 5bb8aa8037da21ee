import Steering.Theory.Rows

/-!
# Farkas' lemma

Over any ordered field, a finite system of weak and strict linear inequalities has no solution iff
some non-negative combination of them is absurd. The homogeneous case is by induction on the number of
inequalities, and the general one follows by adding two variables.
-/

namespace Steering
open Lean.Grind Std

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- A linear function that is not negative wherever some others are not is a non-negative combination
of them. `step x c y` stands for `x + c y`, which is all that is needed of the space. -/
theorem farkas_homogeneous {V : Type} (step : V → K → V → V) (m : Nat) (a : Nat → V → K) (b : V → K)
    (linear : ∀ i x c y, a i (step x c y) = a i x + c * a i y)
    (linear' : ∀ x c y, b (step x c y) = b x + c * b y) (implied : ∀ x, (∀ i < m, 0 ≤ a i x) → 0 ≤ b x) :
    ∃ w : Nat → K, (∀ i, 0 ≤ w i) ∧ ∀ x, b x = sum m fun i => w i * a i x := by
  induction m generalizing a b with
  | zero =>
    refine ⟨fun _ => 0, fun _ => le_refl _, fun x => ?_⟩
    have := implied x nofun
    have := linear' x (-2) x ▸ implied (step x (-2) x) nofun
    clear linear linear' implied
    rw [sum_zero]; grind
  | succ m ih =>
    suffices ∃ (w : Nat → K) (last : K), (∀ i, 0 ≤ w i) ∧ 0 ≤ last ∧
        ∀ x, b x = sum m (fun i => w i * a i x) + last * a m x by
      obtain ⟨w, last, nonneg, nonneg', same⟩ := this
      refine ⟨fun i => if i = m then last else w i, fun i => by dsimp only; split <;> simp only [*], fun x => ?_⟩
      rw [same, sum_succ]
      exact congr (congrArg _ (sum_congr fun i lt => by simp [Nat.ne_of_lt lt])) (by simp)
    by_cases enough : ∀ x, (∀ i < m, 0 ≤ a i x) → 0 ≤ b x
    · have ⟨w, nonneg, same⟩ := ih a b linear linear' enough
      exact ⟨w, 0, nonneg, le_refl _, fun x => by rw [Semiring.zero_mul, Semiring.add_zero, same]⟩
    -- Only the last inequality excludes `y`. Project along `y` on the plane where it is tight.
    simp only [Classical.not_forall] at enough
    obtain ⟨y, others, negative⟩ := enough
    have last : a m y < 0 := not_le.mp fun last =>
      negative (implied y (Nat.forall_lt_succ_right.mpr ⟨others, last⟩))
    obtain ⟨r, nonpos, inverse⟩ : ∃ r, r ≤ 0 ∧ a m y * r = 1 :=
      ⟨_, Field.IsOrdered.inv_nonpos_iff.mpr (le_of_lt last), Field.mul_inv_cancel (ne_of_lt last)⟩
    have ⟨w, nonneg, same⟩ := ih (fun i x => a i (step x (-(a m x * r)) y)) (fun x => b (step x (-(a m x * r)) y))
      (fun i x c z => by simp only [linear]; clear ih linear linear' implied others; grind)
      (fun x c z => by simp only [linear, linear']; clear ih linear linear' implied others; grind)
      fun x holds => implied _ (Nat.forall_lt_succ_right.mpr ⟨holds, le_of_eq (by
        rw [linear]; clear ih linear linear' implied others holds; grind)⟩)
    have total := sum_nonneg fun i lt => OrderedRing.mul_nonneg (nonneg i) (others i lt)
    refine ⟨w, (b y - sum m fun i => w i * a i y) * r, nonneg,
      OrderedRing.mul_nonneg_of_nonpos_of_nonpos (by clear ih linear linear' implied same; grind) nonpos,
      fun x => ?_⟩
    have same := same x
    rw [sum_congr (g := fun i => w i * a i x + -(a m x * r) * (w i * a i y)) fun i _ => by
      rw [linear]; clear ih linear linear' implied others same; grind, sum_add, sum_mul_left, linear'] at same
    clear ih linear linear' implied others
    grind

/-- The multipliers `w` combine the inequalities `c i + Σⱼ a i j · sⱼ ≥ 0` into an absurd one: the
slopes cancel, and the constant is negative, or zero although a strict inequality is used. -/
structure Refutes (m n : Nat) (c : Nat → K) (a : Nat → Nat → K) (strict : Nat → Bool) (w : Nat → K) : Prop where
  /-- No multiplier is negative. -/
  nonneg : ∀ i < m, 0 ≤ w i
  /-- The slopes cancel. -/
  cancel : ∀ j < n, sum m (fun i => w i * a i j) = 0
  /-- The constants contradict what is left. -/
  absurd : sum m (fun i => w i * c i) < 0 ∨
    sum m (fun i => w i * c i) ≤ 0 ∧ ∃ i < m, strict i ∧ 0 < w i

variable {m n : Nat} {c w : Nat → K} {a : Nat → Nat → K} {strict : Nat → Bool}

/-- One term of a sum of non-negative terms is at most the sum. -/
theorem le_sum_of_nonneg {f : Nat → K} (nonneg : ∀ i < m, 0 ≤ f i) {k : Nat} (lt : k < m) : f k ≤ sum m f := by
  have := sum_le_sum (n := m) (f := fun i => if i = k then f i else 0) (g := f) fun i lt => by
    split
    · exact le_refl _
    · exact nonneg i lt
  rwa [sum_eq_single lt fun i _ other => if_neg other, if_pos rfl] at this

/-- Strict or not, the inequality excludes negative numbers. -/
theorem Positive.nonneg {strict : Bool} {z : K} (positive : Positive strict z) : 0 ≤ z := by
  unfold Positive at positive; grind

/-- The easy half of Farkas' lemma: a solution would satisfy the absurd combination. -/
theorem Refutes.no_solution (refutes : Refutes m n c a strict w) (s : Nat → K) :
    ¬ ∀ i < m, Positive (strict i) (c i + sum n fun j => a i j * s j) := fun holds => by
  have nonneg (i : Nat) (lt : i < m) := OrderedRing.mul_nonneg (refutes.nonneg i lt) (holds i lt).nonneg
  have total : sum m (fun i => w i * (c i + sum n fun j => a i j * s j)) = sum m fun i => w i * c i := by
    simp only [Semiring.left_distrib, sum_add, ← sum_mul_left]
    rw [sum_comm, sum_eq_zero (n := n) fun j lt => ?_, Semiring.add_zero]
    simp only [← Semiring.mul_assoc, CommSemiring.mul_comm _ (s j)]
    simp only [Semiring.mul_assoc, sum_mul_left, refutes.cancel j lt, Semiring.mul_zero]
  rcases refutes.absurd with negative | ⟨nonpos, i, lt, isStrict, used⟩
  · exact not_le_of_gt negative (total ▸ sum_nonneg nonneg)
  · have pos := holds i lt
    rw [Positive, if_pos isStrict] at pos
    exact not_le_of_gt (OrderedRing.mul_pos used pos) (le_trans (total ▸ le_sum_of_nonneg nonneg lt) nonpos)

/-- **Farkas' lemma**, with strict inequalities as in Motzkin's transposition theorem. -/
theorem farkas : (¬ ∃ s : Nat → K, ∀ i < m, Positive (strict i) (c i + sum n fun j => a i j * s j)) ↔
    ∃ w, Refutes m n c a strict w := by
  refine ⟨fun none => ?_, fun ⟨w, refutes⟩ ⟨s, holds⟩ => refutes.no_solution s holds⟩
  -- The unknowns are `s`, its denominator `τ ≥ ε`, and the amount `ε` that strict rows have to spare.
  let flag (i : Nat) : K := if strict i then 1 else 0
  let row (i : Nat) (x : (Nat → K) × K × K) : K :=
    if i = m then x.2.1 - x.2.2 else x.2.1 * c i + sum n (fun j => a i j * x.1 j) - x.2.2 * flag i
  have ⟨w, nonneg, same⟩ := farkas_homogeneous (K := K) (V := (Nat → K) × K × K)
    (fun x t y => (fun j => x.1 j + t * y.1 j, x.2.1 + t * y.2.1, x.2.2 + t * y.2.2)) (m + 1) row (-·.2.2)
    (fun i x t y => by
      simp only [row, Semiring.left_distrib, sum_add, CommSemiring.mul_left_comm _ t, sum_mul_left]
      clear none
      split <;> grind)
    (fun x t y => by clear none; grind)
    fun (s, τ, ε) holds => not_lt.mp fun (negative : -ε < 0) => by
      have ⟨holds, last⟩ := Nat.forall_lt_succ_right.mp holds
      simp only [row, if_true] at last
      have pos : 0 < τ := by clear none holds; grind
      refine none ⟨fun j => τ⁻¹ * s j, fun i lt => ?_⟩
      replace holds := holds i lt
      simp only [row, if_neg (Nat.ne_of_lt lt), flag] at holds
      simp only [CommSemiring.mul_left_comm _ τ⁻¹, sum_mul_left]
      generalize sum n (fun j => a i j * s j) = z at holds
      have inverse := Field.IsOrdered.inv_pos_iff.mpr pos
      rw [show c i + τ⁻¹ * z = τ⁻¹ * (τ * c i + z) by
        rw [Semiring.left_distrib, ← Semiring.mul_assoc, Field.inv_mul_cancel (ne_of_lt pos).symm,
          Semiring.one_mul], Positive]
      generalize τ * c i + z = total at holds
      clear none
      split at holds <;> rename_i kind
      · exact if_pos kind ▸ OrderedRing.mul_pos inverse (by clear inverse; grind)
      · exact if_neg kind ▸ OrderedRing.mul_nonneg (le_of_lt inverse) (by clear inverse; grind)
  have at_point (s : Nat → K) (τ ε : K) {g : Nat → K}
      (value : ∀ i, τ * c i + sum n (fun j => a i j * s j) - ε * flag i = g i) :
      -ε = sum m (fun i => w i * g i) + w m * (τ - ε) := by
    rw [same (s, τ, ε), sum_succ]
    exact congr (congrArg _ (sum_congr fun i lt => by simp only [row, if_neg (Nat.ne_of_lt lt), value]))
      (by simp only [row, if_true])
  have zero (i : Nat) : sum n (fun j => a i j * 0) = 0 := sum_eq_zero fun _ _ => Semiring.mul_zero _
  clear none same
  have constants := at_point (fun _ => 0) 1 0 (g := c) fun i => by rw [zero]; grind
  have flags := at_point (fun _ => 0) 0 (-1) (g := flag) fun i => by rw [zero]; grind
  refine ⟨w, fun i _ => nonneg i, fun j lt => ?_, ?_⟩
  · have := at_point (fun k => if k = j then 1 else 0) 0 0 (g := (a · j)) fun i => by
      rw [sum_eq_single lt fun k _ other => by rw [if_neg other, Semiring.mul_zero], if_pos rfl]; grind
    grind
  · have := nonneg m
    by_cases used : ∃ i < m, strict i ∧ 0 < w i
    · exact .inr ⟨by grind, used⟩
    · rw [sum_eq_zero fun i lt => by have := nonneg i; simp only [flag]; grind] at flags
      exact .inl (by grind)

end Steering
