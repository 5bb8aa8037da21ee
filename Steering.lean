import Steering.Spec.Problem
