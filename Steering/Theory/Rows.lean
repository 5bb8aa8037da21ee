import Steering.Theory.Values

/-!
# Rows

A *row* is an affine function `c + a·d` with rational coefficients. It keeps its sign for all
`‖d‖∞ ≤ ε` exactly when `ε ‖a‖₁ ≤ c`, so a list of rows has an exact radius.
-/

namespace Steering
open Lean.Grind Std

/-- The affine function `const + slope·d`. Missing slopes are zero. -/
structure Affine where
  /-- The value at `d = 0`. -/
  const : Rat
  /-- The gradient. -/
  slope : List Rat := []
  deriving DecidableEq, Repr

instance : Inhabited Affine := ⟨{ const := 0 }⟩

/-- `const + d j`. -/
def Affine.coordinate (const : Rat) (j : Nat) : Affine :=
  ⟨const, (List.range (j + 1)).map fun i => if i = j then 1 else 0⟩

/-- The sum of two rows. -/
def Affine.add (a b : Affine) : Affine :=
  ⟨a.const + b.const,
    (List.range (max a.slope.length b.slope.length)).map fun j => a.slope.getD j 0 + b.slope.getD j 0⟩

/-- A multiple of a row. -/
def Affine.times (row : Affine) (c : Rat) : Affine := ⟨c * row.const, row.slope.map (c * ·)⟩

/-- The difference of two rows. -/
def Affine.sub (a b : Affine) : Affine := a.add (b.times (-1))

/-- The sum of many rows. -/
def Affine.total (rows : List Affine) : Affine := rows.foldr add default

/-- `‖slope‖₁`, in `n` variables. -/
def Affine.norm (row : Affine) (n : Nat) : Rat := sum n fun j => magnitude (row.slope.getD j 0)

/-- `row ≥ 0`, or `row > 0` if `strict`. -/
structure Inequality extends Affine where
  /-- Is zero excluded? -/
  strict : Bool := false
  deriving DecidableEq, Repr, Inhabited

/-- `z ≥ 0`, or `z > 0` if `strict`. -/
def Positive {K : Type} [Field K] [LE K] [LT K] (strict : Bool) (z : K) : Prop :=
  if strict then 0 < z else 0 ≤ z

/-- The row condition: `ε ‖a‖₁ ≤ c`, strictly for a strict row. -/
def Inequality.Fits (row : Inequality) (n : Nat) (ε : Rat) : Prop :=
  if row.strict then ε * row.norm n < row.const else ε * row.norm n ≤ row.const

instance (row : Inequality) (n : Nat) (ε : Rat) : Decidable (row.Fits n ε) := by
  unfold Inequality.Fits; infer_instance

/-- `min cᵢ / ‖aᵢ‖₁` over the rows that are not constant, or `none` if all are. -/
def regionRadius (n : Nat) (rows : List Inequality) : Option Rat :=
  ((rows.filter (·.norm n ≠ 0)).map fun row => row.const / row.norm n).min?

section Field
variable {K : Type} [Field K]

/-- `a·v`, over the first `n` coordinates. -/
def inner (n : Nat) (a : List Rat) (v : Nat → K) : K := sum n fun j => ofRat (a.getD j 0) * v j

/-- The value of a row in `n` variables. -/
def Affine.eval (n : Nat) (d : Nat → K) (row : Affine) : K := ofRat row.const + inner n row.slope d

/-- `x - center`. -/
def displacement (center : List Rat) (x : List K) (j : Nat) : K := x.getD j 0 - ofRat (center.getD j 0)

variable {n : Nat} {d : Nat → K}

theorem Affine.eval_const (c : Rat) : eval n d { const := c } = ofRat c := by
  rw [eval, inner, sum_eq_zero fun j _ => by rw [List.getD_nil, ofRat_zero, Semiring.zero_mul],
    Semiring.add_zero]

theorem Affine.eval_default : eval n d default = 0 := (eval_const 0).trans ofRat_zero

theorem Affine.getD_map_eval (rows : List Affine) (j : Nat) :
    (rows.map (eval n d)).getD j 0 = (rows.getD j default).eval n d := by
  rw [← eval_default (n := n) (d := d), List.getD_eq_getElem?_getD, List.getElem?_map, Option.getD_map]
  rfl

theorem Affine.eval_coordinate (c : Rat) {j : Nat} (lt : j < n) : (coordinate c j).eval n d = ofRat c + d j := by
  rw [eval, inner, sum_eq_single lt fun i _ other => by
    simp only [coordinate, getD_map_range, if_neg other, ite_self, ofRat_zero, Semiring.zero_mul]]
  simp only [coordinate, getD_map_range, Nat.lt_add_one, if_true, ofRat_one, Semiring.one_mul]

