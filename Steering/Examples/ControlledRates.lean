import Steering.Examples.Controlled

/-!
# The controlled study: rates on a list of inputs

These counts are evaluated, on sixteen points. They are not theorems, and say nothing of any other input.
-/

namespace Steering.Examples.Controlled

/-- The evaluation inputs. Without steering, each lacks the first attribute and has the second. -/
def inputs : List (List Rat) :=
  [-0.5, -0.3, -0.7, -0.9].flatMap fun a => [0.4, 0.2, 0.6, 0.8].map fun b => [a, b]

/-- The strengths that are tried. -/
def strengths : List Rat := [0.25, 0.75, 1.25, 1.75, 2.25, 2.75]

/-- At each strength: on how many inputs the target succeeds, and on how many the guard flips. -/
def counts (problem : Problem) : List (Nat × Nat) :=
  strengths.map fun α =>
    let outputs := inputs.map (problem.steered [α])
    (outputs.countP (problem.target.after ≤ problem.target.value ·),
      outputs.countP fun y => problem.guards.any (·.value y ≤ 0))

#guard inputs.all fun x => network.eval x == x
#guard counts (task preserving 0) == [(0, 0), (4, 0), (12, 0), (16, 0), (16, 3), (16, 10)]
#guard counts (task unconstrained 0) == [(0, 0), (8, 8), (16, 12), (16, 16), (16, 16), (16, 16)]
#guard counts (task random 0) == [(0, 0), (4, 4), (8, 12), (16, 16), (16, 16), (16, 16)]

end Steering.Examples.Controlled
