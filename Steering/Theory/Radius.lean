import Steering.Theory.Monotone
import Steering.Theory.Regions

/-!
# The radius of a region

With one activation pattern before steering and another after it, each neuron's sign and each margin
is a row `c + a·(x - center)`. The patterns are fixed and the steering is selective on a box exactly
when every row fits it. All of this runs, in exact rationals.
-/

namespace Steering
open Lean.Grind Std

/-- `Site.apply` on rows. Every kind of edit is affine. -/
def Site.rows (site : Site) (strength : Rat) (h : List Affine) : List Affine :=
  let α := site.weight * strength
  let v (i : Nat) := site.direction.getD i 0
  let along := (Affine.total ((List.range h.length).map fun i => (h.getD i default).times (v i))).times
    (1 / sum h.length fun i => v i * v i)
  (List.range h.length).map fun i =>
    match site.edit with
    | .add => (h.getD i default).add { const := α * v i }
    | .rotate cos sin => ((h.getD i default).times cos).add { const := (sin + α) * v i }
    | .ablate => (h.getD i default).sub (along.times (v i))
    | .clamp => ((h.getD i default).sub (along.times (v i))).add { const := α * v i }

/-- The run with these interventions at their least strengths, in the variables `x - center`. -/
def Chart.around (center : List Rat) (steers : List Steer) : Chart where
  input := (List.range center.length).map fun j => .coordinate (center.getD j 0) j
  edit k h := steers.foldl (init := h) fun h steer =>
    steer.sites.foldl (fun h site => if site.value = k then site.rows steer.strength.lower h else h) h

/-- The middle of each interval. -/
def Box.center (box : Box) : List Rat := box.map fun range => (range.lower + range.upper) / 2

namespace Problem
variable (problem : Problem) (center : List Rat) (before after : Pattern)

/-- The least strength of each intervention. -/
def leastStrengths (K : Type) [Field K] : List K := problem.steers.map (ofRat ·.strength.lower)

/-- The box is a ball, each strength is one number, and each margin has at most one rival. -/
def Centred (ε : Rat) : Prop :=
  0 ≤ ε ∧ problem.box = .around center ε ∧
    (∀ steer ∈ problem.steers, steer.strength.upper = steer.strength.lower) ∧
    problem.target.Linear ∧ ∀ guard ∈ problem.guards, guard.Linear

instance (ε : Rat) : Decidable (problem.Centred center ε) := by unfold Centred; infer_instance

/-- The rows that fix the two patterns. -/
def patternRows : List Inequality :=
  problem.network.signRows before (.around center []) ++
    problem.network.signRows after (.around center problem.steers)

/-- The conditions of `Selective` as rows, where the patterns are fixed. Those of guards are strict. -/
def marginRows : List Inequality :=
  let plain := problem.network.outputRows before (.around center [])
  let steered := problem.network.outputRows after (.around center problem.steers)
  ⟨Affine.sub { const := -problem.target.before } (problem.target.row plain), false⟩ ::
  ⟨(problem.target.row steered).sub { const := problem.target.after }, false⟩ ::
  problem.guards.flatMap fun guard =>
    let drift := (guard.row steered).sub (guard.row plain)
    ⟨guard.row plain, true⟩ :: ⟨guard.row steered, true⟩ :: guard.maxDrift.toList.flatMap fun bound =>
      [⟨drift.add { const := bound }, false⟩, ⟨Affine.sub { const := bound } drift, false⟩]

/-- All rows, for the two patterns. -/
def rows : List Inequality := problem.patternRows center before after ++ problem.marginRows center before after

/-- The pattern at `center` without steering. -/
def patternBefore : Pattern := problem.network.patternAt (fun _ h => h) center

/-- The pattern at `center` with steering. -/
def patternAfter : Pattern :=
  problem.network.patternAt (intervene problem.steers (problem.leastStrengths Rat)) center

/-- All rows, for the two patterns at `center`. -/
def regionRows : List Inequality :=
  problem.rows center (problem.patternBefore center) (problem.patternAfter center)

/-- `min cᵢ / ‖aᵢ‖₁`: how far from `center` the patterns and the conditions there are sure to last.
It is `none` if no row depends on the input. The problem's own box plays no part. -/
def regionRadius : Option Rat := Steering.regionRadius center.length (problem.regionRows center)