end Field

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {n : Nat} {d : Nat → K}

theorem Affine.eval_add (a b : Affine) : (a.add b).eval n d = a.eval n d + b.eval n d := by
  have slope (j : Nat) : (a.add b).slope.getD j 0 = a.slope.getD j 0 + b.slope.getD j 0 := by
    rw [add, getD_map_range]; grind
  simp only [eval, inner, slope, ofRat_add, Semiring.right_distrib, sum_add]
  rw [add, ofRat_add]; grind

theorem Affine.eval_times (row : Affine) (c : Rat) : (row.times c).eval n d = ofRat c * row.eval n d := by
  have slope (j : Nat) : (row.times c).slope.getD j 0 = c * row.slope.getD j 0 := by
    rw [times]; grind
  simp only [eval, inner, slope, ofRat_mul, Semiring.mul_assoc, sum_mul_left]
  rw [times, ofRat_mul, Semiring.left_distrib]

theorem Affine.eval_sub (a b : Affine) : (a.sub b).eval n d = a.eval n d - b.eval n d := by
  rw [sub, eval_add, eval_times, ofRat_neg, ofRat_one]; grind

theorem Affine.eval_total (rows : List Affine) : (total rows).eval n d = (rows.map (eval n d)).sum := by
  induction rows with
  | nil => exact eval_default
  | cons row rows ih => exact (eval_add _ _).trans (congrArg _ ih)

theorem Affine.norm_nonneg (row : Affine) (n : Nat) : 0 ≤ row.norm n :=
  sum_nonneg (K := Rat) fun j _ => by unfold magnitude; grind

omit [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] [LT K] in
private theorem around_contains {center : List Rat} {ε : Rat} {x : List K} :
    (Box.around center ε).Contains x ↔ x.length = center.length ∧ ∀ j < center.length,
      Interval.Contains ⟨center.getD j 0 - ε, center.getD j 0 + ε⟩ (x.getD j 0) := by
  simp only [Box.Contains, Box.around, List.length_map, List.getElem_map]
  exact and_congr_right fun _ => forall₂_congr fun j lt => by rw [List.getElem_eq_getD 0]

theorem Box.contains_around {center : List Rat} {ε : Rat} {x : List K} :
    (Box.around center ε).Contains x ↔
      x.length = center.length ∧ ∀ j < center.length, Within (displacement center x j) (ofRat ε) := by
  rw [around_contains]
  refine and_congr_right fun _ => forall₂_congr fun j _ => ?_
  simp only [Interval.Contains, Within, displacement, ofRat_sub, ofRat_add]
  generalize x.getD j 0 = z
  grind

/-- On a box a row is at least `c - ε ‖a‖₁`. -/
theorem Affine.le_eval (row : Affine) {ε : Rat} (near : ∀ j < n, Within (d j) (ofRat ε)) :
    ofRat (row.const - ε * row.norm n) ≤ row.eval n d := by
  have size (a : Rat) : Within (ofRat a : K) (ofRat (magnitude a)) := by
    rw [Within, ← ofRat_neg, ofRat_le, ofRat_le]; exact within_magnitude a
  have ⟨low, _⟩ := Within.sum fun j lt => (size (row.slope.getD j 0)).mul (near j lt)
  simp only [CommSemiring.mul_comm _ (ofRat ε : K), sum_mul_left] at low
  rw [ofRat_sub, ofRat_mul, norm, ofRat_sum, eval, Ring.sub_eq_add_neg]
  exact (OrderedAdd.add_le_right_iff _).mp low

/-- It takes that value at a corner. -/
theorem Affine.exists_corner (row : Affine) (center : List Rat) {ε : Rat} (nonneg : 0 ≤ ε) :
    ∃ x : List K, (Box.around center ε).Contains x ∧
      row.eval center.length (displacement center x) = ofRat (row.const - ε * row.norm center.length) := by
  let step (j : Nat) : Rat := if 0 ≤ row.slope.getD j 0 then -ε else ε
  let x : List K := (List.range center.length).map fun j => ofRat (center.getD j 0) + ofRat (step j)
  have moved (j : Nat) (lt : j < center.length) : displacement center x j = ofRat (step j) := by
    rw [displacement, getD_map_range, if_pos lt, Semiring.add_comm, AddCommGroup.add_sub_cancel]
  refine ⟨x, Box.contains_around.mpr ⟨by simp [x], fun j lt => ?_⟩, ?_⟩
  · rw [moved j lt, Within, ← ofRat_neg, ofRat_le, ofRat_le]; simp only [step]; grind
  · rw [Rat.sub_eq_add_neg, ← Rat.neg_mul, ofRat_add, ofRat_mul, norm, ofRat_sum, ← sum_mul_left]
    refine congrArg _ (sum_congr fun j lt => ?_)
    rw [moved j lt, ← ofRat_mul, ← ofRat_mul]
    exact congrArg _ (by simp only [step, magnitude]; split <;> grind)

