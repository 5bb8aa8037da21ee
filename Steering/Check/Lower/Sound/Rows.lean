import Steering.Check.Lower.Rows
import Steering.Check.Lower.Sound.Knows

/-! # An impossible query rules out its cases -/

namespace Steering.Lower
open Lean.Grind Std Classical

theorem plus_eq (a b : Rat) : plus a b = a + b := by
  simp only [plus, Bool.cond_eq_ite, Nat.beq_eq, Int.natAbs_eq_zero, Rat.num_eq_zero]
  grind

theorem atMost_iff {a b : Rat} : atMost a b ↔ a ≤ b := by
  rw [Rat.le_iff, atMost]
  have := a.den_pos
  have := b.den_pos
  split <;> rename_i m n left right <;> rw [left, right]
  · simp only [Nat.ble_eq, Nat.mul_eq, Int.ofNat_eq_natCast]; norm_cast
  · simp only [Nat.ble_eq, Nat.mul_eq, Int.negSucc_eq, Int.neg_mul, Int.neg_le_neg_iff]; norm_cast
  · exact iff_of_true rfl (Int.le_trans (Int.mul_nonpos_of_nonpos_of_nonneg (by omega) (by omega))
      (Int.mul_nonneg (Int.natCast_nonneg _) (by omega)))
  · exact iff_of_false nofun (Int.not_le.mpr (Int.lt_of_lt_of_le (Int.mul_neg_of_neg_of_pos (by omega) (by omega))
      (Int.mul_nonneg (Int.natCast_nonneg _) (by omega))))

variable {K : Type} [Field K]

/-- The sum of the summands, where `vector s` is the vector in slot `s`. -/
def form (vector : Nat → Nat → K) (summands : List Summand) : K :=
  (summands.map fun summand => ofRat summand.coefficient * vector summand.slot summand.index).sum

@[simp] theorem form_nil (vector : Nat → Nat → K) : form vector [] = 0 := rfl

@[simp] theorem form_cons (vector : Nat → Nat → K) (summand : Summand) (rest : List Summand) :
    form vector (summand :: rest) =
      ofRat summand.coefficient * vector summand.slot summand.index + form vector rest := rfl

theorem form_append (vector : Nat → Nat → K) (a b : List Summand) :
    form vector (a ++ b) = form vector a + form vector b := by
  simp only [form, List.map_append, list_sum_append]

theorem form_negate (vector : Nat → Nat → K) (summands : List Summand) :
    form vector (negate summands) = -form vector summands := by
  induction summands with
  | nil => exact AddCommGroup.neg_zero.symm
  | cons _ _ ih => simp only [negate, List.map, form_cons, ofRat_neg] at *; grind

variable [LE K]

theorem contains_nil : Box.Contains (K := K) [] [] := ⟨rfl, nofun⟩

theorem contains_cons {range : Interval} {box : Box} {c : K} {point : List K} :
    Box.Contains (range :: box) (c :: point) ↔ range.Contains c ∧ box.Contains point :=
  ⟨fun ⟨length, all⟩ => ⟨all 0 (Nat.succ_pos _), Nat.succ.inj length, fun i lt => all (i + 1) (Nat.succ_lt_succ lt)⟩,
    fun ⟨first, length, all⟩ => ⟨congrArg Nat.succ length, fun
      | 0, _ => first
      | i + 1, lt => all i (Nat.lt_of_succ_lt_succ lt)⟩⟩

theorem contains_append {other : Box} {rest : List K} (second : other.Contains rest) :
    ∀ {box : Box} {point : List K}, box.Contains point → Box.Contains (box ++ other) (point ++ rest)
  | [], [], _ => second
  | _ :: _, _ :: _, first => contains_cons.mpr ((contains_cons.mp first).imp_right (contains_append second))

theorem AllHold.reverse {x : Nat → K} {value : Nat → Nat → K} : ∀ {nodes : List Node}, AllHold x value nodes →
    ∀ k (h : k < nodes.reverse.length), nodes.reverse[k].Holds x value (value k)
  | node :: nodes, ⟨last, earlier⟩, k, h => by
    simp only [List.reverse_cons, List.getElem_append]
    split
    next lt => exact earlier.reverse k lt
    next ge =>
      obtain rfl : k = nodes.length := by simp at h ge; omega
      simpa using last

variable [LT K]

