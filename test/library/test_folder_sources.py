"""Each kind of statement that a proof folder can hold builds with plain `lake build`."""

import json

import pytest
from lake import succeed
from test_torchlean import absolute

import steering
from problems import write_problem

pytestmark = pytest.mark.usefixtures("library")


def test_every_kind_of_statement_builds(tmp_path):
    def problem(name, **changes):
        return write_problem(tmp_path, name, **changes)

    def proved(command, name, *arguments, **keywords):
        result = command(*arguments, out=tmp_path / name, **keywords)
        assert result.theorems
        return result

    (tmp_path / "query.json").write_text(json.dumps(absolute("1/2")))
    (tmp_path / "sat.vnnlib").write_text(
        "(declare-const X_0 Real) (declare-const X_1 Real) (declare-const Y_1 Real)\n"
        "(assert (and (>= X_0 (- 1)) (<= X_0 1) (>= X_1 0) (<= X_1 0.5)))\n"
        "(assert (or (> (* 3 Y_1) (+ X_1 2)) (not (< (/ Y_1 3) 7))))\n"
    )
    several = problem(
        "several",
        arithmetic="float32",
        input={"radius": [0.1, "1/30"]},
        steer=[
            {
                "layer": 1,
                "direction": [1, -0.25],
                "strength": [1, 1.1],
                "kind": "rotate",
                "angle": -0.01,
            },
            {"layer": 0, "direction": [0, 1], "strength": 0.5, "kind": "clamp"},
        ],
        guard=[{"label": 2, "against": [3], "max_drift": 2}, {"label": 0, "sign": 1}],
    )
    results = {
        "a": proved(steering.radius, "a", several, timeout=10),
        "b": proved(steering.design, "b", problem("design"), max_norm=0.5),
        "c": proved(steering.verify, "c", tmp_path / "query.json"),
        "d": proved(steering.verify, "d", tmp_path / "model.json", tmp_path / "sat.vnnlib"),
    }
    for name, result in results.items():
        succeed(tmp_path / name, "build")
        module = result.theorems[0].name.partition(".")[0]
        source = (tmp_path / name / f"{module}.lean").read_text("utf-8")
        for theorem in result.theorems:
            assert f"theorem {theorem.name.partition('.')[2]} : {theorem.statement} :=" in source
