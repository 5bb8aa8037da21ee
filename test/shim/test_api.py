"""The typed functions, on files, arrays and PyTorch modules."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
import torch

import steering
from problems import COMMAND, DEMO, MODEL, ROOT, TABLES


def test_keywords_replace_the_files_own(problem, library):
    path = problem()
    assert steering.certify(path).verdict == "certified"
    result = steering.certify(path, direction=np.array([1, -0.5]), strength="9/10")
    assert (result.verdict, result.condition) == ("refuted", "guard_after")
    assert float(result.margins.guard_after[0]) == pytest.approx(float(result.witness[1]) - 0.45)


@pytest.mark.parametrize("array", [np.array, torch.tensor, list])
def test_an_array_goes_wherever_numbers_do(problem, library, array):
    result = steering.certify(
        problem(),
        center=array([[[0.5, 0.5]]]),
        direction=array([[1], [-0.25]]),
        strength=array([1, 1.25]),
    )
    assert result.verdict == "certified"
    assert list(map(float, result.assumptions["steer"][0]["strength"])) == [1, 1.25]


@pytest.mark.parametrize("array", [np.float32, torch.tensor])
def test_options_may_come_from_arrays(problem, library, tmp_path, array):
    axis, one = array([0.0, 1]), np.int64(1)
    assert steering.strengths(problem(), range=axis, jobs=one).range == ("0", "1")
    assert steering.design(problem(), max_norm=axis.max(), seed=one).verdict == "certified"
    swept = steering.sweep(
        problem(), inputs=[[0.5, 0.5]], strengths=axis, boxes=0, out=tmp_path / "map"
    )
    assert {rate["strength"] for rate in swept.rates} == {"0", "1"}


def test_the_manuals_example_runs(library, tmp_path, monkeypatch):
    """It goes from a PyTorch module to a proof folder, and checks that."""
    monkeypatch.chdir(tmp_path)
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec(code, names := {})
    assert float(names["bracket"].certified_radius) >= 0.01


def test_a_saved_design_keeps_its_module_and_its_own_shift(library, tmp_path):
    module = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.ReLU(), torch.nn.Linear(2, 4))
    for linear, layer in zip(module[::2], MODEL["layers"][::2], strict=True):
        linear.load_state_dict(
            {"weight": torch.tensor(layer["weights"]), "bias": torch.tensor(layer["bias"])}
        )
    np.save(useless := tmp_path / "v.npy", [0.0, -1.0])
    steering.design(module, **TABLES, direction=useless, max_norm=1, save=tmp_path / "saved.toml")
    assert steering.certify(tmp_path / "saved.toml").verdict == "certified"


def test_a_notebook_shows_names_as_text(problem, library, tmp_path):
    problem()
    model = (tmp_path / "model.json").rename(tmp_path / "<img src=x>.json")
    html = steering.certify(model, **TABLES)._repr_html_()
    assert "CERTIFIED" in html
    assert "&lt;img" in html
    assert "<img" not in html


def test_bad_input_raises_with_its_field(problem):
    with pytest.raises(steering.InputError) as raised:
        steering.certify(problem(), center=np.zeros(3))
    assert raised.value.field == "input.center"
    with pytest.raises(steering.InputError, match="did you mean `radius`"):
        steering.certify(problem(), raduis=1)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import steering.cli", {"numpy", "msgspec"}),
        ("steering.certify", {"torch", "matplotlib", "fractions", "steering.lab"}),
    ],
)
def test_start_up_loads_no_more_than_it_needs(code, unwanted):
    script = f"import steering, sys; {code}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not unwanted & set(loaded)


def test_onnxruntime_is_loaded_with_its_telemetry_off(tmp_path):
    """A stand-in for onnxruntime reports the setting as its import finds it."""
    (tmp_path / "onnxruntime.py").write_text(
        "import os; raise SystemExit(os.environ.get('ORT_DISABLE_TELEMETRY'))"
    )
    environment = {"PYTHONPATH": os.pathsep.join(map(str, [tmp_path, ROOT / "pyshim"]))}
    command = [*COMMAND, "inspect", DEMO / "model.onnx"]
    assert subprocess.run(command, env=environment, capture_output=True).stderr == b"1\n"
