import Steering.Check.Lower.Tape

/-!
# Inequalities as the last node

A claim fails in a few *cases*, each a conjunction of linear rows over some vectors of the tape.
One last node computes all the rows.
-/

namespace Steering

/-- A query that can never be proved impossible: what a malformed request lowers to. -/
def Query.feasible : Query := ⟨[], [], [[]]⟩

/-- Query `i` of the list. -/
def Query.nth (queries : List Query) (i : Nat) : Query := queries.getD i .feasible

/-- All the queries are impossible. -/
def Query.AllImpossible (queries : List Query) : Prop := ∀ query ∈ queries, query.Impossible

/-- The first `n` queries are impossible. This joins theorems without evaluating the queries. -/
def Query.FirstImpossible (queries : List Query) (n : Nat) : Prop :=
  ∀ i < n, (Query.nth queries i).Impossible

theorem Query.FirstImpossible.zero (queries : List Query) : FirstImpossible queries 0 := nofun

theorem Query.FirstImpossible.succ (queries : List Query) (n : Nat) (earlier : FirstImpossible queries n)
    (next : (Query.nth queries n).Impossible) : FirstImpossible queries (n + 1) := fun i h =>
  (Nat.lt_succ_iff_lt_or_eq.mp h).elim (earlier i) (· ▸ next)

theorem Query.FirstImpossible.all (queries : List Query) (n : Nat) (first : FirstImpossible queries n)
    (count : queries.length.beq n = true) : AllImpossible queries := fun query member => by
  obtain ⟨i, h, rfl⟩ := List.getElem_of_mem member
  simpa [nth, h] using first i (Nat.eq_of_beq_eq_true count ▸ h)

namespace Lower

/-- A multiple of one entry of one vector. -/
structure Summand where
  /-- The factor. -/
  coefficient : Rat
  /-- The number of the vector, among those that the rows read. -/
  slot : Nat
  /-- The entry. -/
  index : Nat
  deriving DecidableEq, Repr, Inhabited

/-- The sum of the summands and the constant is at least zero, or above zero if `strict`. -/
structure Row where
  /-- The linear part. -/
  summands : List Summand
  /-- What is added to it. -/
  constant : Rat
  /-- Is zero excluded? -/
  strict : Bool
  deriving DecidableEq, Repr, Inhabited

/-- Minus the sum. -/
def negate (summands : List Summand) : List Summand :=
  summands.map fun summand => ⟨-summand.coefficient, summand.slot, summand.index⟩

/-- The row that holds exactly when this one does not. -/
def Row.not (row : Row) : Row := ⟨negate row.summands, -row.constant, !row.strict⟩

/-- `a + b`, at no cost to the kernel when one of them is zero. -/
def plus (a b : Rat) : Rat := bif b.num.natAbs.beq 0 then a else bif a.num.natAbs.beq 0 then b else a + b

/-- The total factor on one entry. -/
def coefficient (slot index : Nat) : List Summand → Rat
  | [] => 0
  | summand :: rest =>
    bif summand.index.beq index && summand.slot.beq slot
    then plus summand.coefficient (coefficient slot index rest) else coefficient slot index rest

/-- A node that rows read. -/
structure Slot where
  /-- Its number. -/
  node : Nat
  /-- Its width. -/
  width : Nat

/-- The block with a neuron for each row. -/
def rowBlock (slots : List Slot) (rows : List Row) : Block where
  terms := slots.zipIdx.map fun slot => ⟨slot.1.node, .dense <| rows.map fun row =>
    (List.range' 0 slot.1.width).map fun index => coefficient slot.2 index row.summands⟩
  bias := rows.map (·.constant)
  rectified := false

/-- The atoms of the cases, whose rows are numbered in order from `first`. -/
def atoms : (cases : List (List Row)) → (first : Nat) → List (List Atom)
  | [], _ => []
  | rows :: cases, first =>
    (rows.zipIdx first).map (fun row => ⟨row.2, row.1.strict⟩) :: atoms cases (first + rows.length)

/-- The nodes of a query and the vectors that its rows read. -/
structure Circuit where
  /-- The nodes. -/
  tape : Tape
  /-- The vectors. -/
  slots : List Slot

/-- Does some point of the box reach one of the cases? -/
def Circuit.query (circuit : Circuit) (box : Box) (cases : List (List Row)) : Query :=
  let rows := cases.flatten
  bif rows.all (·.summands.all fun summand => summand.index.blt (circuit.slots.getD summand.slot ⟨0, 0⟩).width)
  then ⟨box, circuit.tape.reversed.reverseAux [.block (rowBlock circuit.slots rows) none], atoms cases 0⟩
  else .feasible

/-- The box that holds just the point. -/
def pointBox (point : List Rat) : Box := point.map fun c => ⟨c, c⟩

/-- Does some row fail at the point? If that is impossible, the point satisfies them all. -/
def Circuit.refutation (circuit : Circuit) (point : List Rat) (rows : List Row) : Query :=
  circuit.query (pointBox point) (rows.map fun row => [row.not])

/-- `a ≤ b`, in a few operations on natural numbers. -/
def atMost (a b : Rat) : Bool :=
  match a.num, b.num with
  | .ofNat m, .ofNat n => (m.mul b.den).ble (n.mul a.den)
  | .negSucc m, .negSucc n => (n.succ.mul a.den).ble (m.succ.mul b.den)
  | .negSucc _, .ofNat _ => true
  | .ofNat _, .negSucc _ => false

/-- Does the point lie in the box? -/
def inside : Box → List Rat → Bool
  | [], [] => true
  | range :: box, c :: point => atMost range.lower c && (atMost c range.upper && inside box point)
  | _, _ => false

end Steering.Lower
