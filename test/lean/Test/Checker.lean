import Steering.Tactic

/-! What the rounded checker accepts and rejects, as compiled code and in the kernel. -/

namespace Test.Checker
open Steering Rounded Tactic

def unit : Nat := 2 ^ 16

/-- Can `relu (weight · x) - relu x` reach `level`, for `x` from -1 to 1? With the weight 1, it is always 0. -/
def query (weight : Rat := 1) (level : Rat := 1 / 4) (cases := 1) : Query where
  box := [⟨-1, 1⟩]
  nodes := [.input 0 1, .block ⟨[⟨0, .dense [[weight], [1]]⟩], [0, 0], true⟩ none,
    .block ⟨[⟨1, .dense [[1, -1]]⟩], [-level], false⟩ none]
  cases := .replicate cases [⟨0, false⟩]

def certificate (boxes : Boxes) (spare := 0) : Rounded.Certificate := ⟨⟨16, 4, 4⟩, [spare], boxes⟩

def plan (shape : Shape) (radii : List Nat) : Plan :=
  ⟨radii, [[{ shape := .fresh }], [{ shape }, { shape }], [{ shape := .keep }]]⟩

/-- Both ReLUs are relaxed, which leaves a gap of 1/2 between them. -/
def relaxed (trees : List Branches) : Boxes := .leaf (plan (.relax (unit / 2)) [unit, unit / 4, unit / 4]) trees

/-- The atom, the newest assumption and one fact about the second ReLU. -/
def leaf (fact : Nat) (multiplier := unit) (between := 0) : Branches :=
  .leaf (.ofList [(fact, multiplier)]) (unit :: .replicate between 0 ++ [unit])

def bySign : Boxes := relaxed [.split 1 (leaf 0) (leaf 1)]

def half (shape : Shape) : Boxes := .leaf (plan shape [unit / 2]) [.leaf .done [unit]]

def byInput (cut : Int := 0) : Boxes := .split 0 cut (half .interval) (half .keep)

def passes (boxes : Boxes) (query := query) : Bool := Rounded.check query (certificate boxes)

#guard passes bySign && passes byInput

example : query.Impossible := Rounded.check_sound (certificate := certificate bySign) (by decide +kernel)

-- A changed weight, threshold or box, each of which makes the claim false.
#guard [bySign, byInput].all fun boxes => !passes boxes (query (weight := 5 / 4)) && !passes boxes (query (level := 0))
#guard !passes byInput { query (weight := -1) with box := [⟨-1, 0⟩] }

-- A margin is claimed only as far as it goes.
#guard Rounded.check query (certificate bySign (spare := unit / 5))
#guard !Rounded.check query (certificate bySign (spare := unit / 4))

-- Corrupted multipliers, facts and kinks.
#guard [leaf 0 0, leaf 0 (3 * unit), leaf 0 (2 ^ 200), leaf 1, leaf 99, .leaf .done [], .leaf (.ofList [(0, unit)]) [unit]].all
  fun wrong => !passes (relaxed [.split 1 wrong (leaf 1)])
#guard [0, 2].all fun kink => !passes (relaxed [.split kink (leaf 0) (leaf 1)])

-- Radii that are too small or out of range, and steps that are missing.
#guard [[], [unit, 0, 0], [unit / 100, unit / 4, unit / 4], [2 ^ 30, unit / 4, unit / 4]].all fun radii =>
  !passes (.leaf (plan (.relax (unit / 2)) radii) [.split 1 (leaf 0) (leaf 1)])
#guard !passes (.leaf ⟨[unit], []⟩ [.leaf .done [unit]])

-- Gaps in a tree: one side's proof for both sides, one side alone, a moved cut, and a case with no tree.
#guard [0, 1].all fun fact => !passes (relaxed [.split 1 (leaf fact) (leaf fact)]) && !passes (relaxed [leaf fact])
#guard [Shape.interval, .keep].all fun shape => !passes (.split 0 0 (half shape) (half shape)) && !passes (half shape)
#guard !passes (byInput (unit / 2)) && !passes (byInput (-unit / 2)) && !passes (.split 1 0 (half .interval) (half .keep))
#guard !passes bySign (query (cases := 2)) && !passes (relaxed [])

