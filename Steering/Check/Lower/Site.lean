import Steering.Check.Lower.Tape

/-!
# Interventions as nodes

Every kind of site is `keep · h + amount · v`: one neuron for the amount, and one node for the sum.
-/

namespace Steering.Lower

/-- `v · v`. -/
def squaredNorm (v : List Rat) : Rat := (v.map fun entry => entry * entry).sum

/-- Appends the amount `weight · strength - h·v / v·v`, for the `h` in focus. -/
def Tape.projection (tape : Tape) (arithmetic : Arithmetic) (v : List Rat) (weight : Rat)
    (strength : Nat) : Tape :=
  let dot := tape.push
    (.block ⟨[⟨tape.focus, .dense [v]⟩], [0], false⟩ (tolerance arithmetic (v.length + 1)))
  dot.push (.block (combination 1 [(weight, strength), (-(squaredNorm v)⁻¹, dot.focus)])
    (tolerance arithmetic (2 * v.length + 6)))

/-- Appends the amount `weight · strength + constant`. -/
def Tape.offset (tape : Tape) (arithmetic : Arithmetic) (constant weight : Rat) (strength : Nat) :
    Tape :=
  tape.push (.block ⟨[⟨strength, .diagonal [weight]⟩], [constant], false⟩ (tolerance arithmetic 4))

/-- Appends the factor on the site's direction. -/
def Tape.amount (tape : Tape) (arithmetic : Arithmetic) (site : Site) (strength : Nat) : Tape :=
  match site.edit with
  | .add => tape.offset arithmetic 0 site.weight strength
  | .rotate _ sin => tape.offset arithmetic sin site.weight strength
  | .ablate => tape.projection arithmetic site.direction 0 strength
  | .clamp => tape.projection arithmetic site.direction site.weight strength

/-- Steers the vector in focus, with the strength in the node `strength`. The direction's term comes
first, since the checker adds the bias to a leading matrix at no cost. -/
def Tape.site (tape : Tape) (arithmetic : Arithmetic) (site : Site) (strength : Nat) : Tape :=
  let width := site.direction.length
  let amount := tape.amount arithmetic site strength
  amount.push <| .block (tolerance := tolerance arithmetic 3)
    ⟨[⟨amount.focus, .dense (site.direction.map ([·]))⟩,
      ⟨tape.focus, .diagonal (List.replicate width site.edit.keep)⟩], List.replicate width 0, false⟩

/-- Applies the sites of value `k` to the vector in focus, where strength `n` is node `n + 1`. -/
def steer (arithmetic : Arithmetic) (steers : List Steer) (k : Nat) (tape : Tape) : Tape :=
  (sitesAt steers k).foldl (fun tape site => tape.site arithmetic site.1 site.2.succ) tape

/-- The input in node 0, which has the focus, and a node for each of the strengths that follow it in
the point. -/
def Tape.start (inputs : Nat) : (strengths : Nat) → Tape
  | 0 => Tape.push {} (.input 0 inputs)
  | n + 1 => ((Tape.start inputs n).push (.input (inputs + n) 1)).seek 0

end Steering.Lower
