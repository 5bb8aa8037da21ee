import Steering.Spec.Network
import Steering.Search.Vector

/-!
# Weights as floats
-/

namespace Steering.Search

/-- The leading 64 bits of `n` as a float, and how many bits were dropped. -/
private def leading (n : Nat) : Float × Nat :=
  let dropped := n.log2 - 63
  (toFloat (n >>> dropped), dropped)

/-- A float within a few units in the last place of `q`. -/
def approximate (q : Rat) : Float :=
  let (top, up) := leading q.num.natAbs
  let (bottom, down) := leading q.den
  let size := (top / bottom).scaleB (up - down)
  if q.num < 0 then -size else size

/-- `x · 2 ^ bits`, rounded down. -/
def toFixed (bits : Nat) (x : Float) : Int :=
  let (mantissa, exponent) := x.frExp
  let digits := (mantissa.scaleB 53).toInt64.toInt
  let shift := exponent + bits - 53
  if shift < 0 then digits >>> shift.natAbs else digits <<< shift.natAbs

/-- The value of a finite float. -/
def exactly (x : Float) : Rat :=
  let bits := (53 - x.frExp.2).toNat
  mkRat (toFixed bits x) (2 ^ bits)

/-- A matrix of floats. -/
inductive Matrix where
  /-- Row by row. -/
  | dense (rows : Array FloatArray)
  /-- Square, and zero off the diagonal. -/
  | diagonal (entries : FloatArray)
  deriving Inhabited

/-- Appends `digit` of each of the `count` lowest digits of `row`. Halving keeps this near linear. -/
@[specialize] private def unpack (digit : Nat → Float) (bits : Nat) (out : FloatArray)
    (row count : Nat) : FloatArray :=
  if count ≤ 16 then foldRange count out fun out j => out.push (digit (row >>> (bits * j)))
  else
    let rest := row >>> (bits * (count / 2))
    let out := unpack digit bits out (row - rest <<< (bits * (count / 2))) (count / 2)
    unpack digit bits out rest (count - count / 2)

private def unpackRow (columns bits denominator row : Nat) : FloatArray :=
  let out := FloatArray.emptyWithCapacity columns
  if bits ≤ 63 then
    let half : UInt64 := 1 <<< (bits - 1).toUInt64
    let unit := approximate (mkRat 1 denominator)
    unpack (fun n => ((n.toUInt64 &&& (2 * half - 1)) - half).toInt64.toFloat * unit) bits out row
      columns
  else
    -- The leading 126 bits of a digit, as two words.
    let lowBits := min 63 (bits - 63)
    let unit := approximate (mkRat (2 ^ (bits - 63 - lowBits)) denominator)
    let radix : UInt64 := 1 <<< lowBits.toUInt64
    let digit (n : Nat) :=
      let high := ((n >>> (bits - 63)).toUInt64 &&& 0x7FFFFFFFFFFFFFFF) - 0x4000000000000000
      let low := (if bits ≤ 126 then n else n >>> (bits - 126)).toUInt64 &&& (radix - 1)
      let carry := low >>> (lowBits.toUInt64 - 1)
      ((high + carry).toInt64.toFloat * radix.toFloat + (low - carry * radix).toInt64.toFloat) * unit
    unpack digit bits out row columns

/-- The nearest floats. -/
def approximateAll (entries : List Rat) : FloatArray :=
  entries.foldl (fun v q => v.push (approximate q)) .empty

/-- The weights, rounded. -/
def Matrix.ofWeights : Weights → Matrix
  | .dense rows => .dense (rows.toArray.map approximateAll)
  | .diagonal entries => .diagonal (approximateAll entries)
  | .packed columns bits denominator rows =>
    .dense (rows.toArray.map (unpackRow columns bits denominator))

/-- The matrix times `x`. -/
def Matrix.apply (x : FloatArray) : Matrix → FloatArray
  | .dense rows => dots rows x
  | .diagonal entries => tabulate entries.size fun i => entries.get! i * x.get! i

/-- The matrix of absolute values times `x`. -/
def Matrix.applyAbs (x : FloatArray) : Matrix → FloatArray
  | .dense rows => absDots rows x
  | .diagonal entries => tabulate entries.size fun i => (entries.get! i).abs * x.get! i

/-- `sum` plus the transpose times `y`. -/
def Matrix.addTransposed (sum y : FloatArray) : Matrix → FloatArray
  | .dense rows => combine sum rows.size y.get! (rows[·]!)
  | .diagonal entries => foldRange entries.size sum fun sum i => bump sum i (entries.get! i * y.get! i)

/-- The number of stored entries. -/
def Matrix.count : Matrix → Nat
  | .dense rows => rows.foldl (· + ·.size) 0
  | .diagonal entries => entries.size

/-- The greatest absolute value of an entry. -/
def Matrix.largest : Matrix → Float
  | .dense rows => maxBy rows.size 0 fun i => Search.largest rows[i]!
  | .diagonal entries => Search.largest entries

end Steering.Search
