import Steering.Packed.Grid
import Steering.Packed.Sheet

/-! # Groups, stacks and maps over lists -/

namespace Steering.Packed

variable {α β γ : Type}

theorem fold_eq_foldr (list : List α) (nil : β) (cons : α → β → β) :
    fold list nil cons = list.foldr cons nil := by rw [fold_eq_foldCompiled]; rfl

theorem fold_eq_map (list : List α) (f : α → β) : fold list [] (fun a rest => f a :: rest) = list.map f := by
  induction list <;> simp_all

/-- The groups are the list, cut up, and know their sizes. -/
inductive Grouping : List (Group α) → List α → Prop where
  /-- No group. -/
  | nil : Grouping [] []
  /-- One more group. -/
  | cons {later rest} (items : List α) :
    Grouping later rest → Grouping (⟨items.length, items⟩ :: later) (items ++ rest)

theorem grouping_groups (limit : Nat) (list : List α) : Grouping (groups limit list) list := by
  induction list with
  | nil => exact .nil
  | cons item list ih =>
    unfold groups at ih ⊢
    rw [fold_cons]
    generalize fold (β := List (Group α)) list _ _ = later at ih
    cases ih with
    | nil => exact .cons [item] .nil
    | cons items ih =>
      unfold_raw []
      split
      · exact .cons [item] (.cons items ih)
      · exact .cons (item :: items) ih

theorem fold_eq_pack (stride : Nat) (f : α → Nat) (list : List α) (default : α) (above : Nat) :
    fold list above (fun a above => f a + above <<< stride) =
      pack stride list.length (fun i => f (list.getD i default)) + 2 ^ (stride * list.length) * above := by
  induction list with
  | nil => simp [pack]
  | cons a list ih =>
    rw [fold_cons, ih, Nat.shiftLeft_eq, List.length_cons, pack, Nat.mul_succ, Nat.pow_add, Nat.add_mul,
      Nat.add_assoc, Nat.mul_comm _ (2 ^ stride), Nat.mul_right_comm _ above]
    rfl

theorem stack_eq {rows : List Nat} {cut : List (Group Nat)} (grouping : Grouping cut rows)
    (stride start modulus : Nat) :
    stack stride start modulus cut = pack stride rows.length fun i => rows.getD i 0 >>> start % modulus := by
  suffices stack stride start modulus cut = fold rows 0 fun row above => row >>> start % modulus + above <<< stride
    from this.trans (fold_eq_pack stride _ rows 0 0)
  induction grouping with
  | nil => rfl
  | cons items _ ih =>
    unfold_raw [stack, fold_cons] at ih ⊢
    rw [ih, fold_eq_foldr (items ++ _), List.foldr_append, ← fold_eq_foldr, ← fold_eq_foldr,
      fold_eq_pack stride _ items 0, fold_eq_pack stride _ items 0, Nat.shiftLeft_eq, Nat.mul_comm _ (2 ^ _)]
    rfl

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
