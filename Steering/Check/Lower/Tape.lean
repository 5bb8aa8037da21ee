import Steering.Check.Query
import Steering.Spec.Execution

/-!
# Writing a network down as nodes

The kernel runs these functions. They do a little work for each block, and leave weights, biases and
directions as they find them.
-/

namespace Steering.Lower

/-- The nodes of a query as they are being written. -/
structure Tape where
  /-- The nodes so far, the newest first. -/
  reversed : List Node := []
  /-- Their number. -/
  size : Nat := 0
  /-- The node that holds the vector being worked on. -/
  focus : Nat := 0

/-- Appends a node, which gets the number `tape.size` and the focus. -/
def Tape.push (tape : Tape) (node : Node) : Tape :=
  ⟨node :: tape.reversed, tape.size.succ, tape.size⟩

/-- Moves the focus. -/
def Tape.seek (tape : Tape) (node : Nat) : Tape := ⟨tape.reversed, tape.size, node⟩

/-- The tolerance of a sum after `k` roundings. -/
def tolerance (arithmetic : Arithmetic) (k : Nat) : Option Tolerance :=
  match arithmetic with
  | .exact => none
  | .float32 => some (.float32 k)

/-- The block that adds up multiples of nodes, all of one width. -/
def combination (width : Nat) (parts : List (Rat × Nat)) (rectified := false) : Block :=
  ⟨parts.map fun part => ⟨part.2, .diagonal (List.replicate width part.1)⟩, List.replicate width 0,
    rectified⟩

/-- Appends an exact combination of nodes. -/
def Tape.combine (tape : Tape) (width : Nat) (parts : List (Rat × Nat)) (rectified := false) : Tape :=
  tape.push (.block (combination width parts rectified) none)

/-- Rounds the vector in focus. -/
def Tape.store (tape : Tape) (arithmetic : Arithmetic) (width : Nat) : Tape :=
  match arithmetic with
  | .exact => tape
  | .float32 => tape.push (.block (combination width [(1, tape.focus)]) (tolerance .float32 1))

/-- The block's terms, where the network's value `k` is the node `layout[k]`. -/
def relocate (layout : List Nat) (block : Block) : List Term :=
  block.terms.map fun term => ⟨layout.getD term.source 0, term.weights⟩

/-- Appends a block of the network, with a ReLU if `rectified`. -/
def Tape.block (tape : Tape) (arithmetic : Arithmetic) (layout : List Nat) (block : Block)
    (rectified : Bool) : Tape :=
  tape.push (.block ⟨relocate layout block, block.bias, rectified⟩
    (tolerance arithmetic (block.products + 1)))

/-- Appends the blocks, where `edit k` changes value `k` while it is in focus. -/
def Tape.blocks (arithmetic : Arithmetic) (edit : Nat → Tape → Tape) :
    (blocks : List Block) → (layout : List Nat) → Tape → Tape
  | [], layout, tape => tape.seek (layout.getLastD 0)
  | block :: blocks, layout, tape =>
    let tape := edit layout.length (tape.block arithmetic layout block block.rectified)
    Tape.blocks arithmetic edit blocks (layout ++ [tape.focus]) tape

/-- Runs the network on the vector in focus, and leaves the output in focus. -/
def Tape.network (tape : Tape) (arithmetic : Arithmetic) (network : Network)
    (edit : Nat → Tape → Tape := fun _ tape => tape) : Tape :=
  let tape := edit 0 (tape.store arithmetic network.inputs)
  tape.blocks arithmetic edit network.blocks [tape.focus]

end Steering.Lower
