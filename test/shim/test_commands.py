"""Each deciding command, on the small problem whose answers `problems.py` works out."""

import time
from fractions import Fraction

import numpy as np
import pytest

from problems import DEMO, write_endless

pytestmark = pytest.mark.usefixtures("library")

AXIOMS = {"propext", "Classical.choice", "Quot.sound"}


def test_the_demo_certifies_one_direction_and_refutes_the_other(cli):
    proof = cli("certify", DEMO / "selective.toml")
    assert proof.code == 0
    for words in ("CERTIFIED", "guard_after", "sha256", "layer 1", "radius", "exact", "propext"):
        assert words in proof.out
    refutation = cli("certify", DEMO / "leaky.toml")
    assert refutation.code == 10
    assert refutation.out.startswith("REFUTED: guard_after")


def test_a_certificate_reports_bounds_that_hold(cli, problem):
    answer = cli("certify", problem(), "--json").json
    assert answer["verdict"] == "certified"
    assert set(answer["axioms"]) <= AXIOMS
    bounds = {c["condition"]: Fraction(c["bound"]) for c in answer["conditions"]}
    assert Fraction("-0.4") <= bounds["target_before"] <= Fraction("-0.1")
    assert Fraction("0.1") <= bounds["target_after"] <= Fraction("0.4")
    assert 0 <= bounds["guard_after"] <= Fraction("0.15")


def test_a_witness_is_exact_and_breaks_the_named_condition(cli, problem):
    outcome = cli("certify", problem(), "--radius", "1/3", "--json")
    assert (outcome.code, outcome.json["condition"]) == (10, "guard_after")
    witness = [Fraction(x) for x in outcome.json["witness"]]
    assert all(abs(x - Fraction(1, 2)) <= Fraction(1, 3) for x in witness)
    assert Fraction(outcome.json["margins"]["guard_after"][0]) == witness[1] - Fraction(1, 4) <= 0
    assert outcome.json["strength"] == "1"


CLAIMS = {
    "a point": ({"input": {"radius": 0}}, None),
    "a guard of exactly zero": ({"input": {"radius": 0.25}}, "guard_after"),
    "a target with no slack": ({"target": {"before": 0.4, "after": 0.4}}, None),
    "clipped": ({"input": {"radius": 5, "clip": [0.3, 0.7]}}, None),
    "corners": ({"input": {"center": None, "radius": None, "lower": 0.3, "upper": [1, 9]}}, "target_before"),
    "unequal radii": ({"input": {"radius": [0.35, 0.2]}}, None),
    "an interval": ({"steer": {"strength": [0.75, 1.5]}}, None),
    "a wider interval": ({"steer": {"strength": [0.75, 1.7]}}, "guard_after"),
    "drift": ({"guard": {"max_drift": 0.26}}, None),
    "less drift": ({"guard": {"max_drift": 0.24}}, "guard_drift"),
    "one logit": ({"guard": {"against": None, "sign": 1}}, None),
    "the other sign": ({"guard": {"against": None, "sign": -1}}, "guard_before"),
    "rivals": ({"target": {"against": [0, 2]}}, None),
    "two sites": ({"steer": {"layer": [0, 1], "weights": [0.5, 0.5]}}, None),
    "a Gaussian": ({"steer": {"layer": [0, 1], "gaussian": {"center": 1, "sigma": 1}}}, "guard_after"),
    "rotated": ({"steer": {"kind": "rotate", "angle": 0.3, "strength": 0.6}}, None),
    "clamped": ({"steer": {"kind": "clamp", "direction": [1, 0], "strength": 1.2}}, None),
    "ablated": ({"steer": {"kind": "ablate", "strength": None}}, "target_after"),
    "float32": ({"arithmetic": "float32"}, None),
}  # fmt: skip


@pytest.mark.parametrize(("changes", "broken"), CLAIMS.values(), ids=CLAIMS)
def test_claims(cli, problem, changes, broken):
    answer = cli("certify", problem(**changes), "--json").json
    assert (answer["verdict"], answer["condition"]) == (
        "refuted" if broken else "certified",
        broken,
    )


def test_the_broken_guard_is_named_among_several(cli, problem):
    guards = [{"label": 2, "against": 3}, {"label": 0, "against": 1}]
    assert "guard_after[1] fails" in cli("certify", problem(guard=guards)).out


def test_a_stored_number_is_not_its_decimal(cli, problem, tmp_path):
    """The float32 nearest to 0.9 is below it, so the target falls just short."""
    np.save(tmp_path / "v.npy", np.float32([[[0.9, 0]]]))
    tight = {"input": {"radius": 0}, "target": {"after": 0.4}}
    assert cli("certify", problem(steer={"direction": [0.9, 0]}, **tight)).code == 0
    assert cli("certify", problem(steer={"direction": "v.npy"}, **tight)).code == 10


