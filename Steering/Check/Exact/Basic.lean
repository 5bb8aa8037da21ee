import Steering.Check.Query
import Steering.Check.Exact.Certificate

/-!
# The exact checker

It rounds nothing, so it decides claims that hold with no slack. Where the box keeps one activation
pattern there are no kinks, and a leaf is the row condition of `Theory/Rows`: an affine function is
bounded by its constant and the sizes of its coefficients.

Nothing here fails on a malformed query or an overflow. A layer then lists fewer neurons, so less is
known, and a leaf that needs the others is rejected.
-/

namespace Steering.Exact

/-- An affine function, with integer coefficients, of variables in `[0, 1]`. -/
structure Form where
  /-- The constant and then the coefficients, as signed digits in base `2 * half`. -/
  code : Int
  /-- No digit is larger than this. They can be read back while it is below `half`. -/
  size : Nat
  deriving Inhabited

/-- The constant `n`. -/
def Form.const (n : Int) : Form := ⟨n, n.natAbs⟩

/-- Variable `index`. -/
def Form.lane (half index : Nat) : Form := ⟨(Nat.pow (Nat.mul 2 half) (index + 1) : Nat), 1⟩

/-- `f + g`. -/
def Form.add (f g : Form) : Form := ⟨Int.add f.code g.code, Nat.add f.size g.size⟩

/-- `-f`. -/
def Form.neg (f : Form) : Form := ⟨Int.neg f.code, f.size⟩

/-- `n · f`. -/
def Form.times (n : Int) (f : Form) : Form := ⟨Int.mul n f.code, Nat.mul n.natAbs f.size⟩

/-- `half` in each of `count` digits: adding it makes signed digits unsigned. -/
def offset (half : Nat) : (count : Nat) → Nat
  | 0 => 0
  | count + 1 => Nat.add half (Nat.mul (Nat.mul 2 half) (offset half count))

/-- By how much `count` digits exceed `half`, in all. -/
def excess (half : Nat) : (count digits : Nat) → Nat
  | 0, _ => 0
  | count + 1, digits =>
    Nat.add (Nat.sub (Nat.mod digits (Nat.mul 2 half)) half)
      (excess half count (Nat.div digits (Nat.mul 2 half)))

/-- The greatest value of a form in `lanes` variables, if its size is below `half`. -/
def Form.upper (half lanes : Nat) (f : Form) : Int :=
  let digits := (Int.add f.code (offset half (lanes + 1))).toNat
  Int.subNatNat
    (Nat.add (Nat.mod digits (Nat.mul 2 half)) (excess half lanes (Nat.div digits (Nat.mul 2 half))))
    half

/-- The first neurons of a vector, over a common denominator. -/
structure Layer where
  /-- The denominator. -/
  scale : Nat
  /-- The numerators. -/
  forms : List Form

instance : Inhabited Layer := ⟨1, []⟩

/-- The least common denominator. -/
def denominator : List Rat → Nat
  | [] => 1
  | q :: qs => Nat.lcm q.den (denominator qs)

/-- `scale · q`, where `scale` is a multiple of the denominator of `q`. -/
def numerator (scale : Nat) (q : Rat) : Int := Int.mul q.num (Nat.div scale q.den : Nat)

/-- A constant vector. -/
def Layer.const (entries : List Rat) : Layer :=
  let scale := denominator entries
  ⟨scale, entries.map fun q => .const (numerator scale q)⟩

/-- The sum of two vectors. -/
def Layer.add (a b : Layer) : Layer :=
  let scale := Nat.lcm a.scale b.scale
  ⟨scale, List.zipWith (fun f g =>
    (f.times (Nat.div scale a.scale : Nat)).add (g.times (Nat.div scale b.scale : Nat))) a.forms b.forms⟩

/-- `Σ scale · row[j] · forms[j]`. -/
def dot (scale : Nat) : (row : List Rat) → (forms : List Form) → Form
  | q :: row, f :: forms => (f.times (numerator scale q)).add (dot scale row forms)
  | _, _ => .const 0

/-- The positive codes, each with the position of its weight in a packed row. Dead neurons drop out,
and the loop over the weights needs only `Nat`, which the kernel computes natively. -/
def positives (bits : Nat) : (shift : Nat) → List Form → List (Nat × Nat)
  | _, [] => []
  | shift, f :: forms =>
    bif Nat.beq f.code.toNat 0 then positives bits (Nat.add shift bits) forms
    else (shift, f.code.toNat) :: positives bits (Nat.add shift bits) forms