/-- Is the problem selective because every row fits its box? -/
def byRegion : Bool :=
  let center := problem.box.center
  let ε := (problem.box.headD default).upper - center.headD 0
  problem.Centred center ε ∧ ∀ row ∈ problem.regionRows center, row.Fits center.length ε

open Classical in
/-- On the whole box, the network has the pattern `before` without steering and `after` with it. -/
def PatternsFixed (K : Type) [Field K] [LE K] : Prop :=
  ∀ x : List K, problem.box.Contains x → problem.network.Follows before (fun _ h => h) x ∧
    problem.network.Follows after (intervene problem.steers (problem.leastStrengths K)) x

end Problem

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- An edit of rows is the edit of their values. -/
theorem Site.apply_rows (site : Site) (α : Rat) (h : List Affine) (n : Nat) (d : Nat → K) :
    site.apply (ofRat α) (h.map (Affine.eval n d)) = (site.rows α h).map (Affine.eval n d) := by
  simp only [apply, rows, List.map_map, List.length_map, Affine.getD_map_eval]
  refine List.map_congr_left fun i _ => ?_
  have total : (Affine.total ((List.range h.length).map fun i =>
      (h.getD i default).times (site.direction.getD i 0))).eval n d =
      sum h.length fun i => (h.getD i default).eval n d * ofRat (site.direction.getD i 0) := by
    simp only [Affine.eval_total, List.map_map, Function.comp_def, Affine.eval_times, sum,
      CommSemiring.mul_comm (ofRat _ : K)]
  cases site.edit <;>
    simp only [Function.comp, Affine.eval_add, Affine.eval_sub, Affine.eval_times, Affine.eval_const, total,
      ofRat_add, ofRat_mul, ofRat_div, ofRat_one, ofRat_sum, Field.div_eq_mul_inv (α := K)] <;> grind only

/-- The chart around `center` describes the run on any input of that length. -/
theorem Chart.around_gives {center : List Rat} (steers : List Steer) {x : List K}
    (fits : x.length = center.length) : (around center steers).Gives center.length (displacement center x)
      (intervene steers (steers.map (ofRat ·.strength.lower))) x := by
  constructor
  · refine List.ext_getElem (by simpa [around] using fits) fun j lt _ => ?_
    simp only [around, List.getElem_map, List.getElem_range]
    rw [Affine.eval_coordinate _ (fits ▸ lt), displacement, ← List.getElem_eq_getD (h := lt),
      Semiring.add_comm, AddCommGroup.sub_add_cancel]
  · intro k rows
    rw [intervene, ← List.map_prod_left_eq_zip, List.foldl_map]
    refine List.foldl_hom _ fun h steer => List.foldl_hom _ fun h site => ?_
    split
    · exact site.apply_rows ..
    · rfl

namespace Problem
open Classical
variable {problem : Problem} {center : List Rat} {before after : Pattern} {ε : Rat} {x : List K}

/-- Every row holds at `x`. -/
private def Hold (center : List Rat) (rows : List Inequality) (x : List K) : Prop :=
  ∀ row ∈ rows, Positive row.strict (row.eval center.length (displacement center x))

private theorem hold_iff_fit {rows : List Inequality} (nonneg : 0 ≤ ε) :
    (∀ x : List K, (Box.around center ε).Contains x → Hold center rows x) ↔
      ∀ row ∈ rows, row.Fits center.length ε :=
  ⟨fun hold row mem => (row.holds_iff_fits center nonneg).mp fun x inside => hold x inside row mem,
    fun fit x inside row mem => (row.holds_iff_fits center nonneg).mpr (fit row mem) x inside⟩

/-- The conditions of `Selective` at one input and the least strengths. -/
private def SelectiveAt (problem : Problem) (x : List K) : Prop :=
  let plain := problem.network.eval x
  let steered := problem.steered (problem.leastStrengths K) x
  problem.target.value plain ≤ -ofRat problem.target.before ∧
    ofRat problem.target.after ≤ problem.target.value steered ∧
    ∀ guard ∈ problem.guards, 0 < guard.value plain ∧ 0 < guard.value steered ∧
      ∀ bound ∈ guard.maxDrift, Within (guard.value steered - guard.value plain) (ofRat bound)

