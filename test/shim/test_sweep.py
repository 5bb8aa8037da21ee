"""`steering sweep` keeps observations apart from theorems, and resumes."""

import csv

import numpy as np
import pytest

from steering.keywords import load_problem
from steering.lab import baselines, sweep
from steering.lab.observed import Observed


def test_a_sweep_observes_proves_plots_and_resumes(cli, problem, library, tmp_path, monkeypatch):
    (inputs := tmp_path / "inputs.csv").write_text("x,y\n2,1\n0.5,0.5\n0.5,0.1\n")
    out = tmp_path / "map"
    command = ["sweep", problem(), "--inputs", inputs, "--out", out, "--json"]
    command += ["--directions", "given", "--strengths", 0.1, 1, "--boxes", 1]
    first = cli(*command).json
    rates = [(r["observed_flip_rate"], r["observed_guard_kept_rate"]) for r in first["observed"]]
    assert rates == [(0, 1), (1, 0.5)]
    assert [(t["input"], t["verdict"]) for t in first["theorems"]] == [
        ("1", "refuted"),
        ("1", "certified"),
    ]
    assert float(first["theorems"][1]["certified_radius"]) == pytest.approx(0.25, abs=1e-3)
    rows = list(csv.DictReader((out / "sweep.csv").read_text().splitlines()))
    assert [bool(row["verdict"]) for row in rows] == [False, True, False] * 2
    assert {"sweep.png", "plane.png"} <= {file.name for file in out.iterdir()}

    monkeypatch.setattr(sweep, "decide", lambda *_: pytest.fail("a finished box was redone"))
    assert cli(*command).json == first


def test_a_sweep_leaves_other_folders_alone(cli, problem, tmp_path):
    (inputs := tmp_path / "inputs.csv").write_text("0.5,0.5\n")
    assert "not a sweep" in cli("sweep", problem(), "--inputs", inputs, "--out", tmp_path).err


def test_the_guard_preserving_direction_does_not_move_the_guard(problem):
    with load_problem(problem(guard={"against": 1}), {}, "sweep") as claim:
        direction = baselines.baseline("guard-preserving", Observed(claim), None, 0)
    np.testing.assert_allclose(direction, [0.5, 0.5], atol=1e-6)
