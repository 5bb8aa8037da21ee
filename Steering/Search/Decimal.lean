/-! # Short exact numbers -/

namespace Steering.Decimal

/-- The greatest power of ten that is at most `|q|`, if `q` is not zero. -/
def powerOfTen (q : Rat) : Rat :=
  let power : Rat := 10 ^ ((toString q.num.natAbs).length - (toString q.den).length : Int)
  if power ≤ q.abs then power else power / 10

/-- The multiple of `unit` that is nearest to `q`. -/
def nearest (unit q : Rat) : Rat := (q / unit + 1 / 2).floor * unit

/-- What the last of `digits` significant digits of `q` is worth. -/
def lastPlace (q : Rat) (digits : Nat := 6) : Rat := powerOfTen q / 10 ^ (digits - 1)

/-- The greatest number with `digits` significant decimal digits that is at most `q`. -/
def roundDown (q : Rat) (digits : Nat := 6) : Rat := (q / lastPlace q digits).floor * lastPlace q digits

end Steering.Decimal
