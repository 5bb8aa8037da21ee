import Steering.Check.Rounded.Branches

/-! # Carrying out the plan for the neurons of one node -/

namespace Steering.Rounded
open Packed

/-- What the neurons so far have added. -/
structure Relaxation where
  /-- The number of variables in use. -/
  count : Nat
  /-- What is known of them. -/
  facts : Facts
  /-- The ReLUs that can be split on, the newest first. -/
  kinks : List Kink
  /-- The forms of the current node, the newest first. -/
  forms : List Form
  deriving Inhabited

/-- One more neuron, with the form `h`. -/
def Relaxation.push (state : Relaxation) (h : Form) : Relaxation :=
  state.casesOn fun count facts kinks forms => ⟨count, facts, kinks, h :: forms⟩

namespace Frame
variable (frame : Frame) (earlier : Facts) (rectified : Bool)

/-- One more neuron, with a variable of its own while there is one left. -/
def pushFresh (state : Relaxation) (h : Form) : Relaxation := raw%
  state.casesOn fun count facts kinks forms =>
    bif frame.capacity ≤ count then ⟨count, facts, kinks, h :: forms⟩
    else ⟨count + 1, facts, kinks, frame.introduce count h :: forms⟩

/-- Records that the newest neuron is the ReLU of `z`. -/
def addKink (state : Relaxation) (z : Form) : Relaxation :=
  state.casesOn fun count facts kinks forms => forms.casesOn state fun h _ =>
    ⟨count, .cons (frame.above h) (frame.excess ⟨z, h⟩) facts, ⟨z, h⟩ :: kinks, forms⟩

/-- The interval of the neuron whose sum is `z`. -/
def hull (z : Form) (step : Step) : Form := raw%
  let high := frame.high earlier step.upper z
  let low := frame.low earlier step.lower z
  bif rectified then
    bif high ≤ frame.offset then frame.interval frame.offset frame.offset
    else frame.interval high (low - (low - frame.offset))
  else frame.interval high low

/-- The form of a ReLU that is taken to be active. -/
def kept (z : Form) (step : Step) : Form := raw%
  let low := frame.low earlier step.lower z
  bif low ≤ frame.offset then z else ⟨z.row, z.up + (low - frame.offset), z.down, z.spread⟩

/-- Carries out the step for a neuron whose sum is `z`. -/
def advance (z : Form) (step : Step) (state : Relaxation) : Relaxation := raw%
  step.shape.casesOn
    (state.push (frame.hull earlier rectified z step))
    (frame.pushFresh state (frame.hull earlier rectified z step))
    (state.push (bif rectified then frame.kept earlier z step else z))
    fun slope => bif rectified then
      frame.addKink (frame.pushFresh state (frame.envelope z slope (frame.high earlier step.upper z)
        (frame.low earlier step.lower z))) z
    else state.push z

/-- Carries out the steps in order, for as many neurons as have one. -/
def advanceAll (sums : List Form) : List Step → Relaxation → Relaxation :=
  fold sums (fun _ state => state) fun z later steps state =>
    steps.casesOn state fun step steps => later steps (frame.advance earlier rectified z step state)

end Frame
end Steering.Rounded
