import Steering.Theory.Values

/-!
# Rotation

Steering by `h′ = c·h + s·v` keeps the norm of `h` only in a special case. Where every path passes
through the site, it is additive steering of a network with other biases.
-/

namespace Steering
open Lean.Grind Std

variable {K : Type} [Field K]

/-- The squared length of `h`. -/
def normSq (h : List K) : K := sum h.length fun i => h.getD i 0 * h.getD i 0

/-- The product `h·v` with a site's direction. -/
def Site.overlap (site : Site) (h : List K) : K :=
  sum h.length fun i => h.getD i 0 * ofRat (site.direction.getD i 0)

/-- The squared length `v·v` of a site's direction. -/
def Site.normSq (site : Site) (K : Type) [Field K] : K :=
  sum site.direction.length fun i => ofRat (site.direction.getD i 0) * ofRat (site.direction.getD i 0)

/-- `‖c·h + t·v‖² = c²‖h‖² + 2ct h·v + t²‖v‖²`, where `t` is the sine plus the strength. -/
theorem Site.normSq_rotate {site : Site} {c s : Rat} (rotates : site.edit = .rotate c s) (α : K)
    {h : List K} (fits : h.length = site.direction.length) :
    let t := ofRat s + ofRat site.weight * α
    Steering.normSq (site.apply α h) =
      ofRat c ^ 2 * Steering.normSq h + 2 * ofRat c * t * site.overlap h + t ^ 2 * site.normSq K := by
  simp only [Steering.normSq, overlap, normSq, ← fits, length_apply, ← sum_mul_left, ← sum_add]
  refine sum_congr fun i bound => ?_
  simp only [apply, getD_map_range, if_pos bound, rotates]
  grind

/-- A pure rotation keeps the norm iff `s = 0` or `2c h·v = s (‖h‖² - ‖v‖²)`. That holds at every
angle when `v` is orthogonal to `h` and as long as it. -/
theorem Site.normSq_rotate_eq_iff {site : Site} {c s : Rat} (rotates : site.edit = .rotate c s)
    (unit : (ofRat c ^ 2 + ofRat s ^ 2 : K) = 1) {h : List K} (fits : h.length = site.direction.length) :
    Steering.normSq (site.apply 0 h) = Steering.normSq h ↔
      (ofRat s : K) = 0 ∨ 2 * ofRat c * site.overlap h = ofRat s * (Steering.normSq h - site.normSq K) := by
  have change : Steering.normSq (site.apply 0 h) - Steering.normSq h =
      ofRat s * (2 * ofRat c * site.overlap h - ofRat s * (Steering.normSq h - site.normSq K)) := by
    rw [normSq_rotate rotates 0 fits]; grind
  have := @Field.of_mul_eq_zero K _ (ofRat s)
    (2 * ofRat c * site.overlap h - ofRat s * (Steering.normSq h - site.normSq K))
  clear unit
  grind

/-- No block after value `k` reads a value before it, so every path to the output passes through `k`. -/
def Network.CutAt (network : Network) (k : Nat) : Prop :=
  k ≤ network.blocks.length ∧
    ∀ j (h : j < network.blocks.length), k ≤ j → ∀ term ∈ network.blocks[j].terms, k ≤ term.source

/-- The network with every bias after value `k` divided by `c`. -/
def Network.divideBiases (network : Network) (k : Nat) (c : Rat) : Network where
  inputs := network.inputs
  blocks := network.blocks.mapIdx fun j block =>
    { block with bias := block.bias.map fun b => if k ≤ j then b / c else b }

/-- Dividing biases changes no shape. -/
theorem Network.wellFormed_divideBiases {network : Network} (ok : network.wellFormed) (k : Nat) (c : Rat) :
    (network.divideBiases k c).wellFormed := by
  have widths : (network.divideBiases k c).widths = network.widths :=
    congrArg (network.inputs :: ·) (List.ext_getElem (by simp [divideBiases]) (by simp [divideBiases, Block.width]))
  rw [wellFormed_iff, widths] at *
  simpa [divideBiases, Block.width] using ok

