/-!
# Linear programs without rounding

A dual simplex method over the cube `[0, 1]ⁿ`. It maximises a margin `s` under constraints
`form ≥ 0` and `form ≥ s`, and stops as soon as it can prove that they have no solution. Entries are
integers over one denominator, the determinant of the basis, so every division is exact (Bareiss).
Only basic variables have a row: a constraint is expressed when it is found violated.
-/

namespace Steering.Search.Exact

/-- A constant, and then a coefficient for each variable. -/
abbrev Affine := Array Int

/-- `form ≥ 0`, or `form > 0` if `strict`. -/
structure Constraint where
  /-- The left side. -/
  form : Affine
  /-- Is zero excluded? -/
  strict : Bool := false
  /-- Must the form reach the margin `s`? -/
  pushed : Bool := false
  /-- The largest coefficient, by which violations are compared. -/
  norm : Nat := form.foldl (fun most a => max most a.natAbs) 1 (start := 1)
  deriving Inhabited

/-- A quantity that may not be negative. -/
inductive Unknown where
  /-- The variable at this position of a form, or one minus it. -/
  | lane (position : Nat) (flipped : Bool)
  /-- What a constraint has to spare. -/
  | slack (constraint : Nat)
  deriving Inhabited

/-- A fixed order, for Bland's rule against cycling. -/
def Unknown.rank : Unknown → Nat
  | .lane position _ => 2 * position
  | .slack constraint => 2 * constraint + 1

/-- One minus the variable. -/
def Unknown.flip : Unknown → Unknown
  | .lane position flipped => .lane position !flipped
  | other => other

/-- The margin and the basic variables, in terms of the unknowns that are now zero. -/
structure Tableau where
  /-- The positive denominator of all entries. -/
  denominator : Int := 1
  /-- The unknown at each position but the first, which is the constant's. -/
  columns : Array Unknown
  /-- The margin. No coefficient is positive, so its constant is an upper bound. -/
  objective : Affine
  /-- The basic variables. -/
  rows : Array (Unknown × Affine) := #[]
  deriving Inhabited

private def addMultiple (sum : Affine) (factor : Int) (form : Affine) : Affine :=
  if factor == 0 then sum else sum.mapIdx fun j a => a + factor * form[j]!

private def flipAt (form : Affine) (j : Nat) : Affine :=
  let a := form[j]!
  (form.modify 0 (· + a)).set! j (-a)

/-- Moves the variable of column `j` to its other bound. -/
def Tableau.flip (t : Tableau) (j : Nat) : Tableau :=
  { t with
    columns := t.columns.modify j (·.flip), objective := flipAt t.objective j
    rows := t.rows.map fun (basic, row) => (basic, flipAt row j) }

