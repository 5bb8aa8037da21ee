import Steering.Tactic
import Steering.Search.Radius
import Test.RandomQuery

/-! The search's answers, against the compiled checker and exact evaluation. -/

namespace Test.Search
open Steering Steering.Search

def expect (what : String) (ok : Bool) : IO Unit := unless ok do throw (.userError what)

def leaves : Boxes → Nat × Nat
  | .leaf _ cases => (1, (cases.map count).sum)
  | .split _ _ below above => ((leaves below).1 + (leaves above).1, (leaves below).2 + (leaves above).2)
where count : Branches → Nat
  | .leaf .. => 1
  | .split _ inactive active => count inactive + count active

-- Every answer is right, only an error bound leaves a query open, and both kinds of split occur.
#eval show IO Unit from do
  let mut (certified, refuted, cut, split) := (0, 0, 0, 0)
  for seed in [0:150] do
    let query := nearLimit (if seed < 4 then deepQuery else randomQuery 9) seed #[0.3, 0.01, 1e-4, -0.001][seed % 4]!
    match ← solve query { jobs := 1 + seed % 3 } with
    | .certified certificate =>
      expect s!"{seed}: the checker rejects" (Rounded.check query certificate)
      expect s!"{seed}: an attack succeeds" !(attacked query 8).succeeds
      let (boxes, all) := leaves certificate.boxes
      (certified, cut, split) := (certified + 1, cut + min 1 (boxes - 1), split + min 1 (all - boxes * query.cases.length))
    | .refuted witness =>
      expect s!"{seed}: a false witness" (reaches query witness && Lower.inside query.box witness.point)
      refuted := refuted + 1
    | .undecided gap => expect s!"{seed}: open" (gap.tight && query.nodes.any (· matches .block _ (some _)))
  expect s!"too easy: {(certified, refuted, cut, split)}" (certified > 50 && refuted > 30 && cut > 0 && split > 5)

-- The rounding that the ledger predicts is enough: long certificates get no trial.
#eval show IO Unit from do
  for seed in [200:260] do
    let query := nearLimit (randomQuery 9) seed 0.01
    let context ← Context.new ((Circuit.ofQuery query).run' []) 0 {}
    if let .ok (trees, ledger) ← (cover context #[context.circuit.region]).toBaseIO then
      if (← context.tally.get).tie.isNone then
        expect s!"{seed}: too few bits" (Rounded.check query (quantise trees[0]! ledger context.circuit 0))

/-- Can `relu x - relu (x - 1) + slope · x` reach `level` for `|x| ≤ radius`? -/
def ramp (slope level radius : Rat) : Query where
  box := [⟨-radius, radius⟩]
  nodes := [.input 0 1, .block ⟨[⟨0, .dense [[1], [1]]⟩], [0, -1], true⟩ none,
    .block ⟨[⟨1, .dense [[1, -1]]⟩, ⟨0, .diagonal [slope]⟩], [-level], false⟩ none]
  cases := [[⟨0, false⟩]]

def proves (method : Method) (query : Query) : IO Bool := return (← solve query { method }) matches .certified _

-- At radius 3 the maximum is 1. Intervals give 3, and the triangles 2.
#eval show IO Unit from do
  for (level, strong) in [((3.1 : Rat), [true, true, true]), (2.1, [false, true, true]), (1.001, [false, false, true])] do
    expect s!"level {level}" ((← [.interval, .crown, .branch].mapM (proves · (ramp 0 level 3))) == strong)

-- A case that is reached at one point only, with equality.
#eval show IO Unit from do
  let .refuted witness ← solve (ramp (-1 / 4) (3 / 4) 2) | expect "no witness" false
  expect "the witness" (witness.point == [1])

-- A search that is out of time gives no certificate.
#eval show IO Unit from do
  let .undecided gap ← solve (ramp 0 1.001 3) { deadline := some 0 } | expect "decided" false
  expect "the gap" (gap.bound > 0 && gap.reached < 0 && !gap.tight)

-- The tactics stop a search through its report of progress, once the editor has moved on.
#eval show IO Unit from do
  let context ← Context.new ((Circuit.ofQuery (ramp 0 1.001 3)).run' []) 0 { progress := fun _ => throw (.userError "stop") }
  context.tally.modify ({ · with reported := 0 })
  let .error (.undecided _ _ false) ← (cover context #[context.circuit.region]).toBaseIO | expect "it went on" false

-- The true radius is 5, where the output is `1 + 5 / 10`.
#eval show IO Unit from do
  let query := ramp (1 / 10) (3 / 2)
  let { certified := some (low, [certificate]), refuted := some (high, 0, witness), .. } ← bracket ([query ·]) 1
    | expect "no bracket" false
  expect s!"the bracket {low}, {high}" (4.999 ≤ low && low < 5 && 5 ≤ high && high ≤ 5.001)
  expect "its ends" (Rounded.check (query low) certificate && reaches (query high) witness)

-- The same with outputs that are far smaller than the hidden values.
#eval show IO Unit from do
  let shrunk (radius : Rat) : Query := let query := ramp (1 / 10) (3 / 2) radius
    { query with nodes := query.nodes ++ [.block ⟨[⟨2, .diagonal [1e-11]⟩], [0], false⟩ none] }
  let { certified := some (low, _), refuted := some (high, _), .. } ← bracket ([shrunk ·]) 1 | expect "no bracket" false
  expect s!"the bracket {low}, {high}" (4.999 ≤ low && high ≤ 5.001)

-- With no time for the kernel, a cheap proof is offered all the same.
#eval show IO Unit from do
  let { certified := some (low, _), hurried, .. } ← bracket ([ramp (1 / 10) (3 / 2) ·]) 8 { checkBy := some 0 }
    | expect "no certified end" false
  expect s!"the radius {low}" (0 < low && hurried)

/-- A shift reaches the target alone, and the guard reads 24 ReLUs that change sign in the box. -/
def still : Problem :=
  let row (seed width : Nat) := (List.range width).map fun j => Decimal.nearest 0.01 (exactly (random seed j - 0.5))
  { network := ⟨6, [⟨[⟨0, .dense ((List.range 24).map (row · 6))⟩], .replicate 24 0, false⟩,
      ⟨[⟨1, .diagonal (.replicate 24 1)⟩], .replicate 24 0, true⟩,
      ⟨[⟨2, .dense [1 :: .replicate 23 0, 0 :: row 24 23]⟩], [0, 100], false⟩]⟩
    box := .around (.replicate 6 0) 1
    steers := [.add 1 (1 :: .replicate 23 0) 1]
    target := { label := 0, before := 1, after := 1 }
    guards := [{ label := 1, maxDrift := some 0 }]
    network_ok := rfl, box_ok := by decide +kernel
    steers_ok := rfl, target_ok := rfl, guards_ok := rfl }

-- A drift of exactly zero is seen to be a tie before any cut, so the exact search has the time.
#eval show IO Unit from do
  let context ← Context.new ((Circuit.ofQuery (still.query .exact .drift)).run' []) 0 { deadline := ← limitIn 60 }
  let .error (.undecided _ _ true) ← (cover context #[context.circuit.region]).toBaseIO | expect "no tie" false
  expect "several ties" ((← context.tally.get).ties == 1)

end Test.Search
