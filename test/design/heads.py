"""Networks on h = relu(x) whose two outputs are a target logit and a guard logit."""

import json


def two_heads(problem, flips, holds, kinks=(), **changes):
    """A problem around (1, 1) at radius 0.1.

    Each of the `kinks` is (a, b, c), for the neuron relu(a·h₀ + b·h₁ + c). `flips` and `holds` are the
    target's and the guard's weights on h₀, h₁ and those neurons, and then a bias. h is passed on with 1000 added, so that
    no shift in these tests clips it.
    """
    hidden = [(1, 0, 1000), (0, 1, 1000), *kinks]
    heads = [(row[:-1], f"{row[-1] - 1000 * (row[0] + row[1]):.9f}") for row in (flips, holds)]
    layers = [
        {"kind": "linear", "weights": [[1, 0], [0, 1]], "bias": [0, 0]},
        {"kind": "relu"},
        {"kind": "linear", "weights": [n[:2] for n in hidden], "bias": [n[2] for n in hidden]},
        {"kind": "relu"},
        {"kind": "linear", "weights": [w for w, _ in heads], "bias": [b for _, b in heads]},
    ]
    tables = {
        "input": {"center": [1, 1]},
        "steer": {"direction": [1, 0]},
        "target": {"label": 0, "against": None, "sign": 1},
        "guard": {"label": 1, "against": None, "sign": 1},
    }
    merged = {key: tables.get(key, {}) | changes.get(key, {}) for key in tables}
    path = problem(model="heads.json", **changes | merged)
    path.with_name("heads.json").write_text(json.dumps({"layers": layers}))
    return path


def notch(start, width):
    """Three kinks that, with the weights (1, −2, 1), make a tent over `start ≤ h₀ ≤ start + width`."""
    return [(1, 0, -round(start + step * width / 2, 9)) for step in range(3)]
