"""A small real case of each language-model experiment."""

import gzip
import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import steering

torch.set_num_threads(1)  # the batches are tiny, and more threads only spin

EXPERIMENTS = Path(__file__).parents[2] / "blueprint/experiments"


@pytest.fixture
def script(monkeypatch):
    """Imports one of an experiment's files, whose names other experiments also use."""

    def load(experiment, name):
        monkeypatch.syspath_prepend(EXPERIMENTS / experiment)
        monkeypatch.delitem(sys.modules, name, raising=False)
        module = importlib.import_module(name)
        del sys.modules[name]
        return module

    return load


def test_the_steering_is_the_reports_and_scales_to_another_depth(script):
    generation = script("cross_domain", "generation")
    weights = generation.layer_weights(24, 32)
    assert (list(weights), weights[24], generation.source_layer(24, 32)) == (
        [*range(21, 28)],
        1,
        20,
    )
    assert weights[21] == pytest.approx(np.exp(-9 / 128))
    assert list(generation.layer_weights(24, 30)) == [*range(20, 26)]
    h, unit = torch.tensor([[[3.0, 0.0]]]), torch.tensor([[0.0, 1.0]])
    steered = generation.steer(h, unit, torch.tensor([0.2]), rotates=True)
    assert steered.ravel().tolist() == pytest.approx([3 * np.cos(0.2), 3 * (np.sin(0.2) + 0.04)])


def test_alpha_max_is_the_first_fall_below_three_quarters_of_the_unsteered_share(script):
    shares = np.array([[1, 1, 0.5, 1], [0.8, 0.4, 0, 0], [1, 1, 1, 1]])
    limits = script("cross_domain", "scores").alpha_max(np.array([0, 0.1, 0.2, 0.4]), shares)
    assert limits == pytest.approx([0.15, 0.05, 0.4])


def test_the_chat_model_holds_and_collapses_and_a_run_resumes(script, tmp_path, monkeypatch):
    run = script("cross_domain", "run")
    monkeypatch.setattr(sys, "argv", ["run.py", "--small", "--work", str(tmp_path)])
    run.main()
    results = tmp_path / "small/results.json.gz"
    first = json.loads(gzip.decompress(results.read_bytes()))
    arm = script("cross_domain", "scores").load(results)["physics-casual-rotate-24"]
    assert arm.coherent.mean(1).tolist() == [1, 1, 0]
    assert (arm.kappas > 10).all()
    (tmp_path / "small/physics-random-rotate-24.json").unlink()
    run.main()
    second = json.loads(gzip.decompress(results.read_bytes()))
    redone = [records.pop("physics-random-rotate-24")["answers"] for records in (first, second)]
    assert [answer["text"] for answer in redone[0]] == [answer["text"] for answer in redone[1]]
    assert first == second


def test_a_theorem_about_distilbert(script, tmp_path):
    run = script("distilbert", "run")
    record = run.head.build(tmp_path)
    kept = json.loads((EXPERIMENTS / "distilbert/results.json").read_bytes())
    assert record["probe"] == kept["probe"]
    claim = run.problem(tmp_path, 1, record["sentences"][1])
    result, _ = run.timed(steering.design, claim, max_norm=1)
    assert float(claim["input"]["radius"]) > 0.005
    assert (result.verdict, len(result.direction)) == ("certified", 768)
    assert set(result.axioms) <= {"propext", "Classical.choice", "Quot.sound"}
