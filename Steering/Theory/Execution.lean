import Steering.Spec.Execution
import Steering.Theory.Values

/-!
# The exact run is an execution

So a claim about all executions is never vacuous, and implies the claim about exact arithmetic.
-/

namespace Steering
open Lean.Grind Std

theorem mem_sitesAt {steers : List Steer} {k : Nat} {site : Site × Nat} (mem : site ∈ sitesAt steers k) :
    site.1.value = k ∧ ∃ h : site.2 < steers.length, site.1 ∈ steers[site.2].sites := by
  simp only [sitesAt, List.mem_flatMap, List.mem_map, List.mem_filter, Prod.exists,
    List.mk_mem_zipIdx_iff_getElem?, List.getElem?_eq_some_iff, beq_iff_eq] at mem
  obtain ⟨_, _, ⟨h, rfl⟩, _, ⟨inside, here⟩, rfl⟩ := mem
  exact ⟨here, h, inside⟩

variable {K : Type} [Field K]

theorem intervene_eq_foldl {steers : List Steer} {α : List K} (fits : α.length = steers.length) (k : Nat)
    (h : List K) : intervene steers α k h =
      (sitesAt steers k).foldl (fun h site => site.1.apply (α.getD site.2 0) h) h := by
  have : steers.zip α = steers.zipIdx.map fun steer => (steer.1, α.getD steer.2 0) := by
    apply List.ext_getElem (by simp [fits])
    intro i h _
    simp [List.getElem?_eq_getElem (show i < α.length by simp at h; omega)]
  simp only [intervene, this, sitesAt, List.foldl_map, List.foldl_flatMap, List.foldl_filter, beq_iff_eq]

