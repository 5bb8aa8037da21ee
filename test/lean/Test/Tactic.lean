import Steering.Tactic

/-! The tactics and the notation, on claims whose answers are known. -/

namespace Test.Tactic
open Steering

/-- `|x|` on `[-1, 1]`. -/
def absolute (relation : Relation) (limit : Rat) : Bound where
  network := network% [relu [[1], [-1]], linear [[1, 1]]]
  box := [⟨-1, 1⟩]
  claim := .compare (.output 0) relation (.constant limit)
  claim_ok := rfl

example : (absolute .lt (3/2)).Holds Rat := by certify
example : (absolute .le 1).Holds Rat := by certify
example : ¬ (absolute .lt 1).Holds Rat := by refute
example : ¬ (absolute .lt (1/2)).Holds Rat := by refute
example : (absolute .ge 0).Holds Rat := by certify
example : ¬ (absolute .gt 0).Holds Rat := by refute

/-- `relu x / 3 + x / 10` is `13/30` at 1, and less before. -/
def reaches (limit : Rat) : Property where
  network := network% [relu [[1]], linear [[1/3]] + [[0.1]] from 0]
  assertions := [.compare (.constant 0) .le (.input 0), .compare (.input 0) .le (.constant 1),
    .compare (.output 0) .ge (.constant limit)]
  assertions_ok := rfl

example : (reaches 0.434).Unsat Rat := by certify
example : ¬ (reaches (13/30)).Unsat Rat := by refute

/-- A claim behind a definition. -/
def Small : Prop := (absolute .lt 2).Holds Rat

example : Small := by certify

/-- the claim is false: it fails at the input -/
#guard_msgs (substring := true) in
example : (absolute .lt 1).Holds Rat := by certify

/-- error: the claim is true, and `certify` proves it -/
#guard_msgs in
example : ¬ (absolute .lt 2).Holds Rat := by refute

/-- error: `certify` proves a claim; use `refute` for a negation -/
#guard_msgs in
example : ¬ (absolute .lt 1).Holds Rat := by certify

/-- this must be a closed term -/
#guard_msgs (substring := true) in
example (limit : Rat) : (absolute .lt limit).Holds Rat := by certify

/-- expected `problem.Selective K` -/
#guard_msgs (substring := true) in
example : 1 = 1 := by certify

/-- error: this row has 1 entries, and the value that it reads has 2 -/
#guard_msgs in
example : Network := network% [relu [[1], [-1]], linear [[1]]]

/-- error: this has length 1, and the layer has 2 neurons -/
#guard_msgs in
example : Network := network% [relu [[1], [-1]] + [0]]

end Test.Tactic
