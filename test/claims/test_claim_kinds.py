"""Each kind of claim, certified and refuted, on networks whose answers are worked out by hand.

Unless a test brings its own model, h = relu(x) lies in [0.4, 0.6]², the target margin is h₀ − 1 and
the guard margin is h₁.
"""

import json
import math

import numpy as np
import pytest

import steering


def write_model(folder, *layers):
    """A JSON chain with a ReLU between the (weights, bias) pairs."""
    linear = [
        {"kind": "linear", "weights": np.asarray(w).tolist(), "bias": np.asarray(b).tolist()}
        for w, b in layers
    ]
    chain = [step for layer in linear for step in (layer, {"kind": "relu"})][:-1]
    (folder / "own.json").write_text(json.dumps({"layers": chain}))
    return "own.json"


def outcome(path):
    """The broken condition, or else the verdict."""
    result = steering.certify(path, timeout=60)
    return result.condition if result.verdict == "refuted" else result.verdict


def test_an_interval_of_strengths_is_certified_up_to_its_closed_end(problem):
    assert outcome(problem(steer={"strength": [0.7, 1.59]})) == "certified"


@pytest.mark.parametrize(
    ("strength", "condition", "low", "high"),
    [([0.69, 1], "target_after", 0.69, 0.7), ([1, 1.6], "guard_after", 1.6, 1.6)],
)
def test_a_refutation_names_the_strength(problem, strength, condition, low, high):
    result = steering.certify(problem(steer={"strength": strength}))
    assert (result.verdict, result.condition) == ("refuted", condition)
    assert low <= float(result.strength) <= high


def test_a_guard_that_fails_only_between_the_points_of_a_grid(problem, tmp_path):
    # The third neuron is the strength, and the guard is 1 less a spike on [1.223, 1.243].
    spike = np.array([[0, 0, 1]] * 3), np.array([-1.223, -1.233, -1.243])
    model = write_model(
        tmp_path,
        ([[1, 0], [0, 1], [0, 0]], [0, 0, 0]),
        (np.vstack([[1, 0, 0], spike[0]]), [0, *spike[1]]),
        ([[0] * 4, [1, 0, 0, 0], [0, -200, 400, -200], [0] * 4], [1, 0, 1, 0]),
    )
    grid = np.linspace(1, 2, 51)[:, None]
    assert (1 + np.maximum(grid + spike[1], 0) @ [-200, 400, -200] > 0).all()

    def over(*strength):
        return problem(model=model, steer={"direction": [1, 0, 1], "strength": list(strength)})

    result = steering.certify(over(1, 2))
    assert (result.verdict, result.condition) == ("refuted", "guard_after")
    assert 1.228 <= float(result.strength) <= 1.238
    assert outcome(over(1, 1.2279)) == outcome(over(1.2381, 2)) == "certified"


@pytest.mark.parametrize(
    ("steer", "expected"),
    [
        # h₀ becomes h₀ cos + 2 sin, and h₁ becomes h₁ cos.
        ({"kind": "rotate", "angle": 0.5, "direction": [2, 0], "strength": None}, "certified"),
        ({"kind": "rotate", "angle": 0.3, "direction": [2, 0], "strength": None}, "target_after"),
        ({"kind": "rotate", "angle": 0.3, "direction": [2, 0], "strength": 0.1}, "certified"),
        ({"kind": "rotate", "angle": 2, "direction": [2, 0], "strength": None}, "guard_after"),
        # h₀ becomes twice the strength.
        ({"kind": "clamp", "direction": [2, 0], "strength": [0.56, 100]}, "certified"),
        ({"kind": "clamp", "direction": [2, 0], "strength": 0.54}, "target_after"),
        # h₀ gains 1.5 times the strength, and h₁ loses 0.375 times.
        ({"layer": [0, 1], "weights": [1, 0.5], "strength": 0.5}, "certified"),
        ({"layer": [0, 1], "weights": [1, 0.5], "strength": 1.1}, "guard_after"),
        # The weights are exp(−1/2) and 1.
        ({"layer": [0, 1], "gaussian": {"center": 1, "sigma": 1}, "strength": 0.44}, "certified"),
        (
            {"layer": [0, 1], "gaussian": {"center": 1, "sigma": 1}, "strength": 0.43},
            "target_after",
        ),
    ],
)
def test_kinds_of_steering(problem, steer, expected):
    assert outcome(problem(steer=steer)) == expected


