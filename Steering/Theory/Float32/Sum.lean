import Steering.Theory.Execution

/-!
# Where the float32 bound comes from

One hypothesis about a single operation, `Binary32.Rounds`, gives `Tolerance.float32` for a sum in any
order and grouping, with or without fused multiply-add.
-/

namespace Steering.Binary32
open Lean.Grind Std

/-- The unit roundoff `u = 2⁻²⁴`. -/
def unit : Rat := 1 / 2 ^ 24

/-- The least normal number `2⁻¹²⁶`: what one operation can lose by flushing its result to zero. -/
def tiny : Rat := 1 / 2 ^ 126

/-- The greatest finite number. -/
def largest : Rat := 2 ^ 128 - 2 ^ 104

variable {K : Type} [Field K] [LE K] [DecidableLE K]

/-- The rounding hypothesis: an operation whose `exact` result does not overflow returns it within
`u |exact| + 2⁻¹²⁶`. -/
def Rounds (exact rounded : K) : Prop :=
  magnitude exact ≤ ofRat largest → Within (rounded - exact) (ofRat unit * magnitude exact + ofRat tiny)

/-- `converted` is `term` times at most `count` factors within `u` of 1. Converting a constant of the
normal range to float32 puts one such factor on each product that it is in. -/
inductive Converts (term : K) : (count : Nat) → (converted : K) → Prop where
  /-- No constant is changed. -/
  | exact (count : Nat) : Converts term count term
  /-- One more is. -/
  | step {count : Nat} {converted : K} (δ : K) : Converts term count converted → Within δ (ofRat unit) →
    Converts term (count + 1) ((1 + δ) * converted)

/-- `computed` is the result of adding up `terms` in float32, in some order and grouping, where each term
has at most `conversions` constants that are not float32 numbers. -/
inductive Adds (conversions : Nat) : (terms : List K) → (computed : K) → Prop where
  /-- A bias, or a product that is fused with the next addition. -/
  | fused {term converted : K} : Converts term conversions converted → Adds conversions [term] converted
  /-- A product that is rounded by itself. -/
  | rounded {term converted product : K} : Converts term conversions converted → Rounds converted product →
    Adds conversions [term] product
  /-- The rounded sum of two partial sums. -/
  | add {left right : List K} {a b total : K} : Adds conversions left a → Adds conversions right b →
    Rounds (a + b) total → Adds conversions (left ++ right) total
  /-- The terms may be taken in any order. -/
  | reorder {terms others : List K} {total : K} : Adds conversions terms total → terms.Perm others →
    Adds conversions others total

/-- The error `e` obeys `e ≤ relative · (size + e) + absolute`. With `relative = k u` this is the bound
`γₖ · size` with no division, and each rounding adds `u` to `relative`. -/
def Close (relative absolute size exact computed : K) : Prop :=
  Within exact size ∧ ∃ error, Within (computed - exact) error ∧ error ≤ relative * (size + error) + absolute

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

section
omit [DecidableLE K]
variable {relative absolute size exact computed : K}

