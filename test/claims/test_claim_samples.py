"""On seeded random networks, every verdict agrees with an evaluation written here in NumPy."""

import itertools

import numpy as np
import pytest
from safetensors.numpy import save_file

import steering

INPUTS, WIDTH, RADIUS = 3, 8, 0.15
STEERS = {
    "add": {"layer": [1], "strength": [1.8, 2.2]},
    "sites": {"layer": [1, 2], "weights": [0.5, 2], "strength": [0.9, 1.1]},
    "rotate": {"kind": "rotate", "layer": [1], "angle": 1, "strength": [1, 1.2]},
    "clamp": {"kind": "clamp", "layer": [1], "strength": [2.5, 3]},
    "ablate": {"kind": "ablate", "layer": [1]},
}


def edit(steer, weight, h, strength):
    v = np.array(steer["direction"])
    along, amount = (h @ v / (v @ v))[:, None], weight * strength[:, None]
    match steer.get("kind"):
        case "rotate":
            return np.cos(steer["angle"]) * h + (np.sin(steer["angle"]) + amount) * v
        case "ablate":
            return h - along * v
        case "clamp":
            return h + (amount - along) * v
    return h + amount * v


def features(hidden, x, steer=None, strength=None):
    """The last hidden layer, steered or not."""
    sites = dict(zip(steer["layer"], steer.get("weights", [1]), strict=True)) if steer else {}
    for k, (weights, bias) in enumerate(hidden, 1):
        x = np.maximum(x @ weights.T + bias, 0)
        x = edit(steer, sites[k], x, strength) if k in sites else x
    return x


class Sampled:
    """A network whose target flips and whose guard holds on the samples, with room to spare."""

    def __init__(self, kind, seed):
        random = np.random.default_rng(seed)
        shapes = (WIDTH, INPUTS), (WIDTH, WIDTH)
        self.hidden = [(random.normal(size=s), 0.3 * random.normal(size=WIDTH)) for s in shapes]
        self.center = random.normal(size=INPUTS).round(2)
        direction = features(self.hidden[:1], self.center[None])[0] + 0.3 * random.normal(
            size=WIDTH
        )
        self.steer = STEERS[kind] | {"direction": direction.round(2).tolist()}
        unit = np.vstack(
            [
                random.uniform(size=(20_000, INPUTS + 1)),
                *itertools.product((0, 1), repeat=INPUTS + 1),
            ]
        )
        low, high = self.steer.get("strength", (0, 0))
        points = self.center + RADIUS * (2 * unit[:, 1:] - 1), low + (high - low) * unit[:, 0]
        before, after = (
            features(self.hidden, points[0]),
            features(self.hidden, points[0], self.steer, points[1]),
        )
        target = after.mean(0) - before.mean(0)
        self.head = np.vstack([target, random.normal(size=(3, WIDTH))])
        self.bias = np.array([-((before @ target).max() + (after @ target).min()) / 2, 0, 0, 0])
        margins = self.margins(*points)
        self.bias[1] = 3 - min(margins["guard_before"].min(), margins["guard_after"].min())
        self.samples = self.margins(*points)

    def margins(self, x, strength):
        before, after = (
            features(self.hidden, x, steer, strength) @ self.head.T + self.bias
            for steer in (None, self.steer)
        )
        guards = [y[:, 1] - y[:, 2:].max(1) for y in (before, after)]
        return {
            "target_before": before[:, 0],
            "target_after": after[:, 0],
            "guard_before": guards[0],
            "guard_after": guards[1],
            "guard_drift": abs(guards[1] - guards[0]),
        }

    def certify(self, folder, after, drift, arithmetic="exact"):
        layers = enumerate([*self.hidden, (self.head, self.bias)])
        tensors = {
            f"{k}.{key}": t
            for k, pair in layers
            for key, t in zip(("weight", "bias"), pair, strict=True)
        }
        save_file(tensors, folder / "random.safetensors")
        problem = {
            "model": str(folder / "random.safetensors"),
            "arithmetic": arithmetic,
            "input": {"center": self.center.tolist(), "radius": RADIUS},
            "steer": self.steer,
            "target": {"label": 0, "sign": 1, "before": 0.01, "after": float(after)},
            "guard": {"label": 1, "against": [2, 3], "max_drift": float(drift)},
        }
        return steering.certify(problem, timeout=60)


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(STEERS)))
def test_no_certified_box_holds_a_violating_sample(tmp_path, kind, seed):
    network = Sampled(kind, seed)
    after, drift = network.samples["target_after"].min(), network.samples["guard_drift"].max()

    for arithmetic in ("exact", "float32"):
        result = network.certify(tmp_path, 0.9 * after, 1.1 * drift, arithmetic)
        assert result.verdict == "certified"
        assert {proved.condition for proved in result.conditions} == set(network.samples)
        for proved in result.conditions:
            sign = 1 if proved.relation.startswith((">", "≥")) else -1
            assert (sign * (network.samples[proved.condition] - float(proved.bound)) > -1e-9).all()

    for condition, limits, sign, limit in (
        ("target_after", (1.001 * after, 1.1 * drift), -1, 1.001 * after),
        ("guard_drift", (0.9 * after, 0.999 * drift), 1, 0.999 * drift),
    ):
        result = network.certify(tmp_path, *limits)
        assert (result.verdict, result.condition) == ("refuted", condition)
        witness = np.array([[float(x) for x in result.witness]])
        assert abs(witness - network.center).max() <= RADIUS + 1e-12
        margins = network.margins(witness, np.array([float(result.strength)]))
        assert sign * (margins[condition][0] - limit) > -1e-9
