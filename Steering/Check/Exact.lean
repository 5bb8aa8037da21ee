import Steering.Check.Exact.Layers

/-!
# The exact checker is sound

Along a run of the query the variables are given values, one by one, under which every form has the
value of its neuron and every fact is true. No tree refutes true facts.
-/

namespace Steering.Exact
open Lean.Grind Std

attribute [local instance] Semiring.natCast Ring.intCast

section
variable {K : Type} [Field K] [LE K] [LT K] {half : Nat} {ξ ξ' : List K}

/-- The fact is true where the variables are `ξ`. -/
def Fact.Holds (half : Nat) (ξ : List K) (fact : Fact) : Prop :=
  ∃ z, fact.form.Denotes half ξ z ∧ 0 ≤ z ∧ (fact.strict → 0 < z)

theorem Form.Denotes.fact {form : Form} {z : K} (known : form.Denotes half ξ z) (nonneg : 0 ≤ z) :
    Fact.Holds half ξ { form } :=
  ⟨z, known, nonneg, nofun⟩

/-- The kink is off or on: its output is zero or its input. -/
def Kink.Holds (half : Nat) (ξ : List K) (kink : Kink) : Prop :=
  ∃ t g, kink.input.Denotes half ξ t ∧ kink.output.Denotes half ξ g ∧ (g = 0 ∨ g = t)

/-- All that the state records is true where the variables are `ξ`. -/
structure State.Holds (half : Nat) (ξ : List K) (state : State) : Prop where
  /-- Each variable has a value. -/
  lanes : ξ.length = state.lanes
  /-- It lies in `[0, 1]`. -/
  cube : InCube ξ
  /-- The facts are true. -/
  facts : ∀ fact ∈ state.facts, fact.Holds half ξ
  /-- Each kink is off or on. -/
  kinks : ∀ kink ∈ state.kinks, kink.Holds half ξ

end

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {half : Nat} {ξ : List K} {state : State}

private theorem coordinates_sound {scale : Nat} {box : Box} {x : Nat → K} (cube : InCube ξ)
    (dvd : ∀ range ∈ box, range.lower.den ∣ scale ∧ range.upper.den ∣ scale)
    (inside : ∀ i (h : i < box.length), box[i].Contains (x i)) :
    ∃ ξ', ξ <+: ξ' ∧ InCube ξ' ∧ ξ'.length = (coordinates half scale box ξ.length).1 ∧
      AllDenote half ξ' (coordinates half scale box ξ.length).2 fun i => scale * x i := by
  induction box generalizing ξ x with
  | nil => exact ⟨ξ, List.prefix_rfl, cube, rfl, .nil⟩
  | cons range box ih =>
    have ⟨⟨low, high⟩, others⟩ := Nat.forall_lt_succ_left'.mp inside
    have ⟨⟨lower, upper⟩, dvd⟩ := List.forall_mem_cons.mp dvd
    replace low := OrderedRing.mul_le_mul_of_nonneg_left low (OrderedRing.natCast_nonneg (a := scale))
    replace high := OrderedRing.mul_le_mul_of_nonneg_left high (OrderedRing.natCast_nonneg (a := scale))
    rw [List.getElem_cons_zero] at low high
    rw [← intCast_numerator lower] at low
    rw [← intCast_numerator upper] at high
    simp only [coordinates, Bool.cond_eq_ite, Nat.beq_eq]
    generalize numerator scale range.lower = least at *
    generalize numerator scale range.upper = most at *
    have wide := OrderedRing.nonneg_intCast_of_nonneg (R := K)
      (((most.sub least).toNat : Nat) + least - most) (by show _ ≤ ((most - least).toNat : Int) + _ - _; omega)
    rw [Ring.intCast_sub, Ring.intCast_add, Ring.intCast_natCast] at wide
    generalize (most.sub least).toNat = span at *
    have above : 0 ≤ scale * x 0 - least := OrderedAdd.sub_nonneg_iff.mpr low
    have below : scale * x 0 - least ≤ span := by clear ih others inside dvd; grind
    split
    next zero =>
      have ⟨ξ', longer, cube, length, rest⟩ := ih cube dvd others
      rw [zero, Semiring.natCast_zero] at below
      exact ⟨ξ', longer, cube, length, allDenote_cons.mpr ⟨(Form.denotes_const _).congr
        (AddCommGroup.sub_eq_zero_iff.mp (le_antisymm below above)).symm, rest⟩⟩
    next positive =>
      have ⟨t, cube, value, _⟩ := cube.introduce positive above below
      have ⟨ξ', longer, cube, length, rest⟩ := ih cube dvd others
      rw [List.length_append] at length rest
      refine ⟨ξ', (List.prefix_append _ _).trans longer, cube, length, allDenote_cons.mpr ⟨?_, rest⟩⟩
      refine ((Form.denotes_const _).add (((Form.denotes_lane ξ t).extend longer).natTimes _)).congr ?_
      rw [value, Semiring.add_comm, AddCommGroup.sub_add_cancel]

theorem point_sound {box : Box} {x : Nat → K} (inside : ∀ i (h : i < box.length), box[i].Contains (x i)) :
    ∃ ξ : List K, State.Holds half ξ { lanes := (point half box).1 } ∧
      (point half box).2.Denotes half ξ x := by
  have ⟨ξ, _, cube, length, known⟩ := coordinates_sound (half := half) (ξ := ([] : List K))
    (scale := denominator (box.flatMap fun range => [range.lower, range.upper])) nofun
    (fun range mem => ⟨den_dvd_denominator (List.mem_flatMap_of_mem mem (.head _)),
      den_dvd_denominator (List.mem_flatMap_of_mem mem (.tail _ (.head _)))⟩) inside
  exact ⟨ξ, ⟨length, cube, nofun, nofun⟩, denominator_pos _, known⟩

section Relu
variable [DecidableLE K]

theorem State.Holds.positivePart (holds : state.Holds half ξ) {form : Form} {t : K} {below above : Nat}
    (known : form.Denotes half ξ t) (low : -t ≤ below) (high : t ≤ above) :
    ∃ ξ', ξ <+: ξ' ∧ (state.positivePart half form below above).1.Holds half ξ' ∧
      (state.positivePart half form below above).2.Denotes half ξ' (relu t) := by
  simp only [State.positivePart, Bool.cond_eq_ite, Nat.beq_eq]
  split
  next zero =>
    rw [zero, Semiring.natCast_zero] at high
    exact ⟨ξ, List.prefix_rfl, holds, Form.denotes_zero.congr (by grind [relu])⟩
  next positive =>
    have : (0 : K) ≤ above := OrderedRing.natCast_nonneg
    have ⟨s, cube, value, le_one⟩ := holds.cube.introduce (z := relu t) positive (by grind [relu])
      (by grind [relu])
    have longer := List.prefix_append ξ [s]
    have lane := holds.lanes ▸ Form.denotes_lane (half := half) ξ s
    have output := (lane.natTimes above).congr value
    replace known := known.extend longer
    refine ⟨_, longer, ⟨by simp [holds.lanes], cube, ?_, ?_⟩, output⟩
    · refine List.forall_mem_cons.mpr ⟨?_, List.forall_mem_cons.mpr ⟨?_, fun fact mem => ?_⟩⟩
      · refine ((known.add (Form.denotes_const _)).add (lane.natTimes _).neg).fact ?_
        have pos := OrderedRing.pos_natCast_of_pos (R := K) above (by omega)
        have chord := OrderedRing.mul_le_mul_of_nonneg_left le_one (OrderedRing.natCast_nonneg (a := below))
        rw [Ring.intCast_natCast, Nat.add_eq, Semiring.natCast_add]
        generalize (above : K) = a at *
        generalize (below : K) = b at *
        by_cases sign : 0 ≤ t
        · rw [relu, if_pos sign] at value; grind
        · rw [relu, if_neg sign] at value
          obtain rfl : s = 0 := (Field.of_mul_eq_zero value).resolve_left (by grind)
          grind
      · exact (output.add known.neg).fact (by grind [relu])
      · have ⟨z, known, sign⟩ := holds.facts fact mem
        exact ⟨z, known.extend longer, sign⟩
    · refine List.forall_mem_cons.mpr ⟨⟨_, _, known, output, by grind [relu]⟩, fun kink mem => ?_⟩
      have ⟨t, g, input, output, cases⟩ := holds.kinks kink mem
      exact ⟨t, g, input.extend longer, output.extend longer, cases⟩

theorem State.Holds.rectify (holds : state.Holds half ξ) {form : Form} {z : K}
    (known : form.Denotes half ξ z) (small : form.size < half) :
    ∃ ξ', ξ <+: ξ' ∧ (state.rectify half form).1.Holds half ξ' ∧
      (state.rectify half form).2.Denotes half ξ' (relu z) := by
  have high := holds.lanes ▸ known.le_toNat_upper small holds.cube
  have low := holds.lanes ▸ known.neg.le_toNat_upper small holds.cube
  simp only [State.rectify, Bool.cond_eq_ite]
  split
  · exact holds.positivePart known low high
  · have ⟨ξ', longer, holds, part⟩ :=
      holds.positivePart known.neg ((AddCommGroup.neg_neg z).symm ▸ high) low
    exact ⟨ξ', longer, holds, ((known.extend longer).add part).congr (by clear high low; grind [relu])⟩

theorem State.Holds.rectifyAll (holds : state.Holds half ξ) {forms : List Form} {h : Nat → K}
    (known : AllDenote half ξ forms h) :
    ∃ ξ', ξ <+: ξ' ∧ (state.rectifyAll half forms).1.Holds half ξ' ∧
      (state.rectifyAll half forms).2.length ≤ forms.length ∧
      AllDenote half ξ' (state.rectifyAll half forms).2 fun i => relu (h i) := by
  induction forms generalizing state ξ h with
  | nil => exact ⟨ξ, List.prefix_rfl, holds, Nat.le_refl _, .nil⟩
  | cons form forms ih =>
    simp only [State.rectifyAll, Bool.cond_eq_ite, Nat.blt_eq]
    split
    next small =>
      have ⟨first, others⟩ := allDenote_cons.mp known
      have ⟨_, longer, holds, first⟩ := holds.rectify first small
      have ⟨ξ', longest, holds, length, rest⟩ := ih holds fun i lt => (others i lt).extend longer
      exact ⟨ξ', longer.trans longest, holds, Nat.succ_le_succ length,
        allDenote_cons.mpr ⟨first.extend longest, rest⟩⟩
    next => exact ⟨ξ, List.prefix_rfl, holds, Nat.zero_le _, .nil⟩

private theorem relu_natCast_mul (n : Nat) (z : K) : relu (n * z) = n * relu z := by
  have nonneg : 0 ≤ z → 0 ≤ n * z := OrderedRing.mul_nonneg OrderedRing.natCast_nonneg
  have nonpos : z ≤ 0 → n * z ≤ 0 := OrderedRing.mul_nonpos_of_nonneg_of_nonpos OrderedRing.natCast_nonneg
  generalize (n : K) = c at *
  grind [relu]

end Relu

open Classical in
theorem State.Holds.node (holds : state.Holds half ξ) {point : Layer} {layers : List Layer}
    {x own : Nat → K} {value : Nat → Nat → K} {node : Node} (start : point.Denotes half ξ x)
    (known : ∀ k, (layers.getD k default).Denotes half ξ (value k)) (run : node.Holds x value own) :
    ∃ ξ', ξ <+: ξ' ∧ (state.node half point layers node).1.Holds half ξ' ∧
      (state.node half point layers node).2.Denotes half ξ' own := by
  match node with
  | .input first width =>
    refine ⟨ξ, List.prefix_rfl, holds, start.pos, fun i lt => ?_⟩
    simp only [State.node, List.length_take, Nat.lt_min] at lt
    simp only [State.node, List.getElem_take, List.getElem_drop, run i lt.1]
    exact start.forms _ _
  | .block _ (some _) => exact ⟨ξ, List.prefix_rfl, holds, Layer.denotes_default⟩
  | .require source width =>
    refine ⟨ξ, List.prefix_rfl, { holds with facts := ?_ }, Layer.denotes_default⟩
    refine List.forall_mem_append.mpr ⟨List.forall_mem_map.mpr fun form mem => ?_, holds.facts⟩
    obtain ⟨i, lt, rfl⟩ := List.mem_take_iff_getElem.mp mem
    exact ((known source).forms i _).fact
      (OrderedRing.mul_nonneg OrderedRing.natCast_nonneg (run i (Nat.lt_min.mp lt).1))
  | .block block none =>
    have sums := denotes_affine block known
    have short := length_affine_le layers block.bias block.terms
    simp only [State.node, Bool.cond_eq_ite]
    split
    next rectified =>
      have ⟨ξ', longer, holds, length, forms⟩ := holds.rectifyAll sums.forms
      refine ⟨ξ', longer, holds, sums.pos, fun i lt => (forms i lt).congr ?_⟩
      simp only [run i (Nat.lt_of_lt_of_le lt (Nat.le_trans length short)), Block.activate,
        if_pos rectified, relu_natCast_mul]
    next linear =>
      refine ⟨ξ, List.prefix_rfl, holds, sums.congr fun i lt => ?_⟩
      rw [run i (Nat.lt_of_lt_of_le lt short), Block.activate, if_neg linear]

theorem State.Holds.nodes (holds : state.Holds half ξ) {point : Layer} {layers : List Layer}
    {x : Nat → K} {value : Nat → Nat → K} {nodes : List Node} (start : point.Denotes half ξ x)
    (known : ∀ k, (layers.getD k default).Denotes half ξ (value k))
    (run : ∀ k (h : k < nodes.length), nodes[k].Holds x value (value (layers.length + k))) :
    ∃ ξ', (state.nodes half point nodes layers).1.Holds half ξ' ∧
      ∀ k, ((state.nodes half point nodes layers).2.getD k default).Denotes half ξ' (value k) := by
  induction nodes generalizing state ξ layers with
  | nil => exact ⟨ξ, holds, known⟩
  | cons node nodes ih =>
    have ⟨first, others⟩ := Nat.forall_lt_succ_left'.mp run
    have ⟨ξ', longer, holds, own⟩ := holds.node start known first
    refine ih holds (start.extend longer) (fun k => ?_) fun k lt => ?_
    · rw [List.getD_eq_getElem?_getD]
      rcases Nat.lt_trichotomy k layers.length with old | rfl | later
      · rw [List.getElem?_append_left old]; exact (known k).extend longer
      · rw [List.getElem?_concat_length]; exact own
      · rw [List.getElem?_eq_none (by simp; omega)]; exact Layer.denotes_default
    · rw [List.length_append, List.length_singleton, Nat.add_assoc, Nat.add_comm 1]
      exact others k lt

theorem atomFact_holds {last : Layer} {y : Nat → K} {atom : Atom} (known : last.Denotes half ξ y)
    (holds : atom.Holds y) : (atomFact last atom).Holds half ξ := by
  unfold atomFact
  split
  next form found =>
    obtain ⟨lt, rfl⟩ := List.getElem?_eq_some_iff.mp found
    have pos := OrderedRing.pos_natCast_of_pos (R := K) _ known.pos
    refine ⟨_, known.forms _ lt, OrderedRing.mul_nonneg (le_of_lt pos) (by grind [Atom.Holds]), ?_⟩
    exact fun strict => OrderedRing.mul_pos pos (by rwa [Atom.Holds, if_pos strict] at holds)
  next => exact Form.denotes_zero.fact (le_refl _)

theorem combine_holds {facts : List Fact} (holds : ∀ fact ∈ facts, fact.Holds half ξ)
    (combination : List (Nat × Nat)) : (combine facts combination).Holds half ξ := by
  induction combination with
  | nil => exact Form.denotes_zero.fact (le_refl _)
  | cons pair combination ih =>
    obtain ⟨index, multiplier⟩ := pair
    simp only [combine]
    split
    next fact found =>
      have ⟨y, first, nonneg, pos⟩ := holds fact (List.mem_of_getElem? found)
      have ⟨z, rest, _, pos'⟩ := ih
      have := OrderedRing.mul_nonneg (OrderedRing.natCast_nonneg (a := multiplier)) nonneg
      refine ⟨_, (first.natTimes multiplier).add rest, by grind, fun strict => ?_⟩
      simp only [Bool.or_eq_true, Bool.and_eq_true, Nat.blt_eq] at strict
      rcases strict with ⟨strict, used⟩ | strict
      · have := OrderedRing.mul_pos (OrderedRing.pos_natCast_of_pos _ used) (pos strict); grind
      · have := pos' strict; grind
    next => exact ih

theorem Fact.Holds.not_absurd {fact : Fact} (holds : fact.Holds half ξ) (cube : InCube ξ) :
    ¬ fact.absurd half ξ.length := by
  simp only [Fact.absurd, Bool.and_eq_true, Nat.blt_eq, decide_eq_true_eq, Bool.cond_eq_ite]
  intro ⟨small, negative⟩
  have ⟨z, known, nonneg, pos⟩ := holds
  have le := known.le_upper small cube
  split at negative
  next strict =>
    have := OrderedRing.nonpos_intCast_of_nonpos (R := K) _ (Int.le_of_lt_add_one (b := 0) negative)
    exact not_le_of_gt (pos strict) (le_trans le this)
  next => exact not_le_of_gt (OrderedRing.neg_intCast_of_neg _ negative) (le_trans nonneg le)

theorem Tree.not_refutes (holds : state.Holds half ξ) {facts : List Fact}
    (true_facts : ∀ fact ∈ facts, fact.Holds half ξ) (tree : Tree) :
    ¬ tree.refutes half state.lanes state.kinks facts := by
  induction tree generalizing facts with
  | leaf combination => exact holds.lanes ▸ (combine_holds true_facts combination).not_absurd holds.cube
  | split index off on ih_off ih_on =>
    rw [refutes]
    split
    next kink found =>
      intro both
      have ⟨left, right⟩ := Bool.and_eq_true_iff.mp both
      obtain ⟨t, g, input, output, rfl | rfl⟩ := holds.kinks kink (List.mem_of_getElem? found)
      · exact ih_off (List.forall_mem_cons.mpr ⟨output.neg.fact (by grind), true_facts⟩) left
      · exact ih_on (List.forall_mem_cons.mpr ⟨(input.add output.neg).fact (by grind), true_facts⟩) right
    next => nofun

/-- A query that the exact checker accepts is infeasible over every ordered field. -/
theorem check_sound {query : Query} {certificate : Certificate} (accepted : check query certificate = true) :
    query.Impossible := by
  intro K _ _ _ _ _ _ x value run atoms mem reached
  simp only [check, Bool.and_eq_true, Nat.beq_eq, List.all_eq_true] at accepted
  obtain ⟨i, lt, rfl⟩ := List.getElem_of_mem mem
  have refuted := accepted.2 _ (List.getElem_mem (n := i) (by rw [List.length_zip]; omega))
  rw [List.getElem_zip] at refuted
  have ⟨_, holds, start⟩ := point_sound (half := 2 ^ certificate.bits) run.inside
  have ⟨ξ, holds, known⟩ := holds.nodes (layers := []) (nodes := query.nodes) (value := value) start
    (fun _ => Layer.denotes_default) fun k lt => by simpa using run.nodes k lt
  exact Tree.not_refutes holds (List.forall_mem_append.mpr
    ⟨List.forall_mem_map.mpr fun atom mem => atomFact_holds (known _) (reached atom mem), holds.facts⟩)
    _ refuted

end Steering.Exact
