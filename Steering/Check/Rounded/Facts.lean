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
    (skip : ∀ rest, motive rest → motive (.skip rest))
    (first : ∀ m rest, motive rest → motive (.first m rest))
    (second : ∀ m rest, motive rest → motive (.second m rest))
    (both : ∀ m n rest, motive rest → motive (.both m n rest)) : ∀ combination, motive combination
  | .done => done
  | .skip rest => skip rest (recCompiled done skip first second both rest)
  | .first m rest => first m rest (recCompiled done skip first second both rest)
  | .second m rest => second m rest (recCompiled done skip first second both rest)
  | .both m n rest => both m n rest (recCompiled done skip first second both rest)

@[csimp] theorem Combination.rec_eq_recCompiled : @Combination.rec = @Combination.recCompiled := by
  funext _ _ _ _ _ _ combination
  induction combination <;> simp only [recCompiled, *]

/-- Is this the empty combination? -/
def Combination.isDone : Combination → Bool
  | .done => true
  | _ => false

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

/-- The sum of the facts, each times its multiplier. -/
def combine (combination : Combination) : Facts → Nat := raw%
  Combination.rec (motive := fun _ => Facts → Nat) (fun _ => 0)
    (fun _ later facts => facts.casesOn 0 fun _ _ rest => later rest)
    (fun m _ later facts => facts.casesOn 0 fun a _ rest => later rest + m * a)
    (fun m _ later facts => facts.casesOn 0 fun _ b rest => later rest + m * b)
    (fun m n _ later facts => facts.casesOn 0 fun a b rest => later rest + m * a + n * b)
    combination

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
