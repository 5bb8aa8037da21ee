"""`steering design`, on problems whose least norm is known by hand."""

import tomllib
from decimal import Decimal

import numpy as np
import pytest
from heads import notch, two_heads

NO_DIRECTION = {"direction": None, "strength": None}


def design(cli, path, norm, *arguments):
    result = cli("design", path, "--max-norm", norm, "--json", *arguments)
    return result.code, result.json


def assert_bracket(answer, least):
    low, high = float(answer["impossible_norm"]), float(answer["least_norm"])
    assert 0.99 * least < low < least <= high < 1.01 * least


def test_the_design_reaches_the_largest_radius_and_its_folder_checks(cli, problem, tmp_path):
    saved, proof = tmp_path / "saved.toml", tmp_path / "proof"
    code, answer = design(cli, problem(steer=NO_DIRECTION), 5, "--save", saved, "--out", proof)
    assert code == 0
    assert_bracket(answer, 0.7)
    # `target_before` ends the box at radius 0.4, where a shift of 1 is needed.
    assert 1 <= float(answer["norm"]) < 1.03
    assert answer["direction"][1] == "0"
    assert cli("certify", saved, "--radius", "0.4").code == 0
    assert tomllib.loads(saved.read_text())["steer"]["strength"] in (1, "1")
    assert cli("check", proof).code == 0


def test_too_small_a_norm_is_refuted_with_the_bracket(cli, problem, tmp_path):
    code, answer = design(cli, problem(), "0.5", "--out", tmp_path / "proof")
    assert code == 10
    assert "Unsteerable" in next(
        t["statement"] for t in answer["theorems"] if t["name"] == answer["theorem"]
    )
    assert_bracket(answer, 0.7)
    assert cli("check", tmp_path / "proof").code == 10


@pytest.mark.parametrize(("norm", "expected"), [("0.7", 0), ("0.699999", 10), ("0", 10)])
def test_the_least_norm_itself_is_enough(cli, problem, norm, expected):
    assert design(cli, problem(), norm)[0] == expected


def test_a_failure_before_steering_is_named(cli, problem):
    code, answer = design(cli, problem(input={"radius": 0.45}), 5)
    assert (code, answer["condition"]) == (10, "target_before")
    assert not answer.get("direction")


@pytest.mark.parametrize(("ceiling", "expected"), [(2.2, 10), (2.3, 10), (2.3001, 0)])
def test_a_box_wider_than_the_window_has_no_shift(cli, problem, ceiling, expected):
    # Each input alone can be steered. All of them need 2.1 ≤ 0.9 + s and 1.1 + s < ceiling.
    path = two_heads(problem, flips=[1, 0, -2], holds=[-1, 0, ceiling])
    assert design(cli, path, 100)[0] == expected


def test_a_shift_is_found_where_the_target_has_no_gradient(cli, problem):
    path = two_heads(problem, [0, 0, 1, -1], [0, 1, 0, 0], kinks=[(1, -1, -5)])
    code, answer = design(cli, path, 10)
    assert code == 0
    # s₀ − s₁ ≥ 6.3, and the guard allows no s₁ below −0.9.
    assert_bracket(answer, 5.4)


def test_the_design_steps_over_a_notch_that_the_closed_form_lands_in(cli, problem):
    path = two_heads(problem, [1, 0, 0, 0, 0, -2], [0, 0, -10, 20, -10, 1], kinks=notch(1.8, 1))
    code, answer = design(cli, path, 10)
    assert code == 0
    assert 1.8 < float(answer["least_norm"]) < 1.82


@pytest.mark.parametrize("drift", ["0", "0.01"])
def test_a_bound_on_drift_turns_the_shift(cli, problem, drift):
    path = two_heads(problem, [1, 1, -3], [3, 7, 0], guard={"max_drift": drift})
    code, answer = design(cli, path, 10)
    assert code == 0
    first, second = (
        Decimal(top) / Decimal(bottom or 1)
        for top, _, bottom in (entry.partition("/") for entry in answer["direction"])
    )
    assert abs(3 * first + 7 * second) <= Decimal(drift) + Decimal("1e-20")


def test_float32_costs_a_little_norm(cli, problem):
    code, answer = design(cli, problem(arithmetic="float32"), 2)
    assert code == 0
    assert "float32" in answer["theorems"][0]["statement"]
    assert_bracket(answer, 0.7)


def test_the_unconstrained_direction_breaks_a_guard_that_the_design_keeps(cli, problem):
    path = two_heads(problem, flips=[1, 1, -5], holds=[-1, 0, 1.5])
    assert design(cli, path, 5)[0] == 0
    code, answer = design(cli, path, 5, "--direction", "unconstrained")
    assert (code, answer["condition"]) == (10, "guard_after")
    assert answer["direction"][0] == answer["direction"][1]


def test_a_random_direction_depends_on_its_seed_alone(cli, problem):
    first, again, other = (
        design(cli, problem(), 5, "--direction", "random", "--seed", seed)[1]["direction"]
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_the_mean_difference_comes_from_the_examples(cli, problem, tmp_path):
    np.save(tmp_path / "examples.npy", [[2.25, 1.5], [0.25, 1]])
    options = "--direction", "mean-difference", "--examples", tmp_path / "examples.npy"
    code, answer = design(cli, problem(), 5, *options)
    assert code == 0
    first, second = map(float, answer["direction"])
    assert second == pytest.approx(first / 4)
