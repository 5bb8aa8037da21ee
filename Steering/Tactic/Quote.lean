import Lean.Expr
import Lean.Declaration
import Steering.Spec.Problem

/-!
# Values as terms

`ToExpr` writes numbers as a person would, and the kernel then works through `OfNat` and a division at
every use. `quote` writes constructors and raw literals, which are already in normal form.
-/

namespace Steering.Tactic
open Lean

/-- Types whose values can be written as terms in normal form. -/
class Quoted (α : Type) where
  /-- The type itself. -/
  type : Expr
  /-- The term for a value. -/
  quote : α → Expr

export Quoted (quote)

/-- A constant with no universe parameters, applied to arguments. -/
def app (name : Name) (arguments : Array Expr := #[]) : Expr := mkAppN (mkConst name) arguments

/-- The name of the twin that `streamline` gives a definition or a lemma. -/
def twinName (name : Name) : Name := `Steering.Streamlined ++ name

/-- The twin of a constant, applied to arguments. `Steering.Tactic.Twins` defines them. -/
def twin (name : Name) (arguments : Array Expr) : Expr := app (twinName name) arguments

/-- The list of the terms `items`, which have the type `type`. -/
def listOf (type : Expr) (items : List Expr) : Expr :=
  let cons := mkApp (mkConst ``List.cons [0]) type
  items.foldr (mkApp2 cons) (mkApp (mkConst ``List.nil [0]) type)

/-- Proves `a = value` for any `a` that the kernel can evaluate to it. -/
def byRfl (type value : Expr) : Expr := mkApp2 (mkConst ``Eq.refl [1]) type value

/-- Proves `b = true` for any `b` that the kernel can evaluate to `true`. -/
def byEvaluation : Expr := byRfl (app ``Bool) (app ``true)

/-- A definition with no universe parameters. -/
def definition (name : Name) (type value : Expr) : Declaration :=
  .defnDecl { name, levelParams := [], type, value, hints := .abbrev, safety := .safe }

/-- A theorem with no universe parameters. -/
def proved (name : Name) (type value : Expr) : Declaration :=
  .thmDecl { name, levelParams := [], type, value }

instance : Quoted Nat := ⟨app ``Nat, mkRawNatLit⟩

instance : Quoted Bool := ⟨app ``Bool, fun b => if b then app ``true else app ``false⟩

instance : Quoted Int where
  type := app ``Int
  quote
    | .ofNat n => app ``Int.ofNat #[quote n]
    | .negSucc n => app ``Int.negSucc #[quote n]

instance : Quoted Rat where
  type := app ``Rat
  quote q := app ``Rat.mk' #[quote q.num, quote q.den, app ``Nat.succ_ne_zero #[quote (q.den - 1)],
    byRfl (app ``Nat) (quote 1)]

instance {α : Type} [Quoted α] : Quoted (List α) where
  type := mkApp (mkConst ``List [0]) (Quoted.type α)
  quote items := listOf (Quoted.type α) (items.map quote)

instance {α : Type} [Quoted α] : Quoted (Option α) where
  type := mkApp (mkConst ``Option [0]) (Quoted.type α)
  quote
    | none => mkApp (mkConst ``none [0]) (Quoted.type α)
    | some a => mkApp2 (mkConst ``some [0]) (Quoted.type α) (quote a)

instance {α β : Type} [Quoted α] [Quoted β] : Quoted (α × β) where
  type := mkApp2 (mkConst ``Prod [0, 0]) (Quoted.type α) (Quoted.type β)
  quote p := mkApp4 (mkConst ``Prod.mk [0, 0]) (Quoted.type α) (Quoted.type β) (quote p.1) (quote p.2)

instance : Quoted Interval :=
  ⟨app ``Interval, fun range => app ``Interval.mk #[quote range.lower, quote range.upper]⟩

instance : Quoted Weights where
  type := app ``Weights
  quote
    | .dense rows => app ``Weights.dense #[quote rows]
    | .diagonal entries => app ``Weights.diagonal #[quote entries]
    | .packed columns bits denominator rows =>
      app ``Weights.packed #[quote columns, quote bits, quote denominator, quote rows]

instance : Quoted Steering.Term :=
  ⟨app ``Steering.Term, fun term => app ``Steering.Term.mk #[quote term.source, quote term.weights]⟩

instance : Quoted Block :=
  ⟨app ``Block, fun b => app ``Block.mk #[quote b.terms, quote b.bias, quote b.rectified]⟩

instance : Quoted Network :=
  ⟨app ``Network, fun network => app ``Network.mk #[quote network.inputs, quote network.blocks]⟩

instance : Quoted Edit where
  type := app ``Edit
  quote
    | .add => app ``Edit.add
    | .rotate cos sin => app ``Edit.rotate #[quote cos, quote sin]
    | .ablate => app ``Edit.ablate
    | .clamp => app ``Edit.clamp

instance : Quoted Site :=
  ⟨app ``Site, fun s => app ``Site.mk #[quote s.value, quote s.direction, quote s.edit, quote s.weight]⟩

instance : Quoted Steer :=
  ⟨app ``Steer, fun steer => app ``Steer.mk #[quote steer.sites, quote steer.strength]⟩

instance : Quoted Margin :=
  ⟨app ``Margin, fun m => app ``Margin.mk #[quote m.label, quote m.against, quote m.sign]⟩

instance : Quoted Target :=
  ⟨app ``Target, fun t => app ``Target.mk #[quote t.toMargin, quote t.before, quote t.after]⟩

instance : Quoted Guard :=
  ⟨app ``Guard, fun guard => app ``Guard.mk #[quote guard.toMargin, quote guard.maxDrift]⟩

end Steering.Tactic
