/-!
# Vectors of floats

The inner loops of the search. A short vector stands for one that goes on with zeros. The loops are
tail-recursive over `USize`, and take four rows at a time: `for` loops box their floats.
-/

namespace Steering.Search

/-- Core's instance works with big integers, and the compiler leaves some of its calls inside loops. -/
@[inline] scoped instance (priority := high) : OfScientific Float where
  ofScientific digits negative exponent :=
    let power := Float.pow 10 exponent.toUInt64.toFloat
    if negative then digits.toUInt64.toFloat / power else digits.toUInt64.toFloat * power

/-- Positive infinity. -/
def infinity : Float := 1 / 0

/-- A count as a float, without the detour through scientific notation of `Nat.toFloat`. -/
@[inline] def toFloat (n : Nat) : Float := n.toUInt64.toFloat

/-- Folds over `0, …, n - 1`. Once specialised, it keeps a float in a register. -/
@[inline] def foldRange {α : Type} (n : Nat) (init : α) (f : α → Nat → α) : α :=
  go f 0 init
where
  /-- The fold from `i` on. -/
  @[specialize] go (f : α → Nat → α) (i : Nat) (acc : α) : α :=
    if i < n then go f (i + 1) (f acc i) else acc

/-- `f 0 + … + f (n - 1)`. -/
@[inline] def sumBy (n : Nat) (f : Nat → Float) : Float := foldRange n 0 fun sum i => sum + f i

/-- The greatest of `floor, f 0, …, f (n - 1)`. -/
@[inline] def maxBy (n : Nat) (floor : Float) (f : Nat → Float) : Float :=
  foldRange n floor fun best i => let value := f i; if best < value then value else best

/-- The first `i < n` at which `f` is greatest, or `n` if it is nowhere above `floor`. -/
@[inline] def argmax (n : Nat) (floor : Float) (f : Nat → Float) : Nat :=
  go f 0 n floor
where
  /-- The search from `i` on. -/
  @[specialize] go (f : Nat → Float) (i best : Nat) (top : Float) : Nat :=
    if i < n then
      let value := f i
      if top < value then go f (i + 1) i value else go f (i + 1) best top
    else best

private def pushZeros (n : Nat) : FloatArray := foldRange n (.emptyWithCapacity n) fun v _ => v.push 0

/-- Copying one of these is many times faster than pushing its entries. -/
private def blanks : Array (Thunk FloatArray) := (Array.range 2048).map fun n => .mk fun _ => pushZeros n

/-- The zero vector. -/
def zeros (n : Nat) : FloatArray := if h : n < blanks.size then blanks[n].get else pushZeros n

/-- The vector `f 0, …, f (n - 1)`. -/
@[inline] def tabulate (n : Nat) (f : Nat → Float) : FloatArray :=
  foldRange n (zeros n) fun v i => v.set! i (f i)

/-- Adds `amount` to entry `i`. -/
@[inline] def bump (v : FloatArray) (i : Nat) (amount : Float) : FloatArray :=
  v.set! i (v.get! i + amount)

/-- Moves entry `last` to the place `i`, and leaves zero behind. -/
@[inline] def retire (v : FloatArray) (i last : Nat) : FloatArray := (v.set! i (v.get! last)).set! last 0

/-- Sets entry `i`, which may be the one after the last. -/
@[inline] def extend (v : FloatArray) (i : Nat) (x : Float) : FloatArray :=
  if i < v.size then v.set! i x else v.push x

/-- The sum of the absolute values. -/
def norm (v : FloatArray) : Float := sumBy v.size fun i => (v.get! i).abs

/-- The greatest absolute value. -/
def largest (v : FloatArray) : Float := maxBy v.size 0 fun i => (v.get! i).abs

private theorem size_uset (v : FloatArray) (i : USize) (x : Float) (h : i.toNat < v.size) :
    (v.uset i x h).size = v.size := by
  cases v; exact Array.size_set ..

private theorem within {i : USize} {n size : Nat} (below : i < n.toUSize) (fits : n ≤ size) :
    i.toNat < size := by
  have : n.toUSize.toNat ≤ n := by simpa using Nat.mod_le _ _
  have := USize.lt_iff_toNat_lt.mp below
  omega

/-- The `USize` indices below `n` are valid in every vector of at least `length` entries. -/
private def Covers (n : USize) (length : Nat) : Prop :=
  ∀ {i : USize} {size : Nat}, i < n → length ≤ size → i.toNat < size

@[specialize] private partial def dotFrom (f : Float → Float) (a x : FloatArray) (i n : USize)
    (sum : Float) (h : Covers n (min a.size x.size)) : Float :=
  if hi : i < n then
    dotFrom f a x (i + 1) n (sum + f (a.uget i (h hi (by omega))) * x.uget i (h hi (by omega))) h
  else sum

@[inline] private def dotWith (f : Float → Float) (a x : FloatArray) (start : USize) (sum : Float) :
    Float :=
  dotFrom f a x start (min a.size x.size).toUSize sum within

