"""The study's committed results agree with the code, and with the counts that Lean evaluates."""

import ast
import csv
import re

import pytest

import steering
from problems import ROOT

STUDY = ROOT / "blueprint/experiments/study"


def committed_rates(name):
    with (STUDY / "results" / name / "rates.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["controlled", "trained"])
def test_the_rates_reproduce(name, tmp_path):
    committed = committed_rates(name)
    fresh = steering.sweep(
        STUDY / name / "problem.toml",
        inputs=STUDY / name / "inputs.csv",
        examples=STUDY / name / "examples.csv",
        directions=[row["direction"] for row in committed],
        strengths=[row["strength"] for row in committed],
        boxes=0,
        out=tmp_path,
    ).rates
    for old, new in zip(committed, fresh, strict=True):
        for column in (column for column in old if column.startswith("observed")):
            assert new[column] == pytest.approx(float(old[column]), abs=1e-3), (old, column)


@pytest.mark.parametrize("direction", ["preserving", "unconstrained", "random"])
def test_the_controlled_rates_are_those_of_the_lean_network(direction):
    source = (ROOT / "Steering/Examples/ControlledRates.lean").read_text(encoding="utf-8")
    counts = ast.literal_eval(
        re.search(rf"#guard counts \(task {direction} 0\) == (.*)", source)[1]
    )
    assert counts == [
        (16 * float(row["observed_flip_rate"]), 16 * (1 - float(row["observed_guard_kept_rate"])))
        for row in committed_rates("controlled")
        if row["direction"].endswith(direction)
    ]
