import Steering.Tactic

/-! Each kind of claim, certified and refuted, over an arbitrary ordered field. -/

namespace Test.Claims
open Steering Lean.Grind Std

variable (K : Type) [Field K] [LE K] [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

/-- With `h = relu x`, the outputs are `1`, `h₀`, `h₁` and `1/2 - h₀`. -/
def small : Network := network% [relu [[1, 0], [0, 1]], linear [[0, 0], [1, 0], [0, 1], [-1, 0]] + [1, 0, 0, 0.5]]

/-- On `[0.4, 0.6]²` the target margin is `h₀ - 1` and the guard margin is `h₁`. -/
def base : Problem where
  network := small
  box := .around [0.5, 0.5] 0.1
  steers := [.add 1 [1, -0.25] 1]
  target := { label := 1, against := [0], before := 0.1, after := 0.1 }
  guards := [{ label := 2 }]

local macro "steered " steers:term : term => `({ base with steers := $steers, steers_ok := by decide +kernel : Problem })

local macro "guarded " guards:term : term => `({ base with guards := $guards, guards_ok := by decide +kernel : Problem })

example : (steered [⟨[⟨1, [1, -0.25], .add, 1⟩], ⟨0.8, 1.5⟩⟩]).Selective K := by certify
example : ¬ (steered [⟨[⟨1, [1, -0.25], .add, 1⟩], ⟨0.8, 1.7⟩⟩]).Selective K := by refute

example : (steered [⟨[⟨1, [2, 0], .rotate 0.6 0.8, 1⟩], ⟨0, 0⟩⟩]).Selective K := by certify
example : ¬ (steered [⟨[⟨1, [2, 0], .rotate (-0.6) 0.8, 1⟩], ⟨0, 0⟩⟩]).Selective K := by refute

example : (steered [⟨[⟨1, [3, 0], .clamp, 1⟩], ⟨0.4, 9⟩⟩]).Selective K := by certify
example : ¬ (steered [⟨[⟨1, [3, 0], .clamp, 1⟩], ⟨0.35, 9⟩⟩]).Selective K := by refute

-- Sites at one value apply in order.
example : (steered [⟨[⟨1, [1, 0], .ablate, 1⟩, ⟨1, [1, 0], .add, 1⟩], ⟨2, 2⟩⟩]).Selective K := by certify
example : ¬ (steered [⟨[⟨1, [1, 0], .add, 1⟩, ⟨1, [1, 0], .ablate, 1⟩], ⟨2, 2⟩⟩]).Selective K := by refute

-- A shared strength cancels in the guard, and independent ones do not.
example : (steered [⟨[⟨0, [1, 1], .add, 1⟩, ⟨1, [1, -1], .add, 1⟩], ⟨1, 2⟩⟩]).Selective K := by certify
example : ¬ (steered [⟨[⟨0, [1, 1], .add, 1⟩], ⟨1, 2⟩⟩, ⟨[⟨1, [1, -1], .add, 1⟩], ⟨1, 2⟩⟩]).Selective K := by refute

example : (guarded [{ label := 2, maxDrift := some 0.25 }, { label := 0, against := [2, 3] }]).Selective K := by certify
example : ¬ (guarded [{ label := 2, maxDrift := some 0.24 }]).Selective K := by refute
example : ¬ (guarded [{ label := 2 }, { label := 0, against := [3, 1] }]).Selective K := by refute

theorem rounded : base.SelectiveIn .float32 K := by certify
example : base.Selective K := (rounded K).selective
example : ¬ (steered [.add 1 [1, -0.25] 2]).SelectiveIn .float32 K := by refute

def capped (cap : Rat) : Bound where
  network := small
  box := [⟨-1, 1⟩, ⟨-1, 1⟩]
  claim := .or [.compare (.input 0) .gt (.constant 0.5), .compare (.add (.output 1) (.output 2)) .le (.constant cap)]
  network_ok := by decide +kernel
  box_ok := by decide +kernel
  claim_ok := rfl

example : (capped 1.5).Holds K := by certify
example : ¬ (capped 1.49).Holds K := by refute

/-- Two boxes of inputs, of which only the second can reach the level. -/
def reaches (relation : Relation) : Property where
  network := small
  assertions := [
    .compare (.input 1) .eq (.constant 0),
    .or [.and [.compare (.input 0) .ge (.constant (-1)), .compare (.input 0) .le (.constant 1)],
      .and [.compare (.constant 2) .le (.input 0), .not (.compare (.input 0) .gt (.constant 3))]],
    .compare (.output 1) relation (.constant 3)]
  network_ok := by decide +kernel
  assertions_ok := rfl

example : (reaches .gt).Unsat K := by certify
example : ¬ (reaches .ge).Unsat K := by refute

-- A witness that is not one lowers to a query that no certificate can close.
#guard base.refutation .after 0 .targetAfter [1] [0.7, 0.5] == .feasible
#guard base.refutation .after 0 .targetAfter [0] [0.5, 0.5] == .feasible
#guard base.refutation .after 0 (.guardAfter 0) [1] [0.5, 0.5] == .feasible
#guard base.refutation .after 0 .targetAfter [1] [0.5, 0.5] != .feasible
#guard base.shiftQuery 1 1 [[0.7, 0.5]] == .feasible
#guard base.shiftQuery 1 (-1) [[0.5, 0.5]] == .feasible
#guard (capped 1).refutation 0 0 [2, 0] == .feasible

end Test.Claims
