import Steering.Packed.Basic

/-!
# Changing the width of lanes

Each move shifts the upper half of every run of lanes at once, so `n` lanes take `log n` moves.
-/

namespace Steering.Packed

/-- One move: the bits of `mask` stay, and the others go `distance` places. -/
structure Move where
  /-- What stays. -/
  mask : Nat
  /-- How far the rest goes. -/
  distance : Nat

/-- The moves that spread `runs` runs of `2 ^ depth` lanes from `narrow` to `wide` bits. The runs
already start `2 ^ depth * wide` bits apart. -/
def widening (narrow wide : Nat) : (depth runs : Nat) → List Move
  | 0, _ => []
  | depth + 1, runs => raw%
    ⟨ones (2 ^ depth * wide * 2) runs * (1 <<< (2 ^ depth * narrow) - 1), 2 ^ depth * (wide - narrow)⟩ ::
      widening narrow wide depth (runs * 2)

/-- Makes the moves upwards, first to last. -/
def widen (moves : List Move) : Nat → Nat := raw%
  fold moves (fun x => x) fun move next x =>
    next ((x &&& move.mask) + (x - (x &&& move.mask)) <<< move.distance)

/-- Makes the moves downwards, last to first, which undoes `widen`. -/
def narrow (moves : List Move) (x : Nat) : Nat := raw%
  fold moves x fun move x => (x &&& move.mask) + (x - (x &&& move.mask)) >>> move.distance

end Steering.Packed
