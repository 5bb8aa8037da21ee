import Steering.Spec.Problem

/-!
# Forward affine bounds on a chain of layers

The bounds that TorchLean's `crown_query_v1` checker recomputes: each neuron lies between two affine
functions of the input. Floats choose the splits and the slopes, and rationals decide a piece that is close.
-/

namespace Steering.Engine.Chain

/-- One layer of a chain. -/
inductive Layer (α : Type) where
  /-- A matrix, one row for each output, and a bias. -/
  | linear (weights : Array (Array α)) (bias : Array α)
  /-- A ReLU on every neuron. -/
  | relu

/-- The layer with other numbers. -/
def Layer.map {α β : Type} (f : α → β) : Layer α → Layer β
  | .linear weights bias => .linear (weights.map (·.map f)) (bias.map f)
  | .relu => .relu

variable {α : Type} [Add α] [Sub α] [Mul α] [Div α] [LT α] [DecidableLT α] [OfNat α 0] [OfNat α 1]

/-- `coefficients · x + constant`. -/
structure Affine (α : Type) where
  /-- One for each input. -/
  coefficients : Array α
  /-- The value at zero. -/
  constant : α

/-- `form + factor · other`. -/
@[specialize] def Affine.addScaled (form : Affine α) (factor : α) (other : Affine α) : Affine α :=
  if factor < 0 ∨ 0 < factor then
    ⟨form.coefficients.zipWith (· + factor * ·) other.coefficients, form.constant + factor * other.constant⟩
  else form

/-- The greatest value on a box of pairs of ends, or the least. -/
@[specialize] def Affine.extreme (form : Affine α) (box : Array (α × α)) (greatest : Bool) : α :=
  (form.coefficients.zip box).foldl (init := form.constant) fun total (a, low, high) =>
    total + a * if decide (0 < a) == greatest then high else low

/-- The lower and upper form of each output, and the lower slopes at each ReLU, which are 0 or 1: the
given ones, or else the one nearer to the ReLU on the neuron's range. -/
@[specialize] def propagate (layers : List (Layer α)) (box : Array (α × α)) (given : List (Array Bool) := []) :
    Array (Affine α × Affine α) × List (Array Bool) := Id.run do
  let constant (c : α) : Affine α := ⟨box.map fun _ => 0, c⟩
  let mut forms := box.mapIdx fun i _ =>
    let form : Affine α := ⟨box.mapIdx fun j _ => if i = j then 1 else 0, 0⟩
    (form, form)
  let mut slopes := #[]
  for layer in layers do
    match layer with
    | .linear weights bias =>
      let before := forms
      forms := weights.zipWith (bs := bias) fun row b =>
        (row.zip before).foldl (init := (constant b, constant b)) fun (low, high) (w, below, above) =>
          if w < 0 then (low.addScaled w above, high.addScaled w below)
          else (low.addScaled w below, high.addScaled w above)
    | .relu =>
      let ranges := forms.map fun (below, above) => (below.extreme box false, above.extreme box true)
      let steep := given.getD slopes.size (ranges.map fun (l, u) => decide (0 < l + u))
      slopes := slopes.push steep
      forms := (forms.zip ranges).zipWith (bs := steep) fun ((below, above), l, u) steep =>
        if ¬ 0 < u then (constant 0, constant 0)
        else if 0 < l then (below, above)
        else
          let chord := u / (u - l)
          (if steep then below else constant 0, (constant (0 - chord * l)).addScaled chord above)
  return (forms, slopes.toList)

/-- The greatest upper bound of an output, with the slopes used. There must be an output. -/
@[specialize] def worst (layers : List (Layer α)) (box : Array (α × α)) (given : List (Array Bool) := []) :
    α × List (Array Bool) :=
  let (forms, slopes) := propagate layers box given
  let bounds := forms.map (·.2.extreme box true)
  (bounds.foldl (fun most bound => if most < bound then bound else most) (bounds.getD 0 0), slopes)

end Steering.Engine.Chain
