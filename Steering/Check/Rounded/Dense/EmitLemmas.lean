import Steering.Check.Rounded.Dense.Emit
import Steering.Packed.TransposeLemmas

/-! # Each form is cut from one row of the sheets -/

namespace Steering.Rounded
open Packed

variable {frame : Frame} {width stride height : Nat}

theorem lastLanes_eq (positive : 0 < stride) (wide : width ≤ stride) (sheets : List Nat) :
    lastLanes width stride height sheets = pack stride height fun i =>
      pack width sheets.length fun k => sheets.getD k 0 >>> (stride * i + (stride - width)) % 2 ^ width := by
  unfold_raw [lastLanes, Nat.one_shiftLeft, ones_mul positive]
  induction sheets with
  | nil => exact pack_zero.symm
  | cons sheet sheets ih =>
    rw [fold_cons, ih, shift_and_mask _ (by omega), Nat.shiftLeft_eq, pack_mul, pack_add]
    exact pack_congr fun i _ => by rw [lane_eq, window (by omega), Nat.mul_comm _ (2 ^ width)]; rfl

/-- The form that `emit` cuts out at bit `start` of the sheets. -/
def formAt (frame : Frame) (stride error up down excess spread : Nat) (sheets : List Nat) (bias : Bias)
    (start : Nat) : Form :=
  let dot (x : Nat) := x >>> (start + (stride - frame.width)) % 2 ^ frame.width
  ⟨((pack stride sheets.length fun c => sheets.getD c 0 >>> start % 2 ^ stride) +
      frame.zero >>> (stride * sheets.length) <<< (stride * sheets.length)) % 2 ^ (frame.width * frame.capacity),
    (dot up + error + bias.up <<< frame.fraction - dot excess) >>> frame.fraction,
    (dot down + error + bias.down <<< frame.fraction - dot excess) >>> frame.fraction,
    dot spread >>> frame.fraction + 1⟩

theorem emit_eq {error up down excess spread : Nat} {sheets : List Nat} {bias : List Bias}
    (positive : 0 < stride) (wide : frame.width * 4 ≤ stride) (tall : bias.length = height) :
    emit frame stride height error up down excess spread sheets bias = bias.zipIdx.map
      fun (bias, i) => formAt frame stride error up down excess spread sheets bias (stride * i) := by
  have first := lastLanes_eq (width := frame.width) (height := height) positive (by omega) [up, down, excess, spread]
  unfold_raw [emit, Nat.one_shiftLeft, lengthOf_eq]
  generalize lastLanes _ _ _ _ = dots at first
  rw [← tall, withRows_eq positive]
  refine List.map_congr_left fun (item, i) mem => ?_
  have inside : i < height := tall ▸ (List.mem_zipIdx' mem).1
  simp only [formAt]
  have short {f : Nat → Nat} (k) (_ : k < 4) : f k % 2 ^ frame.width < 2 ^ frame.width := Nat.mod_lt _ (Nat.two_pow_pos _)
  have dot (k) (hk : k < 4) : lane stride dots i >>> (frame.width * k) % 2 ^ frame.width =
      [up, down, excess, spread].getD k 0 >>> (stride * i + (stride - frame.width)) % 2 ^ frame.width := by
    rw [first, show [up, down, excess, spread].length = 4 from rfl,
      lane_pack (fun _ _ => Nat.lt_of_lt_of_le (pack_lt short) (Nat.pow_le_pow_right (by omega) wide)) inside,
      ← lane_eq]
    exact lane_pack short hk
  simp only [List.length_cons, pack, List.getD_cons_zero, List.getD_cons_succ]
  rw [Nat.add_mul_mod_self_left, Nat.mod_eq_of_lt (lane_lt ..), dot 0 (by omega), dot 1 (by omega), dot 2 (by omega),
    dot 3 (by omega), Nat.shiftRight_eq_div_pow _ stride, Nat.add_mul_div_left _ _ (Nat.two_pow_pos _),
    Nat.div_eq_of_lt (lane_lt ..)]
  simp [lane_eq]

end Steering.Rounded