variable [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- A block on inputs scaled by `c` gives `c` times what it does with its bias divided by `c`. -/
theorem Block.affine_scale {block : Block} {c : Rat} (pos : 0 < c) {value other : Nat → Nat → K}
    (scaled : ∀ term ∈ block.terms, ∀ j, value term.source j = ofRat c * other term.source j) (i : Nat) :
    block.affine value i = ofRat c * affine { block with bias := block.bias.map (· / c) } other i := by
  have bias : block.bias.getD i 0 = c * (block.bias.map (· / c)).getD i 0 := by
    by_cases h : i < block.bias.length <;> simp [h] <;> grind
  simp only [affine, Semiring.left_distrib, ← ofRat_mul, ← bias]
  congr 1
  generalize block.terms = terms at scaled
  induction terms with
  | nil => exact (Semiring.mul_zero _).symm
  | cons term terms ih =>
    simp only [List.map_cons, List.sum_cons, Semiring.left_distrib]
    rw [ih fun t mem => scaled t (.tail _ mem), Weights.apply, Weights.apply, ← sum_mul_left]
    exact congrArg (· + _) (sum_congr fun j _ => by rw [scaled term (.head _)]; grind)

variable [DecidableLE K]

/-- A positive factor passes through a ReLU. -/
theorem relu_mul_of_pos {c : K} (pos : 0 < c) (z : K) : relu (c * z) = c * relu z := by
  have : 0 ≤ z → 0 ≤ c * z := OrderedRing.mul_nonneg (le_of_lt pos)
  have : z < 0 → c * z < 0 := OrderedRing.mul_neg_of_pos_of_neg pos
  grind [relu]

omit [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K] [DecidableLE K] in
/-- An entry of a scaled vector. -/
theorem getD_map_mul (c : K) (h : List K) (i : Nat) : (h.map (c * ·)).getD i 0 = c * h.getD i 0 := by
  by_cases bound : i < h.length <;> simp [bound, Semiring.mul_zero]

/-- Scaling the output by a positive factor scales every margin, and so keeps every label. -/
theorem Margin.value_scale (margin : Margin) {c : K} (pos : 0 < c) (y : List K) :
    margin.value (y.map (c * ·)) = c * margin.value y := by
  have factor (a b : K) : c * a - c * b = c * (a - b) := by grind
  simp only [value, getD_map_mul, factor]
  split
  · grind
  · exact List.foldl_hom (c * ·) fun least rival => by
      simp only [Field.IsOrdered.mul_le_mul_iff_of_pos_left pos, apply_ite (c * ·)]

/-- If the edit at a cut is `c` times another, so is the output, once the later biases are divided. -/
theorem Network.evalWith_scale {network : Network} (ok : network.wellFormed) {k : Nat}
    (cut : network.CutAt k) {c : Rat} (pos : 0 < c) {edit other : Nat → List K → List K}
    (away : ∀ j ≠ k, ∀ h, edit j h = h ∧ other j h = h)
    (there : ∀ h, edit k h = (other k h).map (ofRat c * ·)) (x : List K) :
    network.evalWith edit x = ((network.divideBiases k c).evalWith other x).map (ofRat c * ·) := by
  have length : (network.divideBiases k c).blocks.length = network.blocks.length := List.length_mapIdx
  have block (j : Nat) (h : j < network.blocks.length) : (network.divideBiases k c).blocks[j] =
      { network.blocks[j] with bias := network.blocks[j].bias.map fun b => if k ≤ j then b / c else b } :=
    List.getElem_mapIdx
  suffices all : ∀ j ≤ network.blocks.length, network.value edit x j =
      if j < k then (network.divideBiases k c).value other x j
      else ((network.divideBiases k c).value other x j).map (ofRat c * ·) by
    rw [evalWith_eq_value, evalWith_eq_value, length, all _ (Nat.le_refl _), if_neg (Nat.not_lt.mpr cut.1)]
  have head (j : Nat) (early : j ≤ k) (h : List K) :
      edit j h = if j < k then other j h else (other j h).map (ofRat c * ·) := by
    split
    · rw [(away j (by omega) h).1, (away j (by omega) h).2]
    · rw [show j = k by omega, there]
  intro j
  induction j using Nat.strongRecOn with | _ j ih
  cases j with
  | zero => exact fun _ => by rw [value_zero, value_zero, head 0 (Nat.zero_le k)]
  | succ j =>
    intro h
    rw [value_succ ok h, value_succ (wellFormed_divideBiases ok k c) (length ▸ h), block j h]
    by_cases late : k ≤ j
    · have sums := Block.affine_scale (block := network.blocks[j]) pos (value := network.neuron edit x)
        (other := (network.divideBiases k c).neuron other x) fun term mem i => by
          have := source_le ok h mem
          rw [neuron, ih _ (by omega) (by omega), if_neg (Nat.not_lt.mpr (cut.2 j h late term mem)),
            getD_map_mul, neuron]
      rw [if_neg (by omega), (away _ (by omega) _).1, (away _ (by omega) _).2]
      simp only [sums, late, if_true, Block.width, List.length_map, List.map_map, Function.comp_def,
        Block.activate, relu_mul_of_pos (ofRat_pos (K := K) pos), apply_ite (ofRat c * · : K → K)]
    · rw [head _ (by omega), Block.affine_congr (other := (network.divideBiases k c).neuron other x)]
      · simp only [late, if_false, List.map_id']
      · intro term mem
        have := source_le ok h mem
        unfold neuron
        rw [ih _ (by omega) (by omega), if_pos (by omega)]

/-- **Rotation is addition in disguise.** At a cut and for `c > 0`,
`g (c·h + (s + α)·v) = c · g′ (h + ((s + α) / c)·v)`, where `g′` is `g` with its biases divided by `c`. -/
theorem Network.rotate_eq_add {network : Network} (ok : network.wellFormed) {k : Nat}
    (cut : network.CutAt k) {c : Rat} (pos : 0 < c) (s : Rat) (v : List Rat) (range : Interval)
    (α : K) (x : List K) :
    network.evalWith (intervene [⟨[{ value := k, direction := v, edit := .rotate c s }], range⟩] [α]) x =
      ((network.divideBiases k c).evalWith
        (intervene [⟨[{ value := k, direction := v }], range⟩] [(ofRat s + α) / ofRat c]) x).map
        (ofRat c * ·) := by
  refine evalWith_scale ok cut pos (fun j other h => ?_) (fun h => ?_) x
  · simp only [intervene_single, if_neg other.symm, and_self]
  · have : (ofRat c : K) ≠ 0 := (ne_of_lt (ofRat_pos pos)).symm
    simp only [intervene_single, if_true, Site.apply, List.map_map, ofRat_one]
    exact List.map_congr_left fun i _ => by simp only [Function.comp]; grind

end Steering