/-- **The row condition is exact.** An inequality holds on the whole box iff `ε ‖a‖₁ ≤ c`, strictly
if it is strict. -/
theorem Inequality.holds_iff_fits (row : Inequality) (center : List Rat) {ε : Rat} (nonneg : 0 ≤ ε) :
    (∀ x : List K, (Box.around center ε).Contains x →
      Positive row.strict (row.eval center.length (displacement center x))) ↔ row.Fits center.length ε := by
  have fits : row.Fits center.length ε ↔
      Positive row.strict (ofRat (row.const - ε * row.norm center.length) : K) := by
    rw [Positive, ← ofRat_zero (K := K), ofRat_le, ofRat_lt, Fits]; grind
  rw [fits]
  constructor
  · have ⟨x, inside, value⟩ := row.exists_corner (K := K) center nonneg
    exact fun holds => value ▸ holds x inside
  · intro corner x inside
    have le := row.le_eval (Box.contains_around.mp inside).2
    unfold Positive at *
    split
    next strict => exact lt_of_lt_of_le (by rwa [if_pos strict] at corner) le
    next weak => exact le_trans (by rwa [if_neg weak] at corner) le

theorem Inequality.Fits.mono {row : Inequality} {ε ρ : Rat} (fits : row.Fits n ρ) (le : ε ≤ ρ) :
    row.Fits n ε := by
  have := Rat.mul_le_mul_of_nonneg_right le (row.norm_nonneg n)
  unfold Fits at *
  grind

/-- A row that is not constant fits up to `c / ‖a‖₁`, which is excluded if it is strict. -/
theorem Inequality.fits_iff_le {row : Inequality} {ε : Rat} (varies : row.norm n ≠ 0) :
    row.Fits n ε ↔ ε < row.const / row.norm n ∨ ε = row.const / row.norm n ∧ ¬ row.strict := by
  have pos : 0 < row.norm n := Rat.lt_of_le_of_ne (row.norm_nonneg n) varies.symm
  have below := Rat.lt_div_iff (a := ε) (b := row.const) pos
  have above := Rat.div_lt_iff (a := row.const) (c := ε) pos
  unfold Fits
  generalize row.const / row.norm n = limit at *
  generalize ε * row.norm n = reach at *
  grind

/-- **The radius.** Rows that hold at the centre hold on every smaller box than `regionRadius`, on no
larger one, and on that one unless a strict row binds. With no radius they hold everywhere. -/
theorem fits_iff_regionRadius {rows : List Inequality} (center : ∀ row ∈ rows, row.Fits n 0) (ε : Rat) :
    (∀ row ∈ rows, row.Fits n ε) ↔ ∀ radius, regionRadius n rows = some radius →
      ε < radius ∨ ε = radius ∧ ∀ row ∈ rows, row.strict → row.Fits n radius := by
  have mem {limit : Rat} : limit ∈ (rows.filter (·.norm n ≠ 0)).map (fun row => row.const / row.norm n) ↔
      ∃ row ∈ rows, row.norm n ≠ 0 ∧ row.const / row.norm n = limit := by
    simp only [List.mem_map, List.mem_filter, decide_eq_true_eq, and_assoc]
  constructor
  · intro fits radius least
    obtain ⟨row, inside, varies, rfl⟩ := mem.mp (List.min?_mem least)
    exact ((Inequality.fits_iff_le varies).mp (fits row inside)).imp_right fun ⟨same, _⟩ =>
      ⟨same, fun other inside _ => same ▸ fits other inside⟩
  · intro small row inside
    by_cases varies : row.norm n = 0
    · simpa only [Inequality.Fits, varies, Rat.mul_zero] using center row inside
    have listed := mem.mpr ⟨row, inside, varies, rfl⟩
    obtain ⟨radius, least⟩ := Option.isSome_iff_exists.mp (List.isSome_min?_of_mem listed)
    have le := (List.min?_eq_some_iff.mp least).2 _ listed
    rcases small radius least with less | ⟨rfl, strict⟩
    · exact (Inequality.fits_iff_le varies).mpr (.inl (lt_of_lt_of_le less le))
    · by_cases isStrict : row.strict
      · exact strict row inside isStrict
      · exact (Inequality.fits_iff_le varies).mpr ((Rat.le_iff_lt_or_eq.mp le).imp_right (⟨·, isStrict⟩))

end Steering
