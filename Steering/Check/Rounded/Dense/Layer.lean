import Steering.Check.Rounded.Dense.Forms

/-! # The sums of a block, as forms -/

namespace Steering.Rounded
open Packed

/-- One summand of a block, rounded. -/
inductive Part where
  /-- A bias alone. -/
  | constant (bias : List Bias)
  /-- A diagonal matrix times the node `source`. -/
  | diagonal (source : Nat) (entries : List Scalar)
  /-- A matrix times the node `source`, plus a bias. -/
  | matrix (source : Nat) (matrix : Matrix)
  deriving DecidableEq, Repr, Inhabited

/-- A block with its weights rounded. It depends on the precision, but not on the box. -/
structure Layer where
  /-- The summand that holds the bias. -/
  first : Part
  /-- The others. -/
  rest : List Part
  /-- The error allowed for each neuron. -/
  allowance : Option Allowance
  deriving DecidableEq, Repr, Inhabited

/-- Rounds a term, and adds `bias`, which has `height` entries, to it unless it is diagonal. -/
def Part.prepare (precision : Precision) (depth height : Nat) (bias : List Bias) (term : Term) : Option Part :=
  match term.weights with
  | .diagonal entries =>
    bif (lengthOf entries).beq height then
      (mapAll (Scalar.inRange precision) entries).map (.diagonal term.source)
    else none
  | .dense rows => (mapAll (packRow precision) rows).bind fun packed =>
    bif fold rows true fun row rest => (lengthOf row).beq term.weights.columns && rest then
      (Matrix.of precision depth ⟨precision.width, 1, 0, 0⟩ height term.weights.columns packed bias).map
        (.matrix term.source)
    else none
  | .packed columns bits denominator rows => (Digits.of precision bits denominator).bind fun digits =>
    (Matrix.of precision depth digits height columns rows bias).map (.matrix term.source)

/-- Can the term's part hold a bias? -/
def holdsBias (term : Term) : Bool :=
  match term.weights with
  | .diagonal _ => false
  | _ => true

/-- Rounds a block. Fails on a wrong shape, or on a weight that is out of range. Any `depth` is sound. -/
def Layer.prepare (precision : Precision) (block : Block) (tolerance : Option Tolerance)
    (depth := sheetDepth block.width) : Option Layer :=
  let bias := fold block.bias [] fun q rest => Bias.of precision q :: rest
  let zeros := fold block.bias [] fun _ rest => ⟨precision.offset, precision.offset⟩ :: rest
  let finish (terms : List Term) (first : Part) : Option Layer :=
    (mapAll (Part.prepare precision depth block.width zeros) terms).map fun rest =>
      ⟨first, rest, tolerance.map (.of precision bias)⟩
  match block.terms with
  | [] => finish [] (.constant bias)
  | term :: terms =>
    bif holdsBias term then (Part.prepare precision depth block.width bias term).bind (finish terms)
    else finish (term :: terms) (.constant bias)

/-- The forms of one summand. -/
def Part.apply (part : Part) (frame : Frame) (count : Nat) (source : Nat → List Form) :
    Option (List Form) :=
  part.casesOn
    (fun bias => some (fold bias [] fun bias rest => ⟨frame.zero, bias.up, bias.down, nat_lit 0⟩ :: rest))
    (fun k entries => zipAll (Form.times frame) entries (source k))
    fun k matrix => matrix.apply frame count (source k)

/-- The forms of the exact sums. -/
def Layer.sums (layer : Layer) (frame : Frame) (count : Nat) (source : Nat → List Form) :
    Option (List Form) :=
  fold layer.rest (layer.first.apply frame count source) fun part sums =>
    sums.bind fun sums => (part.apply frame count source).bind (zipAll (Form.plus frame) sums)

/-- The forms of the block's sums, before any ReLU, where `source k` holds the forms of node `k` and
they use the first `count` variables. Fails if a source is too short or a number overflows. -/
def Layer.apply (layer : Layer) (frame : Frame) (count : Nat) (source : Nat → List Form) :
    Option (List Form) :=
  layer.allowance.casesOn (layer.sums frame count source) fun allowance =>
    allowance.casesOn fun factor errors limit =>
      (layer.sums frame count fun k => fold (source k) [] fun form rest => form.blur frame factor :: rest).bind
        (zipAll (Form.loosen frame limit) · errors)

end Steering.Rounded
