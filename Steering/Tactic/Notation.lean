import Steering.Spec.Network

/-! # Networks written by hand -/

namespace Steering
open Lean

/-- A matrix, optionally `from` a value other than the last, or a bias. -/
syntax summand := term:max (" from " num)?

/-- `relu` or `linear`, and then a sum of matrices and a bias. -/
syntax layer := ident ppSpace sepBy1(summand, " + ")

/-- A network, one block after another. A matrix has a row for each neuron and reads the previous
value, unless `from k` names another; the input is value 0. A missing bias is zero.

```
network% [
  relu [[1, -1], [1/3, 0.1]] + [0, -1],
  linear [[1, 1]] + [[2, 0]] from 0]
```
-/
scoped syntax "network%" "[" layer,+,? "]" : term

private def entries (list : Lean.Term) : MacroM (Array Lean.Term) := do
  let `([$items,*]) := list | Macro.throwErrorAt list "expected a list of numbers"
  if items.getElems.isEmpty then Macro.throwErrorAt list "this list is empty"
  return items.getElems

/-- The block for one layer, and `widths` with its own added. The first row read sets the input's. -/
private def expandLayer (widths : Array Nat) (stx : TSyntax ``layer) : MacroM (Lean.Term × Array Nat) := do
  let `(layer| $kind:ident $[$summands]+*) := stx | Macro.throwUnsupported
  let some rectified := [(`relu, true), (`linear, false)].lookup kind.getId.eraseMacroScopes
    | Macro.throwErrorAt kind "expected `relu` or `linear`"
  let mut (widths, height, terms, bias) := (widths, (none : Option Nat), (#[] : Array Lean.Term), none)
  for summand in summands do
    let `(summand| $list:term $[from $number]?) := summand | Macro.throwUnsupported
    let rows ← entries list
    if let some neurons := height.filter (· != rows.size) then
      Macro.throwErrorAt list s!"this has length {rows.size}, and the layer has {neurons} neurons"
    height := some rows.size
    if rows[0]! matches `([$_,*]) then
      if widths.isEmpty then widths := #[(← entries rows[0]!).size]
      let source := number.elim (widths.size - 1) (·.getNat)
      let some columns := widths[source]? | Macro.throwErrorAt summand s!"value {source} is not an earlier one"
      for row in rows do
        let length := (← entries row).size
        if length != columns then
          Macro.throwErrorAt row s!"this row has {length} entries, and the value that it reads has {columns}"
      terms := terms.push (← `(Steering.Term.mk $(quote source) (Weights.dense $list)))
    else if bias.isSome || number.isSome then
      Macro.throwErrorAt summand "expected a matrix: a layer has one bias, which reads no value"
    else bias := some list
  if terms.isEmpty then Macro.throwErrorAt stx "a layer needs a matrix, as a list of rows"
  let zeros ← `([$(Array.replicate height.get! (quote 0 : Lean.Term)),*])
  return (← `(Block.mk [$terms,*] $(bias.getD zeros) $(quote rectified)), widths.push height.get!)

macro_rules
  | `(network% [$layers,*]) => do
    let (blocks, widths) ← (layers.getElems.mapM fun layer => (expandLayer · layer) : StateT _ MacroM _).run #[]
    `(Network.mk $(quote widths[0]!) [$blocks,*])

end Steering