def test_a_rotation_names_its_constants(problem):
    steer = {"kind": "rotate", "angle": 0.5, "direction": [2, 0], "strength": None}
    (site,) = steering.certify(problem(steer=steer)).assumptions["steer"][0]["sites"]
    assert (float(site["cos"]), float(site["sin"])) == (math.cos(0.5), math.sin(0.5))


@pytest.mark.parametrize(
    ("direction", "expected"), [([3, 0], "certified"), ([1, 1], "guard_after")]
)
def test_ablation(problem, tmp_path, direction, expected):
    model = write_model(tmp_path, (np.eye(2), [0, 0]), ([[-1, 0], [0, 1]], [0.25, 0]))
    one_logit = {"against": None, "sign": 1}
    path = problem(
        model=model,
        steer={"kind": "ablate", "direction": direction, "strength": None},
        target={"label": 0} | one_logit,
        guard={"label": 1} | one_logit,
    )
    assert outcome(path) == expected


def test_separate_entries_vary_independently(problem):
    # Their effects on the guard would cancel if they shared one strength.
    def entries(high):
        return [{"layer": 1, "direction": [1, sign], "strength": [0.5, high]} for sign in (1, -1)]

    assert outcome(problem(steer=entries(0.89))) == "certified"
    result = steering.certify(problem(steer=entries(0.91)))
    assert (result.verdict, result.condition) == ("refuted", "guard_after")
    assert float(result.strengths[1]) - float(result.strengths[0]) >= 0.4


def test_each_guard_is_checked(problem):
    first = {"label": 2, "against": 3}
    assert outcome(problem(guard=[first, {"label": 0, "against": [2, 3]}])) == "certified"
    result = steering.certify(problem(guard=[first, {"label": 0, "against": [3, 1]}]))
    assert (result.verdict, result.condition, result.guard) == ("refuted", "guard_after", 1)


def test_before_steering_some_rival_leads_and_after_it_none(problem):
    assert outcome(problem(target={"against": [3, 0, 2]})) == "certified"
    assert outcome(problem(target={"against": [3, 2]})) == "target_before"
    raised = {"direction": [1, 1]}
    assert outcome(problem(target={"against": [0, 2]}, steer=raised)) == "target_after"


def test_a_lone_logit_has_a_sign(problem):
    assert outcome(problem(guard={"against": None, "sign": 1})) == "certified"
    assert outcome(problem(guard={"against": None, "sign": -1})) in ("guard_before", "guard_after")


@pytest.mark.parametrize("change", [-0.25, 0.25])
def test_drift_is_bounded_either_way(problem, change):
    steer = {"direction": [1, change]}
    assert outcome(problem(steer=steer, guard={"max_drift": 0.25})) == "certified"
    assert outcome(problem(steer=steer, guard={"max_drift": 0.249})) == "guard_drift"


def test_drift_follows_the_nearest_rival(problem):
    # The margin 1 − max(h₁, 0) rises by h₁ ≤ 0.6, though the lead over h₁ rises by 2.
    def path(bound):
        guard = {"label": 0, "against": [2, 3], "max_drift": bound}
        return problem(steer={"direction": [1, -2]}, guard=guard)

    assert outcome(path(0.61)) == "certified"
    assert outcome(path(0.59)) == "guard_drift"


@pytest.mark.parametrize("depth", [1, 3])
def test_a_shift_that_cannot_reach_the_guard_has_no_drift_on_a_wide_box(problem, tmp_path, depth):
    # Only the target reads neuron 0. Nearly all the other ReLUs change sign in the box.
    random, inputs, width = np.random.default_rng(depth), 20, 24
    layers = [(np.vstack([np.zeros(inputs), random.normal(size=(width - 1, inputs))]), [0] * width)]
    for _ in range(depth):
        weights = random.normal(size=(width, width)) / width**0.5
        weights[0], weights[:, 0] = 0, 0
        weights[0, 0] = 1
        layers.append((weights, [0] * width))
    zero, guard = np.zeros(width), np.r_[0, random.normal(size=width - 1)]
    layers.append(([zero, np.eye(width)[0], guard, zero], [0.5, 0, 10_000, 0]))
    path = problem(
        model=write_model(tmp_path, *((np.round(w, 2), b) for w, b in layers)),
        input={"center": [0] * inputs, "radius": 1},
        steer={"direction": np.eye(width)[0].tolist()},
        guard={"max_drift": 0.001},
    )
    assert outcome(path) == "certified"