theorem Close.mono {relative' absolute' : K} (close : Close relative absolute size exact computed)
    (more : relative ≤ relative') (more' : absolute ≤ absolute') : Close relative' absolute' size exact computed := by
  obtain ⟨⟨_, _⟩, error, ⟨_, _⟩, _⟩ := close
  have := OrderedRing.mul_le_mul_of_nonneg_right (c := size + error) more (by grind)
  exact ⟨⟨‹_›, ‹_›⟩, error, ⟨‹_›, ‹_›⟩, by grind⟩

theorem Close.add {absolute' size' exact' computed' : K} (left : Close relative absolute size exact computed)
    (right : Close relative absolute' size' exact' computed') :
    Close relative (absolute + absolute') (size + size') (exact + exact') (computed + computed') := by
  obtain ⟨⟨_, _⟩, error, ⟨_, _⟩, _⟩ := left
  obtain ⟨⟨_, _⟩, error', ⟨_, _⟩, _⟩ := right
  exact ⟨⟨by grind, by grind⟩, error + error', ⟨by grind, by grind⟩, by grind⟩

/-- One more error, of `u` times any bound on the result so far and `lost` on top. -/
theorem Close.perturb {u lost next : K} (close : Close relative absolute size exact computed)
    (nonneg : 0 ≤ relative + u) (near : ∀ bound, Within computed bound → Within (next - computed) (u * bound + lost)) :
    Close (relative + u) (absolute + lost) size exact next := by
  obtain ⟨⟨_, _⟩, error, ⟨_, _⟩, _⟩ := close
  have ⟨_, _⟩ := near (size + error) ⟨by grind, by grind⟩
  clear near
  have := OrderedRing.mul_nonneg (b := u * (size + error) + lost) nonneg (by grind)
  exact ⟨⟨‹_›, ‹_›⟩, error + (u * (size + error) + lost), ⟨by grind, by grind⟩, by grind⟩

/-- While `relative ≤ 1/2`, the result is at most about twice the magnitude of the sum. -/
theorem Close.within (close : Close (ofRat (1 / 2)) absolute size exact computed) :
    Within computed (2 * size + 2 * absolute) := by
  obtain ⟨⟨_, _⟩, error, ⟨_, _⟩, bound⟩ := close
  have half : (ofRat (1 / 2) + ofRat (1 / 2) : K) = 1 := by
    rw [← ofRat_add, show (1 / 2 + 1 / 2 : Rat) = 1 by decide +kernel, ofRat_one]
  have : ofRat (1 / 2) * (size + error) + ofRat (1 / 2) * (size + error) = size + error := by
    rw [← Semiring.right_distrib, half, Semiring.one_mul]
  clear half
  generalize ofRat (1 / 2) * (size + error) = part at *
  constructor <;> grind

end

/-- `Close` after each term is rounded at most `depth` times, in at most `count` operations in all. -/
abbrev After (depth count : Nat) (size exact computed : K) : Prop :=
  Close (ofRat (depth * unit)) (ofRat (count * tiny)) size exact computed

variable {depth count : Nat} {size exact computed : K}

omit [DecidableLE K] in
theorem ofRat_scale_le {m n : Nat} (le : m ≤ n) {c : Rat} (nonneg : 0 ≤ c) : (ofRat (m * c) : K) ≤ ofRat (n * c) :=
  ofRat_le.mpr (Rat.mul_le_mul_of_nonneg_right (Rat.natCast_le_natCast.mpr le) nonneg)

omit [DecidableLE K] in
theorem ofRat_scale_add (m n : Nat) (c : Rat) : (ofRat ((m + n : Nat) * c) : K) = ofRat (m * c) + ofRat (n * c) := by
  rw [← ofRat_add, Rat.natCast_add, Rat.add_mul]

theorem unit_nonneg : 0 ≤ unit := by decide +kernel

theorem tiny_nonneg : 0 ≤ tiny := by decide +kernel

omit [DecidableLE K] in
theorem After.mono {depth' count' : Nat} (after : After depth count size exact computed) (deeper : depth ≤ depth')
    (more : count ≤ count') : After depth' count' size exact computed :=
  Close.mono after (ofRat_scale_le deeper unit_nonneg) (ofRat_scale_le more tiny_nonneg)

omit [DecidableLE K] in
theorem After.perturb {next : K} (after : After depth count size exact computed) (lost : Nat)
    (near : ∀ bound, Within computed bound → Within (next - computed) (ofRat unit * bound + ofRat (lost * tiny))) :
    After (depth + 1) (count + lost) size exact next := by
  have step : (ofRat ((depth + 1 : Nat) * unit) : K) = ofRat (depth * unit) + ofRat unit :=
    (ofRat_scale_add depth 1 unit).trans (congrArg (_ + ofRat ·) (Rat.one_mul _))
  rw [After, step, ofRat_scale_add]
  exact Close.perturb after (step ▸ ofRat_nonneg (Rat.mul_nonneg Rat.natCast_nonneg unit_nonneg)) near

theorem Converts.after {term converted : K} (converts : Converts term depth converted) :
    After depth 0 (magnitude term) term converted := by
  induction converts with
  | exact count =>
    refine After.mono (depth := 0) (count := 0) ⟨within_magnitude term, 0, ⟨by grind, by grind⟩, ?_⟩
      (Nat.zero_le _) (Nat.le_refl _)
    simp [Semiring.zero_mul, Semiring.add_zero, le_refl]
  | @step _ converted δ _ small ih =>
    refine ih.perturb 0 fun bound within => ?_
    rw [show (1 + δ) * converted - converted = δ * converted by clear ih; grind]
    simpa [Semiring.add_zero] using small.mul within

/-- No partial sum overflows, so the hypothesis applies to each operation. -/
theorem After.rounds {rounded : K} (after : After depth count size exact computed) (rounds : Rounds computed rounded)
    (shallow : depth ≤ 2 ^ 23) (few : count ≤ 2 ^ 24) (small : size ≤ ofRat (2 ^ 126 : Nat)) :
    After (depth + 1) (count + 1) size exact rounded := by
  have finite : magnitude computed ≤ ofRat largest := by
    have half : ((2 ^ 23 : Nat) : Rat) * unit = 1 / 2 := by decide +kernel
    have loose : Close _ _ _ _ _ := after.mono shallow few
    rw [half] at loose
    have room : (ofRat (((2 ^ 126 : Nat) + (2 ^ 24 : Nat) * tiny) + ((2 ^ 126 : Nat) + (2 ^ 24 : Nat) * tiny)) : K) ≤
        ofRat largest := ofRat_le.mpr (by decide +kernel)
    rw [ofRat_add, ofRat_add] at room
    refine le_trans (magnitude_le.mpr loose.within) (le_trans ?_ room)
    clear room loose half after rounds shallow few
    generalize (ofRat (2 ^ 126 : Nat) : K) = limit at *
    generalize (ofRat ((2 ^ 24 : Nat) * tiny) : K) = lost
    grind
  refine after.perturb 1 fun bound within => magnitude_le.mp (le_trans (magnitude_le.mpr (rounds finite)) ?_)
  rw [show ((1 : Nat) : Rat) * tiny = tiny from Rat.one_mul _]
  exact (OrderedAdd.add_le_left_iff _).mp
    (OrderedRing.mul_le_mul_of_nonneg_left (magnitude_le.mpr within) (ofRat_nonneg unit_nonneg))

variable {conversions : Nat} {terms : List K}

omit [LE K] [DecidableLE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] in
theorem list_sum_perm {others : List K} (perm : terms.Perm others) : terms.sum = others.sum :=
  perm.foldr_eq' (f := (· + ·)) (fun a _ b _ c => AddCommMonoid.add_left_comm b a c) 0

/-- Of `n` terms none passes more than `n` roundings, and there are at most `2n - 1` in all. -/
theorem Adds.after (adds : Adds conversions terms computed) (few : conversions + terms.length ≤ 2 ^ 23)
    (small : (terms.map magnitude).sum ≤ ofRat (2 ^ 126 : Nat)) : 0 < terms.length ∧
    After (conversions + terms.length) (2 * terms.length - 1) (terms.map magnitude).sum terms.sum computed := by
  induction adds with
  | fused converts =>
    simp only [List.map, List.sum_cons, List.sum_nil, Semiring.add_zero]
    exact ⟨Nat.one_pos, converts.after.mono (Nat.le_add_right ..) (Nat.zero_le _)⟩
  | rounded converts rounds =>
    simp only [List.map, List.sum_cons, List.sum_nil, Semiring.add_zero] at small ⊢
    exact ⟨Nat.one_pos, converts.after.rounds rounds (by omega) (Nat.zero_le _) small⟩
  | @add left right a b _ _ _ rounds first second =>
    simp only [List.map_append, list_sum_append, List.length_append] at few small ⊢
    have part (a b : List K) : (a.map magnitude).sum ≤ (a.map magnitude).sum + (b.map magnitude).sum := by
      simpa only [Semiring.add_zero] using OrderedAdd.add_le_right (a.map magnitude).sum (list_sum_nonneg magnitude_nonneg b)
    replace ⟨_, first⟩ := first (by omega) (le_trans (part left right) small)
    replace ⟨_, second⟩ := second (by omega) (le_trans (part right left) (by rwa [Semiring.add_comm]))
    have both := Close.add (first.mono (depth' := conversions + left.length + right.length - 1) (by omega) (Nat.le_refl _))
      (second.mono (by omega) (Nat.le_refl _))
    rw [← ofRat_scale_add] at both
    exact ⟨by omega, (After.rounds both rounds (by omega) (by omega) small).mono (by omega) (by omega)⟩
  | reorder _ perm ih =>
    simp only [← perm.length_eq, ← list_sum_perm perm, ← list_sum_perm (perm.map magnitude)] at few small ⊢
    exact ih few small

omit [DecidableLE K] in
/-- Solving `Close` for the error gives the tolerance. -/
theorem After.within {k : Nat} (after : After k (2 * k) size exact computed) (few : k ≤ 2 ^ 23) :
    Within (computed - exact) (ofRat (Tolerance.float32 k).relative * size + ofRat (Tolerance.float32 k).absolute) := by
  obtain ⟨_, error, near, bound⟩ := after
  have low : (0 : Rat) ≤ k := Rat.natCast_nonneg
  have high : (k : Rat) ≤ 8388608 := Rat.natCast_le_natCast.mpr few
  have room : ((2 ^ 24 - k : Nat) : Rat) + k = 16777216 := by
    rw [← Rat.natCast_add, Nat.sub_add_cancel (by omega)]; rfl
  have spare : (0 : K) < ofRat (1 - k * unit) := ofRat_pos (by unfold unit; grind)
  have relative : (1 - k * unit) * (Tolerance.float32 k).relative = k * unit := by
    simp only [Tolerance.float32, Rat.mkRat_eq_div, unit, Rat.intCast_natCast]
    generalize ((2 ^ 24 - k : Nat) : Rat) = rest at room
    have : rest ≠ 0 := by grind
    grind
  have absolute : (2 * k : Nat) * tiny ≤ (1 - k * unit) * (Tolerance.float32 k).absolute := by
    have : (k : Rat) * k ≤ k * 8388608 := Rat.mul_le_mul_of_nonneg_left high low
    simp only [Tolerance.float32, Rat.mkRat_eq_div, unit, tiny, Rat.intCast_natCast, Rat.natCast_mul, Rat.natCast_pow,
      Rat.natCast_ofNat]
    clear relative room
    grind
  replace relative := congrArg (ofRat (K := K) · * size) relative
  replace absolute := (ofRat_le (K := K)).mpr absolute
  simp only [ofRat_mul (1 - _), ofRat_sub, ofRat_one] at relative absolute spare
  clear low high room few
  generalize (ofRat (k * unit) : K) = d, (ofRat ((2 * k : Nat) * tiny) : K) = lost,
    (ofRat (Tolerance.float32 k).relative : K) = γ, (ofRat (Tolerance.float32 k).absolute : K) = η at *
  have : error ≤ γ * size + η := Classical.byContradiction fun above => by
    have := OrderedRing.mul_lt_mul_of_pos_left (Std.not_le.mp above) spare
    have : (1 - d) * (γ * size + η) = d * size + (1 - d) * η := by
      rw [Semiring.left_distrib, ← Semiring.mul_assoc, relative]
    clear relative
    grind
  clear relative
  exact ⟨le_trans (by grind) near.1, le_trans near.2 this⟩

/-- However its terms are added, a float32 sum is within `γₖ` of its magnitude plus underflow, where `k`
counts the terms and the conversions. -/
theorem Adds.sums {k : Nat} (adds : Adds conversions terms computed) (enough : conversions + terms.length ≤ k) :
    Arithmetic.float32.Sums k terms computed := by
  intro small
  by_cases few : k ≤ 2 ^ 23
  · rw [show (Tolerance.float32 k).limit = _ from if_pos few] at small
    exact ((adds.after (by omega) small).2.mono enough (by omega)).within few
  · rw [show (Tolerance.float32 k).limit = _ from if_neg few] at small
    have := le_trans (list_sum_nonneg magnitude_nonneg terms) small
    rw [← ofRat_zero, ofRat_le] at this
    exact absurd this (by decide)

end Steering.Binary32
