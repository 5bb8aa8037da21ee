import Steering.Check.Exact
import Steering.Check.Rounded.Sums

/-! # The checker: one function, and one theorem about it -/

namespace Steering

/-- Evidence that a query is impossible. It is plain data, and any values are sound. -/
inductive Certificate where
  /-- In fixed point, on packed rows: fast, for claims that hold with some slack. -/
  | rounded (certificate : Rounded.Certificate)
  /-- Without rounding, for claims that hold with none. -/
  | exact (certificate : Exact.Certificate)
  deriving Repr, Inhabited

/-- Does the certificate show that the query is impossible? -/
def check (query : Query) : Certificate → Bool
  | .rounded certificate => Rounded.check query certificate
  | .exact certificate => Exact.check query certificate

/-- A query with a certificate that passes is infeasible over every ordered field. -/
theorem check_sound (query : Query) (certificate : Certificate) (passes : check query certificate = true) :
    query.Impossible := by
  cases certificate
  · exact Rounded.check_sound passes
  · exact Exact.check_sound passes

end Steering
