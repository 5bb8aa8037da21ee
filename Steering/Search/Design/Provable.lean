import Steering.Search.Cover
import Steering.Search.Design.Tuner

/-!
# Room for the proof

On a wide network the prover's bounds fail long before the claim does. The least shift that withstands
attacks then has a smaller certified radius than a shift with some margin to spare.
-/

namespace Steering.Search

/-- For each case, its bound on the region with no splits. The case is ruled out if that is negative. -/
private def relaxedBounds (circuit : Circuit) (region : Region) : BaseIO FloatArray := do
  let .ok survey ← (Survey.of (← Context.new circuit 0 {}) region {} (effort := 1)).toBaseIO | return .empty
  return survey.roots.foldl (init := zeros circuit.cases.size) fun bounds (arena, twig) =>
    bounds.set! arena.case twig.simplex.bound

/-- Controls within `norm` that still work at radius `reached`, and whose bounds hold a little further out
than those of the query `before`. They are the given ones where splits can close the difference. -/
def Tuner.reinforce (tuner : Tuner) (before : Query) (regions : Float → Region) (norm reached : Float)
    (controls : FloatArray) : BaseIO FloatArray := do
  let plain := (goalsOf [before])[0]!.circuit
  let provable (radius : Float) : BaseIO Bool :=
    return (← tuner.late) || (← relaxedBounds plain (regions radius)).data.all (· < 0)
  if ← provable (0.8 * reached) then return controls
  let aim := regions (1.2 * (← bisect provable 0 (0.8 * reached) 0.1))
  let (region, original) := (regions reached, tuner)
  let mut (tuner, controls) := (tuner, controls)
  for _ in [0:4] do
    if ← tuner.late then break
    let bounds ← relaxedBounds tuner.goals[0]!.circuit (tuner.pin aim controls)
    if bounds.data.all (· < 0) then break
    let ranked := tuner.rank region (← tuner.probes.get) controls
    let slacks := tabulate tuner.goals.size fun goal =>
      let spare := (ranked.find? (·.2.1.goal == goal)).elim 0 (-·.1 * tuner.scales.get! goal)
      tuner.slacks.get! goal + if bounds.get! goal > 0 then spare + 1.3 * bounds.get! goal else 0
    tuner := { tuner with slacks }
    let tuning ← tuner.fit region (.ball tuner.width (min norm (3 * largest controls))) controls
    if tuning.works then controls ← tuner.shrink region tuning.controls
    else if (← original.attack region tuning.controls).works then controls := tuning.controls
    else break
  return controls

end Steering.Search
