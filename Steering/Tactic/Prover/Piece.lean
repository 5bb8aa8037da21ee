import Steering.Tactic.Quote

/-!
# Cutting a proof into theorems

The kernel keeps every number that it computes until a theorem ends, and checks one theorem on one core.
So a proof is built from pieces that know their cost, and a piece that costs enough becomes a theorem.
-/

namespace Steering.Tactic.Prover
open Lean

/-- Collects declarations whose names start with a given one. -/
abbrev Build := ReaderT Name (StateM (Array Declaration))

/-- A value, and a term that the kernel can evaluate to it. -/
structure Known (α : Type) where
  /-- What compiled code computed. -/
  value : α
  /-- What the kernel sees. -/
  term : Expr
  deriving Inhabited

/-- A part of a proof. -/
structure Piece where
  /-- What it proves. -/
  statement : Expr
  /-- How. -/
  proof : Expr
  /-- About how many seconds the kernel needs for `proof`, without the theorems that it names. -/
  cost : Float := 0
  deriving Inhabited

/-- The seconds of work that make a theorem worth its overhead. -/
def budget : Float := 0.1

private def declare (role : String) (declaration : Name → Declaration) : Build Expr := fun base =>
  modifyGet fun declarations =>
    let name := base.str s!"{role}{declarations.size}"
    (app name, declarations.push (declaration name))

/-- Names a term, so that it is checked and stored once. -/
def define (role : String) (type value : Expr) : Build Expr := declare role (definition · type value)

/-- Names a value. -/
def known {α : Type} [Quoted α] (role : String) (value : α) : Build (Known α) :=
  return ⟨value, ← define role (Quoted.type α) (quote value)⟩

/-- The piece as a theorem of its own. -/
def Piece.name (piece : Piece) : Build Piece :=
  return { piece with proof := ← declare "part" (proved · piece.statement piece.proof), cost := 0 }

/-- The piece as a theorem of its own, if it costs enough. -/
def Piece.cut (piece : Piece) : Build Piece := if piece.cost < budget / 2 then pure piece else piece.name

/-- Proves `a = some value` for any `a` that the kernel can evaluate to it. -/
def evaluatesTo (type value : Expr) : Expr :=
  byRfl (mkApp (mkConst ``Option [0]) type) (mkApp2 (mkConst ``some [0]) type value)

end Steering.Tactic.Prover
