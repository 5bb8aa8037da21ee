import Steering.Examples.Unfold
import Steering.Theory.Curvature

/-!
# One kink

A network whose hidden state is `(content, style)`, so that both are linearly readable, and whose
guard has a single ReLU. It makes the curvature limit tight, and it has limits on strength that
differ tenfold between two inputs.
-/

namespace Steering.Examples
open Lean.Grind Std

/-- The outputs are `content`, `style - 1/100` and the guard `m - s · relu (style - content)`. Style is
steered from 0, at the given content. -/
def kink (m s content strength : Rat) : Problem where
  network := {
    inputs := 2
    blocks := [
      { terms := [⟨0, .dense [[-1, 1]]⟩], bias := [0], rectified := true },
      { terms := [⟨0, .dense [[1, 0], [0, 1], [0, 0]]⟩, ⟨1, .dense [[0], [0], [-s]]⟩],
        bias := [0, -1/100, m], rectified := false }] }
  box := [⟨content, content⟩, ⟨0, 0⟩]
  steers := [.add 0 [0, 1] strength]
  target := { label := 1, before := 1/100, after := 1/100 }
  guards := [{ label := 2 }]
  network_ok := rfl
  box_ok := by simp [Box.wellFormed]
  steers_ok := by simp [Steer.add, Site.wellFormed, Network.widths]
  target_ok := by simp [Margin.wellFormed, Network.outputs, Network.widths, Block.width]; decide +kernel
  guards_ok := rfl

variable {K : Type} [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

section
variable [DecidableLE K] {m s content strength : Rat}

/-- Steering moves the style readout by exactly `α`, and the content readout not at all. -/
theorem kink_steered (α c t : K) : (kink m s content strength).steered [α] [c, t] =
    [c, t + α - 1 / 100, ofRat m - ofRat s * relu (t + α - c)] := by
  unfold_network [kink]; grind

/-- The outputs without steering. -/
theorem kink_eval (c t : K) : (kink m s content strength).network.eval [c, t] =
    [c, t - 1 / 100, ofRat m - ofRat s * relu (t - c)] := by
  unfold_network [kink]; grind

/-- At content `a > 0` the guard's curvature is `s / (2 a)`, and no less. -/
theorem kink_curvature_iff {a κ : K} (slope : 0 ≤ s) (distance : 0 < a) :
    (kink m s content strength).CurvatureLE { label := 2 } [a, 0] κ ↔ ofRat s ≤ 2 * a * κ := by
  rw [← kink_within_iff (ofRat_nonneg slope) distance]
  refine forall_congr' fun α => imp_congr_right fun _ => Eq.to_iff (congrArg (Within · _) ?_)
  rw [kink_steered, kink_eval, show relu (0 - a) = 0 by grind [relu]]
  unfold_network [Within]; grind

/-- **The curvature limit is tight for ReLU networks.** Whenever `κ α² ≥ 2 m`, some network has guard
margin `m` and curvature `κ` at an input of its box, and loses the guard there at strength `α`. -/
theorem curvature_limit_tight {κ m α : Rat} (curved : 0 < κ) (pos : 0 < α) (large : 2 * m ≤ κ * α ^ 2) :
    ∃ problem : Problem, ∃ guard ∈ problem.guards, ∃ x : List K, problem.box.Contains x ∧
      guard.value (problem.network.eval x) = ofRat m ∧ problem.CurvatureLE guard.toMargin x (ofRat κ) ∧
      guard.value (problem.steered [ofRat α] x) ≤ 0 := by
  obtain ⟨a, rfl⟩ : ∃ a, α = a + a := ⟨α / 2, by grind⟩
  have distance := ofRat_pos (K := K) (show 0 < a by grind)
  have := (ofRat_le (K := K)).mpr (show m ≤ κ * (a + a) * a by grind)
  simp only [ofRat_mul, ofRat_add] at this
  refine ⟨kink m (κ * (a + a)) a (a + a), _, .head _, [ofRat a, 0], ?_, ?_, ?_, ?_⟩
  · exact contains_two.mpr ⟨_, _, rfl, by simp [Interval.Contains]⟩
  · rw [kink_eval, show relu (0 - ofRat a : K) = 0 by grind [relu]]; unfold_network [Within]; grind
  · rw [kink_curvature_iff (Rat.le_of_lt (Rat.mul_pos curved pos)) distance, ofRat_mul, ofRat_add]; grind
  · rw [kink_steered, ofRat_add, show relu (0 + (ofRat a + ofRat a) - ofRat a : K) = ofRat a by grind [relu]]
    unfold_network [ofRat_mul]; grind

end

open Classical in
/-- With guard `1/100 - relu (style - content)`, the limit on strength is `content + 1/100`. -/
theorem kink_selective_iff {content α : Rat} (nonneg : 0 ≤ content) :
    (kink (1/100) 1 content α).Selective K ↔ 1/50 ≤ α ∧ α < content + 1/100 := by
  have only {x : List K} : (kink (1/100) 1 content α).box.Contains x ↔ x = [ofRat content, 0] := by
    simp only [kink, contains_two, Interval.Contains, ofRat_zero]; grind
  have fixed {β : List K} : (kink (1/100) 1 content α).strengths.Contains β ↔ β = [ofRat α] := by
    simp only [kink, Problem.strengths, Steer.add, List.map, contains_one, Interval.Contains]; grind
  have := ofRat_nonneg (K := K) nonneg
  rw [← ofRat_le (K := K), ← ofRat_lt (K := K)]
  constructor
  · intro selective
    have flips := selective.target_after _ _ (fixed.mpr rfl) (only.mpr rfl)
    have holds := selective.guard_after _ (.head _) _ _ (fixed.mpr rfl) (only.mpr rfl)
    rw [kink_steered] at flips holds
    clear only fixed selective
    revert flips holds
    unfold_network [kink]; grind [relu]
  · simp only [ofRat_add, ofRat_div, ofRat_numeral]
    intro ⟨enough, small⟩
    refine ⟨fun x inside => ?_, fun β x allowed inside => ?_, List.forall_mem_singleton.mpr fun x inside => ?_,
      List.forall_mem_singleton.mpr fun β x allowed inside => ?_, List.forall_mem_singleton.mpr nofun⟩
    all_goals
      first | rw [fixed.mp allowed, only.mp inside, kink_steered] | rw [only.mp inside, kink_eval]
      clear only fixed inside
      unfold_network [kink]; grind only [relu]

/-- **Tenfold limits without entanglement.** In one network, along one direction that leaves content
untouched, steering is selective up to 0.3 at content 0.29, and only up to 0.03 at content 0.02. -/
theorem cross_domain_limits (α : Rat) :
    ((kink (1/100) 1 (29/100) α).Selective K ↔ 1/50 ≤ α ∧ α < 3/10) ∧
      ((kink (1/100) 1 (2/100) α).Selective K ↔ 1/50 ≤ α ∧ α < 3/100) := by
  rw [kink_selective_iff (by decide +kernel), kink_selective_iff (by decide +kernel)]
  grind

end Steering.Examples
