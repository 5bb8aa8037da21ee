import Steering.Check.Lower.Formula
import Steering.Check.Lower.Sound.Rows

/-! # A formula is equivalent to its pieces -/

namespace Steering.Lower
open Lean.Grind Std Classical

variable {K : Type} [Field K]

/-- What the slots of a formula's rows hold: the output `y`, then the input `x`. -/
def sides (x y : List K) : Nat → Nat → K
  | 0 => entries y
  | _ + 1 => entries x

variable [LE K]

/-- The input `x` keeps the limit, which is one from below if `lower`. -/
def Limit.Holds (limit : Limit) (lower : Bool) (x : List K) : Prop :=
  if lower then ofRat limit.value ≤ x.getD limit.index 0 else x.getD limit.index 0 ≤ ofRat limit.value

/-- The input `x` keeps all the limits of the piece. -/
def Piece.Admits (piece : Piece) (x : List K) : Prop :=
  (∀ limit ∈ piece.lower, limit.Holds true x) ∧ ∀ limit ∈ piece.upper, limit.Holds false x

theorem numbered_spec {last : Nat} : ∀ {limits : List Limit} {first : Nat}, numbered last limits first →
    first + limits.length = last ∧ ∀ i (h : i < limits.length), limits[i].index = first + i
  | [], _, h => ⟨Nat.eq_of_beq_eq_true h, nofun⟩
  | _ :: _, first, h => by
    simp only [numbered, Bool.and_eq_true, Nat.beq_eq] at h
    have ⟨length, later⟩ := numbered_spec h.2
    exact ⟨by simp only [List.length_cons]; omega, fun
      | 0, _ => h.1
      | i + 1, lt => (later i (Nat.lt_of_succ_lt_succ lt)).trans (by omega)⟩

variable [LT K] {x y : List K}

/-- One of the pieces is true of the input `x` and the output `y`. -/
def Lands (x y : List K) (pieces : List Piece) : Prop :=
  ∃ piece ∈ pieces, piece.Admits x ∧ Reaches (sides x y) piece.cases

theorem lands_singleton {piece : Piece} :
    Lands x y [piece] ↔ piece.Admits x ∧ Reaches (sides x y) piece.cases := by
  simp only [Lands, List.mem_singleton, exists_eq_left]

theorem Piece.holds_and {a b : Piece} : (a.and b).Admits x ∧ Reaches (sides x y) (a.and b).cases ↔
    (a.Admits x ∧ Reaches (sides x y) a.cases) ∧ b.Admits x ∧ Reaches (sides x y) b.cases := by
  have cases : (a.and b).cases = a.cases.flatMap fun rows => b.cases.map (rows ++ ·) := by
    unfold Piece.and
    split <;> simp [*]
  have reaches : Reaches (sides x y) (a.and b).cases ↔ Reaches (sides x y) a.cases ∧ Reaches (sides x y) b.cases := by
    simp only [cases, Reaches, List.mem_flatMap, List.mem_map]
    exact ⟨fun ⟨_, ⟨l, left, r, right, same⟩, all⟩ =>
        have all := List.forall_mem_append.mp (same ▸ all)
        ⟨⟨l, left, all.1⟩, r, right, all.2⟩,
      fun ⟨⟨l, left, all⟩, r, right, all'⟩ => ⟨_, ⟨l, left, r, right, rfl⟩, List.forall_mem_append.mpr ⟨all, all'⟩⟩⟩
  have admits : (a.and b).Admits x ↔ a.Admits x ∧ b.Admits x := by
    simp only [Admits, Piece.and, List.forall_mem_append, and_and_and_comm]
  rw [reaches, admits, and_and_and_comm]

theorem lands_both {as bs : List Piece} : Lands x y (both as bs) ↔ Lands x y as ∧ Lands x y bs := by
  have : both as bs = as.flatMap fun a => bs.map a.and := by unfold both; split <;> rfl
  simp only [this, Lands, List.mem_flatMap, List.mem_map]
  exact ⟨fun ⟨_, ⟨a, left, b, right, same⟩, holds⟩ =>
      have holds := Piece.holds_and.mp (same ▸ holds)
      ⟨⟨a, left, holds.1⟩, b, right, holds.2⟩,
    fun ⟨⟨a, left, holds⟩, b, right, holds'⟩ => ⟨_, ⟨a, left, b, right, rfl⟩, Piece.holds_and.mpr ⟨holds, holds'⟩⟩⟩

theorem lands_either {as bs : List Piece} : Lands x y (either as bs) ↔ Lands x y as ∨ Lands x y bs := by
  unfold either
  split
  · simp only [lands_singleton, reaches_append, and_or_left, Piece.Admits]
  · simp only [Lands, List.mem_append, or_and_right, _root_.exists_or]

theorem lands_joinPieces {wanted all : Bool} {P : Formula → Prop} {parts : List Formula}
    (each : ∀ part ∈ parts, Lands x y (pieces wanted part) ↔ P part) :
    Lands x y (joinPieces wanted all parts) ↔ if all then ∀ part ∈ parts, P part else ∃ part ∈ parts, P part := by
  induction parts with
  | nil => cases all <;> simp [joinPieces, Lands, Piece.Admits, Reaches]
  | cons part parts ih =>
    have ⟨first, others⟩ := List.forall_mem_cons.mp each
    cases all <;> simp [joinPieces, lands_both, lands_either, first, ih others]

