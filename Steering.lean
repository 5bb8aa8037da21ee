import Steering.Tactic
