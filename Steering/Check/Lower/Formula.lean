import Steering.Check.Lower.Rows
import Steering.Spec.Property

/-!
# Formulas as boxes and cases

A formula is rewritten as a disjunction of *pieces*. A piece has limits on single inputs, which become
a box, and cases over the output (slot 0) and the input (slot 1).
-/

namespace Steering.Lower

/-- A limit on one input. -/
structure Limit where
  /-- The input. -/
  index : Nat
  /-- The least or the greatest value that it may take. -/
  value : Rat
  deriving Repr, Inhabited

/-- All the limits hold, and so does one of the cases. -/
structure Piece where
  /-- Limits from below. -/
  lower : List Limit := []
  /-- Limits from above. -/
  upper : List Limit := []
  /-- Conjunctions of rows. -/
  cases : List (List Row) := [[]]
  deriving Repr, Inhabited

/-- `factor` times the variable part of the expression, in front of `rest`. -/
def summands (factor : Rat) (rest : List Summand) : Linear → List Summand
  | .constant _ => rest
  | .input index => ⟨factor, 1, index⟩ :: rest
  | .output index => ⟨factor, 0, index⟩ :: rest
  | .add left right => summands factor (summands factor rest right) left
  | .sub left right => summands factor (summands (-factor) rest right) left
  | .scale inner linear => summands (factor * inner) rest linear

/-- The constant part of the expression. -/
def constantPart : Linear → Rat
  | .constant value => value
  | .input _ | .output _ => 0
  | .add left right => plus (constantPart left) (constantPart right)
  | .sub left right => plus (constantPart left) (-constantPart right)
  | .scale factor inner => factor * constantPart inner

/-- `low ≤ high`, or `low < high` if `strict`, as a row. -/
def comparisonRow (low high : Linear) (strict : Bool) : Row :=
  ⟨summands 1 [] (.sub high low), constantPart (.sub high low), strict⟩

/-- The same as a piece. A box is closed, so a strict limit is kept as a row as well. -/
def comparison (low high : Linear) (strict : Bool) : Piece :=
  let cases := bif strict then [[comparisonRow low high true]] else [[]]
  match low, high with
  | .constant value, .input index => { lower := [⟨index, value⟩], cases }
  | .input index, .constant value => { upper := [⟨index, value⟩], cases }
  | _, _ => { cases := [[comparisonRow low high strict]] }

/-- Both pieces hold. -/
def Piece.and (a b : Piece) : Piece :=
  ⟨a.lower ++ b.lower, a.upper ++ b.upper,
    match a.cases with
    | [[]] => b.cases
    | cases => cases.flatMap fun rows => b.cases.map (rows ++ ·)⟩

/-- The conjunction of two disjunctions. -/
def both : List Piece → List Piece → List Piece
  | [a], [b] => [a.and b]
  | as, bs => as.flatMap fun a => bs.map a.and

/-- Their disjunction. Pieces without limits will have the same box, so they are joined. -/
def either : List Piece → List Piece → List Piece
  | [⟨[], [], as⟩], [⟨[], [], bs⟩] => [⟨[], [], as ++ bs⟩]
  | as, bs => as ++ bs

/-- The pieces in which the relation holds, or fails if not `wanted`. -/
def relationPieces (left right : Linear) : Relation → (wanted : Bool) → List Piece
  | .le, true | .gt, false => [comparison left right false]
  | .lt, true | .ge, false => [comparison left right true]
  | .ge, true | .lt, false => [comparison right left false]
  | .gt, true | .le, false => [comparison right left true]
  | .eq, true => both [comparison left right false] [comparison right left false]
  | .eq, false => either [comparison left right true] [comparison right left true]

mutual
/-- The pieces in which the formula holds, or fails if not `wanted`. -/
def pieces (wanted : Bool) : Formula → List Piece
  | .compare left relation right => relationPieces left right relation wanted
  | .and parts => joinPieces wanted wanted parts
  | .or parts => joinPieces wanted (!wanted) parts
  | .not inner => pieces (!wanted) inner

/-- The pieces in which `all` the parts, or else some, are as `wanted`. -/
def joinPieces (wanted all : Bool) : List Formula → List Piece
  | [] => bif all then [{}] else []
  | part :: parts =>
    bif all then both (pieces wanted part) (joinPieces wanted all parts)
    else either (pieces wanted part) (joinPieces wanted all parts)
end

/-- Adds a limit to a list that has one for each index, in order. Of two it keeps the tighter. -/
def insertLimit (lower : Bool) (limit : Limit) : List Limit → List Limit
  | [] => [limit]
  | next :: rest =>
    bif limit.index.blt next.index then limit :: next :: rest
    else bif limit.index.beq next.index then
      (bif atMost limit.value next.value == lower then next else limit) :: rest
    else next :: insertLimit lower limit rest

/-- One limit for each index, in order. This takes linear time on limits that come in order. -/
def tightest (lower : Bool) (limits : List Limit) : List Limit := limits.foldr (insertLimit lower) []

/-- Are the indices exactly `first, …, last - 1`? -/
def numbered (last : Nat) : List Limit → (first : Nat) → Bool
  | [], first => first.beq last
  | limit :: rest, first => limit.index.beq first && numbered last rest limit.index.succ

/-- The box of the limits, if each of the inputs has one from below and one from above. -/
def Piece.box? (piece : Piece) (inputs : Nat) : Option Box :=
  let lower := tightest true piece.lower
  let upper := tightest false piece.upper
  bif numbered inputs lower 0 && numbered inputs upper 0
  then some (List.zipWith (fun low high => ⟨low.value, high.value⟩) lower upper) else none

end Steering.Lower
