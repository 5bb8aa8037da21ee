import Steering.Check.Exact.Forms

/-! # The exact checker's sums and matrix products are the network's -/

namespace Steering.Exact
open Lean.Grind Std

attribute [local instance] Semiring.natCast Ring.intCast

theorem denominator_pos (qs : List Rat) : 0 < denominator qs := by
  induction qs with
  | nil => exact Nat.one_pos
  | cons q qs ih => exact Nat.lcm_pos q.den_pos ih

theorem den_dvd_denominator {qs : List Rat} {q : Rat} (mem : q ∈ qs) : q.den ∣ denominator qs := by
  induction mem with
  | head => exact Nat.dvd_lcm_left _ _
  | tail _ _ ih => exact Nat.dvd_trans ih (Nat.dvd_lcm_right _ _)

section Field
variable {K : Type} [Field K] {half : Nat} {ξ ξ' : List K} {forms : List Form} {f : Form}
  {h g : Nat → K}

private theorem sum_succ_first (n : Nat) (f : Nat → K) :
    sum (n + 1) f = f 0 + sum n fun j => f (j + 1) := by
  simp only [sum, List.range_succ_eq_map, List.map_cons, List.sum_cons, List.map_map]; rfl

private theorem swap_middle (a b c d : K) : a * b * (c * d) = a * c * (b * d) := by grind

/-- Form `i` has the value `h i`. -/
def AllDenote (half : Nat) (ξ : List K) (forms : List Form) (h : Nat → K) : Prop :=
  ∀ i (lt : i < forms.length), forms[i].Denotes half ξ (h i)

theorem AllDenote.nil : AllDenote half ξ [] h := fun _ lt => nomatch lt

theorem allDenote_cons : AllDenote half ξ (f :: forms) h ↔
    f.Denotes half ξ (h 0) ∧ AllDenote half ξ forms fun j => h (j + 1) :=
  Nat.forall_lt_succ_left'

/-- The layer lists the first entries of `h`. -/
structure Layer.Denotes (half : Nat) (ξ : List K) (layer : Layer) (h : Nat → K) : Prop where
  /-- The denominator is positive. -/
  pos : 0 < layer.scale
  /-- The forms are the numerators. -/
  forms : AllDenote half ξ layer.forms fun i => layer.scale * h i

theorem Layer.denotes_default : (default : Layer).Denotes half ξ h := ⟨Nat.one_pos, .nil⟩

theorem Layer.Denotes.extend {layer : Layer} (known : layer.Denotes half ξ h) (longer : ξ <+: ξ') :
    layer.Denotes half ξ' h :=
  ⟨known.pos, fun i lt => (known.forms i lt).extend longer⟩

theorem Layer.Denotes.congr {layer : Layer} (known : layer.Denotes half ξ h)
    (same : ∀ i < layer.forms.length, h i = g i) : layer.Denotes half ξ g :=
  ⟨known.pos, fun i lt => (known.forms i lt).congr (congrArg _ (same i lt))⟩

theorem natCast_div_mul {a b : Nat} (dvd : a ∣ b) : ((b.div a : Nat) : K) * a = b := by
  rw [← Semiring.natCast_mul]; exact congrArg _ (Nat.div_mul_cancel dvd)

theorem Layer.Denotes.add {a b : Layer} (left : a.Denotes half ξ h) (right : b.Denotes half ξ g) :
    (a.add b).Denotes half ξ fun i => h i + g i := by
  refine ⟨Nat.lcm_pos left.pos right.pos, fun i lt => ?_⟩
  simp only [Layer.add, List.length_zipWith, Nat.lt_min] at lt
  simp only [Layer.add, List.getElem_zipWith]
  refine (((left.forms i lt.1).natTimes _).add ((right.forms i lt.2).natTimes _)).congr ?_
  rw [← Semiring.mul_assoc, ← Semiring.mul_assoc, natCast_div_mul (Nat.dvd_lcm_left _ _),
    natCast_div_mul (Nat.dvd_lcm_right _ _), Semiring.left_distrib]

private theorem digitSum_positives (bits base row shift : Nat) (f : Form) (forms : List Form) :
    digitSum base row (positives bits shift (f :: forms)) =
      row >>> shift % base * f.code.toNat + digitSum base row (positives bits (shift + bits) forms) := by
  rw [positives, Bool.cond_eq_ite]
  split
  next zero => rw [Nat.eq_of_beq_eq_true zero]; simp
  next => rfl

private theorem natAbs_sub_le {a b c : Nat} (_ : a < c) (_ : b ≤ c) : ((a : Int) - b).natAbs ≤ c := by omega

private theorem packed_row {bits : Nat} (row shift : Nat) (known : AllDenote half ξ forms h) :
    Digits half (2 ^ bits * (total forms).size) (1 :: ξ)
      ((digitSum (2 ^ bits) row (positives bits shift forms) : Int) -
        digitSum (2 ^ bits) row (positives bits shift (forms.map .neg)) -
        (2 ^ (bits - 1) : Nat) * (total forms).code)
      (sum forms.length fun j =>
        (((row >>> (shift + bits * j) % 2 ^ bits : Nat) - (2 ^ (bits - 1) : Nat) : Int) : K) * h j) := by
  induction forms generalizing shift h with
  | nil => simpa [positives, digitSum, total, Form.const] using Digits.zero (1 :: ξ)
  | cons f forms ih =>
    have ⟨first, others⟩ := allDenote_cons.mp known
    have digit : row >>> shift % 2 ^ bits < 2 ^ bits := Nat.mod_lt _ (Nat.two_pow_pos _)
    have raise : 2 ^ (bits - 1) ≤ 2 ^ bits := Nat.pow_le_pow_right (by omega) (by omega)
    have both := ((Digits.times ((row >>> shift % 2 ^ bits : Nat) - (2 ^ (bits - 1) : Nat)) first).mono
      (Nat.mul_le_mul_right f.size (natAbs_sub_le digit raise)) [])
    rw [List.append_nil] at both
    have both := both.add (ih (shift + bits) others)
    rw [List.map_cons, digitSum_positives, digitSum_positives, List.length_cons, sum_succ_first]
    refine cast (congr (congr (congrArg (Digits half · _) ?_) ?_) ?_) both
    · exact (Nat.mul_add _ _ _).symm
    · have parts : (f.code.toNat : Int) = f.code + (-f.code).toNat := by omega
      show _ = _ - (((_ * (-f.code).toNat + _ : Nat)) : Int) - _ * (f.code + (total forms).code)
      simp only [Int.natCast_add, Int.natCast_mul, parts, Int.mul_add, Int.sub_mul]
      omega
    · simp only [Nat.mul_zero, Nat.add_zero, Nat.mul_succ, Nat.add_assoc, Nat.add_comm bits]

end Field

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {half : Nat} {ξ : List K} {forms : List Form} {h : Nat → K}

theorem intCast_numerator {scale : Nat} {q : Rat} (dvd : q.den ∣ scale) :
    ((numerator scale q : Int) : K) = scale * ofRat q := by
  rw [numerator, Int.mul_def, Ring.intCast_mul, Ring.intCast_natCast, ← ofRat_mul_den,
    ← natCast_div_mul dvd, CommSemiring.mul_comm, CommSemiring.mul_comm (ofRat q), Semiring.mul_assoc]

theorem Layer.denotes_const (entries : List Rat) :
    (const entries).Denotes half ξ fun i => (ofRat (entries.getD i 0) : K) := by
  refine ⟨denominator_pos _, fun i lt => ?_⟩
  simp only [const, List.length_map] at lt
  simp only [const, List.getElem_map, ← List.getElem_eq_getD (h := lt)]
  exact (Form.denotes_const _).congr (intCast_numerator (den_dvd_denominator (List.getElem_mem _)))

theorem denotes_dot {scale : Nat} {row : List Rat} (known : AllDenote half ξ forms h)
    (fits : row.length ≤ forms.length) (dvd : ∀ q ∈ row, q.den ∣ scale) :
    (dot scale row forms).Denotes half ξ (sum row.length fun j => scale * ofRat (row.getD j 0) * h j) := by
  induction row generalizing forms h with
  | nil => exact Form.denotes_zero
  | cons q row ih =>
    obtain _ | ⟨f, forms⟩ := forms
    · nomatch fits
    have ⟨first, others⟩ := allDenote_cons.mp known
    refine ((first.times _).add
      (ih others (Nat.le_of_succ_le_succ fits) fun q mem => dvd q (.tail _ mem))).congr ?_
    rw [List.length_cons, sum_succ_first, intCast_numerator (dvd q (.head _))]
    rfl

private theorem mul_ofRat_mkRat (n : Int) {d : Nat} (pos : 0 < d) : (d : K) * ofRat (mkRat n d) = n := by
  have := OrderedRing.pos_natCast_of_pos (R := K) d pos
  rw [Rat.mkRat_eq_div, ofRat_div, ofRat_intCast, ofRat_natCast]
  generalize (d : K) = d at *
  grind

theorem Layer.Denotes.times {layer : Layer} (weights : Weights) (known : layer.Denotes half ξ h) :
    (layer.times weights).Denotes half ξ (weights.apply h) := by
  rw [Layer.times.eq_def, Bool.cond_eq_ite]
  split
  case isFalse => exact denotes_default
  rename_i ok
  obtain ⟨ok, fits⟩ := Bool.and_eq_true_iff.mp ok
  replace fits := Nat.le_of_ble_eq_true fits
  cases weights with
  | dense rows =>
    refine ⟨Nat.mul_pos (denominator_pos _) known.pos, fun i lt => ?_⟩
    simp only [List.length_map] at lt
    have length : rows[i].length = (Weights.dense rows).columns :=
      eq_of_beq (List.all_eq_true.mp ok _ (List.getElem_mem lt))
    simp only [List.getElem_map]
    refine (denotes_dot known.forms (length ▸ fits) fun q mem =>
      den_dvd_denominator (List.mem_flatten_of_mem (List.getElem_mem lt) mem)).congr ?_
    rw [Weights.apply, ← sum_mul_left, length, Semiring.natCast_mul]
    exact sum_congr fun j _ => by rw [Weights.entry, ← List.getElem_eq_getD (h := lt)]; exact swap_middle ..
  | diagonal entries =>
    refine ⟨Nat.mul_pos (denominator_pos _) known.pos, fun i lt => ?_⟩
    simp only [List.length_zipWith, Nat.lt_min] at lt
    simp only [List.getElem_zipWith]
    refine ((known.forms i lt.2).times _).congr ?_
    rw [Weights.apply, sum_eq_single (n := (Weights.diagonal entries).columns) lt.1 fun j _ other => by
        rw [Weights.entry, if_neg other.symm, ofRat_zero, Semiring.zero_mul],
      intCast_numerator (den_dvd_denominator (List.getElem_mem _)), Weights.entry, if_pos rfl,
      ← List.getElem_eq_getD (h := lt.1), Semiring.natCast_mul]
    exact swap_middle ..
  | packed columns bits scale rows =>
    have pos : 0 < scale := of_decide_eq_true (Bool.and_eq_true_iff.mp ok).2
    refine ⟨Nat.mul_pos pos known.pos, fun i lt => ?_⟩
    simp only [packedProduct, List.length_map] at lt
    have taken : AllDenote half ξ (layer.forms.take columns) fun i => layer.scale * h i :=
      fun j lt => by rw [List.getElem_take]; exact known.forms j _
    simp only [packedProduct, List.getElem_map, Int.subNatNat_eq_coe]
    refine Form.Denotes.congr (f := ⟨_, _⟩) (packed_row rows[i] 0 taken) ?_
    rw [Weights.apply, ← sum_mul_left, List.length_take_of_le (i := columns) fits, Semiring.natCast_mul]
    refine sum_congr fun j _ => ?_
    rw [Weights.entry, ← List.getElem_eq_getD (h := lt), Nat.zero_add, ← mul_ofRat_mkRat _ pos]
    exact swap_middle ..

theorem denotes_affine {layers : List Layer} {value : Nat → Nat → K} (block : Block)
    (known : ∀ k, (layers.getD k default).Denotes half ξ (value k)) :
    (affine layers block.bias block.terms).Denotes half ξ (block.affine value) := by
  unfold Block.affine
  induction block.terms with
  | nil => exact (Layer.denotes_const _).congr fun _ _ => (AddCommMonoid.zero_add _).symm
  | cons term terms ih =>
    exact (((known term.source).times term.weights).add ih).congr fun _ _ => (Semiring.add_assoc ..).symm

theorem length_affine_le (layers : List Layer) (bias : List Rat) (terms : List Term) :
    (affine layers bias terms).forms.length ≤ bias.length := by
  induction terms with
  | nil => simp [affine, Layer.const]
  | cons term terms ih => simp only [affine, Layer.add, List.length_zipWith]; omega

end Steering.Exact
