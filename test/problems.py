"""Problems whose answers can be worked out by hand.

The small network has h = relu(x) and y = (1, h₀, h₁, 0). At strength α the target margin is
h₀ + α − 1 and the guard margin is h₁ − α/4. So at α = 1 the steering is selective around (½, ½)
below radius ¼, and at radius 0.1 for 0.7 ≤ α < 1.6.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import tomli_w
from safetensors.numpy import save_file

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "examples/demo"
COMMAND = [sys.executable, "-m", "steering"]
"""Runs `steering` in a process of its own."""

MODEL = {
    "layers": [
        {"kind": "linear", "weights": [[1, 0], [0, 1]], "bias": [0, 0]},
        {"kind": "relu"},
        {"kind": "linear", "weights": [[0, 0], [1, 0], [0, 1], [0, 0]], "bias": [1, 0, 0, 0]},
    ]
}

TABLES = {
    "input": {"center": [0.5, 0.5], "radius": 0.1},
    "steer": {"layer": 1, "direction": [1, -0.25], "strength": 1},
    "target": {"label": 1, "against": 0, "before": 0.1, "after": 0.1},
    "guard": {"label": 2, "against": 3},
}


def write_problem(folder, name="small", **changes):
    """A table among the changes is merged into the problem's own, and None removes a key."""
    (folder / "model.json").write_text(json.dumps(MODEL))
    document = _merged({"model": "model.json", **TABLES}, changes)
    path = folder / f"{name}.toml"
    path.write_text(tomli_w.dumps(document), encoding="utf-8")
    return path


def _merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {k: _merged(old.get(k), v) for k, v in (old | new).items() if v is not None}


def write_endless(folder):
    """A true claim that no search finishes: the guard is 0.001 plus a wide network less itself."""
    random = np.random.default_rng(0)
    first, second = random.normal(size=(60, 40)), random.normal(size=(60, 60))
    signs = np.r_[np.ones(60), -np.ones(60)]
    zero = np.zeros(121)
    tensors = {
        "0.weight": np.vstack([np.zeros(40), first, first]),
        "1.weight": np.block(
            [[np.eye(1, 121)], [np.zeros((120, 1)), np.kron(np.eye(2), second)]],
        ),
        "2.weight": np.array([zero, np.eye(121)[0], np.r_[0, signs], zero]),
        "2.bias": np.array([0.5, 0, 0.001, 0]),
    }
    save_file(tensors, folder / "endless.safetensors")
    return write_problem(
        folder,
        "endless",
        model="endless.safetensors",
        input={"center": [0] * 40, "radius": 1},
        steer={"direction": [1] + [0] * 120},
    )


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value
