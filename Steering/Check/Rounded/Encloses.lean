import Steering.Check.Rounded.Frame
import Steering.Spec.Field

/-! # What a form means -/

namespace Steering.Rounded
open Lean.Grind Packed

attribute [local instance] Semiring.natCast

variable {K : Type} [Field K] [LE K]

/-- Each variable lies within its radius. -/
def Frame.Bounds (frame : Frame) (ξ : Nat → K) : Prop :=
  ∀ v < frame.capacity, Within (ξ v * (frame.unit : K)) (frame.radius v : K)

/-- The value, in fixed point, of the coefficients `a`, stored raised by `offset`. -/
def Frame.linear (frame : Frame) (ξ : Nat → K) (offset : Nat) (a : Nat → Nat) : K :=
  sum frame.capacity fun v => ((a v : K) - (offset : K)) * ξ v

/-- `row` packs the coefficients `a`, and uses only the first `count` variables. -/
structure Frame.Packs (frame : Frame) (count row : Nat) (a : Nat → Nat) : Prop where
  /-- The lanes are the coefficients. -/
  row_eq : row = pack frame.width frame.capacity a
  /-- Each is in range. -/
  small : ∀ v < frame.capacity, a v < 2 * frame.offset
  /-- Those of later variables are zero. -/
  unused : ∀ v < frame.capacity, count ≤ v → a v = frame.offset

/-- The form encloses `h` when the variables are `ξ`, of which it uses the first `count`. -/
def Frame.Encloses (frame : Frame) (count : Nat) (ξ : Nat → K) (form : Form) (h : K) : Prop :=
  ∃ a, frame.Packs count form.row a ∧ Within (frame.linear ξ frame.offset a) (form.spread : K) ∧
    h * (frame.unit : K) + (frame.offset : K) ≤ (form.up : K) + frame.linear ξ frame.offset a ∧
    (frame.offset : K) - h * (frame.unit : K) ≤ (form.down : K) - frame.linear ξ frame.offset a

/-- Each of the forms encloses its entry of `h`. -/
def Frame.EnclosesAll (frame : Frame) (count : Nat) (ξ : Nat → K) (forms : List Form) (h : Nat → K) :
    Prop :=
  ∀ i form, forms[i]? = some form → frame.Encloses count ξ form (h i)

end Steering.Rounded
