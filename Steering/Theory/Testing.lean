import Steering.Theory.Cast

/-!
# No finite test set settles the claim

Three ReLUs make a tent that is zero outside a short interval. Placed between the tests, it changes
none of them, and it can be tall enough to flip a guard. The argument is known: Certified
Mechanistic Edits (https://github.com/nugltv/cme) makes it for the removal of a skill.
-/

namespace Steering
open Lean.Grind Std

/-- The number of ReLUs. -/
def Network.reluCount (network : Network) : Nat :=
  ((network.blocks.filter (·.rectified)).map (·.width)).sum

/-- Three ReLUs on input `i`, which set in at `middle - half`, `middle` and `middle + half`. -/
def Block.tent (inputs i : Nat) (middle half : Rat) : Block where
  terms := [⟨0, .dense (List.replicate 3 ((List.range inputs).map fun j => if j = i then 1 else 0))⟩]
  bias := [half - middle, -middle, -half - middle]
  rectified := true

/-- Copies value `last`, and adds `slope j` times the tent in the next value to its entry `j`. -/
def Block.addTent (last outputs : Nat) (slope : Nat → Rat) : Block where
  terms := [⟨last, .diagonal (List.replicate outputs 1)⟩,
    ⟨last + 1, .dense ((List.range outputs).map fun j => [slope j, -(2 * slope j), slope j])⟩]
  bias := List.replicate outputs 0
  rectified := false

/-- The network with `slope j` times a tent over input `i` added to each output `j`. -/
def Network.withTent (network : Network) (i : Nat) (middle half : Rat) (slope : Nat → Rat) : Network where
  inputs := network.inputs
  blocks := network.blocks ++
    [.tent network.inputs i middle half, .addTent network.blocks.length network.outputs slope]

section
variable {network : Network} {i : Nat} {middle half : Rat} {slope : Nat → Rat}

/-- The tent adds two values. -/
theorem Network.widths_withTent :
    (network.withTent i middle half slope).widths = network.widths ++ [3, network.outputs] := by
  simp [withTent, widths, Block.width, Block.tent, Block.addTent]

/-- The tent keeps the number of outputs. -/
theorem Network.outputs_withTent : (network.withTent i middle half slope).outputs = network.outputs := by
  rw [outputs, widths_withTent]; simp

/-- There is one value for the input, and one for each block. -/
theorem Network.length_widths : network.widths.length = network.blocks.length + 1 := by simp [widths]

/-- The tent's matrices have the right shapes. -/
theorem Network.wellFormed_withTent (ok : network.wellFormed) (some : 0 < network.outputs) :
    (network.withTent i middle half slope).wellFormed := by
  have old (k : Nat) (h : k ≤ network.blocks.length) :
      (network.widths ++ [3, network.outputs]).getD k 0 = network.widths.getD k 0 := by
    simp only [List.getD_eq_getElem?_getD]
    rw [List.getElem?_append_left (by rw [length_widths]; omega)]
  have new : (network.widths ++ [3, network.outputs]).getD (network.blocks.length + 1) 0 = 3 := by
    simp [← length_widths]
  rw [wellFormed, widths_withTent, withTent, List.zipIdx_append, List.all_append, Bool.and_eq_true]
  constructor
  · simp only [wellFormed, List.all_eq_true, Bool.and_eq_true, decide_eq_true_eq] at ok ⊢
    intro pair mem term reads
    have := List.snd_lt_of_mem_zipIdx mem
    have fine := ok pair mem term reads
    rwa [old _ (by omega)]
  · have first : network.widths.getD 0 0 = network.inputs := rfl
    obtain ⟨n, size⟩ := Nat.exists_eq_succ_of_ne_zero (Nat.ne_of_gt some)
    simp only [List.zipIdx, List.all, Block.tent, Block.addTent, old _ (Nat.zero_le _),
      old _ (Nat.le_refl _), new, first, ← outputs_eq]
    simp [Weights.wellFormed, Weights.height, Weights.columns, Block.width, size, List.range_succ_eq_map]

end

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- Between any two rationals lies a rational interval that misses a given finite set. -/
theorem exists_gap (points : List K) {lower upper : Rat} (wide : lower < upper) :
    ∃ middle half : Rat, 0 < half ∧ lower ≤ middle - half ∧ middle + half ≤ upper ∧
      ∀ z ∈ points, z ≤ ofRat (middle - half) ∨ ofRat (middle + half) ≤ z := by
  induction points generalizing lower upper with
  | nil => exact ⟨(lower + upper) / 2, (upper - lower) / 2, by grind⟩
  | cons z points ih =>
    rcases le_total (a := z) (b := ofRat ((lower + upper) / 2)) with below | above
    · obtain ⟨middle, half, pos, low, high, misses⟩ := @ih ((lower + upper) / 2) upper (by grind)
      exact ⟨middle, half, pos, by grind, high,
        List.forall_mem_cons.mpr ⟨.inl (le_trans below (ofRat_le.mpr low)), misses⟩⟩
    · obtain ⟨middle, half, pos, low, high, misses⟩ := @ih lower ((lower + upper) / 2) (by grind)
      exact ⟨middle, half, pos, low, by grind,
        List.forall_mem_cons.mpr ⟨.inr (le_trans (ofRat_le.mpr high) above), misses⟩⟩

section
variable [DecidableLE K] {network : Network} {i : Nat} {middle half : Rat} {slope : Nat → Rat}

/-- Rises with slope 1 from `middle - half`, and is back at zero from `middle + half` on. -/
def tent (middle half : Rat) (z : K) : K :=
  relu (z - ofRat (middle - half)) - 2 * relu (z - ofRat middle) + relu (z - ofRat (middle + half))

/-- Each output gains its multiple of the tent. -/
theorem Network.evalWith_withTent (ok : network.wellFormed) (some : 0 < network.outputs)
    (input : i < network.inputs) {edit : Nat → List K → List K}
    (unedited : ∀ k > network.blocks.length, ∀ h, edit k h = h) (x : List K) :
    (network.withTent i middle half slope).evalWith edit x = (List.range network.outputs).map fun j =>
      (network.evalWith edit x).getD j 0 + ofRat (slope j) * tent middle half ((edit 0 x).getD i 0) := by
  have ok' := wellFormed_withTent (i := i) (middle := middle) (half := half) (slope := slope) ok some
  generalize tented : network.withTent i middle half slope = other at ok'
  have blocks : other.blocks = network.blocks ++
      [.tent network.inputs i middle half, .addTent network.blocks.length network.outputs slope] := by
    rw [← tented, withTent]
  have length : other.blocks.length = network.blocks.length + 1 + 1 := by simp [blocks]
  have old : other.value edit x network.blocks.length = network.evalWith edit x := by
    rw [← tented, evalWith_eq_value]; exact value_append _ _ _ (Nat.le_refl _)
  have kink (j : Nat) (three : j < 3) : other.neuron edit x (network.blocks.length + 1) j =
      relu ((edit 0 x).getD i 0 + ofRat ([half - middle, -middle, -half - middle].getD j 0)) := by
    rw [neuron_succ ok' (by omega) (unedited _ (by omega)),
      show other.blocks[network.blocks.length] = .tent network.inputs i middle half by simp [blocks]]
    have row (r : List Rat) : (List.replicate 3 r).getD j [] = r := by simp [three, -List.reduceReplicate]
    simp only [Block.tent, Block.width, List.length, three, if_true, Block.activate, Block.affine, List.map,
      List.sum_cons, List.sum_nil, Semiring.add_zero, Weights.apply, Weights.entry, row, getD_map_range]
    rw [sum_eq_single (k := i)]
    · simp only [input, if_true, ofRat_one, Semiring.one_mul, neuron, value_zero]
    · simpa [Weights.columns]
    · exact fun k _ ne => by simp only [ne, if_false, ite_self, ofRat_zero, Semiring.zero_mul]
  rw [evalWith_eq_value, length, value_succ ok' (by omega), unedited _ (by omega),
    show other.blocks[network.blocks.length + 1] = .addTent network.blocks.length network.outputs slope by
      simp [blocks]]
  simp only [Block.addTent, Block.width, List.length_replicate]
  refine List.map_congr_left fun j mem => ?_
  have bound := List.mem_range.mp mem
  have columns : (Weights.dense ((List.range network.outputs).map fun j =>
      [slope j, -(2 * slope j), slope j])).columns = 3 := by
    simp [Weights.columns, List.head?_range, Nat.ne_of_gt some]
  have copies (q : Rat) : (List.replicate network.outputs q).getD j 0 = q := by simp [bound]
  simp only [Block.activate, Block.affine, List.map, List.sum_cons, List.sum_nil, Weights.apply, columns,
    Weights.entry, getD_map_range, bound, if_true, sum_succ, sum_zero, copies]
  rw [sum_eq_single (k := j)]
  rotate_left
  · simpa [Weights.columns]
  · exact fun k _ ne => by simp only [ne.symm, if_false, ofRat_zero, Semiring.zero_mul]
  rw [kink 0 (by omega), kink 1 (by omega), kink 2 (by omega), neuron, old]
  simp only [List.getD_cons_zero, List.getD_cons_succ, if_true, ofRat_one, ofRat_zero, tent, ofRat_neg,
    ofRat_sub, ofRat_add, show 2 * slope j = slope j + slope j by grind, Bool.false_eq_true, if_false]
  grind

/-- Off the tent, nothing changes. -/
theorem Network.evalWith_withTent_of_outside (ok : network.wellFormed) (some : 0 < network.outputs)
    (input : i < network.inputs) (pos : 0 < half) {edit : Nat → List K → List K}
    (unedited : ∀ k > network.blocks.length, ∀ h, edit k h = h) (keeps : ∀ k h, (edit k h).length = h.length)
    {x : List K} (fits : x.length = network.inputs)
    (outside : (edit 0 x).getD i 0 ≤ ofRat (middle - half) ∨ ofRat (middle + half) ≤ (edit 0 x).getD i 0) :
    (network.withTent i middle half slope).evalWith edit x = network.evalWith edit x := by
  have flat : tent middle half ((edit 0 x).getD i 0) = 0 := by
    have := ofRat_pos (K := K) pos
    generalize (edit 0 x).getD i 0 = z at outside
    simp only [tent, ofRat_add, ofRat_sub, relu] at outside ⊢
    grind
  have length : (network.evalWith edit x).length = network.outputs := by
    rw [evalWith_eq_value, length_value ok keeps fits (Nat.le_refl _), outputs_eq]
  rw [evalWith_withTent ok some input unedited, flat]
  exact List.ext_getElem (by simp [length]) fun j _ h => by simp [h, Semiring.mul_zero, Semiring.add_zero]

end

/-- Moving only the label's output, by a suitable amount, takes a margin down to zero. -/
theorem Margin.exists_flip {margin : Margin} {outputs : Nat} (ok : margin.wellFormed outputs) (y : List Rat) :
    ∃ change : Rat, margin.value ((List.range outputs).map fun j =>
      y.getD j 0 + if j = margin.label then change else 0) ≤ 0 := by
  simp only [wellFormed, Bool.and_eq_true, decide_eq_true_eq] at ok
  obtain ⟨⟨label, rivals⟩, _⟩ := ok
  simp only [value, getD_map_range, label, if_true]
  cases against : margin.against with
  | nil => exact ⟨-y.getD margin.label 0, by grind⟩
  | cons first others =>
    have : first < outputs ∧ first ≠ margin.label := by grind
    exact ⟨y.getD first 0 - y.getD margin.label 0,
      List.foldlRecOn (motive := (· ≤ (0 : Rat))) _ _ (by grind) fun _ _ _ _ => by grind⟩

/-- A problem has a well-formed guard. -/
theorem Problem.exists_guard (problem : Problem) :
    ∃ guard ∈ problem.guards, guard.wellFormed problem.network.outputs := by
  have ok := problem.guards_ok
  simp only [Bool.and_eq_true, List.all_eq_true] at ok
  obtain ⟨guard, mem⟩ := List.exists_mem_of_ne_nil problem.guards (by simpa using ok.1)
  exact ⟨guard, mem, (ok.2 guard mem).1⟩

/-- A problem's network has an output. -/
theorem Problem.outputs_pos (problem : Problem) : 0 < problem.network.outputs := by
  obtain ⟨_, _, ok⟩ := problem.exists_guard
  simp only [Margin.wellFormed, Bool.and_eq_true, decide_eq_true_eq] at ok
  omega

/-- Every site is a value of the network. -/
theorem Problem.site_lt_length (problem : Problem) {steer : Steer} (mem : steer ∈ problem.steers)
    {site : Site} (inside : site ∈ steer.sites) : site.value < problem.network.widths.length := by
  have ok := problem.steers_ok
  simp only [Bool.and_eq_true, List.all_eq_true, Site.wellFormed, beq_iff_eq] at ok
  exact (List.getElem?_eq_some_iff.mp ((ok.2 steer mem).1.2 site inside).1).1

/-- The same claim, about the network with a tent. -/
def Problem.withTent (problem : Problem) (i : Nat) (middle half : Rat) (slope : Nat → Rat) : Problem :=
  { problem with
    network := problem.network.withTent i middle half slope
    network_ok := Network.wellFormed_withTent problem.network_ok problem.outputs_pos
    steers_ok := by
      have ok := problem.steers_ok
      simp only [Bool.and_eq_true, List.all_eq_true, Site.wellFormed, Network.widths_withTent] at ok ⊢
      refine ⟨ok.1, fun steer mem => ⟨⟨(ok.2 steer mem).1.1, fun site inside => ?_⟩, (ok.2 steer mem).2⟩⟩
      rw [List.getElem?_append_left (problem.site_lt_length mem inside)]
      exact (ok.2 steer mem).1.2 site inside
    target_ok := by rw [Network.outputs_withTent]; exact problem.target_ok
    guards_ok := by rw [Network.outputs_withTent]; exact problem.guards_ok }

open Classical in
/-- A tent whose peak is in the box can be made tall enough to flip a guard there. -/
theorem Problem.exists_withTent_not_selective (problem : Problem) {i : Nat} (input : i < problem.network.inputs)
    {peak : List Rat} (inside : problem.box.Contains peak) {half : Rat} (pos : 0 < half) :
    ∃ slope, ¬ (problem.withTent i (peak.getD i 0) half slope).Selective K := by
  obtain ⟨guard, guarded, ok⟩ := problem.exists_guard
  obtain ⟨change, flips⟩ := Margin.exists_flip ok (problem.network.eval peak)
  refine ⟨fun j => (if j = guard.label then change else 0) / half, fun selective => ?_⟩
  have holds := selective.guard_before guard guarded _ (Box.contains_ofRat inside)
  have top (z : Rat) : tent z half z = half := by
    clear holds selective flips; simp only [tent, ofRat_rat, relu]; grind
  rw [Network.eval_ofRat, Margin.value_ofRat, ← ofRat_zero, ofRat_lt, Network.eval, withTent,
    Network.evalWith_withTent problem.network_ok problem.outputs_pos input fun _ _ _ => rfl] at holds
  simp only [top, ofRat_rat, Rat.div_mul_cancel (Rat.ne_of_gt pos)] at holds
  exact Rat.not_le.mpr holds flips

/-- A box has a rational point with any given coordinate in its range. -/
theorem Box.exists_point_through {box : Box} (ok : box.wellFormed) {i : Nat} (bound : i < box.length)
    {z : Rat} (low : box[i].lower ≤ z) (high : z ≤ box[i].upper) :
    ∃ x : List Rat, box.Contains x ∧ x.getD i 0 = z := by
  refine ⟨(box.map (·.lower)).set i z, ⟨by simp, fun j h => ?_⟩, by simp [bound]⟩
  have ordered := decide_eq_true_iff.mp (List.all_eq_true.mp ok _ (List.getElem_mem h))
  by_cases same : i = j
  · subst same; simp [Interval.Contains, h, low, high]
  · simp [Interval.Contains, h, same, ordered]

/-- **Testing cannot certify.** Take a box that is not a point, and finitely many tests, each a list of
strengths and an input. Some network with three more ReLUs gives the same outputs on every test, with
and without steering, and is not selective on the box. -/
theorem Problem.exists_agrees_not_selective [DecidableLE K] (problem : Problem)
    (wide : ∃ range ∈ problem.box, range.lower < range.upper) (tests : List (List K × List K)) :
    ∃ other : Problem, other.box = problem.box ∧ other.steers = problem.steers ∧
      other.target = problem.target ∧ other.guards = problem.guards ∧
      other.network.reluCount = problem.network.reluCount + 3 ∧
      (∀ α x, (α, x) ∈ tests → x.length = problem.network.inputs →
        other.network.eval x = problem.network.eval x ∧ other.steered α x = problem.steered α x) ∧
      ¬ other.Selective K := by
  obtain ⟨_, mem, wide⟩ := wide
  obtain ⟨i, bound, rfl⟩ := List.getElem_of_mem mem
  obtain ⟨middle, half, pos, low, high, misses⟩ := exists_gap
    (tests.flatMap fun (α, x) => [x.getD i 0, (intervene problem.steers α 0 x).getD i 0]) wide
  have ⟨size, ordered⟩ := Bool.and_eq_true_iff.mp problem.box_ok
  have input : i < problem.network.inputs := beq_iff_eq.mp size ▸ bound
  obtain ⟨peak, inside, rfl⟩ := Box.exists_point_through ordered bound (z := middle)
    (by grind only) (by grind only)
  obtain ⟨slope, fails⟩ := problem.exists_withTent_not_selective (K := K) input inside pos
  refine ⟨problem.withTent i _ half slope, rfl, rfl, rfl, rfl, ?_, fun α x test fits => ?_, fails⟩
  · simp [Network.reluCount, withTent, Network.withTent, Block.tent, Block.addTent, Block.width]
  · have outside (z) (mem) := misses z (List.mem_flatMap.mpr ⟨_, test, mem⟩)
    exact ⟨Network.evalWith_withTent_of_outside problem.network_ok problem.outputs_pos input pos
        (fun _ _ _ => rfl) (fun _ _ => rfl) fits (outside _ (.head _)),
      Network.evalWith_withTent_of_outside problem.network_ok problem.outputs_pos input pos
        (fun k late => intervene_of_no_site (fun _ mem _ inside => by
          have := problem.site_lt_length mem inside; rw [Network.length_widths] at this; omega) α)
        (length_intervene _ α) fits (outside _ (.tail _ (.head _)))⟩

end Steering
