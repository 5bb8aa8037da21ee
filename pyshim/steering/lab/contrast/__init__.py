"""Directions from contrast sets, and checks on them. All of it is observed, and none proved."""

from steering.lab.contrast.controlling import controls
from steering.lab.contrast.directions import direction
from steering.lab.contrast.prepared import prepare

__all__ = ["controls", "direction", "prepare"]