/-- The sum of each code times its digit of `row`. -/
def digitSum (base row : Nat) : List (Nat × Nat) → Nat
  | [] => 0
  | entry :: rest =>
    Nat.add (Nat.mul (Nat.mod (Nat.shiftRight row entry.1) base) entry.2) (digitSum base row rest)

/-- The sum of some forms. -/
def total : List Form → Form
  | [] => .const 0
  | f :: forms => f.add (total forms)

/-- Each packed row of numerators times the vector `forms`. -/
def packedProduct (bits : Nat) (rows : List Nat) (forms : List Form) : List Form :=
  let base := 2 ^ bits
  let above := positives bits 0 forms
  let below := positives bits 0 (forms.map .neg)
  let raised := (total forms).times (2 ^ (bits - 1) : Nat)
  rows.map fun row =>
    ⟨Int.sub (Int.subNatNat (digitSum base row above) (digitSum base row below)) raised.code,
      Nat.mul base (total forms).size⟩

/-- A matrix times a vector. -/
def Layer.times (weights : Weights) (layer : Layer) : Layer :=
  bif weights.wellFormed && Nat.ble weights.columns layer.forms.length then
    match weights with
    | .dense rows =>
      let scale := denominator rows.flatten
      ⟨scale * layer.scale, rows.map (dot scale · layer.forms)⟩
    | .diagonal entries =>
      let scale := denominator entries
      ⟨scale * layer.scale, List.zipWith (fun q f => f.times (numerator scale q)) entries layer.forms⟩
    | .packed columns bits scale rows =>
      ⟨scale * layer.scale, packedProduct bits rows (layer.forms.take columns)⟩
  else default

/-- A block before its ReLU. -/
def affine (layers : List Layer) (bias : List Rat) : List Term → Layer
  | [] => .const bias
  | term :: terms =>
    ((layers.getD term.source default).times term.weights).add (affine layers bias terms)

/-- A form that is at least zero, or above zero if `strict`. -/
structure Fact where
  /-- The form. -/
  form : Form
  /-- Is zero excluded? -/
  strict : Bool := false
  deriving Inhabited

/-- `output = relu input`. -/
structure Kink where
  /-- The argument, which takes both signs as far as the checker knows. -/
  input : Form
  /-- The result, a multiple of one variable. -/
  output : Form
  deriving Inhabited

/-- What is known of the variables. -/
structure State where
  /-- How many there are. -/
  lanes : Nat := 0
  /-- The facts, newest first. -/
  facts : List Fact := []
  /-- The kinks, newest first. -/
  kinks : List Kink := []
  deriving Inhabited

/-- The coordinates of the box, times `scale`. Each that is not fixed gets a variable. -/
def coordinates (half scale : Nat) : Box → (lanes : Nat) → Nat × List Form
  | [], lanes => (lanes, [])
  | range :: box, lanes =>
    let least := numerator scale range.lower
    let span := (Int.sub (numerator scale range.upper) least).toNat
    bif Nat.beq span 0 then
      let rest := coordinates half scale box lanes
      (rest.1, .const least :: rest.2)
    else
      let rest := coordinates half scale box (Nat.succ lanes)
      (rest.1, (Form.const least).add ((Form.lane half lanes).times span) :: rest.2)

/-- `relu t`, where `-below ≤ t ≤ above`. A kink comes with the facts of its triangle. -/
def State.positivePart (half : Nat) (state : State) (t : Form) (below above : Nat) : State × Form :=
  bif Nat.beq above 0 then (state, .const 0) else
    let lane := Form.lane half state.lanes
    let output := lane.times above
    let chord := (t.add (.const below)).add (lane.times (Nat.add above below : Nat)).neg
    ({ lanes := Nat.succ state.lanes
       facts := { form := chord } :: { form := output.add t.neg } :: state.facts
       kinks := ⟨t, output⟩ :: state.kinks }, output)

/-- `relu z`, written as `z + relu (-z)` where that leaves less to a variable. -/
def State.rectify (half : Nat) (state : State) (z : Form) : State × Form :=
  let above := (z.upper half state.lanes).toNat
  let below := (z.neg.upper half state.lanes).toNat
  bif Nat.beq above 0 || Nat.ble above below then state.positivePart half z below above
  else
    let result := state.positivePart half z.neg above below
    (result.1, z.add result.2)

