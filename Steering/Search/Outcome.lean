import Steering.Check.Certificate
import Steering.Search.Circuit

/-!
# What a search is asked, and what it answers

Nothing here is trusted: an answer counts once the kernel has checked it.
-/

namespace Steering.Search

/-- How hard the search tries for a proof. Each looks for counterexamples too. -/
inductive Method where
  /-- Interval arithmetic alone. -/
  | interval
  /-- Linear bounds with optimal slopes, and no branching. -/
  | crown
  /-- Linear bounds, with splits on inputs and on ReLU signs. -/
  | branch
  deriving DecidableEq, Repr, Inhabited

/-- The settings of one search. -/
structure Options where
  /-- The value of `IO.monoMsNow` at which to give up. -/
  deadline : Option Nat := none
  /-- Give up once the certificate could not be checked by this value of `IO.monoMsNow`. -/
  checkBy : Option Nat := none
  /-- How many cores the search and the kernel may use. -/
  jobs : Nat := 1
  /-- Which bounds are used. -/
  method : Method := .branch
  /-- Points to start the attack from, such as witnesses for other boxes. They are clipped. -/
  hints : List (List Rat) := []
  /-- Matrices that need not be rounded again. -/
  decoded : Decoded := []
  /-- The factor on the kernel's estimated time. -/
  caution : Float := 1
  /-- Called about once a second with the share of the search that is done, from 0 to 1. If it throws, the
  search of that query gives up. -/
  progress : Float → IO Unit := fun _ => pure ()

/-- A point of the box that reaches a case when every node is computed exactly. -/
structure Witness where
  /-- The position of the case in `Query.cases`. -/
  case : Nat
  /-- One coordinate for each interval of the box. -/
  point : List Rat
  deriving Repr, Inhabited

/-- A case that was neither ruled out nor reached. -/
structure Gap where
  /-- The position of the case in `Query.cases`. -/
  case : Nat
  /-- An upper bound on the least of its atoms. A proof needs this below zero. -/
  bound : Float
  /-- The greatest value of the least of its atoms that was seen. A witness needs zero. -/
  reached : Float
  /-- Where that was seen. -/
  point : List Rat
  /-- More time would not help: the claim holds or fails by less than rounding or a tolerance. -/
  tight : Bool := false
  deriving Repr, Inhabited

/-- The answer to a query. -/
inductive Outcome where
  /-- No run reaches a case. -/
  | certified (certificate : Rounded.Certificate)
  /-- This one does. -/
  | refuted (witness : Witness)
  /-- Neither was shown. -/
  | undecided (gap : Gap)
  deriving Repr, Inhabited

end Steering.Search
