import Steering.Check.Rounded.Dense.Allowance
import Steering.Check.Rounded.Dense.Layer
import Steering.Check.Rounded.Dense.TilingLemmas
import Steering.Theory.Execution

/-! # The forms of a layer enclose the sums of its block -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
variable {frame : Frame} {ξ : Nat → K} {count depth height : Nat} {source : Nat → List Form} {forms : List Form}

theorem Part.apply_sound {bias : List Bias} {term : Term} {part : Part} {b h : Nat → K}
    (valid : frame.valid = true) (bounds : frame.Bounds ξ) (few : count ≤ frame.capacity)
    (prepared : Part.prepare frame.toPrecision depth height bias term = some part) (tall : bias.length = height)
    (biases : ∀ i (item : Bias), bias[i]? = some item → item.Encloses frame.toPrecision (b i))
    (held : holdsBias term = true ∨ b = fun _ => 0) (sources : frame.EnclosesAll count ξ (source term.source) h)
    (applied : part.apply frame count source = some forms) :
    forms.length = bias.length ∧ frame.EnclosesAll count ξ forms fun i => term.weights.apply h i + b i := by
  subst tall
  have finish {matrix : Matrix} (applied : matrix.apply frame count (source term.source) = some forms)
      (made : matrix.Rounds frame.toPrecision (fun i j => ofRat (term.weights.entry i j)) b ∧
        matrix.height = bias.length ∧ matrix.columns = term.weights.columns) :=
    made.2.1 ▸ made.2.2 ▸ Matrix.apply_sound valid bounds few made.1 sources applied
  obtain ⟨k, rows | entries | ⟨columns, bits, denominator, rows⟩⟩ := term <;>
    simp only [Part.prepare, Option.bind_eq_some_iff, Bool.cond_eq_ite, Option.ite_none_right_eq_some,
      Option.map_eq_some_iff, lengthOf_eq, fold_and] at prepared
  · obtain ⟨packed, mapped, formed, matrix, made, rfl⟩ := prepared
    obtain ⟨length, each⟩ := mapAll_eq_some mapped
    have row (i) : packRow frame.toPrecision (rows.getD i []) = some (packed.getD i 0) := by
      by_cases hi : i < rows.length
      · obtain ⟨_, found, made⟩ := each i _ (List.getElem?_eq_getElem hi)
        simpa [hi, found] using made
      · simp [hi, length, packRow]
    refine finish applied (Matrix.of_rounds made (fun i j => ?_) biases fun i hi j hj => ?_) <;>
      simp only [Digits.round, Nat.mul_one, Nat.add_zero, Nat.shiftRight_zero]
    · exact (packRow_rounds (K := K) (row i) j).1
    · rw [length] at hi
      refine (packRow_rounds (row i) j).2 ?_
      have := Nat.beq_eq.mp (List.all_eq_true.mp formed _ (List.getElem_mem hi))
      rwa [List.getD_eq_getElem?_getD, List.getElem?_eq_getElem hi, Option.getD_some, this]
  · obtain ⟨square, scalars, mapped, rfl⟩ := prepared
    obtain rfl := held.resolve_left Bool.false_ne_true
    obtain ⟨length, each⟩ := mapAll_eq_some mapped
    obtain ⟨short, zipped⟩ := zipAll_eq_some applied
    refine ⟨by rw [short, length, Nat.beq_eq.mp square], fun i result found => ?_⟩
    obtain ⟨scalar, form, rounded, read, scaled⟩ := zipped i result found
    have hi : i < entries.length := length ▸ (List.getElem?_eq_some_iff.mp rounded).1
    obtain ⟨_, same, checked⟩ := each i _ (List.getElem?_eq_getElem hi)
    cases rounded.symm.trans same
    obtain ⟨rfl, small⟩ := Scalar.inRange_eq_some checked
    simp only [Weights.apply, Weights.columns, Weights.entry, Semiring.add_zero]
    rw [sum_eq_single hi fun j _ other => by rw [if_neg other.symm, ofRat_zero, Semiring.zero_mul]]
    simpa [hi] using (sources i form read).times valid bounds (Scalar.of_rounds ..) small scaled
  · obtain ⟨digits, chosen, matrix, made, rfl⟩ := prepared
    obtain ⟨rfl, -⟩ := Digits.of_rounds (K := K) (digit := 0) chosen
    have digit (i j) := (Digits.of_rounds (K := K) chosen).2.2 (lane_lt digits.bits (rows.getD i 0) j)
    exact finish applied (Matrix.of_rounds made (fun i j => (digit i j).1) biases fun i _ j _ => by
      simpa only [Weights.entry, lane_eq] using (digit i j).2)

