import Steering.Check.Rounded.Dense.Layer
import Steering.Tactic.Quote

/-! # Rounded blocks as terms -/

namespace Steering.Tactic
open Lean Packed Rounded

instance : Quoted Tile :=
  ⟨app ``Tile, fun tile => app ``Tile.mk #[quote tile.plus, quote tile.minus, quote tile.starts]⟩

instance : Quoted Bias := ⟨app ``Bias, fun bias => app ``Bias.mk #[quote bias.up, quote bias.down]⟩

instance : Quoted Scalar :=
  ⟨app ``Scalar, fun q => app ``Scalar.mk #[quote q.plus, quote q.minus, quote q.error]⟩

instance : Quoted Matrix where
  type := app ``Matrix
  quote m := app ``Matrix.mk
    #[quote m.height, quote m.columns, quote m.lanes, quote m.tiles, quote m.excess, quote m.bias]

instance : Quoted Allowance where
  type := app ``Allowance
  quote a := app ``Allowance.mk #[quote a.factor, quote a.errors, quote a.limit]

instance : Quoted Part where
  type := app ``Part
  quote
    | .constant bias => app ``Part.constant #[quote bias]
    | .diagonal source entries => app ``Part.diagonal #[quote source, quote entries]
    | .matrix source matrix => app ``Part.matrix #[quote source, quote matrix]

instance : Quoted Layer :=
  ⟨app ``Layer, fun layer => app ``Layer.mk #[quote layer.first, quote layer.rest, quote layer.allowance]⟩

end Steering.Tactic
