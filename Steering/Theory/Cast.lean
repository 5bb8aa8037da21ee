import Steering.Theory.Values

/-!
# Rational runs

On a rational input a network computes the same numbers in every ordered field. So a margin can be
evaluated over `Rat`, where it runs, and used anywhere.
-/

namespace Steering
open Lean.Grind Std

variable {K : Type} [Field K]

theorem getD_map_ofRat (h : List Rat) (i : Nat) : (h.map ofRat).getD i (0 : K) = ofRat (h.getD i 0) := by
  rw [← ofRat_zero]; simp [-ofRat_zero]

variable [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem Box.contains_ofRat {box : Box} {x : List Rat} (inside : box.Contains x) :
    box.Contains (x.map ofRat : List K) :=
  ⟨by simpa using inside.1, fun i h => by
    simpa only [Interval.Contains, getD_map_ofRat, ofRat_le, ofRat_rat] using inside.2 i h⟩

theorem Block.affine_ofRat (block : Block) (value : Nat → Nat → Rat) (i : Nat) :
    block.affine (fun k j => ofRat (value k j)) i = (ofRat (block.affine value i) : K) := by
  simp only [affine, ofRat_add, ofRat_rat]
  congr 1
  induction block.terms with
  | nil => exact ofRat_zero.symm
  | cons term terms ih =>
    rw [List.map_cons, List.sum_cons, ih]
    simp only [List.map_cons, List.sum_cons, ofRat_add, Weights.apply, ofRat_sum, ofRat_mul, ofRat_rat]

theorem Site.apply_ofRat (site : Site) (α : Rat) (h : List Rat) :
    site.apply (ofRat α : K) (h.map ofRat) = (site.apply α h).map ofRat := by
  simp only [apply, List.map_map, List.length_map, getD_map_ofRat, ofRat_rat]
  refine List.map_congr_left fun i _ => ?_
  cases site.edit <;>
    simp only [Function.comp, ofRat_add, ofRat_sub, ofRat_mul, ofRat_div, ofRat_sum]

theorem intervene_ofRat (steers : List Steer) (α : List Rat) (k : Nat) (h : List Rat) :
    intervene steers (α.map ofRat : List K) k (h.map ofRat) = (intervene steers α k h).map ofRat := by
  rw [intervene, List.zip_map_right, List.foldl_map]
  refine List.foldl_hom _ fun h pair => List.foldl_hom _ fun h site => ?_
  split
  · exact site.apply_ofRat _ _
  · rfl

variable [DecidableLE K]

theorem ofRat_relu (z : Rat) : (ofRat (relu z) : K) = relu (ofRat z) := by
  simp only [relu, ← ofRat_zero (K := K), ofRat_le, apply_ite ofRat]

theorem Block.eval_ofRat (block : Block) (earlier : List (List Rat)) :
    block.eval (earlier.map (List.map ofRat)) = ((block.eval earlier).map ofRat : List K) := by
  have read (k j : Nat) : ((earlier.map (List.map ofRat)).getD k []).getD j (0 : K) =
      ofRat ((earlier.getD k []).getD j 0) := by
    rw [← getD_map_ofRat]; congr 1; rw [← List.map_nil (f := ofRat)]; simp [-List.map_nil]
  simp only [eval, read, affine_ofRat, List.map_map, Function.comp_def, activate, apply_ite ofRat,
    ofRat_relu]

theorem Network.evalWith_ofRat (network : Network) {edit : Nat → List K → List K}
    {exact : Nat → List Rat → List Rat} (agree : ∀ k h, edit k (h.map ofRat) = (exact k h).map ofRat)
    (x : List Rat) : network.evalWith edit (x.map ofRat) = (network.evalWith exact x).map ofRat := by
  have all : network.values edit (x.map ofRat) = (network.values exact x).map (List.map ofRat) := by
    rw [values, agree]
    refine List.foldl_hom (List.map (List.map ofRat)) (init := [exact 0 x]) fun earlier block => ?_
    simp only [Block.eval_ofRat, agree, List.length_map, List.map_append, List.map]
  rw [evalWith, all]
  exact List.getLastD_map (a := [])

theorem Network.eval_ofRat (network : Network) (x : List Rat) :
    network.eval (x.map ofRat : List K) = (network.eval x).map ofRat :=
  network.evalWith_ofRat (edit := fun _ h => h) (exact := fun _ h => h) (fun _ _ => rfl) x

theorem Problem.steered_ofRat (problem : Problem) (α x : List Rat) :
    problem.steered (α.map ofRat : List K) (x.map ofRat) = (problem.steered α x).map ofRat :=
  problem.network.evalWith_ofRat (intervene_ofRat _ α) x

theorem Margin.value_ofRat (margin : Margin) (y : List Rat) :
    margin.value (y.map ofRat : List K) = ofRat (margin.value y) := by
  simp only [value, getD_map_ofRat, ← ofRat_sub, ofRat_rat]
  split
  · exact (ofRat_mul _ _).symm
  · exact List.foldl_hom ofRat fun least rival => by simp only [ofRat_le, apply_ite ofRat]

end Steering
