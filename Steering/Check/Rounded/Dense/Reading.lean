import Steering.Check.Rounded.Dense.ProductLemmas
import Steering.Check.Rounded.Dense.Tiled

/-! # A pass over the sources computes their weighted sums -/

namespace Steering.Rounded
open Lean.Grind Std Packed

attribute [local instance] Semiring.natCast Ring.intCast

variable {frame : Frame} {matrix : Matrix} {weight : Nat → Nat → Nat}

/-- The product of the live sources, for each run of variables, has the coefficients `s i v`. -/
def Multiplies (frame : Frame) (height lanes : Nat) (live : List Live) (s : Nat → Nat → Int) : Prop :=
  ∀ c, ∃ q : Int, exactProduct (frame.width * lanes) frame.zero (frame.width * lanes * c) live =
    packInt frame.width (lanes * height) (fun k => s (k / lanes) (lanes * c + k % lanes)) +
      2 ^ (frame.width * (lanes * height)) * q

theorem Multiplies.signed {height lanes : Nat} {live : List Live} {s : Nat → Nat → Int}
    (multiplies : Multiplies frame height lanes live s) (runs c : Nat) :
    Signed frame.width (lanes * height)
      (product (2 ^ (frame.width * (lanes * height))) (frame.width * lanes) frame.zero live
        (negatedColumns (2 ^ (frame.width * (lanes * height))) live) runs c)
      fun k => s (k / lanes) (lanes * c + k % lanes) := by
  obtain ⟨q, exact⟩ := multiplies c
  obtain ⟨q', computed⟩ := product_eq (stride := frame.width * lanes) (blankRow := frame.zero)
    (Nat.two_pow_pos (frame.width * (lanes * height))) live runs c
  exact ⟨q + q', by rw [computed, exact, Int.mul_add, Int.add_assoc, Int.natCast_pow]; rfl⟩

theorem Multiplies.add {reading : Reading} {s : Nat → Nat → Int} (tiled : matrix.Tiled frame.toPrecision weight)
    (multiplies : Multiplies frame matrix.height matrix.lanes reading.live s) (t : Nat) {j : Nat}
    (hj : j < matrix.lanes) (form : Form) :
    Multiplies frame matrix.height matrix.lanes (reading.add frame (.of frame.toPrecision matrix.height matrix.lanes)
      (.number frame.toPrecision matrix.height matrix.columns matrix.lanes weight t) (frame.width * j) form).live
      fun i v => s i v + ((weight i (matrix.lanes * t + j) : Int) - frame.offset) * frame.coefficient form.row v := by
  have positive := Nat.mul_pos frame.width_pos tiled.lanes_pos
  have fits (i j) := Nat.lt_trans (tiled.small i j) frame.two_mul_offset_lt
  simp only [Reading.add, Bool.cond_eq_ite, Nat.beq_eq]
  split
  · simpa [‹form.row = _›] using multiplies
  intro c
  obtain ⟨q, before⟩ := multiplies c
  rw [Tile.raised_number, Layout.firsts_of, Nat.one_shiftLeft, grid_column positive hj fun _ _ _ _ => fits ..,
    ones_mul positive]
  have offsets : (pack (frame.width * matrix.lanes) matrix.height fun _ => frame.offset) <
      (Layout.of frame.toPrecision matrix.height matrix.lanes).top := by
    rw [Layout.top_of, ← Nat.mul_assoc]
    exact pack_lt fun i _ => Nat.lt_of_lt_of_le (by have := frame.two_mul_offset_lt; omega)
      (Nat.pow_le_pow_right (by omega) (Nat.le_mul_of_pos_right _ tiled.lanes_pos))
  generalize eq : pack _ _ (weight · _) + _ = column
  have signed : (column : Int) = (Layout.of frame.toPrecision matrix.height matrix.lanes).top +
      packInt (frame.width * matrix.lanes) matrix.height fun i => weight i (matrix.lanes * t + j) - frame.offset := by
    rw [← packInt_sub, ← natCast_pack, ← natCast_pack]; omega
  rw [exactProduct, before, signed, Nat.mul_assoc _ _ c, run_eq_pack, run_eq_pack, natCast_pack, natCast_pack,
    packInt_sub, Int.add_mul, packInt_mul_packInt, Layout.top_of, ← packInt_add (s := fun k => s _ _)]
  generalize packInt frame.width matrix.lanes _ = run
  refine ⟨q + run, ?_⟩
  simp only [Frame.coefficient, Int.natCast_pow, Int.cast_ofNat_Int, Int.mul_add]
  omega

