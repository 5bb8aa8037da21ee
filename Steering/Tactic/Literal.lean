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

private def words (text : String) : List String := (text.split Char.isWhitespace).filter (!·.isEmpty) |>.toStringList

/-- The numbers that the hexadecimal words of `text` spell. -/
def Tactic.readHex (text : String) : List Nat := (words text).filterMap ofHex?

/-- What compiled code runs for `spelt`. -/
@[inline] def Tactic.speltCompiled (_ : List Nat) (text : String) : List Nat := readHex text

/-- `numbers`, which `text` spells. Compiled code reads the text instead, since Lean's code generator
takes quadratic time over a long numeral. -/
@[implemented_by speltCompiled] def Tactic.spelt (numbers : List Nat) (_text : String) : List Nat := numbers

private def literal {α : Type} [Quoted α] (parse : String → Option α) (text : StrLit) : TermElabM Expr := do
  let some values := (words text.getString).mapM parse | throwErrorAt text "this holds a word that is not a number"
  return quote values

/-- `hex% "ff 10"` is `[255, 16] : List Nat`. -/
scoped elab "hex% " text:str : term => return app ``spelt #[← literal ofHex? text, mkStrLit text.getString]

/-- `exact% "0.5 -1/3"` is `[1/2, -1/3] : List Rat`. -/
scoped elab "exact% " text:str : term => literal Decimal.parse? text

end Steering
