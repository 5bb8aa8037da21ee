import Steering.Check.Rounded.Frame

/-!
# Enclosing a ReLU

A bound `high` on `z`, or `low` on `-z`, is stored raised by the offset, as `up` and `down` are.
-/

namespace Steering.Rounded.Frame
open Packed
variable (frame : Frame)

/-- The form with no variables. -/
def interval (high low : Nat) : Form := raw% ⟨frame.zero, high, low, 0⟩

/-- The form of `-z`. -/
def negate (z : Form) : Form := raw% ⟨frame.zero * 2 - z.row, z.down, z.up, z.spread⟩

/-- The form of `slope · z`, for a slope of at most 1, with `extra` more room above. -/
def scale (z : Form) (slope extra : Nat) : Form := raw%
  let rest := (frame.unit - slope) * frame.offset
  { row := (z.row * slope + frame.ones * rest) >>> frame.fraction &&& frame.mask
    up := (z.up * slope + rest) >>> frame.fraction + (frame.slack + 1) + extra
    down := (z.down * slope + rest) >>> frame.fraction + (frame.slack + 1)
    spread := (z.spread * slope) >>> frame.fraction + (frame.slack + 1) }

/-- The most by which `h = relu z` exceeds `slope · z`, where `h ≤ high` and `h - z ≤ low`. -/
def gap (slope high low : Nat) : Nat := raw%
  let left := slope * (low - frame.offset)
  (left + ((frame.unit - slope) * (high - frame.offset) - left)) >>> frame.fraction + 1

/-- The form of `h = relu z` between two lines of one slope. -/
def envelope (z : Form) (slope high low : Nat) : Form := raw%
  let slope := slope % (frame.unit + 1)
  frame.scale z slope (frame.gap slope high low)

/-- Moves the form's own width into the unused variable `v`, as far as its radius goes. -/
def introduce (v : Nat) (h : Form) : Form := raw%
  let radius := frame.radius v
  let taken := radius - (radius - ((h.up + h.down) / 2 - frame.offset))
  { row := h.row + frame.unit <<< (frame.width * v), up := h.up - taken, down := h.down - taken
    spread := h.spread + radius }

end Steering.Rounded.Frame
