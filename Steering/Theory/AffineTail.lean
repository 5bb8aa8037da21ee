import Steering.Theory.Values

/-!
# Affine tails

With no ReLU after the site, the effect of adding a vector does not depend on the input.
-/

namespace Steering
open Lean.Grind

/-- No block after value `k` has a ReLU. -/
def Network.AffineAfter (network : Network) (k : Nat) : Prop :=
  ∀ j (h : j < network.blocks.length), k ≤ j → network.blocks[j].rectified = false

variable {K : Type} [Field K]

/-- A block's sum maps differences of values linearly, since its bias cancels. -/
theorem Block.affine_sub_scale {block : Block} {α : K} {a b c d : Nat → Nat → K}
    (h : ∀ term ∈ block.terms, ∀ j,
      a term.source j - b term.source j = α * (c term.source j - d term.source j)) (i : Nat) :
    block.affine a i - block.affine b i = α * (block.affine c i - block.affine d i) := by
  simp only [affine]
  generalize block.terms = terms at h
  induction terms with
  | nil => simp only [List.map_nil]; grind
  | cons term terms ih =>
    have rest := ih fun t mem => h t (.tail _ mem)
    have first : term.weights.apply (a term.source) i - term.weights.apply (b term.source) i =
        α * (term.weights.apply (c term.source) i - term.weights.apply (d term.source) i) := by
      simp only [Weights.apply, ← sum_sub, ← sum_mul_left]
      exact sum_congr fun j _ => by have := h term (.head _) j; grind
    simp only [List.map_cons, List.sum_cons]
    grind

variable [LE K] [DecidableLE K]

/-- **With an affine tail, steering has one effect on every input**: at `x` and strength `α`, each
output moves by `α` times what it does at any other input `x′` and strength 1. -/
theorem Network.effect_of_affineAfter {network : Network} (ok : network.wellFormed) {site : Site}
    (adds : site.edit = .add) (tail : network.AffineAfter site.value) (range : Interval) (α : K)
    {x x' : List K} (fits : x.length = x'.length) (i : Nat) :
    let steered (α : K) := network.evalWith (intervene [⟨[site], range⟩] [α])
    (steered α x).getD i 0 - (network.eval x).getD i 0 =
      α * ((steered 1 x').getD i 0 - (network.eval x').getD i 0) := by
  let edit (α : K) := intervene [⟨[site], range⟩] [α]
  let effect (α : K) (x : List K) (k i : Nat) :=
    network.neuron (edit α) x k i - network.neuron (fun _ h => h) x k i
  suffices all : ∀ k ≤ network.blocks.length, ∀ i, effect α x k i = α * effect 1 x' k i by
    simp only [eval, evalWith_eq_value]; exact all _ (Nat.le_refl _) i
  -- Up to the site, both runs feed the edit the same vector.
  have head (k i : Nat) (h h' : List K) (same : h.length = h'.length) :
      (edit α k h).getD i 0 - h.getD i 0 = α * ((edit 1 k h').getD i 0 - h'.getD i 0) := by
    simp only [edit, intervene_single, Site.apply, adds]
    split
    · simp only [getD_map_range]; grind
    · grind
  intro k
  induction k using Nat.strongRecOn with | _ k ih
  intro h i
  cases k with
  | zero => simp only [effect, neuron, value_zero]; exact head 0 i x x' fits
  | succ k =>
    by_cases late : site.value ≤ k
    · have unedited (α : K) (v : List K) : edit α (k + 1) v = v := if_neg (by omega)
      simp only [effect, neuron_succ ok h (unedited _), neuron_succ (edit := fun _ h => h) ok h fun _ => rfl,
        Block.activate, tail k h late, Bool.false_eq_true, if_false]
      split
      · exact Block.affine_sub_scale (fun term mem => have := source_le ok h mem
          ih _ (by omega) (by omega)) i
      · grind
    · have before (α : K) (x : List K) : network.blocks[k].affine (network.neuron (edit α) x) =
          network.blocks[k].affine (network.neuron (fun _ h => h) x) :=
        Block.affine_congr fun term mem => by
          have := source_le ok h mem
          unfold neuron
          rw [value_congr (edit := edit α) (other := fun _ h => h) ok (by omega) fun j _ =>
            funext fun _ => if_neg (by omega)]
      simp only [effect]
      rw [neuron, neuron, neuron, neuron]
      simp only [value_succ ok h, before]
      exact head _ i _ _ (by simp)

end Steering
