import Steering.Tactic
import Steering.Theory.AffineTail
import Steering.Theory.Cast
import Steering.Theory.Curvature
import Steering.Theory.Directions
import Steering.Theory.Execution
import Steering.Theory.Farkas
import Steering.Theory.Field
import Steering.Theory.Float32
import Steering.Theory.Gradient
import Steering.Theory.Intervals
import Steering.Theory.Monotone
import Steering.Theory.Projection
import Steering.Theory.Radius
import Steering.Theory.Regions
import Steering.Theory.Rotation
import Steering.Theory.Rows
import Steering.Theory.Testing
import Steering.Theory.Values

/-! # Steering: the claims, the theory and the tactics. `docs/lean.md` is a tutorial. -/
