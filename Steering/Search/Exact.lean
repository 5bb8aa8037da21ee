import Steering.Check.Exact.Basic
import Steering.Search.Exact.Simplex

/-!
# The search for exact certificates

It reads the facts off the exact checker's own pass through the query, and branches on kinks until each
linear program is infeasible or has a solution that is a true run. Given time, it decides every query
without a tolerance.
-/

namespace Steering.Search
open Steering.Exact

/-- The answer of the exact search. -/
inductive ExactOutcome where
  /-- No run reaches a case. -/
  | certified (certificate : Steering.Exact.Certificate)
  /-- The run from this point of the box reaches this case. -/
  | refuted (case : Nat) (point : List Rat)
  /-- The query is too large or inexact, a split was not allowed, or time ran out. -/
  | undecided
  deriving Repr, Inhabited

namespace Exact

/-- The checker's pass through a query. -/
structure Pass where
  /-- All its digits are below `2 ^ bits`. -/
  bits : Nat
  /-- The largest that any can be. -/
  largest : Nat
  /-- The variables, facts and kinks. -/
  state : State
  /-- The last node. -/
  last : Layer
  /-- The coordinates of the box. -/
  point : Layer

/-- The constant and the coefficients of a form. -/
def Pass.read (pass : Pass) (form : Form) : Affine := Id.run do
  let mut code := form.code
  let mut digits := #[]
  for _ in [:pass.state.lanes + 1] do
    let digit := code.bmod (2 ^ (pass.bits + 1))
    digits := digits.push digit
    code := (code - digit) >>> (pass.bits + 1)
  return digits

/-- The products that the kernel computes in a pass, counting a slow one as many. -/
def products (query : Query) : Nat :=
  List.sum <| query.nodes.map fun
    | .block block _ => 20 * block.width + (block.terms.map fun term => 20 * block.width +
        match term.weights with
        | .packed columns _ _ rows => columns * rows.length
        | .dense rows => 20 * (rows.map (·.length)).sum
        | .diagonal entries => 20 * entries.length).sum
    | _ => 0

/-- About how many bytes the kernel keeps, since it frees nothing before the theorem ends. -/
def kernelBytes (query : Query) (lanes bits : Nat) : Nat :=
  let rectified := List.sum <| query.nodes.map fun
    | .block block _ => if block.rectified then block.width else 0
    | _ => 0
  (products query + 2 * rectified * lanes) * (2000 + lanes * bits / 4)

/-- No certificate is proposed that would take the kernel more memory than this. -/
def byteLimit : Nat := 2 ^ 31

/-- Nor one with more splits than this, for the same reason. -/
def splitLimit (lanes : Nat) : Nat := 50000 / (lanes + 20)

/-- Runs the checker's pass with more and more bits, until no form overflows. -/
def pass? (query : Query) : Option Pass := do
  guard <| query.nodes.all fun node => !(node matches .block _ (some _))
  let mut lanes := query.box.countP fun range => range.lower < range.upper
  for bits in (List.range 24).map fun k => 32 * 3 ^ k / 2 ^ k do
    guard (kernelBytes query lanes bits ≤ byteLimit)
    let (state, layers) := forward (2 ^ bits) query
    let point := (point (2 ^ bits) query.box).2
    lanes := state.lanes
    let forms := (point :: layers).flatMap (·.forms) ++ state.facts.map (·.form)
    let sums := query.nodes.flatMap fun
      | .block block _ => (affine layers block.bias block.terms).forms
      | _ => []
    let largest := (sums ++ forms).foldl (max · ·.size) 0
    if layers.map (·.forms.length) == query.nodes.map (·.width) && largest < 2 ^ bits then
      guard (kernelBytes query lanes bits ≤ byteLimit)
      return { bits, largest, state, last := layers.getLastD default, point }
  failure

/-- A kink, read back: `above` times the variable at `position` is the positive part of `input`. -/
structure Hinge where
  /-- The argument of the ReLU. -/
  input : Affine
  /-- Where its variable stands in a form. -/
  position : Nat
  /-- The greatest value of the argument. -/
  above : Int
  /-- The constraints of its two branches. -/
  sides : Constraint × Constraint

/-- Reads a kink back. -/
def Pass.hinge (pass : Pass) (kink : Kink) : Hinge :=
  let output := pass.read kink.output
  let position := output.findIdx (· != 0)
  { input := pass.read kink.input, position, above := output[position]!
    sides := ({ form := pass.read kink.off.form }, { form := pass.read kink.on.form }) }

