import Steering.Check.Lower.Site
import Steering.Check.Lower.Sound.Network
import Steering.Theory.Execution

/-! # Every execution of a site is a run of its nodes -/

namespace Steering.Lower
open Lean.Grind Std Classical

variable {K : Type} [Field K] [LE K]

/-- The point whose coordinates are the input and then the strengths starts with `input` in focus. -/
theorem shows_start (input α : List K) : ∀ count : Nat,
    (Tape.start input.length count).Shows (entries (input ++ α))
      (fun value => value 0 = entries input ∧ ∀ n < count, value (n + 1) 0 = α.getD n 0) (entries input)
  | 0 => ((Tape.Knows.empty _).push (node := .input 0 input.length) (entries input) fun _ _ i lt => by
      simp [entries, List.getElem?_append_left lt]).imp fun _ p => ⟨⟨p.2, nofun⟩, p.2⟩
  | count + 1 => by
    have size : ∀ n, (Tape.start input.length n).size = n + 1 := fun n => by
      induction n with
      | zero => rfl
      | succ n ih => exact congrArg Nat.succ ih
    refine ((shows_start input α count).push (node := .input (input.length + count) 1)
      (fun _ => α.getD count 0) fun _ _ i lt => ?_).imp
      fun value ⟨⟨⟨first, earlier⟩, _⟩, new⟩ => ⟨⟨first, fun n lt => ?_⟩, first⟩
    · simp [entries, Nat.lt_one_iff.mp lt, List.getElem?_append_right]
    · rcases Nat.lt_succ_iff_lt_or_eq.mp lt with lt | rfl
      · exact earlier n lt
      · exact size n ▸ congrFun new 0

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem ofRat_squaredNorm (v : List Rat) :
    (ofRat (squaredNorm v) : K) = sum v.length fun i => ofRat (v.getD i 0) * ofRat (v.getD i 0) := by
  have : squaredNorm v = sum v.length fun i => v.getD i 0 * v.getD i 0 :=
    congrArg List.sum (List.ext_getElem (by simp) fun i lt _ => by
      simp [List.getElem?_eq_getElem (show i < v.length by simpa using lt)])
  simp only [this, ofRat_sum, ofRat_mul]

namespace Tape.Knows
variable {tape : Tape} {x : Nat → K} {P : (Nat → Nat → K) → Prop} {arithmetic : Arithmetic}
  {node : Nat} {strength amount : K} {h : List K}

omit [LT K] [LawfulOrderLT K] [OrderedRing K] in
theorem offset (knows : tape.Knows x P) (given : ∀ value, P value → value node 0 = strength)
    {constant weight : Rat} (sums : arithmetic.Sums 4 [ofRat weight * strength, ofRat constant] amount) :
    (tape.offset arithmetic constant weight node).Shows x P fun _ => amount := by
  refine knows.sums _ _ rfl (fun _ _ => sums) fun value p i lt f zero => ?_
  obtain rfl : i = 0 := Nat.lt_one_iff.mp lt
  have := sum_diagonal zero Nat.one_pos weight (value node)
  simp only [List.replicate, given value p] at this
  simp only [total, List.map, this, List.sum_cons, List.sum_nil, Semiring.add_zero, List.getD_cons_zero]