variable [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem list_sum_nonneg {α : Type} {f : α → K} (h : ∀ a, 0 ≤ f a) (items : List α) :
    0 ≤ (items.map f).sum := by
  induction items with
  | nil => exact le_refl _
  | cons a _ ih => have := h a; simp only [List.map_cons, List.sum_cons]; grind

theorem mkRat_natCast_nonneg (m n : Nat) : (0 : Rat) ≤ mkRat m n := by
  rw [← Rat.divInt_ofNat]
  exact Rat.divInt_nonneg (Int.natCast_nonneg m) (Int.natCast_nonneg n)

theorem Arithmetic.computes_exactly (arithmetic : Arithmetic) (k : Nat) {size : K} (nonneg : 0 ≤ size)
    (exact : K) : arithmetic.Computes k size exact exact := by
  cases arithmetic
  · rfl
  · intro _
    have : (0 : K) ≤ ofRat (Tolerance.float32 k).relative * size :=
      OrderedRing.mul_nonneg (ofRat_nonneg (mkRat_natCast_nonneg _ _)) nonneg
    have : (0 : K) ≤ ofRat (Tolerance.float32 k).absolute := ofRat_nonneg (mkRat_natCast_nonneg _ _)
    constructor <;> grind

variable [DecidableLE K]

theorem magnitude_nonneg (z : K) : 0 ≤ magnitude z := by unfold magnitude; grind

theorem Block.magnitude_nonneg (block : Block) (value : Nat → Nat → K) (i : Nat) :
    0 ≤ block.magnitude value i :=
  have add {a b : K} : 0 ≤ a → 0 ≤ b → 0 ≤ a + b := by grind
  add (list_sum_nonneg (fun _ => sum_nonneg fun _ _ => Steering.magnitude_nonneg _) _)
    (Steering.magnitude_nonneg _)

theorem Arithmetic.sums_exactly (arithmetic : Arithmetic) (k : Nat) {terms : List K} {total : K}
    (same : terms.sum = total) : arithmetic.Sums k terms total :=
  same ▸ arithmetic.computes_exactly k (list_sum_nonneg magnitude_nonneg terms) _

theorem Block.executes_eval (block : Block) (arithmetic : Arithmetic) (earlier : List (List K)) :
    block.Executes arithmetic earlier (block.eval earlier) :=
  ⟨_, rfl, fun _ _ => arithmetic.computes_exactly _ (block.magnitude_nonneg _ _) _⟩

theorem Site.executes_apply (site : Site) (arithmetic : Arithmetic) (strength : K) {h : List K}
    (fits : h.length = site.direction.length) :
    site.Executes arithmetic strength h (site.apply strength h) := by
  have pair (k : Nat) (a b total : K) (same : a + b = total) : arithmetic.Sums k [a, b] total :=
    arithmetic.sums_exactly k (by simp only [List.sum_cons, List.sum_nil]; grind)
  have dot : arithmetic.Sums (site.direction.length + 1)
      ((List.range site.direction.length).map fun i => ofRat (site.direction.getD i 0) * h.getD i 0)
      (sum site.direction.length fun i => h.getD i 0 * ofRat (site.direction.getD i 0)) :=
    arithmetic.sums_exactly _ (sum_congr fun _ _ => CommSemiring.mul_comm _ _)
  simp only [Executes, Amount, apply, fits, List.length_map, List.length_range, true_and, getD_map_range]
  cases site.edit
  case' add | rotate => refine ⟨_, pair _ _ _ _ rfl, fun i lt => pair _ _ _ _ ?_⟩
  case' ablate | clamp => refine ⟨_, ⟨_, dot, pair _ _ _ _ rfl⟩, fun i lt => pair _ _ _ _ ?_⟩
  all_goals clear pair dot; simp only [if_pos lt, Edit.keep, ofRat_one]; grind

theorem Arithmetic.steers_foldl (arithmetic : Arithmetic) (α : List K) {sites : List (Site × Nat)}
    {h : List K} (fits : ∀ site ∈ sites, h.length = site.1.direction.length) :
    arithmetic.Steers α sites h (sites.foldl (fun h site => site.1.apply (α.getD site.2 0) h) h) := by
  induction sites generalizing h with
  | nil => rfl
  | cons site sites ih =>
    have ⟨first, others⟩ := List.forall_mem_cons.mp fits
    exact ⟨_, site.1.executes_apply arithmetic _ first, ih (by rwa [Site.length_apply])⟩

theorem Network.executes_evalWith (network : Network) (arithmetic : Arithmetic)
    {relation : Nat → List K → List K → Prop} {edit : Nat → List K → List K} {x : List K}
    (fits : x.length = network.inputs)
    (related : ∀ k h, network.widths[k]? = some h.length → relation k h (edit k h)) :
    network.Executes arithmetic relation x (network.evalWith edit x) := by
  have continues (blocks : List Block) : ∀ earlier : List (List K),
      (∀ k h, (blocks.map (·.width))[k]? = some h.length →
        relation (earlier.length + k) h (edit (earlier.length + k) h)) →
      arithmetic.Continues relation blocks earlier ((blocks.foldl
        (fun earlier block => earlier ++ [edit earlier.length (block.eval earlier)]) earlier).getLastD []) := by
    induction blocks with
    | nil => exact fun _ _ => rfl
    | cons block blocks ih =>
      refine fun earlier related => ⟨_, _, block.executes_eval arithmetic earlier,
        related 0 _ (by simp [Block.eval]), ih _ fun k h width => ?_⟩
      rw [List.length_append, List.length_singleton, Nat.add_assoc, Nat.add_comm 1]
      exact related (k + 1) h width
  refine ⟨x, _, ⟨rfl, fun _ _ => arithmetic.sums_exactly 1 (Semiring.add_zero _)⟩,
    related 0 x (fits ▸ rfl), continues _ _ fun k h width => ?_⟩
  rw [List.length_singleton, Nat.add_comm]
  exact related (k + 1) h width

theorem Network.executes_eval (network : Network) (arithmetic : Arithmetic) {x : List K}
    (fits : x.length = network.inputs) :
    network.Executes arithmetic (fun _ h edited => edited = h) x (network.eval x) :=
  network.executes_evalWith arithmetic fits fun _ _ _ => rfl

theorem Problem.length_box (problem : Problem) : problem.box.length = problem.network.inputs :=
  beq_iff_eq.mp (Bool.and_eq_true_iff.mp problem.box_ok).1

/-- The exact output is one of the possible ones. -/
theorem Problem.before_eval (problem : Problem) (arithmetic : Arithmetic) {x : List K}
    (inside : problem.box.Contains x) : problem.Before arithmetic x (problem.network.eval x) :=
  problem.network.executes_eval arithmetic (inside.1.trans problem.length_box)

/-- The exact steered output is one of the possible ones. -/
theorem Problem.after_steered (problem : Problem) (arithmetic : Arithmetic) {α x : List K}
    (allowed : problem.strengths.Contains α) (inside : problem.box.Contains x) :
    problem.After arithmetic α x (problem.steered α x) := by
  refine problem.network.executes_evalWith arithmetic (inside.1.trans problem.length_box) fun k h width => ?_
  rw [intervene_eq_foldl (allowed.1.trans (List.length_map _))]
  refine arithmetic.steers_foldl α fun site mem => ?_
  obtain ⟨rfl, lt, mem⟩ := mem_sitesAt mem
  have ok := problem.steers_ok
  simp only [Bool.and_eq_true, List.all_eq_true, Site.wellFormed, beq_iff_eq] at ok
  exact Option.some.inj (width.symm.trans ((ok.2 _ (List.getElem_mem lt)).1.2 _ mem).1)

omit [DecidableLE K] in
open Classical in
/-- What holds for every execution holds in exact arithmetic. -/
theorem Problem.SelectiveIn.selective {problem : Problem} {arithmetic : Arithmetic}
    (works : problem.SelectiveIn arithmetic K) : problem.Selective K where
  target_before x inside := works.target_before x _ inside (problem.before_eval _ inside)
  target_after α x allowed inside :=
    works.target_after α x _ allowed inside (problem.after_steered _ allowed inside)
  guard_before guard mem x inside := works.guard_before guard mem x _ inside (problem.before_eval _ inside)
  guard_after guard mem α x allowed inside :=
    works.guard_after guard mem α x _ allowed inside (problem.after_steered _ allowed inside)
  guard_drift guard mem bound given α x allowed inside := works.guard_drift guard mem bound given α x _ _
    allowed inside (problem.before_eval _ inside) (problem.after_steered _ allowed inside)

end Steering
