import Steering.Engine.Kernel
import Steering.Engine.Library
import Steering.Engine.Radius
import Steering.Tactic

/-! The engine's parts: numbers, stored weights, certificate files, the kernel and the audit. -/

namespace Test.Engine
open Lean Steering Steering.Engine Steering.Tactic

def numbers : List Rat := (List.range 60).map fun i : Nat => mkRat ((i : Int) ^ 5 % 1999 - 1000) (2 ^ (i % 70) * (i % 7 + 1))

#guard numbers.all fun q => Decimal.parse? (Decimal.format q) == some q
#guard ["0.1", "-1e-3", "+2/6", "1.E2"].map Decimal.parse? == [some (1/10), some (-1/1000), some (1/3), some 100]
#guard ["", "-", "1/0", "1e999999999", "0x10", "1_000", "nan"].all (Decimal.parse? · |>.isNone)
#guard ([1234567, -1/3, 0.001, 0.0009999999, 0] : List Rat).map (Decimal.roundDown ·) == [1234560, -0.333334, 0.001, 0.000999999, 0]

/-- 1, a negative tenth, zero, the least subnormal, the greatest float and a negative zero. -/
def floats : Stored where
  bytes := ⟨#[0x3f800000, 0xbdcccccd, 0, 1, 0x7f7fffff, 0x80000000].flatMap fun (word : UInt32) =>
    #[0, 8, 16, 24].map fun (shift : UInt32) => (word >>> shift).toUInt8⟩
  offset := 0
  count := 6
  double := false

#guard
  let (least, greatest) := floats.places
  let weights := floats.pack 2 3 least ((greatest - least).toNat + 2)
  (List.range 6).map (fun k => weights.entry (k / 3) (k % 3)) ==
    [1, mkRat (-13421773) (2 ^ 27), 0, mkRat 1 (2 ^ 149), mkRat 0xffffff00000000000000000000000000 1, 0]

-- The first three need few bits, and are packed with machine words.
#guard
  let few := { floats with count := 3 }
  let (least, greatest) := few.places
  (List.range 3).map ((few.pack 1 3 least ((greatest - least).toNat + 2)).entry 0) == [1, mkRat (-13421773) (2 ^ 27), 0]

def network : Network := ⟨5, [
  ⟨[⟨0, packRationals (numbers.take 25).toArray 5 5⟩], numbers.take 5, true⟩,
  ⟨[⟨1, packRationals (numbers.drop 35).toArray 5 5⟩, ⟨0, .diagonal (numbers.take 5)⟩], numbers.drop 55, true⟩,
  ⟨[⟨2, .dense [numbers.take 5, numbers.drop 55]⟩], [1, 0], false⟩]⟩

#guard network.wellFormed && (List.range 12).all fun i =>
  let x := (numbers.drop (5 * i)).take 5
  let edit := intervene [.add 1 x 1] [(2 : Rat)]
  evaluateFast network edit x == network.evalWith edit x

def file : ByteArray :=
  encode [(.shift numbers, ⟨.fails 1 2 numbers, [.exact ⟨9, [.split 0 (.leaf [(1, 2 ^ 70)]) (.leaf [])]⟩]⟩)]

#guard (decode file).toOption.map encode == some file
#guard (List.range file.size).all fun length => !(decode (file.extract 0 length)).isOk
#guard !(decode (file.push 0)).isOk
#guard decode (file.set! 8 2) matches .error "has format 2, and this release reads 1"

-- A radius is checked before and after the refutation, and only the larger is kept and named.
#guard
  let finding (radius : Rat) (reason : Reason) : Finding :=
    { variant := .radius radius, claim := .unsat { network, assertions := [] }, evidence := ⟨reason, []⟩, outputs := ([], []) }
  let checked := [finding 1 (.holds []), finding 3 (.fails 0 0 []), finding 2 (.holds [])]
  (named checked).map (·.name) == ["certified1", "refuted", "certified3"] &&
    (named (bracketEnds checked)).map (fun kept => (kept.name, kept.subject, if let .radius r := kept.variant then r else 0)) ==
      [("refuted", "property1", 3), ("certified", "property2", 2)]

def claims (name : Name) (value : Bool) : Declaration :=
  proved name (mkApp3 (mkConst ``Eq [1]) (app ``Bool) (quote value) (quote true)) byEvaluation

run_meta do
  let library := (← getEnv).toKernelEnv
  let .accepted _ 2 ← checkAll library #[claims `a true, claims `b true] 2 none | throwError "a truth was rejected"
  let .rejected `b _ ← checkAll library #[claims `a true, claims `b false] 2 none | throwError "a falsehood passed"
  let circular := #[proved `a (app ``False) (app `b), proved `b (app ``False) (app `a)]
  let .rejected `a _ ← checkAll library circular 2 none | throwError "a proof used a later one"
  let assumed := Declaration.axiomDecl { name := `a, levelParams := [], type := app ``False, isUnsafe := false }
  let .accepted extended 2 ← checkAll library #[assumed, proved `b (app ``False) (app `a)] 1 none | failure
  unless axiomsOf extended #[`b] == [`a] do throwError "the audit missed an assumption"

end Test.Engine
