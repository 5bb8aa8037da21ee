import Lean.Elab.Command
import Steering.Tactic.Quote

/-!
# Definitions with fewer steps for the kernel

The kernel pays some microseconds for each `match`, `let`, instance and projection function that it
unfolds. `streamline` takes those steps once, when the library is built, and gives each definition a
*twin* made of recursors, projections and the kernel's own arithmetic. The kernel checks that a twin is
definitionally equal to its original, so nothing here is trusted.
-/

namespace Steering.Tactic.Streamline
open Lean Meta

/-- The operations that the kernel evaluates itself. -/
private def primitives : List Name :=
  [``Nat.add, ``Nat.sub, ``Nat.mul, ``Nat.div, ``Nat.mod, ``Nat.gcd, ``Nat.beq, ``Nat.ble, ``Nat.land, ``Nat.lor,
    ``Nat.xor, ``Nat.shiftLeft, ``Nat.shiftRight, ``Nat.pow]

/-- Is the definition replaced by its body? Others stay calls, whose results the kernel remembers. -/
private def inlined (name : Name) : MetaM Bool := do
  let env ← getEnv
  return isAuxRecursor env name || isSparseCasesOn env name || isMatcherCore env name || env.isProjectionFn name ||
    name matches .str _ "_f" || name matches .str (.str _ "brecOn") "go" ||
    Compiler.hasInlineAttribute env name || Compiler.hasMacroInlineAttribute env name ||
    (← isInstance name) && (← forallTelescope (← getConstInfo name).type fun _ type => return !type.isAppOf ``Decidable)

/-- A recursor's step on a constructor, or on any value of a structure. -/
private def iota? (recursor : RecursorVal) (e : Expr) : MetaM (Option Expr) := do
  let arguments := e.getAppArgs
  let some major := arguments[recursor.getMajorIdx]? | return none
  let type := recursor.getMajorInduct
  let env ← getEnv
  let fields? : Option (RecursorRule × Array Expr) :=
    match recursor.rules.find? (major.isAppOf ·.ctor), recursor.rules with
    | some rule, _ => (rule, major.getAppArgs.extract (major.getAppNumArgs - rule.nfields))
    | none, [rule] =>
      if isStructure env type then some (rule, (Array.range rule.nfields).map (Expr.proj type · major)) else none
    | none, _ => none
  let some (rule, fields) := fields? | return none
  if ← isProof major then return none
  return (rule.rhs.instantiateLevelParams recursor.levelParams e.getAppFn.constLevels!).beta <|
    arguments.extract 0 (recursor.getFirstIndexIdx) ++ fields ++ arguments.extract (recursor.getMajorIdx + 1)

mutual

/-- A term that is definitionally equal to `e`, and takes the kernel fewer steps. -/
partial def simplify (e : Expr) : MetaM Expr := transform e (pre := enter) (post := leave)

/-- Reduces the head, and leaves types and proofs alone. -/
private partial def enter (e : Expr) : MetaM TransformStep := do
  if (← isProof e) || (← isTypeFormer e) then return .done e
  match e.getAppFn with
  | .lam .. => return if e.isApp then .visit e.headBeta else .continue
  | .letE _ _ value body _ => return .visit (mkAppN (body.instantiate1 value) e.getAppArgs)
  | .mdata _ inner => return .visit (mkAppN inner e.getAppArgs)
  | .const name levels =>
    let info@(.defnInfo _) ← getConstInfo name | return .continue
    if primitives.contains name || (`Steering.Streamlined).isPrefixOf name then return .continue
    if ← inlined name then return .visit ((info.instantiateValueLevelParams! levels).beta e.getAppArgs)
    return .visit (mkAppN (.const (← addTwin name) levels) e.getAppArgs)
  | _ => return .continue

/-- Takes the steps that the simplified parts allow. -/
private partial def leave (e : Expr) : MetaM TransformStep := do
  if e.isHeadBetaTarget then return .visit e.headBeta
  if let .proj _ index inner := e then
    if let some (constructor, arguments) ← constructorApp? inner then
      return .done arguments[constructor.numParams + index]!
  if let some name := e.getAppFn.constName? then
    if let .recInfo recursor ← getConstInfo name then
      if let some next ← iota? recursor e then return .visit next
  return .done e

/-- The twin of a definition, which is added if it is new. -/
private partial def addTwin (name : Name) : MetaM Name := do
  unless (← getEnv).contains (twinName name) do
    let original ← getConstInfoDefn name
    let value := ShareCommon.shareCommon' (← simplify original.value)
    addDecl (.defnDecl { original with name := twinName name, value, all := [twinName name] })
  return twinName name

end

/-- `streamline lemma` restates a lemma or constructor under the name of its twin, with twins for all the
data in its hypotheses, which is what the kernel is to evaluate. An equation that it proves is restated too, so that
it matches the hypothesis that it is for. -/
scoped elab "streamline " names:ident+ : command => Elab.Command.liftTermElabM do
  for name in names do
    let name ← Elab.realizeGlobalConstNoOverloadWithInfo name
    let original ← getConstInfo name
    let twinned (claim : Expr) := mkAppN claim.getAppFn <$> claim.getAppArgs.mapM simplify
    let rec restate : (fuel : Nat) → Expr → MetaM Expr
      | fuel + 1, .forallE binder hypothesis body info => do
        let hypothesis ← if ← isProp hypothesis then twinned hypothesis.consumeTypeAnnotations else pure hypothesis
        withLocalDecl binder info hypothesis fun x => do mkForallFVars #[x] (← restate fuel (body.instantiate1 x))
      | _, conclusion => if conclusion.isEq then twinned conclusion else pure conclusion
    let header : ConstantVal :=
      ⟨twinName name, original.levelParams, ← restate original.type.getForallArity original.type⟩
    let value := Expr.const name (original.levelParams.map .param)
    addDecl <| if ← isProp original.type then .thmDecl { header with value }
      else .defnDecl { header with value, hints := .abbrev, safety := .safe }

end Steering.Tactic.Streamline
