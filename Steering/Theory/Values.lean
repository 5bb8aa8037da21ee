import Steering.Spec.Problem
import Steering.Theory.Field

/-!
# The values of a run, one at a time

`Network.values` is a fold. These lemmas give each value in terms of earlier ones, so that a proof
about any depth is a strong induction on the number of the value.
-/

namespace Steering
open Lean.Grind

/-- An entry of a tabulated vector. -/
theorem getD_map_range {α : Type} (n : Nat) (f : Nat → α) (i : Nat) (default : α) :
    ((List.range n).map f).getD i default = if i < n then f i else default := by
  split <;> simp [*]

/-- Induction that adds elements at the end, as a network adds blocks. -/
theorem list_snoc_induction {α : Type} {P : List α → Prop} (nil : P [])
    (snoc : ∀ xs x, P xs → P (xs ++ [x])) (xs : List α) : P xs := by
  rw [← xs.reverse_reverse]
  induction xs.reverse with
  | nil => exact nil
  | cons x rest ih => rw [List.reverse_cons]; exact snoc _ _ ih

/-- Well-formedness, one term at a time. -/
theorem Network.wellFormed_iff {network : Network} : network.wellFormed ↔
    ∀ k (h : k < network.blocks.length), ∀ term ∈ network.blocks[k].terms,
      term.source ≤ k ∧ term.weights.wellFormed ∧ term.weights.height = network.blocks[k].width ∧
        term.weights.columns = network.widths.getD term.source 0 := by
  simp only [wellFormed, List.all_eq_true, Prod.forall, List.mk_mem_zipIdx_iff_getElem?,
    List.getElem?_eq_some_iff, Bool.and_eq_true, decide_eq_true_eq, beq_iff_eq, and_assoc]
  exact ⟨fun ok k h => ok _ k ⟨h, rfl⟩, fun ok _ k ⟨h, same⟩ => same ▸ ok k h⟩

/-- A block reads only earlier values. -/
theorem Network.source_le {network : Network} (ok : network.wellFormed) {k : Nat}
    (h : k < network.blocks.length) {term : Term} (mem : term ∈ network.blocks[k].terms) :
    term.source ≤ k :=
  (wellFormed_iff.mp ok k h term mem).1

/-- The output is the value after the last block. -/
theorem Network.outputs_eq (network : Network) :
    network.outputs = network.widths.getD network.blocks.length 0 := by
  simp [outputs, widths, List.getLast?_eq_getElem?]

variable {K : Type} [Field K]

/-- A block depends only on the values that it reads. -/
theorem Block.affine_congr {block : Block} {value other : Nat → Nat → K}
    (same : ∀ term ∈ block.terms, value term.source = other term.source) :
    block.affine value = block.affine other := by
  funext i
  exact congrArg (List.sum · + _) (List.map_congr_left fun term mem => by rw [same term mem])

/-- Steering keeps a value's length. -/
@[simp] theorem Site.length_apply (site : Site) (α : K) (h : List K) :
    (site.apply α h).length = h.length := by
  simp [Site.apply]

/-- The edit made by one site. -/
theorem intervene_single (site : Site) (range : Interval) (α : K) (k : Nat) (h : List K) :
    intervene [⟨[site], range⟩] [α] k h = if site.value = k then site.apply α h else h := rfl

/-- Several sites keep a value's length too. -/
@[simp] theorem length_intervene (steers : List Steer) (α : List K) (k : Nat) (h : List K) :
    (intervene steers α k h).length = h.length :=
  List.foldlRecOn (motive := fun result : List K => result.length = h.length) _ _ rfl fun _ same _ _ =>
    List.foldlRecOn (motive := fun result : List K => result.length = h.length) _ _ same
      fun _ same _ _ => by split <;> simp [same]

/-- A value at which there is no site is left alone. -/
theorem intervene_of_no_site {steers : List Steer} {k : Nat}
    (none : ∀ steer ∈ steers, ∀ site ∈ steer.sites, site.value ≠ k) (α h : List K) :
    intervene steers α k h = h :=
  List.foldlRecOn (motive := (· = h)) _ _ rfl fun _ same pair mem =>
    List.foldlRecOn (motive := (· = h)) _ _ same fun _ same site inside => by
      rw [if_neg (none pair.1 (List.of_mem_zip (b := pair.2) mem).1 site inside), same]

variable [LE K] [DecidableLE K]

/-- Value `k` of the run on `x`, after its edit. -/
def Network.value (network : Network) (edit : Nat → List K → List K) (x : List K) (k : Nat) :
    List K :=
  (network.values edit x).getD k []

/-- Entry `j` of value `k`. -/
def Network.neuron (network : Network) (edit : Nat → List K → List K) (x : List K) (k j : Nat) : K :=
  (network.value edit x k).getD j 0

variable {network : Network} {edit : Nat → List K → List K} {x : List K}