variable {block : Block} {tolerance : Option Tolerance} {layer : Layer}

/-- Each term may read its own point `input term` of its source's forms. -/
theorem Layer.sums_sound {input : Term → Nat → K} (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (few : count ≤ frame.capacity) (prepared : Layer.prepare frame.toPrecision block tolerance depth = some layer)
    (summed : layer.sums frame count source = some forms)
    (sources : ∀ term, frame.EnclosesAll count ξ (source term.source) (input term)) :
    layer.allowance = tolerance.map (.of frame.toPrecision (block.bias.map (.of frame.toPrecision))) ∧
      forms.length = block.width ∧ frame.EnclosesAll count ξ forms fun i =>
        (block.terms.map fun term => term.weights.apply (input term) i).sum + ofRat (block.bias.getD i 0) := by
  have biases (i : Nat) (item : Bias) (found : (block.bias.map (Bias.of frame.toPrecision))[i]? = some item) :
      item.Encloses frame.toPrecision (ofRat (block.bias.getD i 0) : K) := by
    obtain ⟨q, own, rfl⟩ := Option.map_eq_some_iff.mp (List.getElem?_map .. ▸ found)
    simpa [own] using Bias.of_encloses (K := K) _ q
  have rest {first : Part} {y : Nat → K} (terms : List Term) (parts : List Part) (forms : List Form)
      (start : ∀ forms, first.apply frame count source = some forms →
        forms.length = block.width ∧ frame.EnclosesAll count ξ forms y)
      (mapped : mapAll (Part.prepare frame.toPrecision depth block.width
        (block.bias.map fun _ => ⟨frame.offset, frame.offset⟩)) terms = some parts) (summed : Layer.sums ⟨first, parts, none⟩ frame count source = some forms) :
      forms.length = block.width ∧ frame.EnclosesAll count ξ forms fun i =>
        (terms.map fun term => term.weights.apply (input term) i).sum + y i := by
    induction terms generalizing parts forms with
    | nil => cases mapped; simpa only [List.map_nil, List.sum_nil, AddCommMonoid.zero_add] using start forms summed
    | cons term terms ih =>
      obtain ⟨part, parts, head, tail, rfl⟩ := mapAll_cons.mp mapped
      obtain ⟨sums, earlier, summed⟩ := Option.bind_eq_some_iff.mp summed
      obtain ⟨own, applied, summed⟩ := Option.bind_eq_some_iff.mp summed
      obtain ⟨length, encloses⟩ := ih parts sums tail earlier
      have added := (Part.apply_sound (b := fun _ => 0) valid bounds few head (List.length_map _) (fun i item found => by
        obtain ⟨_, _, rfl⟩ := List.mem_map.mp (List.mem_of_getElem? found)
        simp only [Bias.Encloses, Semiring.zero_mul, AddCommMonoid.zero_add, AddCommGroup.sub_eq_add_neg,
          AddCommGroup.neg_zero, Semiring.add_zero, le_refl, and_self]) (.inr rfl) (sources term) applied).2
      obtain ⟨same, zipped⟩ := zipAll_eq_some summed
      refine ⟨same.trans length, fun i form found => ?_⟩
      obtain ⟨left, right, first, second, sum⟩ := zipped i form found
      have := (encloses i left first).plus valid bounds (added i right second) sum
      simp only [Semiring.add_zero, List.map_cons, List.sum_cons] at this ⊢
      rwa [Semiring.add_assoc, Semiring.add_comm]
  have constant (forms) (applied : (Part.constant (block.bias.map (Bias.of frame.toPrecision))).apply frame count
      source = some forms) :
      forms.length = block.width ∧ frame.EnclosesAll count ξ forms fun i => ofRat (block.bias.getD i 0) := by
    cases applied
    rw [fold_eq_map]
    refine ⟨by simp [Block.width], fun i form found => ?_⟩
    obtain ⟨item, own, rfl⟩ := Option.map_eq_some_iff.mp (List.getElem?_map .. ▸ found)
    obtain ⟨_, _⟩ := biases i item own
    refine ⟨_, frame.packs_zero count, ?_⟩
    simp only [Frame.linear_zero, Within, Semiring.natCast_zero]
    clear rest biases; grind
  simp only [Layer.prepare, fold_eq_map] at prepared
  generalize block.terms = terms at prepared ⊢
  obtain - | ⟨term, terms⟩ := terms
  · obtain ⟨parts, mapped, rfl⟩ := Option.map_eq_some_iff.mp prepared
    exact ⟨rfl, rest _ parts forms constant mapped summed⟩
  cases held : holdsBias term <;> simp only [held, cond] at prepared
  · obtain ⟨parts, mapped, rfl⟩ := Option.map_eq_some_iff.mp prepared
    exact ⟨rfl, rest _ parts forms constant mapped summed⟩
  obtain ⟨first, head, prepared⟩ := Option.bind_eq_some_iff.mp prepared
  obtain ⟨parts, mapped, rfl⟩ := Option.map_eq_some_iff.mp prepared
  have := rest terms parts forms (fun forms applied => (Part.apply_sound valid bounds few head (List.length_map _)
    biases (.inl held) (sources term) applied).imp_left (·.trans (List.length_map _))) mapped summed
  refine ⟨rfl, this.1, fun i form found => ?_⟩
  have := this.2 i form found
  dsimp only at this ⊢
  rwa [List.map_cons, List.sum_cons, Semiring.add_comm (term.weights.apply ..), Semiring.add_assoc]

variable [DecidableLE K]

/-- The forms of a layer enclose whatever its neurons may compute before their ReLUs. -/
theorem Layer.apply_sound {value : Nat → Nat → K} (valid : frame.valid = true) (bounds : frame.Bounds ξ)
    (few : count ≤ frame.capacity) (prepared : Layer.prepare frame.toPrecision block tolerance depth = some layer)
    (applied : layer.apply frame count source = some forms)
    (sources : ∀ k, frame.EnclosesAll count ξ (source k) (value k)) :
    forms.length ≤ block.width ∧ ∀ i form, forms[i]? = some form → ∀ z,
      (match (generalizing := false) tolerance with
        | none => z = block.affine value i
        | some t => t.Admits (block.magnitude value i) (block.affine value i) z) →
      frame.Encloses count ξ form z := by
  unfold Layer.apply at applied
  rcases allowed : layer.allowance with _ | ⟨factor, errors, limit⟩ <;> rw [allowed] at applied
  · obtain ⟨same, length, encloses⟩ :=
      Layer.sums_sound (input := fun term => value term.source) valid bounds few prepared applied fun _ => sources _
    obtain rfl := Option.map_eq_none_iff.mp (same ▸ allowed)
    exact ⟨Nat.le_of_eq length, fun i form found z own => own ▸ encloses i form found⟩
  obtain ⟨sums, summed, applied⟩ := Option.bind_eq_some_iff.mp applied
  have blurred {error : Term → Nat → K} (small : ∀ term j, Within (error term j) (ratio factor)) :=
    Layer.sums_sound (input := fun term j => value term.source j + error term j * value term.source j) valid bounds few
      prepared summed fun term j _ found => by
        rw [fold_eq_map, List.getElem?_map, Option.map_eq_some_iff] at found
        obtain ⟨form, found, rfl⟩ := found
        exact (sources _ j form found).blur (small term j)
  have ends {δ : K} (same : δ = ratio factor ∨ δ = -ratio factor) : Within δ (ratio factor) := by
    have := ratio_nonneg (K := K) factor
    clear blurred sources summed applied prepared allowed
    constructor <;> grind
  obtain ⟨same, length, -⟩ := blurred fun _ _ => ends (.inl rfl)
  obtain ⟨t, rfl, rounded⟩ := Option.map_eq_some_iff.mp (same ▸ allowed)
  obtain ⟨short, zipped⟩ := zipAll_eq_some applied
  refine ⟨by omega, fun i form found z admits => ?_⟩
  obtain ⟨sum, error, first, second, loosened⟩ := zipped i form found
  have moved (δ : K) (same : δ = ratio factor ∨ δ = -ratio factor) : frame.Encloses count ξ sum
      (block.affine value i + δ * (block.magnitude value i - magnitude (ofRat (block.bias.getD i 0)))) := by
    obtain ⟨_, signs, total⟩ := exists_errors block value i δ
    refine total ▸ (blurred fun term j => ends ?_).2.2 i sum first
    rcases signs term j with sign | sign <;> rcases same with same | same <;>
      simp only [sign, same, AddCommGroup.neg_neg, true_or, or_true]
  obtain ⟨chosen, rfl, rfl⟩ := Allowance.mk.inj rounded
  rw [fold_eq_map, List.map_map, List.getElem?_map, Option.map_eq_some_iff] at second
  obtain ⟨q, own, rfl⟩ := second
  obtain rfl : block.bias.getD i 0 = q := by simp [own]
  subst chosen
  have whole := AddCommGroup.sub_add_cancel (a := block.magnitude value i) (b := magnitude (ofRat (block.bias.getD i 0)))
  exact (moved _ (.inr rfl)).loosen rfl (moved _ (.inl rfl)) (whole.symm ▸ block.magnitude_nonneg value i)
    (Bias.of_encloses frame.toPrecision _).magnitude_le (whole.symm ▸ admits) loosened

end Steering.Rounded