@pytest.mark.parametrize(
    "box",
    [{"clip": [2, 3]}, {"center": None, "radius": None, "lower": [0, 1], "upper": [1, 0]}],
    ids=["clipped away", "reversed"],
)
def test_an_empty_box_is_bad_input(cli, problem, box):
    outcome = cli("certify", problem(input=box), "--json")
    assert outcome.code == 2
    assert outcome.json["field"].startswith("input")


def test_radius_brackets_the_true_one(cli, problem):
    outcome = cli("radius", problem(), "--json")
    assert outcome.code == 0
    ends = [Fraction(outcome.json[f"{end}_radius"]) for end in ("certified", "refuted")]
    assert 0.249 < ends[0] < 0.25 <= ends[1] < 0.251


def test_radius_with_nothing_to_certify(cli, problem):
    outcome = cli("radius", problem(steer={"strength": 0.1}), "--json")
    assert (outcome.code, outcome.json["certified_radius"]) == (10, None)


def test_strengths_maps_and_plots_the_axis(cli, problem, tmp_path):
    picture = tmp_path / "map.svg"
    answer = cli("strengths", problem(), "--range", 0, 2, "--plot", picture, "--json").json
    assert 0.7 <= Fraction(answer["certified"][0][0]) < 0.72
    assert 1.58 < Fraction(answer["certified"][-1][1]) < 1.6
    assert {point["condition"] for point in answer["refuted"]} == {"target_after", "guard_after"}
    assert "guard_after fails" in picture.read_text()


def test_design_writes_a_problem_that_certifies(cli, problem, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    saved = tmp_path / "elsewhere/designed.toml"
    bare = problem(steer={"direction": None, "strength": None})
    answer = cli("design", bare, "--max-norm", 1, "--save", saved, "--json").json
    assert Fraction("0.7") <= max(abs(Fraction(x)) for x in answer["direction"]) <= 1
    assert cli("certify", saved).code == 0


def test_design_proves_that_no_small_shift_works(cli, problem):
    outcome = cli("design", problem(), "--max-norm", 0.6, "--json")
    assert outcome.code == 10
    assert Fraction("0.6") <= Fraction(outcome.json["impossible_norm"]) < Fraction("0.7")


def test_design_from_a_mean_difference(cli, problem, tmp_path):
    examples = tmp_path / "examples.csv"
    command = "design", problem(), "--max-norm", 2, "--direction", "mean-difference"
    examples.write_text("2,1\n0,1\n")
    answer = cli(*command, "--examples", examples, "--json").json
    assert (answer["verdict"], Fraction(answer["direction"][1])) == ("certified", 0)
    examples.write_text("2,1\n0.5,0.5\n")
    assert "row 2 lies in the box" in cli(*command, "--examples", examples).err


@pytest.mark.parametrize(("level", "code", "word"), [("1.01", 0, "unsat"), ("1", 10, "sat")])
def test_verify_writes_vnncomp_results(cli, problem, tmp_path, level, code, word):
    names = ["X_0", "X_1", "Y_0", "Y_1", "Y_2", "Y_3"]
    lines = [f"(declare-const {name} Real)" for name in names]
    lines += [f"(assert (and (>= {x} -1) (<= {x} 1)))" for x in names[:2]]
    (spec := tmp_path / "p.vnnlib").write_text("\n".join([*lines, f"(assert (>= Y_1 {level}))"]))
    model, results, proof = (
        problem().with_name("model.json"),
        tmp_path / "r.txt",
        tmp_path / "proof",
    )
    assert cli("verify", model, spec, "--results", results, "--out", proof).code == code
    assert results.read_text().split()[0] == word
    assert ("(X_0 1)" in results.read_text()) == (word == "sat")
    assert cli("check", proof).code == code


def test_export_prints_only_lean(cli, problem):
    outcome = cli("export", problem().with_name("model.json"), "--name", "tiny")
    assert outcome.code == 0
    assert "namespace Tiny" in outcome.out
    assert "theorem" not in outcome.out


def test_a_time_out_is_inconclusive_and_writes_nothing(cli, tmp_path):
    started = time.monotonic()
    outcome = cli("certify", write_endless(tmp_path), "--timeout", 2, "--out", tmp_path / "proof")
    assert outcome.code == 20
    assert time.monotonic() - started < 30  # without the limit it would never end
    assert not (tmp_path / "proof").exists()