omit [LawfulOrderLT K] [OrderedRing K] in
private theorem selective_iff_at (centred : problem.Centred center ε) :
    problem.Selective K ↔ ∀ x : List K, (Box.around center ε).Contains x → SelectiveAt problem x := by
  have only {α : List K} : problem.strengths.Contains α ↔ α = problem.leastStrengths K := by
    simp only [Box.Contains, strengths, leastStrengths, List.ext_getElem_iff, List.length_map,
      List.getElem_map, Interval.Contains]
    refine and_congr_right fun same => forall_congr' fun i => ?_
    by_cases lt : i < problem.steers.length
    · simp only [lt, same, forall_prop_of_true trivial, centred.2.2.1 _ (List.getElem_mem lt)]
      rw [← List.getElem_eq_getD (h := same ▸ lt)]
      exact ⟨fun ⟨low, high⟩ => le_antisymm high low, fun same => ⟨le_of_eq same.symm, le_of_eq same⟩⟩
    · simp only [lt, forall_false, implies_true]
  rw [← centred.2.1]
  constructor
  · exact fun all x mem => ⟨all.target_before x mem, all.target_after _ x (only.mpr rfl) mem,
      fun guard listed => ⟨all.guard_before guard listed x mem, all.guard_after guard listed _ x (only.mpr rfl) mem,
        fun bound bounded => all.guard_drift guard listed bound bounded _ x (only.mpr rfl) mem⟩⟩
  · exact fun all => ⟨fun x mem => (all x mem).1, fun _ x allowed mem => only.mp allowed ▸ (all x mem).2.1,
      fun guard listed x mem => ((all x mem).2.2 guard listed).1,
      fun guard listed _ x allowed mem => only.mp allowed ▸ ((all x mem).2.2 guard listed).2.1,
      fun guard listed bound bounded _ x allowed mem =>
        only.mp allowed ▸ ((all x mem).2.2 guard listed).2.2 bound bounded⟩

private theorem follows_iff_hold (fits : x.length = center.length) :
    problem.network.Follows before (fun _ h => h) x ∧
      problem.network.Follows after (intervene problem.steers (problem.leastStrengths K)) x ↔
    Hold center (problem.patternRows center before after) x := by
  rw [Hold, patternRows, List.forall_mem_append]
  exact and_congr (Network.follows_iff problem.network_ok (Chart.around_gives [] fits))
    (Network.follows_iff problem.network_ok (Chart.around_gives problem.steers fits))

private theorem at_iff_hold (centred : problem.Centred center ε) (fits : x.length = center.length)
    (signs : Hold center (problem.patternRows center before after) x) :
    SelectiveAt problem x ↔ Hold center (problem.marginRows center before after) x := by
  have ⟨first, second⟩ := (follows_iff_hold fits).mpr signs
  have plain {margin} := first.margin_eq (margin := margin) problem.network_ok (Chart.around_gives [] fits)
  have steered {margin} :=
    second.margin_eq (margin := margin) problem.network_ok (Chart.around_gives problem.steers fits)
  have ⟨_, _, _, target, guards⟩ := centred
  simp only [SelectiveAt, Hold, marginRows, List.forall_mem_cons, List.forall_mem_flatMap, Option.mem_toList,
    Positive, if_true, Bool.false_eq_true, if_false, Affine.eval_sub, Affine.eval_add, Affine.eval_const,
    Network.eval, Problem.steered, plain target, steered target, ofRat_neg, OrderedAdd.sub_nonneg_iff]
  refine and_congr_right fun _ => and_congr_right fun _ => forall₂_congr fun guard listed => ?_
  rw [plain (guards guard listed), steered (guards guard listed)]
  refine and_congr_right fun _ => and_congr_right fun _ => forall₂_congr fun bound _ => ?_
  simp only [List.not_mem_nil, false_imp_iff, implies_true, and_true, Within]
  exact and_congr_left fun _ => by
    rw [← OrderedAdd.sub_nonneg_iff, Ring.sub_eq_add_neg, AddCommGroup.neg_neg, Semiring.add_comm]

/-- The patterns are fixed on the box iff their rows fit it. -/
theorem patternsFixed_iff (centred : problem.Centred center ε) : problem.PatternsFixed before after K ↔
    ∀ row ∈ problem.patternRows center before after, row.Fits center.length ε := by
  rw [← hold_iff_fit (K := K) centred.1, PatternsFixed, centred.2.1]
  exact forall₂_congr fun x mem => follows_iff_hold (Box.contains_around.mp mem).1

