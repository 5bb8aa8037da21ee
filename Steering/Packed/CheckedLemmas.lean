import Steering.Packed.Checked

/-! # Maps over lists -/

namespace Steering.Packed

variable {α β γ : Type}

theorem mapAll_cons {f : α → Option β} {a : α} {list : List α} {result : List β} :
    mapAll f (a :: list) = some result ↔ ∃ b rest, f a = some b ∧ mapAll f list = some rest ∧ result = b :: rest := by
  unfold mapAll
  rw [fold_cons]
  generalize fold (β := Option (List β)) list _ _ = rest
  cases f a <;> cases rest <;> simp [eq_comm]

theorem mapAll_eq_some {f : α → Option β} {list : List α} {result : List β} (h : mapAll f list = some result) :
    result.length = list.length ∧ ∀ (i : Nat) a, list[i]? = some a → ∃ b, result[i]? = some b ∧ f a = some b := by
  induction list generalizing result with
  | nil => cases h; simp
  | cons a list ih =>
    obtain ⟨b, rest, head, tail, rfl⟩ := mapAll_cons.mp h
    exact ⟨congrArg (· + 1) (ih tail).1, fun
      | 0, _, rfl => ⟨b, rfl, head⟩
      | i + 1, a, found => (ih tail).2 i a found⟩

theorem zipAll_eq_some {f : α → β → Option γ} {list : List α} {partners : List β} {result : List γ}
    (h : zipAll f list partners = some result) : result.length = list.length ∧
      ∀ (i : Nat) c, result[i]? = some c → ∃ a b, list[i]? = some a ∧ partners[i]? = some b ∧ f a b = some c := by
  induction list generalizing partners result with
  | nil => cases h; simp
  | cons a list ih =>
    cases partners with
    | nil => cases h
    | cons b partners =>
      replace h : (f a b).casesOn none (fun head => (zipAll f list partners).casesOn none
        fun tail => some (head :: tail)) = some result := h
      cases head : f a b <;> cases tail : zipAll f list partners <;> rw [head, tail] at h <;> cases h
      exact ⟨congrArg (· + 1) (ih tail).1, fun
        | 0, _, rfl => ⟨a, b, rfl, rfl, head⟩
        | i + 1, c, found => (ih tail).2 i c found⟩

end Steering.Packed