/-- The first `n` forms are the variables themselves. -/
def AreVariables (frame : Frame) (n : Nat) (forms : List Form) : Prop :=
  ∀ j < n, ∀ form, forms[j]? = some form → form.row = frame.zero + frame.unit <<< (frame.width * j)

theorem areVariables_sound {columns : Nat} {forms : List Form} (test : areVariables frame columns forms = true) :
    AreVariables frame columns forms := by
  unfold_raw [areVariables] at test
  suffices ∀ j form, 0 + j < columns → forms[j]? = some form →
    form.row = frame.zero + frame.unit <<< (frame.width * (0 + j)) from
    fun j hj form => by simpa using this j form (by omega)
  generalize 0 = first at test ⊢
  induction forms generalizing first with
  | nil => simp
  | cons head forms ih =>
    intro j form hj found
    rw [fold_cons, if_neg (by omega)] at test
    split at test
    · cases j with
      | zero => cases found; assumption
      | succ j => rw [ih _ test j form (by omega) found, Nat.add_right_comm]; rfl
    · cases test

theorem Frame.coefficient_variable (valid : frame.valid = true) {j : Nat} (free : j < frame.capacity) (v : Nat) :
    frame.coefficient (frame.zero + frame.unit <<< (frame.width * j)) v = if v = j then (frame.unit : Int) else 0 := by
  have := unit_lt_offset valid
  have packs : frame.Packs frame.capacity (frame.zero + frame.unit <<< (frame.width * j))
      fun v => frame.offset + if v = j then frame.unit else 0 :=
    ⟨by rw [← pack_add, pack_single _ free, zero_eq, Nat.shiftLeft_eq], fun _ _ => by split <;> omega,
      fun _ _ _ => by omega⟩
  rw [packs.coefficient_eq]; split <;> split <;> omega

variable {K : Type} [Field K] [LE K]

/-- The reading describes the sums `y i` of the first `n` sources: their coefficients are `s i`, and
their constants come from the dot products `up i` and `down i`. -/
structure Reading.Sums (reading : Reading) (frame : Frame) (matrix : Matrix) (weight : Nat → Nat → Nat)
    (count : Nat) (ξ : Nat → K) (forms : List Form) (n : Nat) (y : Nat → K) (s : Nat → Nat → Int)
    (up down : Nat → Nat) : Prop where
  /-- The upper dot products. -/
  ups : Dots frame.width matrix.lanes matrix.height reading.up (frame.offset * reading.size * 2) up
  /-- The lower ones. -/
  downs : Dots frame.width matrix.lanes matrix.height reading.down (frame.offset * reading.size * 2) down
  /-- The coefficients are bounded. -/
  small : ∀ i v, (s i v).natAbs ≤ n * (frame.offset * frame.offset)
  /-- Later variables have none. -/
  unused : ∀ i v, count ≤ v → s i v = 0
  /-- The live sources give them. -/
  multiplies : Multiplies frame matrix.height matrix.lanes reading.live s
  /-- With no live source there are none. -/
  blank : reading.live = [] → ∀ i v, s i v = 0
  /-- Or they are the weights themselves. -/
  direct : n ≤ frame.capacity → AreVariables frame n forms →
    ∀ i v, s i v = if v < n then ((weight i v : Int) - frame.offset) * frame.unit else 0
  /-- The sums are enclosed. -/
  spans : ∀ i < matrix.height,
    let extra := (reading.size : K) - ((n * frame.offset : Nat) : K) -
      ((total n fun j => (weight i j - frame.offset + (frame.offset - weight i j)) * frame.offset : Nat) : K)
    frame.Spans ξ (y i) (s i) ((up i : K) + extra) ((down i : K) + extra)

variable [LT K] [IsLinearOrder K] [LawfulOrderLT K] [OrderedRing K]

