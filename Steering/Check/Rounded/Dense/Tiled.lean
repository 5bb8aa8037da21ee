import Steering.Check.Rounded.Dense.Spans
import Steering.Packed.CheckedLemmas

/-! # What the tiles of a matrix hold, and how a pass walks over them -/

namespace Steering.Rounded
open Packed

theorem _root_.Steering.Precision.width_pos (precision : Precision) : 0 < precision.width := by
  rw [Precision.width_eq]; omega

namespace Layout
variable (precision : Precision) (height lanes : Nat)

theorem stride_of : (of precision height lanes).stride = precision.width * lanes := rfl

theorem firsts_of : (of precision height lanes).firsts = Packed.ones (precision.width * lanes) height := rfl

theorem top_of : (of precision height lanes).top = 2 ^ (precision.width * (lanes * height)) :=
  Nat.mul_assoc .. ▸ Nat.one_shiftLeft _

theorem zero_of :
    (of precision height lanes).zero = pack precision.width (lanes * height) fun _ => precision.offset := by
  rw [← ones_mul precision.width_pos, Precision.offset_eq]; exact Nat.shiftLeft_eq ..

end Layout

/-- Tile number `t` of the weights `weight`, which are raised by the offset. -/
def Tile.number (precision : Precision) (height columns lanes : Nat) (weight : Nat → Nat → Nat) (t : Nat) :
    Tile :=
  ⟨grid precision.width lanes height fun i j => weight i (lanes * t + j) - precision.offset,
    grid precision.width lanes height fun i j => precision.offset - weight i (lanes * t + j),
    (List.range' 0 (min lanes (columns - lanes * t))).map (precision.width * ·)⟩

theorem Tile.raised_number (precision : Precision) (height columns lanes : Nat) (weight : Nat → Nat → Nat)
    (t : Nat) : (Tile.number precision height columns lanes weight t).raised (.of precision height lanes) =
      grid precision.width lanes height fun i j => weight i (lanes * t + j) := by
  unfold_raw [Tile.raised, Tile.number, Layout.zero_of, grid_eq_pack]
  rw [pack_add, pack_sub fun _ _ => by omega]
  exact pack_congr fun _ _ => by omega

/-- The matrix holds the rounded weights `weight`, raised by the offset. -/
structure Matrix.Tiled (matrix : Matrix) (precision : Precision) (weight : Nat → Nat → Nat) : Prop where
  /-- A row of a sheet has a lane. -/
  lanes_pos : 0 < matrix.lanes
  /-- A sum over the columns fits a lane. -/
  few : matrix.columns ≤ 2 ^ precision.headroom
  /-- The weights are in range. -/
  small : ∀ i j, weight i j < 2 * precision.offset
  /-- The last tile is padded with zeros. -/
  padded : ∀ i j, matrix.columns ≤ j → weight i j = precision.offset
  /-- The tiles cover the columns. -/
  tiles_eq : matrix.tiles = (List.range' 0 ((matrix.columns + matrix.lanes - 1) / matrix.lanes)).map
    (Tile.number precision matrix.height matrix.columns matrix.lanes weight)
  /-- The excess is that of the tiles. -/
  excess_eq : matrix.excess =
    fold matrix.tiles 0 fun tile sum => sum + tile.excess precision (.of precision matrix.height matrix.lanes)

variable {matrix : Matrix} {precision : Precision} {weight : Nat → Nat → Nat}

theorem Matrix.Tiled.excess (tiled : matrix.Tiled precision weight) :
    Dots precision.width matrix.lanes matrix.height matrix.excess
      (matrix.columns * (precision.offset * precision.offset)) fun i => total matrix.columns fun j =>
        (weight i j - precision.offset + (precision.offset - weight i j)) * precision.offset := by
  obtain ⟨positive, -, small, -, tiles, excess⟩ := tiled
  rw [excess, tiles]
  clear excess tiles
  generalize matrix.lanes = lanes, matrix.height = height, matrix.columns = columns at *
  let size i j := weight i j - precision.offset + (precision.offset - weight i j)
  have tile (t n s) (le : s + n ≤ lanes) : Dots precision.width lanes height
      (grid precision.width lanes height (fun i j => size i (lanes * t + j)) *
        fold ((List.range' s n).map (precision.width * ·)) 0 fun start sum =>
          sum + precision.offset <<< (precision.width * lanes - precision.width - start))
      (n * (precision.offset * precision.offset))
      fun i => total n fun j => size i (lanes * t + (s + j)) * precision.offset := by
    induction n generalizing s with
    | zero => exact Dots.zero.mono (Nat.zero_le _) fun _ _ => rfl
    | succ n ih =>
      rw [List.range'_succ, List.map_cons, fold_cons, Nat.mul_add, Nat.succ_mul]
      refine ((ih (s + 1) (by omega)).add (.column (fun i _ j _ => ?_) _ (by omega))).mono (Nat.le_refl _) fun i _ => ?_
      · have := small i (lanes * t + j); simp only [size]; omega
      · rw [total_succ_first, Nat.add_comm]; simp only [Nat.add_assoc, Nat.add_comm 1, Nat.add_zero]
  suffices ∀ n t, columns ≤ lanes * (t + n) → Dots precision.width lanes height
      (fold ((List.range' t n).map (Tile.number precision height columns lanes weight)) 0 fun tile sum =>
        sum + tile.excess precision (.of precision height lanes))
      ((columns - lanes * t) * (precision.offset * precision.offset))
      fun i => total (columns - lanes * t) fun j => size i (lanes * t + j) * precision.offset by
    simpa using this _ 0 (Nat.zero_add _ ▸ le_mul_ceiling _ positive)
  intro n
  induction n with
  | zero =>
    intro t (le : columns ≤ lanes * t)
    rw [Nat.sub_eq_zero_of_le le]; exact Dots.zero.mono (Nat.zero_le _) fun _ _ => rfl
  | succ n ih =>
    intro t le
    have split : columns - lanes * t = min lanes (columns - lanes * t) + (columns - lanes * (t + 1)) := by
      rw [Nat.mul_succ]; omega
    have both := (ih (t + 1) (by rwa [Nat.add_right_comm])).add (tile t (min lanes (columns - lanes * t)) 0 (by omega))
    rw [grid_eq_pack, ← pack_add, ← grid_eq_pack (f := fun i j => weight i (lanes * t + j) - precision.offset),
      ← grid_eq_pack (f := fun i j => precision.offset - weight i (lanes * t + j))] at both
    rw [List.range'_succ, List.map_cons, fold_cons]
    refine both.mono (by rw [← Nat.add_mul]; exact Nat.mul_le_mul_right _ (by omega)) fun i _ => ?_
    conv => rhs; rw [split, total_append, Nat.add_comm]
    simp only [Nat.zero_add]
    exact congrArg (· + _) (total_congr fun j hj => by congr 2; rw [Nat.mul_succ] at *; omega)

/-- What one more source, whose weights start at bit `start` of the tile, adds to a reading. -/
def Reading.add (reading : Reading) (frame : Frame) (layout : Layout) (tile : Tile) (start : Nat)
    (form : Form) : Reading :=
  let shift := layout.stride - frame.width - start
  let column := (tile.raised layout >>> start &&& layout.firsts * (1 <<< frame.width - 1)) +
    (layout.top - layout.firsts * frame.offset)
  ⟨reading.up + (tile.plus * form.up <<< shift + tile.minus * form.down <<< shift),
    reading.down + (tile.plus * form.down <<< shift + tile.minus * form.up <<< shift), reading.size + form.size,
    bif form.row.beq frame.zero then reading.live else ⟨form.row, column⟩ :: reading.live⟩

variable {frame : Frame} {layout : Layout} {P : Nat → Reading → Prop} {forms : List Form} {result : Reading}

theorem Tile.read_induction {plus minus up down base s n ups downs size : Nat} {live : List Live} {next}
    (step : ∀ j < s + n, ∀ form reading, forms[base + j]? = some form → P (base + j) reading →
      P (base + j + 1) (reading.add frame layout ⟨plus, minus, []⟩ (frame.width * j) form))
    (start : P (base + s) ⟨up + (plus * ups + minus * downs), down + (plus * downs + minus * ups), size, live⟩)
    (done : Tile.read frame layout ⟨plus, minus, (List.range' s n).map (frame.width * ·)⟩ next
      (forms.drop (base + s)) ups downs size live = some result) :
    ∃ ups downs size live, next (forms.drop (base + (s + n))) ups downs size live = some result ∧
      P (base + (s + n)) ⟨up + (plus * ups + minus * downs), down + (plus * downs + minus * ups), size, live⟩ := by
  induction n generalizing s ups downs size live with
  | zero => exact ⟨_, _, _, _, done, start⟩
  | succ n ih =>
    by_cases present : base + s < forms.length
    · rw [List.drop_eq_getElem_cons present] at done
      have later := step s (by omega) _ _ (List.getElem?_eq_getElem present) start
      generalize forms[base + s] = form at done later
      obtain ⟨row, high, low, spread⟩ := form
      rw [show s + (n + 1) = s + 1 + n by omega] at step ⊢
      refine ih step (cast (congrArg _ ?_) later) done
      unfold_raw [Reading.add, Tile.raised, Form.size_eq, Bool.cond_eq_ite, Nat.mul_add, Reading.mk.injEq, and_true]
      omega
    · rw [List.drop_of_length_le (by omega)] at done; cases done

/-- What holds before the pass, and after each source, holds of its result. -/
theorem Matrix.Tiled.read_induction (tiled : matrix.Tiled frame.toPrecision weight) (start : P 0 ⟨0, 0, 0, []⟩)
    (step : ∀ t, ∀ j < matrix.lanes, ∀ form reading, matrix.lanes * t + j < matrix.columns →
      forms[matrix.lanes * t + j]? = some form → P (matrix.lanes * t + j) reading →
      P (matrix.lanes * t + j + 1) (reading.add frame layout
        (.number frame.toPrecision matrix.height matrix.columns matrix.lanes weight t) (frame.width * j) form))
    (done : read frame layout matrix.tiles forms 0 0 0 [] = some result) : P matrix.columns result := by
  rw [tiled.tiles_eq] at done
  have covers (t) := lt_ceiling (n := matrix.columns) (t := t) tiled.lanes_pos
  generalize (matrix.columns + matrix.lanes - 1) / matrix.lanes = tiles at done covers
  suffices ∀ n t up down size live, t + n = tiles → P (min (matrix.lanes * t) matrix.columns) ⟨up, down, size, live⟩ →
      read frame layout ((List.range' t n).map (Tile.number frame.toPrecision matrix.height matrix.columns
        matrix.lanes weight)) (forms.drop (min (matrix.lanes * t) matrix.columns)) up down size live = some result →
      P matrix.columns result from
    this tiles 0 0 0 0 [] (Nat.zero_add _) (by simpa using start) (by simpa using done)
  intro n
  induction n with
  | zero =>
    rintro t up down size live last holds ⟨⟩
    rwa [Nat.min_eq_right (by have := covers t; omega)] at holds
  | succ n ih =>
    intro t up down size live last holds done
    have inside := (covers t).mp (by omega)
    rw [Nat.min_eq_left (by omega)] at holds done
    obtain ⟨_, _, _, _, done, holds⟩ := Tile.read_induction (P := P) (up := up) (down := down) (s := 0)
      (base := matrix.lanes * t) (ups := 0) (downs := 0) (n := min matrix.lanes (matrix.columns - matrix.lanes * t))
      (fun j hj form reading => step t j (by omega) form reading (by omega)) holds done
    rw [show matrix.lanes * t + (0 + min matrix.lanes (matrix.columns - matrix.lanes * t)) =
      min (matrix.lanes * (t + 1)) matrix.columns by rw [Nat.mul_succ]; omega] at done holds
    exact ih (t + 1) _ _ _ _ (by omega) holds done

end Steering.Rounded
