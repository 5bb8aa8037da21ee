import Steering.Check.Rounded.Pass

/-!
# Comparing states

The kernel hashes a number by its last 64 bits, which many rows share. Its own test of equality puts both
sides in a hash table, and so takes quadratic time on them. `Nat.beq` does not.
-/

namespace Steering.Rounded
open Packed

variable {α : Type}

/-- Do the lists agree, item by item? -/
def sameAll (same : α → α → Bool) (list : List α) : List α → Bool :=
  fold list List.isEmpty fun a later others => others.casesOn false fun b rest => same a b && later rest

/-- Are the forms equal? -/
def Form.same (a b : Form) : Bool := raw% a.row == b.row && a.up == b.up && a.down == b.down && a.spread == b.spread

/-- Are the facts equal? -/
def Facts.same : Facts → Facts → Bool
  | .nil, .nil => true
  | .cons a b rest, .cons c d others => a.beq c && b.beq d && rest.same others
  | _, _ => false

/-- Are the states equal? -/
def State.same (a b : State) : Bool :=
  a.count.beq b.count && a.facts.same b.facts &&
    sameAll (fun a b => a.sum.same b.sum && a.value.same b.value) a.kinks b.kinks &&
    sameAll (fun a b => a.1.beq b.1 && sameAll Form.same a.2 b.2) a.nodes b.nodes

theorem sameAll_iff {same : α → α → Bool} (item : ∀ a b, same a b = true ↔ a = b) (list others : List α) :
    sameAll same list others = true ↔ list = others := by
  unfold sameAll
  induction list generalizing others <;> cases others <;> simp [*]

theorem Form.same_iff (a b : Form) : a.same b = true ↔ a = b := by
  cases a; cases b; simp [same, and_assoc]

theorem Facts.same_iff (a b : Facts) : a.same b = true ↔ a = b := by
  induction a generalizing b <;> cases b <;> simp [same, and_assoc, *]

theorem State.same_iff (a b : State) : a.same b = true ↔ a = b := by
  cases a; cases b
  simp only [same, Bool.and_eq_true]
  rw [sameAll_iff fun ⟨_, _⟩ ⟨_, _⟩ => by simp [Form.same_iff],
    sameAll_iff fun ⟨_, _⟩ ⟨_, _⟩ => by simp [sameAll_iff Form.same_iff]]
  simp [Facts.same_iff, and_assoc]

end Steering.Rounded
