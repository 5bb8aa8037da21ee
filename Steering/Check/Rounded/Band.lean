import Steering.Check.Query
import Steering.Packed.Kernel

/-!
# Bands of a block

The kernel keeps every number that it computes until a theorem ends. So the sums of a large block are
computed a band of neurons at a time, each in a theorem of its own.
-/

namespace Steering
open Lean.Grind Packed

/-- Is it a literal for trained weights? -/
def Weights.isPacked : Weights → Bool
  | .packed .. => true
  | _ => false

/-- Up to `height` rows of packed weights, from number `first` on. -/
def Weights.band (first height : Nat) : Weights → Weights
  | .packed columns bits denominator rows => .packed columns bits denominator (slice rows first height)
  | weights => weights

/-- Up to `height` neurons of the block, from number `first` on. Fails unless all its weights are packed. -/
def Block.band (block : Block) (first height : Nat) : Option Block :=
  bif block.terms.all (·.weights.isPacked) then
    some ⟨block.terms.map fun term => ⟨term.source, term.weights.band first height⟩,
      slice block.bias first height, block.rectified⟩
  else none

theorem Weights.band_same {weights : Weights} (packed : weights.isPacked = true) (first : Nat) {height i : Nat}
    (inside : i < height) : (weights.band first height).columns = weights.columns ∧
      ∀ j, (weights.band first height).entry i j = weights.entry (first + i) j := by
  cases weights <;> simp_all [isPacked, band, slice_eq, columns, entry]

/-- A band computes its part of the block. -/
theorem Block.band_holds {K : Type} [Field K] [LE K] {block part : Block} {first height : Nat}
    {tolerance : Option Tolerance} {x own : Nat → K} {value : Nat → Nat → K}
    (made : block.band first height = some part) (holds : (Node.block block tolerance).Holds x value own) :
    (Node.block part tolerance).Holds x value fun i => own (first + i) := by
  classical
  simp only [band, slice_eq, Bool.cond_eq_ite, Option.ite_none_right_eq_some, Option.some.injEq, List.all_eq_true] at made
  obtain ⟨packed, made⟩ := made
  have same (i) (hi : i < part.width) : first + i < block.width ∧ part.rectified = block.rectified ∧
      part.affine value i = block.affine value (first + i) ∧
      part.magnitude value i = block.magnitude value (first + i) := by
    subst made
    simp only [width, List.length_take, List.length_drop] at hi ⊢
    have inside : i < height := by omega
    have bias : ((block.bias.drop first).take height).getD i 0 = block.bias.getD (first + i) 0 := by simp [inside]
    simp only [affine, magnitude, bias, List.map_map, true_and]
    refine ⟨by omega, ?_, ?_⟩ <;> refine congrArg (List.sum · + _) (List.map_congr_left fun term mem => ?_) <;>
      simp only [Function.comp, Weights.apply, Weights.band_same (packed term mem) first inside]
  cases tolerance <;> intro i hi <;> simpa only [activate, (same i hi).2] using holds _ (same i hi).1

end Steering
