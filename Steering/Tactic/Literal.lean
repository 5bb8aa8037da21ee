import Lean.Elab.Term.TermElabM
import Steering.Tactic.Decimal
import Steering.Tactic.Digits
import Steering.Tactic.Quote

/-!
# Literals for trained weights

Lean takes minutes to parse a large matrix of numerals. These read one string, and give the same list.
-/

namespace Steering
open Lean Elab.Term Tactic

private def literal {α : Type} [Quoted α] (parse : String → Option α) (text : StrLit) : TermElabM Expr := do
  let words := (text.getString.split Char.isWhitespace).filter (!·.isEmpty) |>.toStringList
  let some values := words.mapM parse | throwErrorAt text "this holds a word that is not a number"
  return quote values

/-- `hex% "ff 10"` is `[255, 16] : List Nat`. -/
scoped elab "hex% " text:str : term => literal ofHex? text

/-- `exact% "0.5 -1/3"` is `[1/2, -1/3] : List Rat`. -/
scoped elab "exact% " text:str : term => literal Decimal.parse? text

end Steering
