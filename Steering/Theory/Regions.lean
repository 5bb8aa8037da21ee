import Steering.Theory.Rows

/-!
# Regions

Where its activation pattern is fixed, a network is affine. The rows of its neurons are computed by
running it on rows, with each ReLU replaced by what the pattern says of it.
-/

namespace Steering
open Lean.Grind Std

/-- Which ReLUs are on. -/
structure Pattern where
  /-- A list for each value. Entries for values with no ReLU play no part. -/
  table : List (List Bool)
  deriving DecidableEq, Repr

/-- Is the ReLU of neuron `j` of value `k` on? -/
def Pattern.on (pattern : Pattern) (k j : Nat) : Bool := (pattern.table.getD k []).getD j false

instance : CoeFun Pattern fun _ => Nat → Nat → Bool := ⟨Pattern.on⟩

/-- `z ≥ 0` for a ReLU that is on, and `z ≤ 0` for one that is off. At zero it is both. -/
def HasSign {K : Type} [Field K] [LE K] (on : Bool) (z : K) : Prop := if on then 0 ≤ z else z ≤ 0

instance {K : Type} [Field K] [LE K] [DecidableLE K] (on : Bool) (z : K) : Decidable (HasSign on z) := by
  unfold HasSign; infer_instance

/-- `P k j z` holds for the argument `z` of each ReLU, which makes neuron `j` of value `k`. -/
def Network.EveryRelu {K : Type} [Field K] (network : Network) (value : Nat → Nat → K)
    (P : (k j : Nat) → K → Prop) : Prop :=
  ∀ k (h : k < network.blocks.length), network.blocks[k].rectified →
    ∀ j < network.blocks[k].width, P (k + 1) j (network.blocks[k].affine value j)

/-- The run on `x` has the activation pattern. -/
def Network.Follows {K : Type} [Field K] [LE K] [DecidableLE K] (network : Network) (pattern : Pattern)
    (edit : Nat → List K → List K) (x : List K) : Prop :=
  network.EveryRelu (network.neuron edit x) fun k j z => HasSign (pattern k j) z

instance {K : Type} [Field K] [LE K] [DecidableLE K] (network : Network) (pattern : Pattern)
    (edit : Nat → List K → List K) (x : List K) : Decidable (network.Follows pattern edit x) := by
  unfold Network.Follows Network.EveryRelu; infer_instance

/-- The pattern of the run on `x`, where a ReLU at zero counts as off. -/
def Network.patternAt (network : Network) (edit : Nat → List Rat → List Rat) (x : List Rat) : Pattern :=
  let values := network.values edit x
  ⟨[] :: network.blocks.map fun block => (List.range block.width).map fun i =>
    0 < block.affine (fun k j => (values.getD k []).getD j 0) i⟩

/-- An input and the edits of a run, as affine functions of some variables. -/
structure Chart where
  /-- The input. -/
  input : List Affine
  /-- What is done to each value. -/
  edit : Nat → List Affine → List Affine

/-- Where the `n` variables are `d`, the chart gives the input `x` and the edits `edit`. -/
structure Chart.Gives {K : Type} [Field K] (chart : Chart) (n : Nat) (d : Nat → K)
    (edit : Nat → List K → List K) (x : List K) : Prop where
  /-- The input agrees. -/
  input : x = chart.input.map (Affine.eval n d)
  /-- The edits agree. -/
  edit : ∀ k rows, edit k (rows.map (Affine.eval n d)) = (chart.edit k rows).map (Affine.eval n d)

/-- Neuron `i` before its ReLU, as a row. -/
def Block.row (block : Block) (earlier : List (List Affine)) (i : Nat) : Affine :=
  (Affine.total (block.terms.map fun term => .total ((List.range term.weights.columns).map fun j =>
    ((earlier.getD term.source []).getD j default).times (term.weights.entry i j)))).add
    { const := block.bias.getD i 0 }

/-- The block's value where `on` says which ReLUs are on. -/
def Block.rows (block : Block) (on : Nat → Bool) (earlier : List (List Affine)) : List Affine :=
  (List.range block.width).map fun i => if block.rectified && !on i then default else block.row earlier i

/-- All values on the region of the pattern. -/
def Network.rows (network : Network) (pattern : Pattern) (chart : Chart) : List (List Affine) :=
  network.blocks.foldl (init := [chart.edit 0 chart.input]) fun earlier block =>
    earlier ++ [chart.edit earlier.length (block.rows (pattern earlier.length) earlier)]

/-- The output on the region of the pattern. -/
def Network.outputRows (network : Network) (pattern : Pattern) (chart : Chart) : List Affine :=
  (network.rows pattern chart).getD network.blocks.length []

/-- The weak inequalities that cut out the region, one for each ReLU. -/
def Network.signRows (network : Network) (pattern : Pattern) (chart : Chart) : List Inequality :=
  let rows := network.rows pattern chart
  network.blocks.zipIdx.flatMap fun (block, k) =>
    if block.rectified then (List.range block.width).map fun j =>
      { toAffine := (block.row rows j).times (if pattern (k + 1) j then 1 else -1) }
    else []

