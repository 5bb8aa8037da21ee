import Steering.Search.Solve
import Steering.Check.Lower.Tape

/-! Seeded random queries for the tests of the search: residual, badly scaled, and near their limit. -/

namespace Test
open Steering Search

/-- A stream of random numbers. -/
abbrev Dice := StateM (Nat × Nat)

def uniform : Dice Float := modifyGet fun (seed, i) => (random seed i, seed, i + 1)

def below (n : Nat) : Dice Nat := return ((← uniform) * toFloat n).toUInt64.toNat

def oneOf {α : Type} [Inhabited α] (items : List α) : Dice α := return items[← below items.length]!

def numbers (count : Nat) (scale : Rat) : Dice (List Rat) :=
  (List.range count).mapM fun _ => return (((← below 61) : Int) - 30 : Int) / 30 * scale

/-- A network of at most `size` inputs and neurons to a layer, with three outputs. -/
def randomQuery (size : Nat) : Dice Query := do
  let inputs := 1 + (← below size)
  let width := 2 + (← below (size - 1))
  let radius : Rat ← oneOf [1, 1, 1, 1 / 3, 1 / 10000, 100]
  let box ← (← numbers inputs 1).mapM fun center =>
    return ⟨center - radius * (← oneOf [1, 1, 1, 1 / 1000, 0]), center + radius * (← oneOf [1, 1, 1, 0])⟩
  let rounded := (← below 5) == 0
  let depth ← below 5
  let mut nodes := #[Node.input 0 inputs]
  for k in [0:depth + 1] do
    let height := if k == depth then 3 else width
    let scale : Rat ← oneOf [1, 1, 1, 1 / 2, 40, 1 / 200]
    let dense (source : Nat) : Dice Term :=
      return ⟨source, .dense (← (List.range height).mapM fun _ => numbers nodes[source]!.width scale)⟩
    let mut terms := [← dense k]
    if (← below 4) == 0 then terms := (← dense (← below (k + 1))) :: terms
    if (← below 4) == 0 && nodes[k]!.width == height then terms := ⟨k, .diagonal (← numbers height 1)⟩ :: terms
    let block := { terms, bias := ← numbers height (scale / 2), rectified := k < depth && (← below 6) > 0 }
    nodes := nodes.push (.block block (if rounded then some (.float32 width) else none))
  let cases ← oneOf [[[0]], [[0], [1], [2]], [[0, 1]], [[0, 1, 2], [1, 2]]]
  return { box, nodes := nodes.toList, cases := cases.map (·.map (⟨·, false⟩)) }

/-- Two inputs and many ReLUs, so that it pays to cut the box. -/
def deepQuery : Dice Query := do
  let mut nodes := #[Node.input 0 2]
  for height in [20, 20, 20, 20, 20, 3] do
    let rows ← (List.range height).mapM fun _ => numbers nodes.back!.width (1 / 2)
    nodes := nodes.push (.block ⟨[⟨nodes.size - 1, .dense rows⟩], ← numbers height (1 / 10), height > 3⟩ none)
  return { box := [⟨-1, 1⟩, ⟨-1, 1⟩], nodes := nodes.toList, cases := [[⟨0, false⟩]] }

/-- The best that attacks reach in any case. -/
def attacked (query : Query) (rounds : Nat) : Trial :=
  let circuit := ((Circuit.ofQuery query).run' []).run
  foldRange rounds {} fun best seed =>
    best.better ((Goal.of circuit (seed % query.cases.length)).explore circuit.region seed)

/-- A query whose outputs are shifted so that a few attacks miss it by `slack` times their best score. -/
def nearLimit (draw : Dice Query) (seed : Nat) (slack : Float) : Query :=
  let query := (draw.run' (seed, 0)).run
  let score := (attacked query 3).score
  let shift := exactly (score + slack * (score.abs + 1e-3)).toFloat32.toFloat
  let last := Lower.combination 3 [(1, query.nodes.length - 1)]
  { query with nodes := query.nodes ++ [.block { last with bias := .replicate 3 (-shift) } none] }

end Test
