import Steering.Check.Lower.Property
import Steering.Check.Lower.Shift
import Steering.Check.Lower.Sound.Problem
