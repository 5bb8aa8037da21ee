import Steering.Check.Lower.Formula
import Steering.Check.Lower.Site

/-!
# VNN-LIB properties and plain bounds as queries

There is one query for each box of inputs, and its point is the input.
-/

namespace Steering
open Lower

namespace Lower

/-- The network, with its output in slot 0, and its input in slot 1 if a row reads that. -/
def plainCircuit (network : Network) (rows : List Row) : Circuit :=
  let tape := (Tape.start network.inputs 0).network .exact network
  ⟨tape, ⟨tape.focus, network.outputs⟩ ::
    bif rows.any (·.summands.any (·.slot.beq 1)) then [⟨0, network.inputs⟩] else []⟩

/-- The boxes of the pieces with their cases, less those that are empty. A piece that leaves an input
unbounded has no box. -/
def regions (inputs : Nat) (pieces : List Piece) : List (Option Box × List (List Row)) :=
  (pieces.map fun piece => (piece.box? inputs, piece.cases)).filter fun region =>
    region.1.all (·.all fun range => atMost range.lower range.upper)

/-- A query for each region. -/
def regionQueries (network : Network) (pieces : List Piece) : List Query :=
  (regions network.inputs pieces).map fun
    | (some box, cases) => (plainCircuit network cases.flatten).query box cases
    | (none, _) => .feasible

/-- The query whose impossibility shows that `x` reaches a case of a region. -/
def regionRefutation (network : Network) (pieces : List Piece) (region case : Nat) (x : List Rat) : Query :=
  match (regions network.inputs pieces)[region]? with
  | some (some box, cases) =>
    match cases[case]? with
    | some rows => bif inside box x then (plainCircuit network rows).refutation x rows else .feasible
    | none => .feasible
  | _ => .feasible

/-- A limit for each interval of the box, numbered from `first`. -/
def limits (side : Interval → Rat) (box : Box) : List Limit :=
  box.zipIdx.map fun range => ⟨range.2, side range.1⟩

end Lower

/-- The assertions, as a disjunction. -/
def Property.pieces (property : Property) : List Piece := Lower.pieces true (.and property.assertions)

/-- The queries whose impossibility makes the property unsatisfiable. -/
def Property.queries (property : Property) : List Query := regionQueries property.network property.pieces

/-- The query whose impossibility shows that `x` satisfies the assertions, by reaching the case
numbered `case` of the query numbered `query`. -/
def Property.refutation (property : Property) (query case : Nat) (x : List Rat) : Query :=
  regionRefutation property.network property.pieces query case x

/-- An input that some disjunct of the assertions leaves unbounded. Such a property cannot be decided. -/
def Property.unbounded? (property : Property) : Option Nat :=
  property.pieces.findSome? fun piece =>
    if (piece.box? property.network.inputs).isSome then none
    else (List.range property.network.inputs).find? fun index =>
      !(piece.lower.any (·.index == index) && piece.upper.any (·.index == index))

/-- The ways for the claim to fail in the box, as a disjunction. -/
def Bound.pieces (bound : Bound) : List Piece :=
  both (Lower.pieces false bound.claim)
    [{ lower := limits (·.lower) bound.box, upper := limits (·.upper) bound.box }]

/-- The queries whose impossibility makes the bound hold. -/
def Bound.queries (bound : Bound) : List Query := regionQueries bound.network bound.pieces

/-- The query whose impossibility shows that `x` breaks the bound, by reaching the case numbered `case`
of the query numbered `query`. -/
def Bound.refutation (bound : Bound) (query case : Nat) (x : List Rat) : Query :=
  regionRefutation bound.network bound.pieces query case x

/-- At most how many cases the formula has where it holds, or fails if not `wanted`. The number can be
exponential in the formula's size, so look at it before asking for the queries. -/
def Formula.caseCount (wanted : Bool) : Formula → Nat
  | .compare _ relation _ => if relation == .eq && !wanted then 2 else 1
  | .and parts => (if wanted then List.prod else List.sum) (parts.map (·.caseCount wanted))
  | .or parts => (if wanted then List.sum else List.prod) (parts.map (·.caseCount wanted))
  | .not inner => inner.caseCount (!wanted)

end Steering