theorem projection (shows : tape.Shows x P (entries h)) (given : ∀ value, P value → value node 0 = strength)
    {v : List Rat} {weight : Rat} {dot : K}
    (dots : arithmetic.Sums (v.length + 1) ((List.range v.length).map fun i => ofRat (v.getD i 0) * h.getD i 0) dot)
    (sums : arithmetic.Sums (2 * v.length + 6)
      [ofRat weight * strength, -(dot / sum v.length fun i => ofRat (v.getD i 0) * ofRat (v.getD i 0))] amount) :
    (tape.projection arithmetic v weight node).Shows x (fun value => P value ∧ value tape.focus = entries h)
      fun _ => amount := by
  have first := shows.sums (block := ⟨[⟨tape.focus, .dense [v]⟩], [0], false⟩) (fun _ => dot) _ rfl
    (fun _ _ => dots) fun value p i lt f zero => by
      obtain rfl : i = 0 := Nat.lt_one_iff.mp lt
      simp only [total, List.map, p.2, List.sum_cons, List.sum_nil, List.getD_cons_zero, ofRat_zero, zero,
        Semiring.add_zero, List.map_map]
      rfl
  refine (first.sums _ _ rfl (fun _ _ => sums) fun value p i lt f zero => ?_).imp fun _ p => ⟨p.1.1, p.2⟩
  obtain rfl : i = 0 := Nat.lt_one_iff.mp lt
  have inverse : (ofRat (-(squaredNorm v)⁻¹) : K) * dot = -(dot / ofRat (squaredNorm v)) := by
    rw [ofRat_neg, ← Rat.one_mul _⁻¹, ← Rat.div_def, ofRat_div, ofRat_one, Field.div_eq_mul_inv,
      Field.div_eq_mul_inv, Semiring.one_mul, Ring.neg_mul, CommSemiring.mul_comm]
  simp only [total_combination zero Nat.one_pos, List.map, p.2, given value p.1.1, inverse, ofRat_squaredNorm]

theorem site (shows : tape.Shows x P (entries h)) (given : ∀ value, P value → value node 0 = strength)
    {site : Site} {steered : List K} (executes : site.Executes arithmetic strength h steered) :
    (tape.site arithmetic site node).Shows x P (entries steered) := by
  obtain ⟨amount, possible, -, sums⟩ := executes
  have first : (tape.amount arithmetic site node).Shows x
      (fun value => P value ∧ value tape.focus = entries h) fun _ => amount := by
    revert possible
    unfold Site.Amount Tape.amount
    cases site.edit
    · exact fun sums => shows.offset (fun value p => given value p.1) (by rwa [ofRat_zero])
    · exact shows.offset fun value p => given value p.1
    · exact fun ⟨_, dots, sums⟩ => projection shows given dots (by rwa [ofRat_zero, Semiring.zero_mul])
    · exact fun ⟨_, dots, sums⟩ => projection shows given dots sums
  refine (first.sums (entries steered) _ rfl (fun i lt => sums i (by simpa [Block.width] using lt))
    fun value p i lt f zero => ?_).imp fun _ p => ⟨p.1.1.1, p.2⟩
  replace lt : i < site.direction.length := by simpa [Block.width] using lt
  have one : (Weights.dense (site.direction.map ([·]))).columns = 1 := by
    revert lt; cases site.direction
    · nofun
    · exact fun _ => rfl
  have entry : (Weights.dense (site.direction.map ([·]))).entry i 0 = site.direction.getD i 0 := by
    simp [Weights.entry, lt]
  simp only [total, List.map, sum_diagonal zero lt, one, sum_succ, sum_zero, entry, p.1.2, p.2, entries,
    getD_replicate_zero, ofRat_zero, zero, Semiring.add_zero, AddCommMonoid.zero_add]
  exact AddCommMonoid.add_left_comm ..

end Tape.Knows

/-- The nodes of the sites can follow any of their executions, once the strengths are in place. -/
theorem implements_steer (x : Nat → K) (arithmetic : Arithmetic) (steers : List Steer) (α : List K) :
    Implements x (fun value => ∀ n < steers.length, value (n + 1) 0 = α.getD n 0) (steer arithmetic steers)
      fun k => arithmetic.Steers α (sitesAt steers k) := by
  intro k h edited tape P shows given related
  have numbered (site) (mem : site ∈ sitesAt steers k) := (mem_sitesAt mem).2.1
  unfold steer
  replace related : arithmetic.Steers α (sitesAt steers k) h edited := related
  generalize sitesAt steers k = sites at related numbered
  induction sites generalizing tape h with
  | nil => exact (show edited = h from related) ▸ shows
  | cons site sites ih =>
    have ⟨next, executes, related⟩ := related
    have ⟨first, others⟩ := List.forall_mem_cons.mp numbered
    exact ih (Tape.Knows.site shows (fun value p => given value p _ first) executes) related others

end Steering.Lower