/-- The ReLU of each form, up to the first that cannot be read back. -/
def State.rectifyAll (half : Nat) : List Form → State → State × List Form
  | [], state => (state, [])
  | z :: forms, state =>
    bif Nat.blt z.size half then
      let first := state.rectify half z
      let rest := State.rectifyAll half forms first.1
      (rest.1, first.2 :: rest.2)
    else (state, [])

/-- One node, given the point and the earlier nodes. Nothing is known of an inexact block. -/
def State.node (half : Nat) (point : Layer) (layers : List Layer) (state : State) :
    Node → State × Layer
  | .input start width => (state, ⟨point.scale, (point.forms.drop start).take width⟩)
  | .block block none =>
    let sums := affine layers block.bias block.terms
    bif block.rectified then
      let result := state.rectifyAll half sums.forms
      (result.1, ⟨sums.scale, result.2⟩)
    else (state, sums)
  | .block _ (some _) => (state, default)
  | .require source width =>
    let facts := ((layers.getD source default).forms.take width).map fun form => ({ form } : Fact)
    ({ state with facts := facts ++ state.facts }, default)

/-- The remaining nodes, after `layers`. -/
def State.nodes (half : Nat) (point : Layer) : List Node → List Layer → State → State × List Layer
  | [], layers, state => (state, layers)
  | node :: nodes, layers, state =>
    let result := state.node half point layers node
    State.nodes half point nodes (layers ++ [result.2]) result.1

/-- The number of variables of the box, and its point. -/
def point (half : Nat) (box : Box) : Nat × Layer :=
  let scale := denominator (box.flatMap fun range => [range.lower, range.upper])
  let result := coordinates half scale box 0
  (result.1, ⟨scale, result.2⟩)

/-- All nodes of the query. -/
def forward (half : Nat) (query : Query) : State × List Layer :=
  let start := point half query.box
  State.nodes half start.2 query.nodes [] { lanes := start.1 }

/-- The fact that an atom states, or `0 ≥ 0` if its neuron is not known. -/
def atomFact (last : Layer) (atom : Atom) : Fact :=
  match last.forms[atom.index]? with
  | some form => ⟨form, atom.strict⟩
  | none => { form := .const 0 }

/-- A sum of multiples of facts, which is again a fact. -/
def combine (facts : List Fact) : List (Nat × Nat) → Fact
  | [] => { form := .const 0 }
  | (index, multiplier) :: combination =>
    let rest := combine facts combination
    match facts[index]? with
    | some fact =>
      ⟨(fact.form.times multiplier).add rest.form, fact.strict && Nat.blt 0 multiplier || rest.strict⟩
    | none => rest

/-- The fact is false on the whole box of the variables. -/
def Fact.absurd (half lanes : Nat) (fact : Fact) : Bool :=
  Nat.blt fact.form.size half && fact.form.upper half lanes < bif fact.strict then 1 else 0

/-- The fact that the kink is off. -/
def Kink.off (kink : Kink) : Fact := { form := kink.output.neg }

/-- The fact that the kink is on. -/
def Kink.on (kink : Kink) : Fact := { form := kink.input.add kink.output.neg }

/-- Does the tree show that the facts cannot all hold? -/
def Tree.refutes (half lanes : Nat) (kinks : List Kink) : Tree → List Fact → Bool
  | .leaf combination, facts => (combine facts combination).absurd half lanes
  | .split index off on, facts =>
    match kinks[index]? with
    | some kink =>
      off.refutes half lanes kinks (kink.off :: facts) && on.refutes half lanes kinks (kink.on :: facts)
    | none => false

/-- Does the certificate prove, with no rounding, that the query is infeasible? -/
def check (query : Query) (certificate : Certificate) : Bool :=
  let half := 2 ^ certificate.bits
  let result := forward half query
  let last := result.2.getD (query.nodes.length - 1) default
  Nat.beq query.cases.length certificate.cases.length &&
    (query.cases.zip certificate.cases).all fun (atoms, tree) =>
      tree.refutes half result.1.lanes result.1.kinks (atoms.map (atomFact last) ++ result.1.facts)

end Steering.Exact