/-- The true run from the same point of the box. Its first entry is its denominator. -/
def settle (hinges : List Hinge) (point : Array Int) : Array Int :=
  hinges.foldr (init := point) fun hinge point =>
    let value := max (hinge.input.at point) 0
    let common : Int := value.gcd hinge.above
    (point.map (· * (hinge.above / common))).set! hinge.position (value / common)

/-- The kink whose variable is furthest from its true value, if any is off at all. -/
def worstHinge (hinges : List Hinge) (point : Array Int) : Option (Hinge × Nat) :=
  let errors := hinges.zipIdx.toArray.map fun (hinge, index) =>
    (hinge, index, hinge.above * point[hinge.position]! - max (hinge.input.at point) 0)
  let worst := (errors.filter (·.2.2 > 0)).getMax? fun (a, _, error) (b, _, error') =>
    error * b.sides.2.norm < error' * a.sides.2.norm
  worst.map fun (hinge, index, _) => (hinge, index)

/-- Builds a tree, counting down the splits that are left. It ends early with a run that meets all
constraints, or with nothing. -/
abbrev BranchM := StateT Nat (ExceptT (Option (Array Int)) BaseIO)

/-- Refutes the constraints, which stand in the reverse of the checker's order. The first `given` are
the query's, and the others come from splits. -/
partial def branch (hinges : List Hinge) (lanes deadline given : Nat) (constraints : Array Constraint)
    (tableau : Tableau) : BranchM Tree := do
  match ← tableau.solve constraints lanes deadline with
  | .late => throw none
  | .infeasible multipliers =>
    let common := multipliers.foldl (·.gcd ·.2) 0
    return .leaf (multipliers.map fun (i, multiplier) => (constraints.size - 1 - i, multiplier / common))
  | .optimal tableau =>
    let point := tableau.point lanes
    let run := settle hinges point
    if (constraints.take given).all fun c => c.form.at run ≥ if c.strict then 1 else 0 then
      throw (some run)
    if tableau.objective[0]! == 0 && constraints.any (·.strict) &&
        constraints.any fun c => c.pushed && !c.strict then
      -- Weak atoms hold the margin at zero, which says nothing about the strict ones.
      let constraints := constraints.map fun c => { c with pushed := c.strict }
      return ← branch hinges lanes deadline given constraints (.start lanes constraints)
    let some (hinge, index) := worstHinge hinges point | throw none
    if (← get) == 0 then throw none
    modify (· - 1)
    return .split index (← branch hinges lanes deadline given (constraints.push hinge.sides.1) tableau)
      (← branch hinges lanes deadline given (constraints.push hinge.sides.2) tableau)

/-- The largest digit that the checker may meet in the tree. -/
def largestDigit (kinks : List Kink) (facts : List Fact) : Tree → Nat
  | .leaf combination => (combine facts combination).form.size
  | .split index off on =>
    max (largestDigit kinks (kinks[index]!.off :: facts) off)
      (largestDigit kinks (kinks[index]!.on :: facts) on)

end Exact

open Search.Exact in
/-- Decides the query with no rounding, by the time that `IO.monoMsNow` reaches `deadline`. Without
`splits` each case gets one leaf, which decides a box that keeps one activation pattern. -/
def solveExact (query : Query) (deadline : Nat) (splits := true) : IO ExactOutcome := do
  let some pass := pass? query | return .undecided
  let lanes := pass.state.lanes
  let hinges := pass.state.kinks.map pass.hinge
  let known := pass.state.facts.reverse.toArray.map fun fact => ({ form := pass.read fact.form } : Constraint)
  let mut allowed := if splits then splitLimit lanes else 0
  let mut trees := #[]
  let mut largest := pass.largest
  let mut unsettled := false
  for (atoms, case) in query.cases.zipIdx do
    let facts := atoms.map (atomFact pass.last)
    let constraints := known ++ facts.reverse.toArray.map fun fact =>
      ({ form := pass.read fact.form, strict := fact.strict, pushed := true } : Constraint)
    let search := branch hinges lanes deadline constraints.size constraints (.start lanes constraints)
    match ← (search.run allowed).run with
    | .ok (tree, left) =>
      allowed := left
      trees := trees.push tree
      largest := max largest (largestDigit pass.state.kinks (facts ++ pass.state.facts) tree)
    | .error (some run) =>
      return .refuted case <| pass.point.forms.map fun form =>
        Rat.divInt ((pass.read form).at run) (pass.point.scale * run[0]!)
    | .error none => unsettled := true
  let certificate : Steering.Exact.Certificate := { bits := largest.log2 + 1, cases := trees.toList }
  if unsettled || kernelBytes query lanes certificate.bits > byteLimit then return .undecided
  return .certified certificate

end Steering.Search
