import Steering.Check.Rounded.Pass

/-! # The checker for certificates in fixed point -/

namespace Steering.Rounded
open Packed

/-- `numerator / denominator` in fixed point, rounded up, and raised by the offset. -/
def roundUp (precision : Precision) (numerator : Int) (denominator : Nat) : Nat := raw%
  numerator.casesOn (fun n => precision.offset + (n * precision.unit + denominator - 1) / denominator)
    fun n => precision.offset - (n + 1) * precision.unit / denominator

/-- A box in fixed point that holds the exact one. -/
def roundBox (precision : Precision) (box : Box) : List Range :=
  fold box [] fun range rest => ⟨roundUp precision range.upper.num range.upper.den,
    roundUp precision (Int.neg range.lower.num) range.lower.den⟩ :: rest

/-- The part of the box where coordinate `index` is at most `cut`. -/
def cutBelow (precision : Precision) (box : List Range) (index : Nat) (cut : Int) : List Range :=
  box.modify index fun range => ⟨(precision.offset + cut).toNat, range.low⟩

/-- The part of the box where coordinate `index` is at least `cut`. -/
def cutAbove (precision : Precision) (box : List Range) (index : Nat) (cut : Int) : List Range :=
  box.modify index fun range => ⟨range.high, (precision.offset - cut).toNat⟩

/-- The frame for variables with these radii. -/
def Frame.ofRadii (precision : Precision) (radii : List Nat) : Frame := raw%
  ⟨precision, fold radii 0 fun _ n => n + 1,
    fold radii (fun done => done) (fun r rest done => rest (done <<< precision.width + r)) 0⟩

/-- Is each case refuted by its tree? `last` is the node that the atoms are about. -/
def Frame.refutesAll (frame : Frame) (state : State) (last : Nat) :
    (cases : List (List Atom)) → (spare : List Nat) → List Branches → Bool
  | [], _, _ => true
  | _ :: _, _, [] => false
  | atoms :: cases, spare, tree :: trees =>
    frame.refutes state.kinks state.facts tree (frame.assume (state.node last) (spare.headD 0) atoms) &&
      refutesAll frame state last cases spare.tail trees

/-- A query with its weights rounded: what all boxes share. -/
structure Program where
  /-- The number format. -/
  precision : Precision
  /-- The nodes. -/
  stages : List Stage
  /-- The number of the last node. -/
  last : Nat
  /-- The cases to rule out. -/
  cases : List (List Atom)
  /-- By how much each is missed. -/
  spare : List Nat

/-- Does the tree rule out every case on the box? -/
def Program.covers (program : Program) : Boxes → List Range → Bool
  | .leaf plan trees, box =>
    let frame := Frame.ofRadii program.precision plan.radii
    frame.valid && (frame.run box program.stages plan.steps .start).any fun state =>
      frame.refutesAll state program.last program.cases program.spare trees
  | .split index cut below above, box =>
    program.covers below (cutBelow program.precision box index cut) &&
      program.covers above (cutAbove program.precision box index cut)

/-- Rounds the nodes, the first of which is number `index`. -/
def prepareAll (precision : Precision) : (nodes : List Node) → (index : Nat) → Option (List Stage)
  | [], _ => some []
  | node :: nodes, index => (Stage.prepare precision index node).bind fun stage =>
    (prepareAll precision nodes (index + 1)).map (stage :: ·)

/-- Rounds a query. -/
def Program.prepare (query : Query) (precision : Precision) (spare : List Nat) : Option Program :=
  (prepareAll precision query.nodes 0).map (⟨precision, ·, query.nodes.length - 1, query.cases, spare⟩)

/-- Does the certificate show that the query is infeasible? -/
def check (query : Query) (certificate : Certificate) : Bool :=
  (Program.prepare query certificate.precision certificate.spare).any
    (·.covers certificate.boxes (roundBox certificate.precision query.box))

end Steering.Rounded