/-- The row is true of the vectors. -/
def Row.Holds (row : Row) (vector : Nat → Nat → K) : Prop :=
  if row.strict then 0 < form vector row.summands + ofRat row.constant
  else 0 ≤ form vector row.summands + ofRat row.constant

/-- One of the cases is true of the vectors. -/
def Reaches (vector : Nat → Nat → K) (cases : List (List Row)) : Prop :=
  ∃ rows ∈ cases, ∀ row ∈ rows, row.Holds vector

theorem reaches_append {vector : Nat → Nat → K} {a b : List (List Row)} :
    Reaches vector (a ++ b) ↔ Reaches vector a ∨ Reaches vector b := by
  simp only [Reaches, List.mem_append, or_and_right, _root_.exists_or]

theorem atoms_hold {vector : Nat → Nat → K} {y : Nat → K} : ∀ {cases : List (List Row)} {first : Nat},
    (∀ row ∈ cases.flatten.zipIdx first, y row.2 = form vector row.1.summands + ofRat row.1.constant) →
    Reaches vector cases → ∃ case ∈ atoms cases first, ∀ atom ∈ case, atom.Holds y
  | rows :: cases, first, computed, ⟨reached, mem, holds⟩ => by
    rw [List.flatten_cons, List.zipIdx_append, List.forall_mem_append] at computed
    rcases List.mem_cons.mp mem with rfl | mem
    · refine ⟨_, List.mem_cons_self, List.forall_mem_map.mpr fun row mem => ?_⟩
      simp only [Atom.Holds, computed.1 row mem]
      exact holds row.1 (List.fst_mem_of_mem_zipIdx mem)
    · exact (atoms_hold computed.2 ⟨reached, mem, holds⟩).imp fun _ => And.imp_left (List.mem_cons_of_mem _)

/-- At the point, the circuit has a run with these vectors in its slots. -/
def Circuit.Yields (circuit : Circuit) (point : List K) (vector : Nat → Nat → K) : Prop :=
  circuit.tape.Knows (entries point) fun value =>
    ∀ s (h : s < circuit.slots.length), value circuit.slots[s].node = vector s

theorem not_infeasible_feasible : ¬ Query.feasible.Infeasible K := fun infeasible =>
  infeasible (fun _ => 0) (fun _ _ => 0) ⟨nofun, nofun⟩ [] List.mem_cons_self nofun