/-- The margin has one rival or none, so it is linear in the output. -/
abbrev Margin.Linear (margin : Margin) : Prop := margin.against.length ≤ 1

/-- A linear margin, as a row. -/
def Margin.row (margin : Margin) (output : List Affine) : Affine :=
  match margin.against with
  | [] => (output.getD margin.label default).times margin.sign
  | rival :: _ => (output.getD margin.label default).sub (output.getD rival default)

/-- Each step of a fold that appends sees a prefix of the result. -/
private theorem foldl_append_step {α β : Type} (step : List α → β → α) (items : List β) (start : List α) :
    start <+: items.foldl (fun earlier item => earlier ++ [step earlier item]) start ∧
    ∀ k (h : k < items.length), ∃ earlier : List α, earlier.length = start.length + k ∧
      earlier ++ [step earlier items[k]] <+:
        items.foldl (fun earlier item => earlier ++ [step earlier item]) start := by
  induction items generalizing start with
  | nil => exact ⟨List.prefix_rfl, nofun⟩
  | cons item items ih =>
    have ⟨first, later⟩ := ih (start ++ [step start item])
    refine ⟨(List.prefix_append _ _).trans first, Nat.forall_lt_succ_left'.mpr ⟨⟨start, rfl, first⟩, ?_⟩⟩
    exact fun k h => (later k h).imp fun _ => And.imp_left fun length => by simp [length]; omega

variable {network : Network} {pattern : Pattern} {chart : Chart}

theorem Network.rows_zero : (network.rows pattern chart).getD 0 [] = chart.edit 0 chart.input := by
  obtain ⟨_, same⟩ := (foldl_append_step (fun earlier (block : Block) =>
    chart.edit earlier.length (block.rows (pattern earlier.length) earlier)) network.blocks
    [chart.edit 0 chart.input]).1
  rw [rows, ← same]; rfl

theorem Network.rows_succ (ok : network.wellFormed) {k : Nat} (h : k < network.blocks.length) :
    (network.rows pattern chart).getD (k + 1) [] =
      chart.edit (k + 1) (network.blocks[k].rows (pattern (k + 1)) (network.rows pattern chart)) := by
  obtain ⟨earlier, length, later, same⟩ := (foldl_append_step (fun earlier (block : Block) =>
    chart.edit earlier.length (block.rows (pattern earlier.length) earlier)) network.blocks
    [chart.edit 0 chart.input]).2 k h
  replace length : earlier.length = k + 1 := length.trans (Nat.add_comm 1 k)
  have reads : network.blocks[k].row (network.rows pattern chart) = network.blocks[k].row earlier := by
    funext i
    refine congrArg (Affine.add <| Affine.total ·) (List.map_congr_left fun term mem => ?_) |> (congrFun · _)
    have := source_le ok h mem
    rw [rows, ← same, List.append_assoc, List.getD_eq_getElem?_getD (i := term.source),
      List.getElem?_append_left (by omega), ← List.getD_eq_getElem?_getD]
  rw [Block.rows, reads, rows, ← same]
  simp [← length, Block.rows]

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]
  {n : Nat} {d : Nat → K} {edit : Nat → List K → List K} {x : List K}

theorem Block.eval_row (block : Block) (earlier : List (List Affine)) (i : Nat) :
    (block.row earlier i).eval n d =
      block.affine (fun k j => ((earlier.getD k []).getD j default).eval n d) i := by
  simp only [row, affine, Weights.apply, sum, Affine.eval_add, Affine.eval_const, Affine.eval_total, List.map_map,
    Function.comp_def, Affine.eval_times]

theorem Network.signRows_hold_iff :
    (∀ row ∈ network.signRows pattern chart, Positive row.strict (row.eval n d)) ↔
      ∀ k (h : k < network.blocks.length), network.blocks[k].rectified → ∀ j < network.blocks[k].width,
        HasSign (pattern (k + 1) j) ((network.blocks[k].row (network.rows pattern chart) j).eval n d) := by
  have sign (on : Bool) (row : Affine) :
      Positive false ((row.times (if on then 1 else -1)).eval n d) ↔ HasSign on (row.eval n d) := by
    cases on <;> simp only [Affine.eval_times, Positive, HasSign, Bool.false_eq_true, if_true, if_false,
      ofRat_neg, ofRat_one] <;> grind
  simp only [signRows, List.forall_mem_flatMap, Prod.forall, List.mk_mem_zipIdx_iff_getElem?,
    List.getElem?_eq_some_iff, List.mem_ite_nil_right, and_imp, ← sign]
  constructor
  · exact fun all k h relu j lt =>
      all _ k ⟨h, rfl⟩ _ relu (List.mem_map_of_mem (List.mem_range.mpr lt))
  · rintro all _ k ⟨h, rfl⟩ _ relu mem
    obtain ⟨j, lt, rfl⟩ := List.mem_map.mp mem
    exact all k h relu j (List.mem_range.mp lt)