/-- One more block gives one more value. -/
theorem Network.values_snoc (inputs : Nat) (blocks : List Block) (block : Block) :
    values ⟨inputs, blocks ++ [block]⟩ edit x = values ⟨inputs, blocks⟩ edit x ++
      [edit (values ⟨inputs, blocks⟩ edit x).length (block.eval (values ⟨inputs, blocks⟩ edit x))] := by
  simp only [values, List.foldl_append, List.foldl_cons, List.foldl_nil]

/-- A run has one value for the input, and one for each block. -/
@[simp] theorem Network.length_values : (network.values edit x).length = network.blocks.length + 1 := by
  obtain ⟨inputs, blocks⟩ := network
  induction blocks using list_snoc_induction with
  | nil => rfl
  | snoc blocks block ih => simpa [values_snoc] using ih

/-- The output is the last value. -/
theorem Network.evalWith_eq_value :
    network.evalWith edit x = network.value edit x network.blocks.length := by
  simp [evalWith, value, List.getLast?_eq_getElem?]

/-- Later blocks do not change earlier values. -/
theorem Network.value_append (inputs : Nat) (blocks later : List Block) {k : Nat}
    (h : k ≤ blocks.length) : value ⟨inputs, blocks ++ later⟩ edit x k = value ⟨inputs, blocks⟩ edit x k := by
  induction later using list_snoc_induction with
  | nil => rw [List.append_nil]
  | snoc later block ih =>
    rw [← ih, ← List.append_assoc, value, value, values_snoc, List.getD_eq_getElem?_getD,
      List.getElem?_append_left (by simp; omega), List.getD_eq_getElem?_getD]

/-- Value 0 is the edited input. -/
theorem Network.value_zero : network.value edit x 0 = edit 0 x :=
  value_append network.inputs [] network.blocks (Nat.le_refl 0)

/-- Block `k` computes value `k + 1` from the run's own values. -/
theorem Network.value_succ (ok : network.wellFormed) {k : Nat} (h : k < network.blocks.length) :
    network.value edit x (k + 1) = edit (k + 1) ((List.range network.blocks[k].width).map fun i =>
      network.blocks[k].activate (network.blocks[k].affine (network.neuron edit x) i)) := by
  have take (n j : Nat) (le : j ≤ n) (bound : n ≤ network.blocks.length) :
      network.value edit x j = value ⟨network.inputs, network.blocks.take n⟩ edit x j := by
    rw [← value_append _ (network.blocks.take n) (network.blocks.drop n) (by simp; omega), List.take_append_drop]
  have short : (values ⟨network.inputs, network.blocks.take k⟩ edit x).length = k + 1 := by
    simp; omega
  rw [take (k + 1) _ (Nat.le_refl _) h, List.take_succ_eq_append_getElem h, value, values_snoc,
    List.getD_eq_getElem?_getD, List.getElem?_append_right (by omega), short, Nat.sub_self,
    Block.eval, Block.affine_congr (other := network.neuron edit x)]
  · rfl
  · intro term mem
    funext j
    rw [neuron, take k _ (source_le ok h mem) (Nat.le_of_lt h), value]

/-- Where block `k` is not edited, each neuron is its activated sum. -/
theorem Network.neuron_succ (ok : network.wellFormed) {k : Nat} (h : k < network.blocks.length)
    (unedited : ∀ v, edit (k + 1) v = v) (i : Nat) :
    network.neuron edit x (k + 1) i = if i < network.blocks[k].width then
      network.blocks[k].activate (network.blocks[k].affine (network.neuron edit x) i) else 0 := by
  rw [neuron, value_succ ok h, unedited, getD_map_range]

/-- Each value has the width that the network declares. -/
theorem Network.length_value (ok : network.wellFormed) (keeps : ∀ k v, (edit k v).length = v.length)
    (fits : x.length = network.inputs) {k : Nat} (h : k ≤ network.blocks.length) :
    (network.value edit x k).length = network.widths.getD k 0 := by
  cases k with
  | zero => rw [value_zero, keeps, fits]; rfl
  | succ k => simp [value_succ ok h, keeps, widths, List.getElem?_eq_getElem h]

/-- Two runs on one input agree until their edits differ. -/
theorem Network.value_congr (ok : network.wellFormed) {other : Nat → List K → List K} {k : Nat}
    (h : k ≤ network.blocks.length) (same : ∀ j ≤ k, edit j = other j) :
    network.value edit x k = network.value other x k := by
  induction k using Nat.strongRecOn with | _ k ih
  cases k with
  | zero => rw [value_zero, value_zero, same 0 (Nat.le_refl 0)]
  | succ k =>
    rw [value_succ ok h, value_succ ok h, same _ (Nat.le_refl _),
      Block.affine_congr (other := network.neuron other x) fun term mem => ?_]
    have := source_le ok h mem
    unfold neuron
    rw [ih _ (by omega) (by omega) fun j _ => same j (by omega)]

end Steering