def accepts (declarations : Array Lean.Declaration) : Lean.CoreM Bool := do
  let checked := declarations.foldlM (·.addDeclCore 0 0 · none) (← Lean.getEnv).toKernelEnv
  return checked.isOk

/-- How many declarations the prover makes, and whether the kernel accepts them all as about `stated`. -/
def kernel (value : Query) (certificate : Rounded.Certificate) (stated := value) : Lean.CoreM (Nat × Bool) := do
  let declarations := Prover.infeasible `claim (Quoted.quote stated) value (.rounded certificate)
  return (declarations.size, ← accepts declarations)

/-- Splits that prove nothing, above the one that does. Its very last leaf uses `last`. -/
def padded (last : Nat) (above : Nat) : Nat → Branches
  | 0 => .split 1 (leaf 0 unit above) (leaf last unit above)
  | depth + 1 => .split 0 (padded 1 (above + 1) depth) (padded last (above + 1) depth)

-- A proof that is cut into many theorems stands or falls with each of them.
run_meta do
  let long (last : Nat) := certificate (.split 0 (-unit) (half .interval) (relaxed [padded last 0 8]))
  let (count, accepted) ← kernel query (long 1)
  unless accepted && 10 < count do throwError "{count} declarations, accepted: {accepted}"
  if (← kernel query (long 0)).2 then throwError "a wrong leaf was accepted"
  if (← kernel query (long 1) (stated := query (weight := 5 / 4))).2 then throwError "a changed weight was accepted"

/-- `Σ relu (w · h + b) ≥ level`, behind a first layer of ReLUs, with seeded weights. -/
def layered (level : Rat) : Query :=
  let layer (source height columns : Nat) (rectified : Bool) (bias : Rat) : Node :=
    .block ⟨[⟨source, .packed columns 8 128 ((List.range height).map fun i =>
      Packed.pack 8 columns fun j => (hash (source, i, j)).toNat / 2 ^ 20 % 256)⟩], .replicate height bias, rectified⟩ none
  ⟨.replicate 3 ⟨-1, 1⟩, [.input 0 3, layer 0 8 3 true 0, layer 1 9 8 true 0, layer 2 1 9 false (-level)], [[⟨0, false⟩]]⟩

/-- Does the kernel accept the certificate with node 2 cut into bands of four neurons, taken in this order? -/
def passesInBands (query : Query) (certificate : Rounded.Certificate) (firsts : List Nat) (stated := query) :
    Lean.MetaM Bool := do
  let bands : List Prover.Band := query.nodes.zipIdx.flatMap fun (node, index) =>
    if index == 2 then firsts.map fun first => { node, index, first, height := min 4 (9 - first) } else [{ node, index }]
  let (some proof, parts) := (Prover.inParts ⟨query, Quoted.quote stated⟩ certificate bands).run.run `claim |>.run #[] |>.run
    | return false
  let declarations := parts.push (proved `claim (app ``Query.Impossible #[Quoted.quote stated]) proof)
  accepts declarations

-- The search's certificate passes in bands too, but not with one left out, out of order, or on a false claim.
run_meta do
  let some (level, found) ← ((List.range 40).map fun (n : Nat) => mkRat n 4).findSomeM? fun level => do
      let .certified found ← Search.solve (layered level) | return none
      return some (level, found)
    | throwError "no level is out of reach"
  unless ← passesInBands (layered level) found [0, 4, 8] do throwError "the bands do not pass"
  if ← [[0, 8], [4, 0, 8], [0, 4, 4, 8], [0, 4]].anyM (passesInBands (layered level) found) then
    throwError "wrong bands pass"
  if ← passesInBands (layered level) found [0, 4, 8] (stated := layered (level - 1 / 4)) then
    throwError "a false claim passes in bands"
  if Rounded.check (layered (level - 1 / 4)) found then throwError "a false claim passes"

end Test.Checker