variable [DecidableLE K]

theorem Margin.value_rows {margin : Margin} (linear : margin.Linear) (output : List Affine) :
    margin.value (output.map (Affine.eval n d)) = (margin.row output).eval n d := by
  obtain ⟨label, _ | ⟨rival, _ | _⟩, sign⟩ := margin
  · simp only [value, row, Affine.eval_times, Affine.getD_map_eval]
  · simp only [value, row, Affine.eval_sub, Affine.getD_map_eval, List.foldl_nil]
  · simp [Linear] at linear

/-- The run and its rows agree as long as either of them has the signs of the pattern. -/
private theorem agree (ok : network.wellFormed) (gives : chart.Gives n d edit x)
    (signs : network.Follows pattern edit x ∨
      ∀ row ∈ network.signRows pattern chart, Positive row.strict (row.eval n d)) (k : Nat) :
    (k ≤ network.blocks.length →
      network.value edit x k = ((network.rows pattern chart).getD k []).map (Affine.eval n d)) ∧
    ∀ (h : k < network.blocks.length) j, network.blocks[k].affine (network.neuron edit x) j =
      (network.blocks[k].row (network.rows pattern chart) j).eval n d := by
  induction k using Nat.strongRecOn with | _ k ih
  have own (h : k ≤ network.blocks.length) :
      network.value edit x k = ((network.rows pattern chart).getD k []).map (Affine.eval n d) := by
    cases k with
    | zero => rw [Network.value_zero, Network.rows_zero, gives.input, gives.edit]
    | succ k =>
      rw [Network.value_succ ok h, Network.rows_succ ok h, ← gives.edit, Block.rows, List.map_map]
      refine congrArg _ (List.map_congr_left fun j mem => ?_)
      have sum := (ih k k.lt_succ_self).2 h j
      rw [Function.comp_apply, Block.activate]
      cases rectified : network.blocks[k].rectified
      · exact sum
      have sign : HasSign (pattern (k + 1) j) (network.blocks[k].affine (network.neuron edit x) j) :=
        signs.elim (· k h rectified j (List.mem_range.mp mem))
          (sum ▸ Network.signRows_hold_iff.mp · k h rectified j (List.mem_range.mp mem))
      rw [apply_ite (Affine.eval n d), ← sum, Affine.eval_default]
      generalize network.blocks[k].affine (network.neuron edit x) j = z at sign
      clear ih signs sum
      unfold HasSign at sign
      grind [relu]
  refine ⟨own, fun h j => ?_⟩
  rw [Block.eval_row]
  refine congrFun (Block.affine_congr fun term mem => funext fun i => ?_) j
  rw [Network.neuron, ← Affine.getD_map_eval]
  rcases Nat.lt_or_eq_of_le (Network.source_le ok h mem) with earlier | same
  · rw [(ih _ earlier).1 (by omega)]
  · rw [same, own (Nat.le_of_lt h)]

/-- On the region, each neuron's sum is its row. -/
theorem Network.Follows.affine_eq (follows : network.Follows pattern edit x) (ok : network.wellFormed)
    (gives : chart.Gives n d edit x) {k : Nat} (h : k < network.blocks.length) (j : Nat) :
    network.blocks[k].affine (network.neuron edit x) j =
      (network.blocks[k].row (network.rows pattern chart) j).eval n d :=
  (agree ok gives (.inl follows) k).2 h j

/-- **A region is a polyhedron**: the run has the pattern iff its sign rows hold. -/
theorem Network.follows_iff (ok : network.wellFormed) (gives : chart.Gives n d edit x) :
    network.Follows pattern edit x ↔
      ∀ row ∈ network.signRows pattern chart, Positive row.strict (row.eval n d) :=
  ⟨fun follows => signRows_hold_iff.mpr fun k h relu j lt =>
      follows.affine_eq ok gives h j ▸ follows k h relu j lt,
    fun signs k h relu j lt =>
      (agree ok gives (.inr signs) k).2 h j ▸ signRows_hold_iff.mp signs k h relu j lt⟩

/-- **The region lemma**: where the pattern is fixed, the output is affine. -/
theorem Network.Follows.evalWith_eq (follows : network.Follows pattern edit x) (ok : network.wellFormed)
    (gives : chart.Gives n d edit x) :
    network.evalWith edit x = (network.outputRows pattern chart).map (Affine.eval n d) :=
  evalWith_eq_value.trans ((agree ok gives (.inl follows) _).1 (Nat.le_refl _))

/-- So is each linear margin. -/
theorem Network.Follows.margin_eq (follows : network.Follows pattern edit x) (ok : network.wellFormed)
    (gives : chart.Gives n d edit x) {margin : Margin} (linear : margin.Linear) :
    margin.value (network.evalWith edit x) = (margin.row (network.outputRows pattern chart)).eval n d := by
  rw [follows.evalWith_eq ok gives, Margin.value_rows linear]

end Steering
