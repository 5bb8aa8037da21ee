import Steering.Check.Lower.Tape

/-!
# The network and its steered twin

Drift compares two runs on one input. In exact arithmetic they share each block that steering cannot
reach. Bounding the other ReLUs one at a time would forget that they come in close pairs, so the query
is told that `min 0 d ≤ relu (z + d) - relu z ≤ max 0 d`.
-/

namespace Steering.Lower

/-- A tape with two vectors on it: the steered run's has the focus. -/
structure Twin where
  /-- The nodes of both runs. -/
  tape : Tape
  /-- The node with the vector of the run without steering. -/
  plain : Nat

/-- Appends a combination of nodes, and the fact that it is not negative. -/
def Tape.assume (tape : Tape) (width : Nat) (parts : List (Rat × Nat)) : Tape :=
  (tape.combine width parts).push (.require tape.size width)

/-- Appends the ReLUs of the nodes `z` and `z'`, and the bounds on their difference. The steered ReLU comes
last, so that a backward pass can solve each bound for it. -/
def Tape.rectifyPair (tape : Tape) (width z z' : Nat) : Twin :=
  let rise := tape.combine width [(1, z'), (-1, z)] true
  let plain := rise.combine width [(1, z)] true
  let steered := plain.combine width [(1, z')] true
  let h := plain.focus
  let h' := steered.focus
  let upper := steered.assume width [(1, rise.focus), (1, h), (-1, h')]
  let lower := upper.assume width [(1, rise.focus), (1, h'), (-1, h), (1, z), (-1, z')]
  ⟨lower.seek h', h⟩

/-- Appends a block of both runs, whose earlier values are at `layout` and `layout'`. -/
def Tape.blockPair (tape : Tape) (arithmetic : Arithmetic) (layout layout' : List Nat) (block : Block) :
    Twin :=
  if arithmetic == .exact &&
      block.terms.all fun term => (layout.getD term.source 0).beq (layout'.getD term.source 0) then
    ⟨tape.block arithmetic layout block block.rectified, tape.size⟩
  else
    let plain := tape.block arithmetic layout block false
    let steered := plain.block arithmetic layout' block false
    if block.rectified then steered.rectifyPair block.width plain.focus steered.focus
    else ⟨steered, plain.focus⟩

/-- Appends the blocks of both runs, where `edit k` changes value `k` of the steered one. -/
def Tape.blockPairs (arithmetic : Arithmetic) (edit : Nat → Tape → Tape) :
    (blocks : List Block) → (layout layout' : List Nat) → Tape → Twin
  | [], layout, layout', tape => ⟨tape.seek (layout'.getLastD 0), layout.getLastD 0⟩
  | block :: blocks, layout, layout', tape =>
    let pair := tape.blockPair arithmetic layout layout' block
    let tape := edit layout'.length pair.tape
    Tape.blockPairs arithmetic edit blocks (layout ++ [pair.plain]) (layout' ++ [tape.focus]) tape

/-- Runs the network with and without `edit` on the vector in focus. -/
def Tape.twin (tape : Tape) (arithmetic : Arithmetic) (network : Network) (edit : Nat → Tape → Tape) :
    Twin :=
  let plain := tape.store arithmetic network.inputs
  let steered := edit 0 ((plain.seek tape.focus).store arithmetic network.inputs)
  steered.blockPairs arithmetic edit network.blocks [plain.focus] [steered.focus]

end Steering.Lower