/-- The inner product. -/
def dot (a x : FloatArray) : Float := dotWith id a x 0 0

@[specialize] private partial def dotFour (f : Float → Float) (a b c d x out : FloatArray)
    (place : Nat) (i n : USize) (p q r s : Float)
    (h : Covers n (min (min (min a.size b.size) (min c.size d.size)) x.size)) : FloatArray :=
  if hi : i < n then
    let y := x.uget i (h hi (by omega))
    dotFour f a b c d x out place (i + 1) n (p + f (a.uget i (h hi (by omega))) * y)
      (q + f (b.uget i (h hi (by omega))) * y) (r + f (c.uget i (h hi (by omega))) * y)
      (s + f (d.uget i (h hi (by omega))) * y) h
  else
    let out := (out.set! place (dotWith f a x n p)).set! (place + 1) (dotWith f b x n q)
    (out.set! (place + 2) (dotWith f c x n r)).set! (place + 3) (dotWith f d x n s)

@[specialize] private def dotsFrom (f : Float → Float) (rows : Array FloatArray) (x out : FloatArray)
    (i : Nat) : FloatArray :=
  if h : i + 3 < rows.size then
    let out := dotFour f rows[i] rows[i + 1] rows[i + 2] rows[i + 3] x out i 0 _ 0 0 0 0 within
    dotsFrom f rows x out (i + 4)
  else if h : i < rows.size then dotsFrom f rows x (out.set! i (dotWith f rows[i] x 0 0)) (i + 1)
  else out
termination_by rows.size - i

/-- The product of each row with `x`. -/
def dots (rows : Array FloatArray) (x : FloatArray) : FloatArray :=
  dotsFrom id rows x (zeros rows.size) 0

/-- The product of each row's absolute values with `x`. -/
def absDots (rows : Array FloatArray) (x : FloatArray) : FloatArray :=
  dotsFrom Float.abs rows x (zeros rows.size) 0

private partial def addFrom (sum a : FloatArray) (p : Float) (i n : USize)
    (h : Covers n (min sum.size a.size)) : FloatArray :=
  if hi : i < n then
    have inside := h hi (Nat.min_le_left ..)
    addFrom (sum.uset i (sum.uget i inside + p * a.uget i (h hi (by omega))) inside) a p (i + 1) n
      (by rw [size_uset]; exact h)
  else sum

/-- `sum + p · a` from the index `start` on, cut to the length of `sum`. -/
@[inline] def addScaled (sum : FloatArray) (p : Float) (a : FloatArray) (start : USize := 0) :
    FloatArray :=
  addFrom sum a p start (min sum.size a.size).toUSize within

private partial def addFour (sum a b c d : FloatArray) (p q r s : Float) (i n : USize)
    (h : Covers n (min sum.size (min (min a.size b.size) (min c.size d.size)))) : FloatArray :=
  if hi : i < n then
    have inside := h hi (Nat.min_le_left ..)
    let more := (p * a.uget i (h hi (by omega)) + q * b.uget i (h hi (by omega))) +
      (r * c.uget i (h hi (by omega)) + s * d.uget i (h hi (by omega)))
    addFour (sum.uset i (sum.uget i inside + more) inside) a b c d p q r s (i + 1) n
      (by rw [size_uset]; exact h)
  else addScaled (addScaled (addScaled (addScaled sum p a n) q b n) r c n) s d n

/-- `sum + Σ factor i · row i` over `i < n`, cut to the length of `sum`. Zero factors cost nothing. -/
@[inline] def combine (sum : FloatArray) (n : Nat) (factor : Nat → Float) (row : Nat → FloatArray) :
    FloatArray :=
  go factor row sum 0 0 0 0 0
where
  /-- The rows from `i` on, with `held` of the rows `a`, `b` and `c` waiting for a fourth. -/
  @[specialize] go (factor : Nat → Float) (row : Nat → FloatArray) (sum : FloatArray)
      (i held a b c : Nat) : FloatArray :=
    if i < n then
      if factor i == 0 then go factor row sum (i + 1) held a b c
      else if held < 3 then go factor row sum (i + 1) (held + 1) i a b
      else
        let sum := addFour sum (row a) (row b) (row c) (row i) (factor a) (factor b) (factor c)
          (factor i) 0 _ within
        go factor row sum (i + 1) 0 0 0 0
    else
      let sum := if held > 0 then addScaled sum (factor a) (row a) else sum
      let sum := if held > 1 then addScaled sum (factor b) (row b) else sum
      if held > 2 then addScaled sum (factor c) (row c) else sum

/-- `Σ factors[i] · rows[i]`, as a vector of `length` entries. -/
def mix (length : Nat) (factors : FloatArray) (rows : Array FloatArray) : FloatArray :=
  combine (zeros length) rows.size factors.get! (rows[·]!)

end Steering.Search