variable [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem Row.holds_not {row : Row} {vector : Nat → Nat → K} : row.not.Holds vector ↔ ¬ row.Holds vector := by
  simp only [Holds, Row.not, form_negate, ofRat_neg]
  cases row.strict <;> simp <;> grind

theorem sum_coefficient {slots : Nat} {width : Nat → Nat} (vector : Nat → Nat → K) {summands : List Summand}
    (fit : ∀ summand ∈ summands, summand.slot < slots ∧ summand.index < width summand.slot) :
    (sum slots fun s => sum (width s) fun j => ofRat (coefficient s j summands) * vector s j) =
      form vector summands := by
  induction summands with
  | nil => exact sum_eq_zero fun _ _ => sum_eq_zero fun _ _ => by rw [coefficient, ofRat_zero, Semiring.zero_mul]
  | cons summand rest ih =>
    have ⟨first, others⟩ := List.forall_mem_cons.mp fit
    have split (s j : Nat) : ofRat (coefficient s j (summand :: rest)) * vector s j =
        (if summand.index = j ∧ summand.slot = s then ofRat summand.coefficient * vector s j else 0) +
          ofRat (coefficient s j rest) * vector s j := by
      simp only [coefficient, Bool.cond_eq_ite, Bool.and_eq_true, Nat.beq_eq, plus_eq]
      split
      · rw [ofRat_add, Semiring.right_distrib]
      · rw [AddCommMonoid.zero_add]
    simp only [split, sum_add, ih others, form_cons]
    rw [sum_eq_single first.1 fun _ _ other => sum_eq_zero fun _ _ => if_neg (other ·.2.symm),
      sum_eq_single first.2 fun _ _ other => if_neg (other ·.1.symm), if_pos ⟨rfl, rfl⟩]

theorem affine_rowBlock {slots : List Slot} {rows : List Row} {value vector : Nat → Nat → K}
    (placed : ∀ s (h : s < slots.length), value slots[s].node = vector s) {i : Nat} (lt : i < rows.length)
    (fit : ∀ summand ∈ rows[i].summands, summand.index < (slots.getD summand.slot ⟨0, 0⟩).width) :
    (rowBlock slots rows).affine value i = form vector rows[i].summands + ofRat rows[i].constant := by
  rw [← sum_coefficient (slots := slots.length) (width := fun s => (slots.getD s ⟨0, 0⟩).width) vector
    fun summand mem => ⟨Nat.lt_of_not_le fun out => by simpa [out] using fit summand mem, fit summand mem⟩]
  refine congr (congrArg _ (congrArg List.sum (List.ext_getElem (by simp [rowBlock]) fun s _ h => ?_)))
    (by simp [rowBlock, lt])
  replace h : s < slots.length := by simpa using h
  have columns (f : Row → Nat → Rat) :
      (Weights.dense (rows.map fun row => (List.range' 0 slots[s].width).map (f row))).columns = slots[s].width := by
    cases rows
    · nomatch lt
    · simp [Weights.columns]
  simp only [rowBlock, List.getElem_map, List.getElem_zipIdx, List.getElem_range, Weights.apply, columns,
    placed s h, Nat.zero_add, List.getD_eq_getElem?_getD, List.getElem?_eq_getElem h, Option.getD_some]
  exact sum_congr fun j inside => by simp [Weights.entry, lt, inside]

/-- If the query is impossible, no run from a point of the box reaches a case. -/
theorem Circuit.Yields.not_reaches {circuit : Circuit} {box : Box} {cases : List (List Row)} {point : List K}
    {vector : Nat → Nat → K} (yields : circuit.Yields point vector) (inside : box.Contains point)
    (impossible : (circuit.query box cases).Impossible) : ¬ Reaches vector cases := by
  intro reaches
  have infeasible := impossible K
  simp only [query, Bool.cond_eq_ite, List.all_eq_true, Nat.blt_eq] at infeasible
  split at infeasible
  case isFalse => exact not_infeasible_feasible infeasible
  rename_i fit
  let y (i : Nat) : K := form vector (cases.flatten.getD i default).summands + ofRat (cases.flatten.getD i default).constant
  have last := Tape.Knows.push yields (node := .block (rowBlock circuit.slots cases.flatten) none) y
    fun value placed i lt => by
      replace lt : i < cases.flatten.length := Nat.lt_of_lt_of_eq lt (List.length_map _)
      simp only [y, List.getD_eq_getElem?_getD, List.getElem?_eq_getElem lt]
      exact (affine_rowBlock placed lt (fit _ (List.getElem_mem lt))).symm
  have ⟨value, run, _, computed⟩ := last.elim
  have ⟨case, mem, holds⟩ := atoms_hold (y := y) (first := 0) (fun row mem => by
    simp only [y, List.getD_eq_getElem?_getD, List.mem_zipIdx_iff_getElem?.mp mem, Option.getD_some]) reaches
  refine infeasible (entries point) value ⟨inside.2, run.reverse⟩ case mem ?_
  simp only [List.reverseAux_eq, List.length_append, List.length_reverse, yields.1]
  exact fun atom mem => (congrArg atom.Holds computed).mpr (holds atom mem)

theorem contains_of_inside : ∀ {box : Box} {point : List Rat}, inside box point →
    box.Contains (K := K) (point.map ofRat)
  | [], [], _ => contains_nil
  | _ :: _, _ :: _, h => by
    simp only [inside, Bool.and_eq_true, atMost_iff] at h
    exact contains_cons.mpr ⟨⟨ofRat_le.mpr h.1, ofRat_le.mpr h.2.1⟩, contains_of_inside h.2.2⟩

/-- If the refutation's query is impossible, the rows hold at its point. -/
theorem Circuit.Yields.rows_hold {circuit : Circuit} {rows : List Row} {point : List Rat}
    {vector : Nat → Nat → K} (yields : circuit.Yields (point.map ofRat) vector)
    (impossible : (circuit.refutation point rows).Impossible) : ∀ row ∈ rows, row.Holds vector := by
  have inside : (pointBox point).Contains (K := K) (point.map ofRat) := by
    clear yields impossible
    induction point with
    | nil => exact contains_nil
    | cons _ _ ih => exact contains_cons.mpr ⟨⟨le_refl _, le_refl _⟩, ih⟩
  exact fun row mem => byContradiction fun fails => yields.not_reaches inside impossible
    ⟨_, List.mem_map_of_mem mem, List.forall_mem_singleton.mpr (Row.holds_not.mpr fails)⟩

end Steering.Lower
