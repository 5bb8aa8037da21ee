/-!
# Writing for the kernel

The kernel pays for every definition that it unfolds, so `a + b`, `if` and structural recursion each
cost it several steps. These forms cost one, and still compile.

It evaluates lazily and remembers the value of every closed term until a theorem ends. So a `let`,
or a function of fixed arguments, is computed at most once, and only if it is needed.
-/

namespace Steering.Packed
open Lean

/-- `x % 2 ^ bits`, at a cost that does not grow with `x`. -/
@[inline] def lowBits (x bits : Nat) : Nat := Nat.land (Nat.sub (Nat.shiftLeft (nat_lit 1) bits) (nat_lit 1)) x

/-- Replaces each arithmetic operator and numeral by the primitive on `Nat`. -/
partial def primitives (stx : Syntax) : MacroM Syntax := do
  let call (name : Name) (a b : Term) : MacroM Syntax := do
    `($(mkCIdent name) $(⟨← primitives a⟩) $(⟨← primitives b⟩))
  match stx with
  | `($a + $b) => call ``Nat.add a b
  | `($a - $b) => call ``Nat.sub a b
  | `($a * $b) => call ``Nat.mul a b
  | `($a / $b) => call ``Nat.div a b
  | `($a % (1 <<< $b)) => call ``lowBits a b
  | `($a % $b) => call ``Nat.mod a b
  | `($a ^ $b) => call ``Nat.pow a b
  | `($a <<< $b) => call ``Nat.shiftLeft a b
  | `($a >>> $b) => call ``Nat.shiftRight a b
  | `($a &&& $b) => call ``Nat.land a b
  | `($a ||| $b) => call ``Nat.lor a b
  | `($a ^^^ $b) => call ``Nat.xor a b
  | `($a == $b) => call ``Nat.beq a b
  | `($a ≤ $b) => call ``Nat.ble a b
  | `(bif $test then $yes else $no) =>
    `(Bool.casesOn (motive := fun _ => _) $(⟨← primitives test⟩) $(⟨← primitives no⟩)
      $(⟨← primitives yes⟩))
  | `($n:num) => `(nat_lit $n)
  | _ => return stx.setArgs (← stx.getArgs.mapM primitives)

/-- `raw% e` is `e` with all its arithmetic, comparisons and `bif`s read as the kernel's primitives. -/
scoped macro "raw% " e:term : term => return ⟨← primitives e⟩

/-- Rewrites what `raw%` produces, and the definitions given, to the usual notation. -/
scoped macro "unfold_raw" "[" names:Parser.Tactic.simpLemma,* "]" place:(Parser.Tactic.location)? :
    tactic =>
  `(tactic| simp only [Nat.add_eq, Nat.sub_eq, Nat.mul_eq, Nat.pow_eq, Nat.land_eq, Nat.lor_eq,
    Nat.xor_eq, Nat.shiftLeft_eq', Nat.shiftRight_eq', $(mkIdent `Steering.Packed.div_eq):ident,
    $(mkIdent `Steering.Packed.mod_eq):ident, $(mkIdent `Steering.Packed.rec_eq_ite):ident,
    $(mkIdent `Steering.Packed.lowBits_eq):ident, Nat.ble_eq, Nat.beq_eq, $names,*] $[$place]?)

theorem div_eq (a b : Nat) : Nat.div a b = a / b := rfl

theorem mod_eq (a b : Nat) : Nat.mod a b = a % b := rfl

theorem lowBits_eq (x bits : Nat) : lowBits x bits = x % (1 <<< bits) := by
  show (1 <<< bits - 1) &&& x = _
  rw [Nat.and_comm, Nat.one_shiftLeft, Nat.and_two_pow_sub_one_eq_mod]

theorem rec_eq_ite {α : Type} (no yes : α) (test : Bool) :
    Bool.rec (motive := fun _ => α) no yes test = if test then yes else no := by
  cases test <;> rfl

variable {α β γ : Type}

/-- `List.foldr`, by the recursor itself. -/
@[inline] noncomputable def fold (list : List α) (nil : β) (cons : α → β → β) : β :=
  List.rec nil (fun head _ rest => cons head rest) list

/-- What compiled code runs in place of `fold`. -/
@[inline] def foldCompiled (list : List α) (nil : β) (cons : α → β → β) : β := list.foldr cons nil

@[simp] theorem fold_nil (nil : β) (cons : α → β → β) : fold [] nil cons = nil := rfl

@[simp] theorem fold_cons (head : α) (tail : List α) (nil : β) (cons : α → β → β) :
    fold (head :: tail) nil cons = cons head (fold tail nil cons) := rfl

@[csimp] theorem fold_eq_foldCompiled : @fold = @foldCompiled := by
  funext _ _ list nil cons
  induction list with
  | nil => rfl
  | cons head tail ih => exact congrArg (cons head) ih

