import Steering.Tactic.Elab
import Steering.Tactic.Literal
import Steering.Tactic.Notation
import Steering.Tactic.Twins

/-!
# The tactics and notation

This module is precompiled, so a file that imports it runs the search as native code.
-/
