import Steering.Check.Rounded.Dense.Layer

/-! The matrix step against plain rational arithmetic. -/

namespace Test.Dense
open Steering Packed Rounded

/-- A seeded number below `bound`. -/
def noise (seed i bound : Nat) : Nat :=
  (List.range (bound.log2 / 32 + 2)).foldl (fun x k => x <<< 32 + (hash (seed, i, k)).toNat >>> 16 % 2 ^ 32) 0 % bound

/-- A seeded rational between -1 and 1. -/
def rational (seed i : Nat) : Rat := mkRat (noise seed i 2001 - 1000 : Int) 1000

def precision : Precision := ⟨24, 10, 7⟩

def frame (capacity : Nat) : Frame :=
  ⟨precision, capacity, pack precision.width capacity fun v => noise 1 v precision.unit⟩

def packed (height columns bits denominator : Nat) : Weights :=
  .packed columns bits denominator ((List.range height).map fun i => noise 2 i (2 ^ (bits * columns)))

def dense (height columns : Nat) : Weights :=
  .dense ((List.range height).map fun i => (List.range columns).map (rational (i + 3)))

def block (height : Nat) (weights : List Weights) : Block :=
  ⟨weights.map (⟨0, ·⟩), (List.range height).map (rational 4), false⟩

def form (frame : Frame) (a : Nat → Nat) (j : Nat) : Form :=
  let row := pack frame.width frame.capacity a
  let center := frame.offset + noise 5 j (2 * frame.unit) - frame.unit
  ⟨row, center + noise 6 j frame.unit, 2 * frame.offset - center, frame.spread row⟩

/-- Rows that are zero, that stop early, and that use all `count` variables. -/
def mixed (frame : Frame) (count j : Nat) : Form :=
  form frame (fun v => if v < count * (j % 3) / 2
    then frame.offset + noise j v (2 * frame.unit) - frame.unit else frame.offset) j

def variable' (frame : Frame) (j : Nat) : Form :=
  form frame (fun v => frame.offset + if v = j then frame.unit else 0) j

def signed (n : Nat) : Rat := mkRat (n - precision.offset : Int) precision.unit

/-- The least and greatest values that a form allows at `ξ`, and its row's value. -/
def range (frame : Frame) (ξ : Nat → Rat) (form : Form) : Rat × Rat × Rat :=
  let a := sum frame.capacity fun v => signed (lane frame.width form.row v) * ξ v
  (a - signed form.down, a + signed form.up, a)

/-- At a corner of the variables' box, each form holds the exact range of its sum, and little more. -/
def agrees (frame : Frame) (count : Nat) (block : Block) (sources : List Form)
    (tolerance : Option Tolerance := none) (slop : Rat := 1 / 1000) : Bool :=
  let ξ v : Rat := mkRat (frame.radius v) frame.unit * (if noise 7 v 2 = 0 then 1 else -1)
  let ranges := (sources.map (range frame ξ)).toArray
  match (Layer.prepare precision block tolerance).bind (·.apply frame count fun _ => sources) with
  | none => false
  | some forms => forms.length == block.width && forms.zipIdx.all fun (form, i) =>
    let extreme (upper : Bool) := block.bias[i]! + (block.terms.map fun term =>
      term.weights.apply (fun j =>
        if (0 ≤ term.weights.entry i j) == upper then ranges[j]!.2.1 else ranges[j]!.1) i).sum
    let extra := (tolerance.map (·.absolute)).getD 0
    let (lower, upper, a) := range frame ξ form
    lower ≤ extreme false - extra && extreme true + extra ≤ upper &&
      extreme false - slop ≤ lower && upper ≤ extreme true + slop &&
      magnitude a * frame.unit ≤ form.spread && form.spread ≤ frame.spread form.row + 2

def onMixed (capacity count height columns : Nat) (weights : List Weights) : Bool :=
  agrees (frame capacity) count (block height weights) ((List.range columns).map (mixed (frame capacity) count))

-- Digits narrower and wider than a lane, and denominators that are not powers of two.
#guard [(8, 2 ^ 7), (24, 2 ^ 23), (60, 2 ^ 59), (170, 2 ^ 168), (30, 10 ^ 9), (100, 3 ^ 62)].all
  fun (bits, denominator) => onMixed 40 35 5 37 [packed 5 37 bits denominator]