/-- The best corner of the cube for the first pushed constraint. With none, the margin is 1. -/
def Tableau.start (lanes : Nat) (constraints : Array Constraint) : Tableau :=
  let columns := (Array.range (lanes + 1)).map (Unknown.lane · false)
  match constraints.findIdx? (·.pushed) with
  | none => { columns, objective := #[1] ++ .replicate lanes 0 }
  | some first =>
    let t : Tableau :=
      { columns := columns.push (.slack first), objective := constraints[first]!.form.push (-1) }
    (List.range' 1 lanes).foldl (fun t j => if t.objective[j]! > 0 then t.flip j else t) t

/-- The current solution times the denominator, with the constant 1 in front. -/
def Tableau.point (t : Tableau) (lanes : Nat) : Array Int := Id.run do
  let mut point := #[t.denominator] ++ .replicate lanes 0
  for unknown in t.columns do
    if let .lane position true := unknown then point := point.set! position t.denominator
  for (basic, row) in t.rows do
    if let .lane position flipped := basic then
      point := point.set! position (if flipped then t.denominator - row[0]! else row[0]!)
  return point

/-- The value of a form at a point. -/
def Affine.at (form : Affine) (point : Array Int) : Int :=
  point.size.fold (fun j _ sum => sum + form[j]! * point[j]) 0

/-- The row of a constraint's slack. -/
def Tableau.express (t : Tableau) (constraint : Constraint) : Affine := Id.run do
  let coefficient : Unknown → Int
    | .lane position flipped => if flipped then -constraint.form[position]! else constraint.form[position]!
    | .slack _ => 0
  let mut row := t.columns.map (t.denominator * coefficient ·)
  for unknown in t.columns ++ t.rows.map (·.1) do
    if let .lane _ true := unknown then row := row.modify 0 (· - t.denominator * coefficient unknown)
  for (basic, form) in t.rows do row := addMultiple row (coefficient basic) form
  return if constraint.pushed then addMultiple row (-1) t.objective else row

/-- The negative unknown that is furthest from its bound, or the first one if `careful`, with its row. -/
def Tableau.violated (t : Tableau) (constraints : Array Constraint) (lanes : Nat) (careful : Bool) :
    Option (Unknown × Affine) := do
  let point := t.point lanes
  let bounds := t.rows.flatMap fun (basic, row) =>
    #[(basic, -row[0]!, 1, Thunk.pure row),
      (basic.flip, row[0]! - t.denominator, 1, .mk fun _ => (row.map (-·)).modify 0 (· + t.denominator))]
  let slacks := constraints.mapIdx fun i constraint =>
    (Unknown.slack i, (if constraint.pushed then t.objective[0]! else 0) - constraint.form.at point,
      constraint.norm, Thunk.mk fun _ => t.express constraint)
  let worst ← ((bounds ++ slacks).filter (·.2.1 > 0)).getMax? fun (a, short, norm, _) (b, short', norm', _) =>
    if careful then b.rank < a.rank else short * norm' < short' * norm
  return (worst.1, worst.2.2.2.get)

/-- Exchanges the unknown of column `j` for `leaving`, whose row is positive there. -/
def Tableau.pivot (t : Tableau) (leaving : Unknown) (row : Affine) (j : Nat) : Tableau :=
  let pivot := row[j]!
  let eliminate (form : Affine) : Affine := form.mapIdx fun k a =>
    if k == j then a else (a * pivot - form[j]! * row[k]!) / t.denominator
  let others := t.rows.filterMap fun (basic, form) =>
    if basic.rank == leaving.rank then none else some (basic, eliminate form)
  { denominator := pivot, columns := t.columns.set! j leaving, objective := eliminate t.objective
    rows := match t.columns[j]! with
      | .slack _ => others
      | entering => others.push (entering, (row.map (-·)).set! j t.denominator) }

/-- The multipliers of the constraints in a row with no positive coefficient. -/
def Tableau.multipliers (t : Tableau) (row : Affine) : List (Nat × Nat) :=
  (t.columns.zip row).toList.filterMap fun
    | (.slack constraint, a) => if a < 0 then some (constraint, a.natAbs) else none
    | _ => none

/-- Brings `leaving` up to zero, or gives the multipliers that show it cannot be done. Unless
`careful`, variables whose whole range is needed are flipped and not pivoted. -/
def Tableau.repair (t : Tableau) (leaving : Unknown) (row : Affine) (careful : Bool) :
    Except (List (Nat × Nat)) Tableau := do
  let helpful := ((Array.range row.size).filter fun j => j > 0 && row[j]! > 0).qsort fun j k =>
    match compare (t.objective[k]! * row[j]!) (t.objective[j]! * row[k]!) with
    | .eq => t.columns[j]!.rank < t.columns[k]!.rank
    | order => order == .lt
  let mut t := t
  let mut row := row
  for j in helpful do
    if careful || t.columns[j]! matches .slack _ || row[0]! + row[j]! ≥ 0 then
      return t.pivot leaving row j
    t := t.flip j
    row := flipAt row j
  match leaving with
  | .slack constraint => throw ((constraint, t.denominator.natAbs) :: t.multipliers row)
  | _ => throw (t.multipliers row)

/-- The result of a linear program. -/
inductive Solution where
  /-- These multipliers of the constraints give a contradiction. -/
  | infeasible (multipliers : List (Nat × Nat))
  /-- The margin is as great as it can be, and not negative. -/
  | optimal (tableau : Tableau)
  /-- The deadline passed. -/
  | late

/-- Solves the program from a tableau for some of its constraints, which keep their positions. -/
def Tableau.solve (t : Tableau) (constraints : Array Constraint) (lanes deadline : Nat) :
    BaseIO Solution := do
  let mut t := t
  let mut steps := 0
  while (← IO.monoMsNow) < deadline do
    let multipliers := t.multipliers t.objective
    if t.objective[0]! < 0 || t.objective[0]! == 0 && multipliers.any (constraints[·.1]!.strict) then
      return .infeasible multipliers
    let careful := steps > 4 * (lanes + constraints.size)
    let some (leaving, row) := t.violated constraints lanes careful | return .optimal t
    match t.repair leaving row careful with
    | .error multipliers => return .infeasible multipliers
    | .ok next => t := next
    steps := steps + 1
  return .late

end Steering.Search.Exact
