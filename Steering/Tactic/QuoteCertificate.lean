import Steering.Check
import Steering.Tactic.QuoteLayer

/-! # Certificates, and the checker's states, as terms -/

namespace Steering.Tactic
open Lean Rounded

instance : Quoted Precision :=
  ⟨app ``Precision, fun p => app ``Precision.mk #[quote p.fraction, quote p.integer, quote p.headroom]⟩

private def quoteCombination (combination : Combination) : Expr :=
  let terms := app ``Combination.terms
  combination.rec (app ``Combination.done) fun i a j b k c l d _ =>
    mkApp9 terms (quote i) (quote a) (quote j) (quote b) (quote k) (quote c) (quote l) (quote d)

instance : Quoted Combination := ⟨app ``Combination, quoteCombination⟩

instance : Quoted Shape where
  type := app ``Shape
  quote
    | .interval => app ``Shape.interval
    | .fresh => app ``Shape.fresh
    | .keep => app ``Shape.keep
    | .relax slope => app ``Shape.relax #[quote slope]

instance : Quoted Step := ⟨app ``Step, fun s => app ``Step.mk #[quote s.shape, quote s.lower, quote s.upper]⟩

instance : Quoted Plan := ⟨app ``Plan, fun plan => app ``Plan.mk #[quote plan.radii, quote plan.steps]⟩

private def quoteBranches : Branches → Expr
  | .leaf combination multipliers => app ``Branches.leaf #[quote combination, quote multipliers]
  | .split kink inactive active =>
    app ``Branches.split #[quote kink, quoteBranches inactive, quoteBranches active]

instance : Quoted Branches := ⟨app ``Branches, quoteBranches⟩

private def quoteBoxes : Boxes → Expr
  | .leaf plan cases => app ``Boxes.leaf #[quote plan, quote cases]
  | .split index cut below above =>
    app ``Boxes.split #[quote index, quote cut, quoteBoxes below, quoteBoxes above]

instance : Quoted Boxes := ⟨app ``Boxes, quoteBoxes⟩

private def quoteTree : Exact.Tree → Expr
  | .leaf combination => app ``Exact.Tree.leaf #[quote combination]
  | .split kink off on => app ``Exact.Tree.split #[quote kink, quoteTree off, quoteTree on]

instance : Quoted Exact.Tree := ⟨app ``Exact.Tree, quoteTree⟩

instance : Quoted Steering.Certificate where
  type := app ``Steering.Certificate
  quote
    | .rounded c => app ``Certificate.rounded
      #[app ``Rounded.Certificate.mk #[quote c.precision, quote c.spare, quote c.boxes]]
    | .exact c => app ``Certificate.exact #[app ``Exact.Certificate.mk #[quote c.bits, quote c.cases]]

instance : Quoted Atom := ⟨app ``Atom, fun atom => app ``Atom.mk #[quote atom.index, quote atom.strict]⟩

instance : Quoted Tolerance :=
  ⟨app ``Tolerance, fun t => app ``Tolerance.mk #[quote t.relative, quote t.absolute, quote t.limit]⟩

instance : Quoted Node where
  type := app ``Node
  quote
    | .input offset width => app ``Node.input #[quote offset, quote width]
    | .block inner tolerance => app ``Node.block #[quote inner, quote tolerance]
    | .require source width => app ``Node.require #[quote source, quote width]

instance : Quoted Query := ⟨app ``Query, fun q => app ``Query.mk #[quote q.box, quote q.nodes, quote q.cases]⟩

instance : Quoted Rounded.Range :=
  ⟨app ``Rounded.Range, fun range => app ``Rounded.Range.mk #[quote range.high, quote range.low]⟩

/-- Named, since the claims have stages too. -/
instance quotedRoundedStage : Quoted Rounded.Stage where
  type := app ``Rounded.Stage
  quote
    | .input index offset width => app ``Rounded.Stage.input #[quote index, quote offset, quote width]
    | .block index first layer rectified =>
      app ``Rounded.Stage.block #[quote index, quote first, quote layer, quote rectified]
    | .require source width => app ``Rounded.Stage.require #[quote source, quote width]

/-- A row, as a difference. The kernel hashes a literal by its last 64 bits, which many rows share. -/
private def quoteRow (row : Nat) : Expr :=
  let salt := row % (2 ^ 61 - 1)
  app ``Nat.sub #[quote (row + salt), quote salt]

instance : Quoted Form :=
  ⟨app ``Form, fun h => app ``Form.mk #[quoteRow h.row, quote h.up, quote h.down, quote h.spread]⟩

instance : Quoted Kink := ⟨app ``Kink, fun kink => app ``Kink.mk #[quote kink.sum, quote kink.value]⟩

private def quoteFacts : Facts → Expr
  | .nil => app ``Facts.nil
  | .cons first second rest => app ``Facts.cons #[quoteRow first, quoteRow second, quoteFacts rest]

instance : Quoted Facts := ⟨app ``Facts, quoteFacts⟩

instance : Quoted Rounded.State :=
  ⟨app ``Rounded.State, fun s => app ``Rounded.State.mk #[quote s.count, quote s.facts, quote s.kinks, quote s.nodes]⟩

end Steering.Tactic
