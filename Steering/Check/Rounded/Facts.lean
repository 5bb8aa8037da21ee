import Steering.Check.Rounded.Form

/-!
# Farkas combinations

An affine upper bound is one number: the lanes of a row, then one for the constant, and on top the
number of offsets that each of those lanes holds. So a multiple of a bound is one product, a sum of
bounds is one addition, and the top lane shows whether any other has overflowed. A *fact* is a bound
on zero.
-/

namespace Steering
open Packed

/-- What compiled code runs in place of the recursor. -/
@[specialize] def Combination.recCompiled.{u} {motive : Combination → Sort u} (done : motive .done)
    (terms : ∀ i a j b k c l d rest, motive rest → motive (.terms i a j b k c l d rest)) :
    ∀ combination, motive combination
  | .done => done
  | .terms i a j b k c l d rest => terms i a j b k c l d rest (recCompiled done terms rest)

@[csimp] theorem Combination.rec_eq_recCompiled : @Combination.rec = @Combination.recCompiled := by
  funext _ _ _ combination
  induction combination <;> simp only [recCompiled, *]

/-- Is this the empty combination? -/
@[inline] def Combination.isDone : Combination → Bool
  | .done => true
  | .terms .. => false

namespace Rounded

/-- The facts known so far, two to a slot, the newest slot first. -/
inductive Facts where
  /-- No slot. -/
  | nil
  /-- One more slot. -/
  | cons (first second : Nat) (rest : Facts)
  deriving Inhabited

/-- One more slot, for a single fact. -/
def Facts.push (facts : Facts) (fact : Nat) : Facts := .cons fact fact facts

/-- The facts without their newest `n` slots. The kernel shares the steps between all `n`. -/
noncomputable def Facts.drop (facts : Facts) (n : Nat) : Facts :=
  Nat.rec facts (fun _ rest => rest.casesOn .nil fun _ _ rest => rest) n

/-- What compiled code runs in place of `Facts.drop`. -/
def Facts.dropCompiled (facts : Facts) (n : Nat) : Facts :=
  n.repeat (fun rest => rest.casesOn .nil fun _ _ rest => rest) facts

@[csimp] theorem Facts.drop_eq_dropCompiled : @Facts.drop = @Facts.dropCompiled := by
  funext facts n
  induction n with
  | zero => rfl
  | succ n ih => exact congrArg (Facts.dropCompiled · 1) ih

/-- Fact number `index`, or `0 ≥ 0` if there is none. The kernel looks each up once. -/
def Facts.get (facts : Facts) (index : Nat) : Nat := raw%
  (facts.drop (index / 2)).casesOn 0 fun first second _ => bif index % 2 == 0 then first else second

/-- The sum of the facts, each times its multiplier. -/
@[inline] def combine (combination : Combination) (facts : Facts) : Nat := raw%
  Combination.rec 0 (fun i a j b k c l d _ rest =>
    rest + a * facts.get i + b * facts.get j + c * facts.get k + d * facts.get l) combination

/-- `start`, plus each of the `assumed` facts times its multiplier. -/
@[inline] def combineAssumed (multipliers : List Nat) (start : Nat) : (assumed : List Nat) → Nat := raw%
  fold multipliers (fun _ => start) fun m later assumed => assumed.casesOn start fun a rest => later rest + m * a

namespace Frame
variable (frame : Frame)

/-- The bits of a row. -/
def length : Nat := raw% frame.width * frame.capacity

/-- A bound holds fewer than `2 ^ depth` offsets, or says nothing. -/
def depth : Nat := raw% frame.bits + frame.headroom + 2

/-- The bound on `h` that its form gives. -/
def above (h : Form) : Nat := raw%
  bif h.up ≤ frame.offset * 2 then h.row + (h.up + 1 <<< frame.width) <<< frame.length
  else 1 <<< (frame.length + frame.width + frame.depth)

/-- The bound on `-h` that its form gives. -/
def below (h : Form) : Nat := frame.above (frame.negate h)

/-- The magnitudes of the coefficients of a bound that holds `weight` offsets. -/
def magnitudes (bound weight : Nat) : Nat := raw%
  distances (frame.depth + frame.bits) (frame.ones <<< (frame.depth + frame.bits))
    (bound % (1 <<< frame.length) + frame.ones * ((1 <<< frame.depth - weight) * frame.offset))

/-- The greatest value of `bound`, a sum with fixed-point multipliers, over the variables' box, raised
by the offset; or `fallback` if its numbers are out of range. -/
def peak (bound fallback : Nat) : Nat := raw%
  let weight := bound >>> (frame.length + frame.width)
  let sizes := frame.magnitudes bound weight
  bif 1 <<< frame.depth ≤ weight then fallback else
  bif sizes &&& frame.ones * (1 <<< (frame.bits + 1 + frame.fraction) - 1) == sizes then
    (frame.dot (sizes >>> frame.fraction &&& frame.mask) + bound >>> frame.length % (1 <<< frame.width) +
      (frame.dot frame.ones + frame.offset * frame.unit) - weight * frame.offset) >>> frame.fraction + 1
  else fallback

/-- The greatest value of `bound` plus a combination of facts, or else `plain`. -/
def tighten (facts : Facts) (combination : Combination) (bound plain : Nat) : Nat := raw%
  frame.peak (bound * frame.unit + combine combination facts) plain

/-- A bound on `z`, raised by the offset. -/
def high (facts : Facts) (combination : Combination) (z : Form) : Nat := raw%
  bif combination.isDone then z.spread + z.up
  else frame.tighten facts combination (frame.above z) (z.spread + z.up)

/-- A bound on `-z`, raised by the offset. -/
def low (facts : Facts) (combination : Combination) (z : Form) : Nat := raw%
  bif combination.isDone then z.spread + z.down
  else frame.tighten facts combination (frame.below z) (z.spread + z.down)

end Frame
end Rounded
end Steering
