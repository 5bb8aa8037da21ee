import Steering.Packed.Grid
import Steering.Packed.Sheet

/-! # Groups, stacks and maps over lists -/

namespace Steering.Packed

variable {α β γ : Type}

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

theorem stacker_eq (stride size depth : Nat) (rows : List Nat) {coarse fine : Nat}
    (near : fine + size ≤ size * 9) : (stacker stride size depth rows).rest = rows.drop (2 ^ depth) ∧
      (stacker stride size depth rows).sheet coarse fine =
        pack stride (2 ^ depth) fun i => rows.getD i 0 >>> (coarse + fine) % 2 ^ size := by
  induction depth generalizing rows with
  | zero => cases rows <;> unfold_raw [stacker, Nat.one_shiftLeft, window near] <;> simp [pack]
  | succ depth ih =>
    have later (i) : rows.getD (2 ^ depth + i) 0 = (rows.drop (2 ^ depth)).getD i 0 := by simp
    rw [Nat.pow_succ, Nat.mul_two, pack_append, ← List.drop_drop]
    unfold_raw [stacker, later, (ih rows).1]
    cases dropped : rows.drop (2 ^ depth)
    · simp [ih, dropped]
    · simp only [ih, Nat.shiftLeft_eq, Nat.mul_comm (2 ^ _), and_self]

theorem stack_eq (stride : Nat) {size : Nat} (positive : 0 < size) (rows : List Nat) (start : Nat) :
    stack stride size rows start = pack stride rows.length fun i => rows.getD i 0 >>> start % 2 ^ size := by
  have := Nat.div_add_mod' start (size * 8)
  have := Nat.mod_lt start (show 0 < size * 8 by omega)
  unfold_raw [stack, force_eq]
  rw [(stacker_eq _ _ _ _ (by omega)).2, Nat.add_sub_cancel' (by omega),
    ← pack_pad (Nat.le_of_lt (Nat.lt_log2_self (n := rows.length)))]
  exact pack_congr fun i _ => by split <;> simp [*]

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
