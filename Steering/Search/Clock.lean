import Std.Internal.UV.System
import Steering.Search.Context

/-! # Planning by the clock, on a machine that may be busy -/

namespace Steering.Search

/-- The milliseconds of CPU time that the process has used. -/
def cpuMsNow : BaseIO Nat := do
  let .ok usage ← Std.Internal.UV.System.getrusage.toBaseIO | return 0
  return (usage.userTime + usage.systemTime).toNat

/-- The seconds until `IO.monoMsNow` reaches the `limit`. -/
def secondsUntil (limit : Option Nat) : BaseIO Float := do
  let some limit := limit | return infinity
  return toFloat (limit - (← IO.monoMsNow)) / 1000

/-- The value of `IO.monoMsNow` in so many `seconds`. -/
def limitIn (seconds : Float) : BaseIO (Option Nat) := do
  let now ← IO.monoMsNow
  return if seconds < infinity then some (now + (1000 * seconds).toUInt64.toNat) else none

/-- A reading of both clocks, in milliseconds. -/
structure Moment where
  /-- `IO.monoMsNow`. -/
  wall : Nat
  /-- `cpuMsNow`. -/
  cpu : Nat

/-- Reads both clocks. -/
def Moment.now : BaseIO Moment := return ⟨← IO.monoMsNow, ← cpuMsNow⟩

/-- The options with `caution` as the factor on the kernel's time. If the process has had less than one core
since it `began`, the kernel is not expected to get more than that. -/
def Options.paced (options : Options) (began : Moment) (caution : Float) : BaseIO Options := do
  let now ← Moment.now
  let cores := toFloat (now.cpu - began.cpu + 200) / toFloat (now.wall - began.wall + 200)
  let planned := { options with caution := 1 }.checkTime 1
  return { options with caution := if cores < 0.85 then caution / (cores * planned) else caution }

end Steering.Search