theorem fold_eq_map (list : List α) (f : α → β) : fold list [] (fun a rest => f a :: rest) = list.map f := by
  induction list <;> simp_all

theorem fold_eq_mapIdx (list : List α) (f : α → Nat → β) (first : Nat) :
    fold list (fun _ => []) (fun a next i => f a i :: next (i + 1)) first = (list.zipIdx first).map fun (a, i) => f a i := by
  induction list generalizing first <;> simp_all

theorem fold_and (list : List α) (test : α → Bool) : fold list true (fun a rest => test a && rest) = list.all test := by
  induction list <;> simp_all

/-- A value behind a projection, which the kernel remembers even if it is a function. -/
structure Remembered (α : Type) where
  /-- The value. -/
  value : α

/-- A `fold` that is repeated for many `x`. The kernel walks along the list only once. -/
@[inline] noncomputable def foldWith (list : List α) (nil : β) (cons : γ → α → β → β) (x : γ) : β :=
  (fold list (Remembered.mk fun _ => nil) fun a rest => ⟨fun x => cons x a (rest.value x)⟩).value x

/-- What compiled code runs in place of `foldWith`. -/
@[inline] def foldWithCompiled (list : List α) (nil : β) (cons : γ → α → β → β) (x : γ) : β :=
  fold list nil (cons x)

theorem foldWith_eq (list : List α) (nil : β) (cons : γ → α → β → β) (x : γ) :
    foldWith list nil cons x = fold list nil (cons x) := by
  induction list with
  | nil => rfl
  | cons head tail ih => exact congrArg (cons x head) ih

@[csimp] theorem foldWith_eq_foldWithCompiled : @foldWith = @foldWithCompiled := by
  funext _ _ _ list nil cons x; exact foldWith_eq ..

/-- `f n`, with `n` evaluated first, so that the kernel shares the work between equal numbers. -/
@[inline] def force (n : Nat) (f : Nat → α) : α := (Nat.add n (nat_lit 1)).casesOn (f n) f

theorem force_eq (n : Nat) (f : Nat → α) : force n f = f n := rfl

/-- `List.drop`, in a form whose steps the kernel shares between all uses on one list. -/
noncomputable def after (list : List α) (n : Nat) : List α :=
  Nat.rec list (fun _ rest => List.rec [] (fun _ tail _ => tail) rest) n

/-- What compiled code runs in place of `after`. -/
@[inline] def afterCompiled (list : List α) (n : Nat) : List α := list.drop n

theorem after_eq_drop (list : List α) (n : Nat) : after list n = list.drop n := by
  induction n with
  | zero => rfl
  | succ n ih =>
    rw [← List.tail_drop, ← ih]
    show List.rec (motive := fun _ => List α) _ _ (after list n) = _
    cases after list n <;> rfl

@[csimp] theorem after_eq_afterCompiled : @after = @afterCompiled := by
  funext _ list n; exact after_eq_drop list n

/-- Up to `length` items, from number `first` on. -/
def slice (list : List α) (first length : Nat) : List α := raw%
  fold (after list first) (fun _ => []) (fun a next left => bif left == 0 then [] else a :: next (left - 1)) length

theorem slice_eq (list : List α) (first length : Nat) : slice list first length = (list.drop first).take length := by
  unfold_raw [slice, after_eq_drop]
  induction list.drop first generalizing length <;> cases length <;> simp [*]

/-- `List.length`. -/
def lengthOf (list : List α) : Nat := fold list (nat_lit 0) fun _ n => Nat.add n (nat_lit 1)

@[simp] theorem lengthOf_eq (list : List α) : lengthOf list = list.length := by
  induction list with
  | nil => rfl
  | cons _ _ ih => exact congrArg (· + 1) ih

/-- `List.zipWith`. -/
@[inline] def zipped (f : α → β → γ) (list : List α) : List β → List γ :=
  fold list (fun _ => []) fun a next others => others.casesOn [] fun b rest => f a b :: next rest

theorem zipped_eq (f : α → β → γ) (list : List α) (others : List β) : zipped f list others = list.zipWith f others := by
  induction list generalizing others with
  | nil => rfl
  | cons a list ih => cases others with
    | nil => rfl
    | cons b rest => exact congrArg (f a b :: ·) (ih rest)

/-- `List.reverse`. -/
def reversed (list : List α) : List α := fold list (fun done => done) (fun a rest done => rest (a :: done)) []

@[simp] theorem reversed_eq (list : List α) : reversed list = list.reverse := by
  suffices ∀ done, fold list (fun done => done) (fun a rest done => rest (a :: done)) done =
    list.reverse ++ done by simpa [reversed] using this []
  induction list <;> simp_all

end Steering.Packed
