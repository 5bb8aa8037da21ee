import Steering.Theory.Values

/-!
# Monotonicity

A selective problem stays selective on a smaller box, for fewer strengths and with laxer thresholds.
-/

namespace Steering
open Lean.Grind Std

/-- Each interval of `small` lies in its counterpart in `large`. -/
def Box.Inside (small large : Box) : Prop :=
  small.length = large.length ∧ ∀ i < small.length,
    (large.getD i default).lower ≤ (small.getD i default).lower ∧
      (small.getD i default).upper ≤ (large.getD i default).upper

instance (small large : Box) : Decidable (small.Inside large) := by unfold Box.Inside; infer_instance

/-- `weak` claims no more than `strong`, about the same network and sites. -/
structure Problem.Weaker (weak strong : Problem) : Prop where
  /-- The network is the same. -/
  network : weak.network = strong.network := by rfl
  /-- So are the sites and directions. -/
  sites : weak.steers.map (·.sites) = strong.steers.map (·.sites) := by rfl
  /-- The box is no larger. -/
  box : weak.box.Inside strong.box := by decide +kernel
  /-- Nor are the ranges of strength. -/
  strengths : weak.strengths.Inside strong.strengths := by decide +kernel
  /-- The target is the same, with thresholds that are no higher. -/
  target : weak.target.toMargin = strong.target.toMargin ∧ weak.target.before ≤ strong.target.before ∧
    weak.target.after ≤ strong.target.after := by decide +kernel
  /-- Each guard is one of the others, with no tighter bound on its drift. -/
  guards : ∀ guard ∈ weak.guards, ∃ other ∈ strong.guards, guard.toMargin = other.toMargin ∧
    ∀ bound ∈ guard.maxDrift, ∃ tighter ∈ other.maxDrift, tighter ≤ bound := by decide +kernel

variable {K : Type} [Field K]

/-- A run reads the sites of the interventions, and not their ranges. -/
theorem intervene_congr {steers others : List Steer} (same : steers.map (·.sites) = others.map (·.sites))
    (α : List K) : intervene steers α = intervene others α := by
  have sites (steers : List Steer) (k : Nat) (h : List K) : intervene steers α k h =
      ((steers.map (·.sites)).zip α).foldl (init := h) fun h (sites, strength) =>
        sites.foldl (fun h site => if site.value = k then site.apply strength h else h) h := by
    rw [List.zip_map_left, List.foldl_map]; rfl
  funext k h
  rw [sites, sites, same]

variable [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- A point of the small box is a point of the large one. -/
theorem Box.Inside.contains {small large : Box} (inside : small.Inside large) {x : List K}
    (mem : small.Contains x) : large.Contains x := by
  refine ⟨mem.1.trans inside.1, fun i lt => ?_⟩
  have lt' := inside.1 ▸ lt
  have ⟨lower, upper⟩ := inside.2 i lt'
  rw [← List.getElem_eq_getD (h := lt), ← List.getElem_eq_getD (h := lt')] at lower upper
  exact ⟨le_trans (ofRat_le.mpr lower) (mem.2 i lt').1, le_trans (mem.2 i lt').2 (ofRat_le.mpr upper)⟩

/-- A smaller radius gives a smaller box. -/
theorem Box.around_inside (center : List Rat) {ε ρ : Rat} (le : ε ≤ ρ) :
    (around center ε).Inside (around center ρ) := by
  refine ⟨by simp [around], fun i lt => ?_⟩
  have lt : i < center.length := by simpa [around] using lt
  simp only [around, List.getD_eq_getElem?_getD, List.getElem?_map, List.getElem?_eq_getElem lt,
    Option.map_some, Option.getD_some]
  grind

/-- **Selectivity is monotone** in the box, the strengths, the thresholds and the guards. -/
theorem Problem.Selective.mono {weak strong : Problem} (selective : strong.Selective K)
    (weaker : weak.Weaker strong) : weak.Selective K := by
  classical
  have steered (α x : List K) : weak.steered α x = strong.steered α x := by
    rw [Problem.steered, weaker.network, intervene_congr weaker.sites]; rfl
  have ⟨target, before, after⟩ := weaker.target
  refine ⟨fun x mem => ?_, fun α x allowed mem => ?_, fun guard listed x mem => ?_,
    fun guard listed α x allowed mem => ?_, fun guard listed bound bounded α x allowed mem => ?_⟩
  all_goals replace mem := weaker.box.contains mem
  · rw [target, weaker.network]
    exact le_trans (selective.target_before x mem) (by rw [← ofRat_neg, ← ofRat_neg, ofRat_le]; grind)
  · rw [target, steered]
    exact le_trans (ofRat_le.mpr after) (selective.target_after α x (weaker.strengths.contains allowed) mem)
  all_goals have ⟨other, listed, same, drift⟩ := weaker.guards guard listed
  · rw [same, weaker.network]; exact selective.guard_before other listed x mem
  · rw [same, steered]; exact selective.guard_after other listed α x (weaker.strengths.contains allowed) mem
  · have ⟨tighter, bounded, le⟩ := drift bound bounded
    rw [same, steered, weaker.network]
    have ⟨low, high⟩ := selective.guard_drift other listed tighter bounded α x (weaker.strengths.contains allowed) mem
    exact ⟨le_trans (by rw [← ofRat_neg, ← ofRat_neg, ofRat_le]; exact Rat.neg_le_neg le) low,
      le_trans high (ofRat_le.mpr le)⟩

end Steering