variable [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem form_summands (linear : Linear) (factor : Rat) (rest : List Summand) :
    form (sides x y) (summands factor rest linear) =
      ofRat factor * (linear.eval x y - ofRat (constantPart linear)) + form (sides x y) rest := by
  induction linear generalizing factor rest <;>
    simp only [summands, constantPart, Linear.eval, form_cons, plus_eq, ofRat_add, ofRat_neg, ofRat_mul,
      ofRat_zero, *]
  case input | output => simp only [sides, entries]; grind
  case add | sub => rename_i left right; clear left right; grind
  case scale inner => clear inner; grind
  grind

theorem holds_comparisonRow {low high : Linear} {strict : Bool} :
    (comparisonRow low high strict).Holds (sides x y) ↔
      if strict then low.eval x y < high.eval x y else low.eval x y ≤ high.eval x y := by
  simp only [Row.Holds, comparisonRow, form_summands, form_nil, ofRat_one, Linear.eval, Semiring.one_mul]
  cases strict <;> grind

theorem lands_comparison {low high : Linear} {strict : Bool} : Lands x y [comparison low high strict] ↔
    if strict then low.eval x y < high.eval x y else low.eval x y ≤ high.eval x y := by
  rw [lands_singleton]
  unfold comparison
  split <;> cases strict <;>
    simp [Piece.Admits, Limit.Holds, Reaches, holds_comparisonRow, Linear.eval] <;> exact le_of_lt

theorem lands_relationPieces {left right : Linear} {relation : Relation} {wanted : Bool} :
    Lands x y (relationPieces left right relation wanted) ↔
      (relation.Holds (left.eval x y) (right.eval x y) ↔ wanted) := by
  cases relation <;> cases wanted <;>
    simp only [relationPieces, lands_both, lands_either, lands_comparison, Relation.Holds] <;> grind

/-- The pieces cover exactly the points at which the formula is as `wanted`. -/
theorem lands_pieces (wanted : Bool) : ∀ formula : Formula,
    Lands x y (pieces wanted formula) ↔ (formula.Holds x y ↔ wanted)
  | .compare .. => by rw [pieces, Formula.Holds, lands_relationPieces]
  | .and parts | .or parts => by
    rw [pieces, Formula.Holds, lands_joinPieces fun part _ => lands_pieces wanted part]
    cases wanted <;> simp
  | .not inner => by
    rw [pieces, Formula.Holds, lands_pieces _ inner]
    cases wanted <;> simp

theorem holds_insertLimit {lower : Bool} {limit : Limit} (limits : List Limit) :
    (∀ kept ∈ insertLimit lower limit limits, kept.Holds lower x) ↔
      limit.Holds lower x ∧ ∀ kept ∈ limits, kept.Holds lower x := by
  induction limits with
  | nil => simp [insertLimit]
  | cons next rest ih =>
    simp only [insertLimit, Bool.cond_eq_ite, Nat.beq_eq]
    split
    · exact List.forall_mem_cons
    split
    next same =>
      have order := (atMost_iff (a := limit.value) (b := next.value)).trans (ofRat_le (K := K)).symm
      simp only [List.forall_mem_cons, ← and_assoc]
      refine and_congr_left' ?_
      clear ih
      cases lower <;> split <;> simp only [Limit.Holds, same] <;> grind
    · simp only [List.forall_mem_cons, ih, and_left_comm]

theorem holds_tightest {lower : Bool} (limits : List Limit) :
    (∀ kept ∈ tightest lower limits, kept.Holds lower x) ↔ ∀ limit ∈ limits, limit.Holds lower x := by
  induction limits with
  | nil => rfl
  | cons _ _ ih => rw [tightest, List.foldr_cons, holds_insertLimit, ← tightest, ih, List.forall_mem_cons]

/-- The box of a piece holds exactly the inputs that keep its limits. -/
theorem Piece.contains_box {piece : Piece} {inputs : Nat} {box : Box} (found : piece.box? inputs = some box) :
    box.Contains x ↔ x.length = inputs ∧ piece.Admits x := by
  simp only [box?, Bool.cond_eq_ite, Bool.and_eq_true, Option.ite_none_right_eq_some, Option.some.injEq] at found
  obtain ⟨⟨lower, upper⟩, rfl⟩ := found
  rw [Admits, ← holds_tightest piece.lower, ← holds_tightest piece.upper]
  have ⟨length, index⟩ := numbered_spec lower
  have ⟨length', index'⟩ := numbered_spec upper
  simp only [Nat.zero_add] at length index length' index'
  simp only [Box.Contains, List.length_zipWith, List.getElem_zipWith, List.forall_mem_iff_forall_getElem, Limit.Holds,
    index, index', Interval.Contains, length, length', Nat.min_self, _root_.forall_and, if_true, Bool.false_eq_true, if_false]

end Steering.Lower