/-- Where the patterns are fixed, the steering is selective iff the rows of the margins fit. -/
theorem selective_iff_marginRows (centred : problem.Centred center ε)
    (fixed : ∀ row ∈ problem.patternRows center before after, row.Fits center.length ε) :
    problem.Selective K ↔ ∀ row ∈ problem.marginRows center before after, row.Fits center.length ε := by
  rw [← hold_iff_fit (K := K) centred.1] at fixed ⊢
  rw [selective_iff_at centred]
  exact forall₂_congr fun x mem => at_iff_hold centred (Box.contains_around.mp mem).1 (fixed x mem)

/-- **The region condition.** The two patterns are fixed and the steering is selective on the box iff
`ε ‖aᵢ‖₁ ≤ cᵢ` for every row, strictly for the guards. -/
theorem fixed_and_selective_iff (centred : problem.Centred center ε) :
    problem.PatternsFixed before after K ∧ problem.Selective K ↔
      ∀ row ∈ problem.rows center before after, row.Fits center.length ε := by
  rw [rows, List.forall_mem_append, patternsFixed_iff centred]
  exact and_congr_right (selective_iff_marginRows centred)

/-- The region condition as a proof method: `selective_of_byRegion (by decide +kernel)`. -/
theorem selective_of_byRegion (accepted : problem.byRegion) : problem.Selective K :=
  have ⟨centred, fit⟩ := decide_eq_true_iff.mp accepted
  ((fixed_and_selective_iff centred).mpr fit).2

/-- `ε` is below the region's radius, or equal to it with no guard binding there. -/
def WithinRegionRadius (problem : Problem) (center : List Rat) (ε : Rat) : Prop :=
  ∀ radius, problem.regionRadius center = some radius → ε < radius ∨
    ε = radius ∧ ∀ row ∈ problem.regionRows center, row.strict → row.Fits center.length radius

/-- **The radius of the region.** If the steering works at the centre, then the patterns there last and
it is selective up to `min cᵢ / ‖aᵢ‖₁`: a supremum, which is not attained when a guard binds. -/
theorem fixed_and_selective_iff_radius (centred : problem.Centred center ε)
    (works : ∀ row ∈ problem.regionRows center, row.Fits center.length 0) :
    problem.PatternsFixed (problem.patternBefore center) (problem.patternAfter center) K ∧ problem.Selective K ↔
      problem.WithinRegionRadius center ε :=
  (fixed_and_selective_iff centred).trans (fits_iff_regionRadius works ε)

/-- At some radius `ρ` the patterns at `center` still last, and a margin has already failed. -/
def MarginBindsFirst (problem : Problem) (center : List Rat) (ρ : Rat) : Prop :=
  let (before, after) := (problem.patternBefore center, problem.patternAfter center)
  0 ≤ ρ ∧ (∀ row ∈ problem.patternRows center before after, row.Fits center.length ρ) ∧
    ¬ ∀ row ∈ problem.marginRows center before after, row.Fits center.length ρ

instance (ρ : Rat) : Decidable (problem.MarginBindsFirst center ρ) := by
  unfold MarginBindsFirst; infer_instance

/-- **When a margin binds first, the region's radius is the true one**: no larger box is selective,
whatever patterns it meets. -/
theorem selective_iff_radius {ρ : Rat} (centred : problem.Centred center ε)
    (works : ∀ row ∈ problem.regionRows center, row.Fits center.length 0)
    (binds : problem.MarginBindsFirst center ρ) : problem.Selective K ↔ problem.WithinRegionRadius center ε := by
  rw [← fixed_and_selective_iff_radius (K := K) centred works, iff_and_self, patternsFixed_iff centred]
  have ⟨nonneg, fixed, fails⟩ := binds
  intro selective row mem
  refine (fixed row mem).mono ((Rat.le_total (a := ε) (b := ρ)).resolve_right fun larger => fails ?_)
  rw [← hold_iff_fit (K := K) nonneg] at fixed ⊢
  exact fun x inside => (at_iff_hold centred (Box.contains_around.mp inside).1 (fixed x inside)).mp
    ((selective_iff_at centred).mp selective x ((Box.around_inside center larger).contains inside))

end Problem
end Steering
