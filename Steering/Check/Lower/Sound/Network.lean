import Steering.Check.Lower.Sound.Knows

/-! # Every execution of a network is a run of its nodes -/

namespace Steering.Lower
open Lean.Grind Std Classical

/-- The blocks read only values that exist, given `count` values before the first. -/
def Scoped : List Block → (count : Nat) → Prop
  | [], _ => True
  | block :: blocks, count => (∀ term ∈ block.terms, term.source < count) ∧ Scoped blocks (count + 1)

theorem scoped_of_wellFormed {network : Network} (ok : network.wellFormed) : Scoped network.blocks 1 := by
  suffices ∀ (blocks : List Block) count,
      (∀ k (h : k < blocks.length), ∀ term ∈ blocks[k].terms, term.source < count + k) → Scoped blocks count from
    this _ _ fun k h _ mem => by have := Network.source_le ok h mem; omega
  intro blocks
  induction blocks with
  | nil => exact fun _ _ => trivial
  | cons block blocks ih =>
    refine fun count reads => ⟨reads 0 (Nat.succ_pos _), ih _ fun k h term mem => ?_⟩
    have := reads (k + 1) (Nat.succ_lt_succ h) term mem
    omega

variable {K : Type} [Field K]

/-- The nodes of `layout` hold the `earlier` values. -/
def Placed (value : Nat → Nat → K) (layout : List Nat) (earlier : List (List K)) : Prop :=
  layout.map value = earlier.map entries

namespace Placed
variable {value : Nat → Nat → K} {layout : List Nat} {earlier : List (List K)}

theorem length (placed : Placed value layout earlier) : layout.length = earlier.length := by
  simpa using congrArg List.length placed

theorem single {node : Nat} {h : List K} (new : value node = entries h) : Placed value [node] [h] :=
  congrArg ([·]) new

theorem snoc (placed : Placed value layout earlier) {node : Nat} {h : List K} (new : value node = entries h) :
    Placed value (layout ++ [node]) (earlier ++ [h]) := by
  simp only [Placed, List.map_append, List.map, new] at *
  rw [placed]

theorem getD (placed : Placed value layout earlier) {k : Nat} (lt : k < earlier.length) :
    value (layout.getD k 0) = entries (earlier.getD k []) := by
  simpa [lt, placed.length ▸ lt] using congrArg (·[k]?) placed

theorem getLastD (placed : Placed value layout earlier) (some : 0 < earlier.length) :
    value (layout.getLastD 0) = entries (earlier.getLastD []) := by
  simpa [List.getLast?_eq_getElem?, placed.length] using placed.getD (Nat.sub_lt some Nat.one_pos)

theorem total (placed : Placed value layout earlier) {block : Block}
    (reads : ∀ term ∈ block.terms, term.source < earlier.length) (rectified : Bool) (f : K → K) (i : Nat) :
    total f ⟨relocate layout block, block.bias, rectified⟩ value i =
      total f block (fun k => entries (earlier.getD k [])) i := by
  simp only [Lower.total, relocate, List.map_map]
  exact congrArg (List.sum · + _) (List.map_congr_left fun term mem => by
    simp only [Function.comp, placed.getD (reads term mem)])

end Placed

theorem entries_map_range {width i : Nat} (lt : i < width) (f : Nat → K) :
    entries ((List.range width).map f) i = f i :=
  (getD_map_range ..).trans (if_pos lt)

variable [LE K]

/-- Wherever `Q` is known, `edit k` can turn the vector in focus into any that `relation k` allows. -/
def Implements (x : Nat → K) (Q : (Nat → Nat → K) → Prop) (edit : Nat → Tape → Tape)
    (relation : Nat → List K → List K → Prop) : Prop :=
  ∀ ⦃k h edited⦄ ⦃tape : Tape⦄ ⦃P⦄, tape.Shows x P (entries h) → (∀ value, P value → Q value) →
    relation k h edited → (edit k tape).Shows x P (entries edited)

theorem implements_id (x : Nat → K) (Q : (Nat → Nat → K) → Prop) :
    Implements x Q (fun _ tape => tape) fun _ h edited => edited = h :=
  fun _ _ _ _ _ shows _ same => same ▸ shows

