import Steering.Check.Rounded.Band
import Steering.Check.Rounded.Dense.Layer
import Steering.Check.Rounded.Neuron

/-! # One pass through the nodes of a query -/

namespace Steering.Rounded
open Packed

/-- A node with its weights rounded, which all boxes share. -/
inductive Stage where
  /-- Node `index` is `width` coordinates of the point, from `offset` on. -/
  | input (index offset width : Nat)
  /-- The neurons of node `index` from number `first` on are those of a block. -/
  | block (index first : Nat) (layer : Layer) (rectified : Bool)
  /-- The first `width` neurons of node `source` are not negative. -/
  | require (source width : Nat)

/-- Rounds node number `index`. -/
def Stage.prepare (precision : Precision) (index : Nat) : Node → Option Stage
  | .input offset width => some (.input index offset width)
  | .block inner tolerance =>
    (Layer.prepare precision inner tolerance).map fun layer => .block index 0 layer inner.rectified
  | .require source width => some (.require source width)

/-- Rounds up to `height` neurons of node number `index`, from `first` on, in tiles of `2 ^ depth` lanes. -/
def Stage.band (precision : Precision) (index first height depth : Nat) : Node → Option Stage
  | .block inner tolerance => (inner.band first height).bind fun part =>
    (Layer.prepare precision part tolerance depth).map fun layer => .block index first layer part.rectified
  | _ => none

/-- The range of one coordinate `x` in fixed point. Both ends are raised by the offset. -/
structure Range where
  /-- A bound on `x`. -/
  high : Nat
  /-- A bound on `-x`. -/
  low : Nat
  deriving Inhabited

/-- All that is known on one box after some of the nodes. -/
structure State where
  /-- The number of variables in use. -/
  count : Nat
  /-- What is known of them. -/
  facts : Facts
  /-- The ReLUs that can be split on, the newest first. -/
  kinks : List Kink
  /-- The numbers of nodes, with their forms. -/
  nodes : List (Nat × List Form)
  deriving Inhabited

/-- Before the first node. -/
def State.start : State := raw% ⟨0, .nil, [], []⟩

/-- The forms of node `index`; none if it has not been run. -/
def State.node (state : State) (index : Nat) : List Form := raw%
  fold state.nodes [] fun entry older => bif entry.1 == index then entry.2 else older

/-- Forgets the forms of all nodes but those that are `live`, and the facts too if it is `brief`. -/
def State.only (state : State) (live : List Nat) (brief : Bool) : State :=
  { state with facts := bif brief then .nil else state.facts, nodes := live.map fun index => (index, state.node index) }

namespace Frame
variable (frame : Frame)

/-- The state whose facts are those of its kinks. With no `require` node, a pass has no others. -/
def derive (state : State) : State :=
  { state with facts := fold state.kinks .nil fun kink => .cons (frame.above kink.value) (frame.excess kink) }

/-- Adds node `index`, given the forms of its sums. -/
def addNode (state : State) (index : Nat) (rectified : Bool) (sums : List Form) (steps : List Step) : State :=
  (frame.advanceAll state.facts rectified sums steps ⟨state.count, state.facts, state.kinks, []⟩).casesOn
    fun count facts kinks forms => ⟨count, facts, kinks, (index, reversed forms) :: state.nodes⟩

/-- Runs one node. Fails on a later band, which has no node of its own. -/
def runStage (box : List Range) (state : State) (steps : List Step) : Stage → Option State
  | .input index offset width => some <| frame.addNode state index false
      (fold ((box.drop offset).take width) [] fun range rest => frame.interval range.high range.low :: rest)
      steps
  | .block index first layer rectified =>
    bif first.beq 0 then
      (layer.apply frame state.count state.node).map (frame.addNode state index rectified · steps)
    else none
  | .require source width =>
    some { state with
      facts := ((state.node source).take width).foldl (fun facts h => facts.push (frame.above h)) state.facts }

/-- Runs the nodes in order. -/
def run (box : List Range) : List Stage → List (List Step) → State → Option State
  | [], _, state => some state
  | stage :: stages, steps, state =>
    (frame.runStage box state (steps.headD []) stage).bind (run box stages steps.tail)

/-- The fact of each atom of a case, the last first, loosened by `spare`. An atom with no form gives `0 ≥ 0`. -/
def assume (outputs : List Form) (spare : Nat) (atoms : List Atom) : List Nat := raw%
  (reversed atoms).map fun atom =>
    (after outputs atom.index).casesOn 0 fun h _ => frame.above ⟨h.row, h.up + spare, h.down, h.spread⟩

end Frame
end Steering.Rounded