-- Shapes on both sides of a tile's edge, with all, some or none of the variables.
#guard [(0, 0, 3, 4), (3, 0, 1, 1), (32, 32, 9, 32), (70, 33, 2, 65), (5, 5, 130, 3), (2, 2, 0, 3), (2, 2, 3, 0)].all
  fun (capacity, count, height, columns) =>
    onMixed capacity count height columns [packed height columns 40 (2 ^ 39)]

#guard onMixed 6 4 5 5 [dense 5 5]
#guard onMixed 6 4 5 5 []
#guard onMixed 6 4 5 5 [.diagonal [1, -1, 0, 1 / 3, -7 / 2]]
#guard onMixed 6 4 3 3 [.diagonal [1, 1, 1], packed 3 3 30 (2 ^ 29), dense 3 1, .diagonal [2, 0, -1 / 7]]

-- Sources that are the variables themselves.
#guard [(37, 37), (70, 40)].all fun (capacity, count) =>
  agrees (frame capacity) count (block 7 [packed 7 37 50 (2 ^ 49)]) ((List.range 37).map (variable' (frame capacity)))

/-- Rows that share the first `shared` variables, and have one each of their own. -/
def relaxed (frame : Frame) (shared j : Nat) : Form :=
  form frame (fun v => if v < shared || v = shared + j
    then frame.offset + noise j v (2 * frame.unit) - frame.unit else frame.offset) j

-- The forms do not depend on the tiles. Narrow ones take each way to multiply and to transpose.
#guard [(70, 40, 60), (150, 3, 5), (9, 64, 64)].all fun (height, shared, columns) =>
  let (frame, block) := (frame (shared + columns), block height [packed height columns 40 (2 ^ 39)])
  let sources := (List.range columns).map (relaxed frame shared)
  let forms (depth : Nat) := (Layer.prepare precision block none depth).bind (·.apply frame frame.capacity fun _ => sources)
  agrees frame frame.capacity block sources && [2, 3, 4, 5, 6].all (forms · == forms 7) && (forms 1).isNone

def sources : List Form := (List.range 5).map (mixed (frame 6) 4)

#guard agrees (frame 6) 4 (block 5 [dense 5 5]) sources (some ⟨1 / 100000, 1 / 100, 10 ^ 9⟩) (1 / 50)

def fails (block : Block) (tolerance : Option Tolerance := none) (sources := sources) : Bool :=
  ((Layer.prepare precision block tolerance).bind (·.apply (frame 6) 4 fun _ => sources)).isNone

#guard fails (block 4 [dense 5 5])
#guard fails (block 5 [dense 5 6])
#guard fails (block 2 [.dense [[1, 2], [3]]])
#guard fails (block 6 [.diagonal [1, 1, 1, 1, 1, 1]])
#guard fails (block 1 [.dense [[1024]]])
#guard fails (block 1 [packed 1 5 30 (2 ^ 18)])
#guard fails (block 1 [packed 1 5 30 0])
#guard fails (block 5 [dense 5 5]) (some ⟨1 / 1000, 0, 1 / 10⟩)

-- Coefficients of 600 overflow when doubled, in each kind of term.
#guard [[.dense [[2]]], [.diagonal [-2]], [.diagonal [1], .diagonal [1]]].all fun weights =>
  fails (block 1 weights) none
    [form (frame 6) (fun v => precision.offset + if v = 1 then 600 * precision.unit else 0) 0]

-- The kernel runs the same definitions.
example : ((Layer.prepare precision ⟨[⟨0, .packed 2 4 8 [0x4c]⟩, ⟨0, .diagonal [1 / 3]⟩], [1], false⟩ none).bind
    (·.apply ⟨precision, 0, 0⟩ 0 fun _ => [⟨0, 2 ^ 34, 2 ^ 34, 0⟩, ⟨0, 2 ^ 34, 2 ^ 34, 0⟩])).any
      (·.all fun form => form.up - 2 ^ 34 - 2 ^ 24 < 8) := by decide +kernel

end Test.Dense