namespace Tape.Knows
variable {tape : Tape} {x : Nat → K} {P Q : (Nat → Nat → K) → Prop} {arithmetic : Arithmetic}
  {edit : Nat → Tape → Tape} {relation : Nat → List K → List K → Prop}

theorem block (knows : tape.Knows x P) {layout : List Nat} {earlier : List (List K)} {block : Block}
    (placed : ∀ value, P value → Placed value layout earlier)
    (reads : ∀ term ∈ block.terms, term.source < earlier.length) {z : Nat → K}
    (computes : ∀ i < block.width, arithmetic.Computes (block.products + 1)
      (block.magnitude (fun k => entries (earlier.getD k [])) i)
      (block.affine (fun k => entries (earlier.getD k [])) i) (z i))
    (rectified : Bool) (own : Nat → K) (activates : ∀ i < block.width, own i = if rectified then relu (z i) else z i) :
    (tape.block arithmetic layout block rectified).Shows x P own := by
  refine knows.compute own fun value p i lt => ⟨z i, ?_, activates i lt⟩
  have same := (placed value p).total reads rectified
  show arithmetic.Computes _ (total magnitude _ value i) (total id _ value i) (z i)
  rw [same, same]
  exact computes i lt

theorem blocks (implements : Implements x Q edit relation) {blocks : List Block} {layout : List Nat}
    {earlier : List (List K)} {y : List K} (needs : ∀ value, P value → Q value)
    (knows : tape.Knows x fun value => P value ∧ Placed value layout earlier)
    (some : 0 < earlier.length) (reads : Scoped blocks earlier.length)
    (continues : arithmetic.Continues relation blocks earlier y) :
    (tape.blocks arithmetic edit blocks layout).Shows x P (entries y) := by
  induction blocks generalizing tape layout earlier with
  | nil => exact knows.imp fun value ⟨p, placed⟩ => ⟨p, (show y = _ from continues) ▸ placed.getLastD some⟩
  | cons block blocks ih =>
    obtain ⟨_, edited, ⟨z, rfl, computes⟩, related, continues⟩ := continues
    have ⟨_, _, _, placed⟩ := knows.elim
    have raw := knows.block (fun _ p => p.2) reads.1 computes block.rectified
      (entries ((List.range block.width).map fun i => block.activate (z i))) fun _ lt => entries_map_range lt _
    have next := implements raw (fun value p => needs value p.1) (placed.length ▸ related)
    exact ih (next.imp fun _ ⟨⟨p, placed⟩, new⟩ => ⟨p, placed.snoc new⟩) (by simp)
      (by simpa using reads.2) continues

variable [IsLinearOrder K]

theorem store {input stored : List K} (shows : tape.Shows x P (entries input))
    (stores : arithmetic.Stores input stored) :
    (tape.store arithmetic input.length).Shows x P (entries stored) := by
  cases arithmetic
  · have : stored = input := List.ext_getElem stores.1 fun i left right => by
      simpa [Arithmetic.Sums, Arithmetic.Computes, left, right, Semiring.add_zero] using stores.2 i right
    exact this ▸ shows
  · have width : (combination input.length [(1, tape.focus)]).width = input.length := List.length_replicate
    refine (shows.sums (entries stored) (fun i => [entries input i]) rfl
      (fun i lt => stores.2 i (width ▸ lt)) fun value p i lt f zero => ?_).imp fun _ p => ⟨p.1.1, p.2⟩
    simp only [total_combination zero (width ▸ lt), List.map, p.2, ofRat_one, Semiring.one_mul]

/-- The nodes of a network can follow any of its executions. -/
theorem network {network : Network} {input y : List K} (shows : tape.Shows x P (entries input))
    (ok : network.wellFormed) (fits : input.length = network.inputs)
    (implements : Implements x Q edit relation) (needs : ∀ value, P value → Q value)
    (executes : network.Executes arithmetic relation input y) :
    (tape.network arithmetic network edit).Shows x P (entries y) := by
  obtain ⟨stored, edited, stores, related, continues⟩ := executes
  have first := implements (fits ▸ store shows stores) needs related
  exact blocks implements needs (first.imp fun _ p => ⟨p.1, Placed.single p.2⟩) Nat.one_pos
    (scoped_of_wellFormed ok) continues

end Steering.Lower.Tape.Knows