theorem Matrix.Tiled.read_sums {count : Nat} {ξ h : Nat → K} {forms : List Form} {W : Nat → Nat → K}
    {reading : Reading} (valid : frame.valid = true) (tiled : matrix.Tiled frame.toPrecision weight)
    (close : ∀ i < matrix.height, ∀ j < matrix.columns,
      Within (W i j * (frame.unit : K) - ((weight i j : K) - (frame.offset : K))) 1)
    (sources : frame.EnclosesAll count ξ forms h)
    (done : read frame (.of frame.toPrecision matrix.height matrix.lanes) matrix.tiles forms 0 0 0 [] = some reading) :
    ∃ s up down, reading.Sums frame matrix weight count ξ forms matrix.columns
      (fun i => sum matrix.columns fun j => W i j * h j) s up down := by
  refine tiled.read_induction (P := fun n reading => ∃ s up down,
    reading.Sums frame matrix weight count ξ forms n (fun i => sum n fun j => W i j * h j) s up down) ?_ ?_ done
  · refine ⟨fun _ _ => 0, _, _, .zero, .zero, fun _ _ => Nat.zero_le _, fun _ _ _ => rfl,
      fun _ => ⟨0, by simpa [exactProduct] using natCast_pack (w := frame.width) fun _ => 0⟩, fun _ _ _ => rfl,
      fun _ _ _ _ => rfl, fun i _ => ?_⟩
    simp only [Frame.Spans, Frame.value_zero, sum_zero, total, Nat.zero_mul, Semiring.natCast_zero]
    clear close done; grind
  rintro t j hj form reading inside found ⟨s, up, down, sums⟩
  have encloses := sources _ form found
  have ⟨a, packs, _⟩ := encloses
  have multiplies := sums.multiplies.add tiled t hj form
  have plus (c) := Dots.column (w := frame.width) (height := matrix.height) (bound := frame.offset)
    (f := fun i j => weight i (matrix.lanes * t + j) - frame.offset)
    (fun i _ j _ => by have := tiled.small i (matrix.lanes * t + j); omega) c hj
  have minus (c) := Dots.column (w := frame.width) (height := matrix.height) (bound := frame.offset)
    (f := fun i j => frame.offset - weight i (matrix.lanes * t + j)) (fun _ _ _ _ => Nat.sub_le ..) c hj
  have high := Nat.mul_le_mul_left frame.offset (show form.up ≤ form.size by rw [Form.size_eq]; omega)
  have low := Nat.mul_le_mul_left frame.offset (show form.down ≤ form.size by rw [Form.size_eq]; omega)
  have size : ∀ {layout tile start}, (reading.add frame layout tile start form).size = reading.size + form.size := rfl
  generalize matrix.lanes * t + j = n at *
  refine ⟨_, _, _, (sums.ups.add ((plus form.up).add (minus form.down))).mono ?_ fun _ _ => rfl,
    (sums.downs.add ((plus form.down).add (minus form.up))).mono ?_ fun _ _ => rfl, fun i v => ?_, fun i v late => ?_,
    multiplies, fun none i v => ?_, fun room variables i v => ?_, fun i hi => ?_⟩
  · rw [size, Nat.mul_add]; omega
  · rw [size, Nat.mul_add]; omega
  · refine Nat.le_trans (Int.natAbs_add_le ..) (Nat.succ_mul .. ▸ Nat.add_le_add (sums.small i v) ?_)
    rw [Int.natAbs_mul]
    exact Nat.mul_le_mul (by have := tiled.small i n; omega) (packs.coefficient_small v)
  · simp [sums.unused i v late, packs.coefficient_unused late]
  · simp only [Reading.add, Bool.cond_eq_ite, Nat.beq_eq] at none
    split at none
    · simp [sums.blank none, ‹form.row = _›]
    · cases none
  · rw [sums.direct (by omega) (fun j hj => variables j (by omega)), variables n (by omega) form found,
      Frame.coefficient_variable valid room]
    by_cases last : v = n
    · simp [last]
    · simp [last, show v < n + 1 ↔ v < n by omega]
  · have parts : ((weight i n - frame.offset : Nat) : Int) - (frame.offset - weight i n : Nat) =
        weight i n - frame.offset := by omega
    have cast := congrArg (Int.cast (R := K)) parts
    simp only [Ring.intCast_sub, Ring.intCast_natCast] at cast
    have spans := (sums.spans i hi).add (encloses.weighted (cast ▸ close i hi n inside))
    rw [parts, ← sum_succ] at spans
    refine spans.mono (le_of_eq ?_) (le_of_eq ?_) <;>
      simp only [size, total, Nat.succ_mul n, Semiring.natCast_add, Semiring.natCast_mul] <;>
      generalize ((weight i n - frame.offset : Nat) : K) = p, ((frame.offset - weight i n : Nat) : K) = m <;>
      clear parts cast spans high low size plus minus close done inside hj hi found <;> grind

end Steering.Rounded
