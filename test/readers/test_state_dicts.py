"""Weights without a graph, and the exact JSON model."""

import json

import numpy as np
import pytest
from meaning import ask_engine, forward
from safetensors.numpy import save_file

from steering import InputError
from steering.readers import describe, read_model

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(5, 3))


def layer(name, rows=3, columns=3):
    return {
        f"{name}.weight": RANDOM.normal(size=(rows, columns)),
        f"{name}.bias": RANDOM.normal(size=rows),
    }


def chain(tensors, names, x=POINTS):
    for position, name in enumerate(names):
        x = np.maximum(x, 0) if position else x
        x = x @ tensors[f"{name}.weight"].T + tensors.get(f"{name}.bias", 0)
    return x


def test_a_chain_runs_in_numeric_order_and_says_what_was_assumed(tmp_path):
    names = [str(number) for number in range(0, 24, 2)]
    tensors = {key: array for name in names for key, array in layer(name).items()}
    del tensors["4.bias"]
    save_file(tensors, tmp_path / "model.safetensors")
    model = read_model(tmp_path / "model.safetensors")
    np.testing.assert_allclose(forward(model, POINTS), chain(tensors, names))
    assert "8 → ReLU → 10" in model.assumptions[0]
    assert len(model.layers) == 12


def test_layers_and_heads(tmp_path):
    tensors = (
        layer("stem") | layer("mix") | layer("tone.0") | layer("tone.2", 2) | layer("topic", 1)
    )
    np.savez(path := tmp_path / "model.npz", **tensors)
    with pytest.raises(InputError, match="not one numbered chain"):
        read_model(path)
    with pytest.raises(InputError, match=r"`topic\.weight` is unused"):
        read_model(path, layers=["stem", "mix"], heads=["tone"])
    found = describe(path, layers=["stem", "mix"], heads=["topic", "tone"])
    heads = [chain(tensors, ["stem", "mix", *head]) for head in (["topic"], ["tone.0", "tone.2"])]
    np.testing.assert_allclose(forward(found.model, POINTS), np.hstack(heads))
    assert [(output["name"], output["offset"]) for output in found.json()["outputs"]] == [
        ("topic", 0),
        ("tone", 1),
    ]
    assert [site["name"] for site in found.json()["layers"]] == ["input", "relu(stem)", "relu(mix)"]


def test_a_module_is_steered_before_its_relu(tmp_path):
    tensors = layer("fc1") | layer("fc2")
    np.savez(path := tmp_path / "model.npz", **tensors)
    shifted = tensors | {"fc1.bias": tensors["fc1.bias"] + 1}
    steered = forward(read_model(path, sites=["fc1"]), POINTS, "fc1", 1)
    np.testing.assert_allclose(steered, chain(shifted, ["fc1", "fc2"]))


def test_keras_order(tmp_path):
    tensors = layer("a", 4) | layer("b", 2, 4)
    np.savez(path := tmp_path / "model.npz", *(array.T for array in tensors.values()))
    np.testing.assert_allclose(
        forward(read_model(path, layout="in_out"), POINTS), chain(tensors, "ab")
    )
    with pytest.raises(InputError, match='try layout = "in_out"'):
        read_model(path)


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        (layer("0") | {"1.running_mean": np.ones(3)}, "running_mean` is unused"),
        (layer("0") | {"1.bias": np.ones(3)}, "no weight goes with it"),
        (layer("0") | layer("1", 3, 4), "takes 4 inputs and is given 3"),
        ({"0.weight": np.ones((2, 2, 3, 3))}, "no linear layer"),
        ({"0.weight": np.ones((2, 2), np.int8)}, "quantised"),
        ({"0.weight": np.full((2, 2), np.inf)}, "infinity"),
        ({"0.weight": np.array([[{}]], object)}, "pickled objects"),
        ({"dense/kernel:0": np.ones((2, 2))}, "layout"),
    ],
)
def test_bad_state_dicts(tensors, message, tmp_path):
    np.savez(tmp_path / "model.npz", **tensors)
    with pytest.raises(InputError, match=message):
        read_model(tmp_path / "model.npz")


def test_the_line_that_converts_a_pickle_works(tmp_path):
    import torch

    module = torch.nn.Sequential(torch.nn.Linear(3, 2)).bfloat16()
    torch.save(module.state_dict(), path := tmp_path / "it's a model.pt")
    with pytest.raises(InputError, match="never opened") as refusal:
        read_model(path)
    exec(refusal.value.cause.partition("Python with: ")[2], {})
    model = read_model(path.with_suffix(".safetensors"))
    assert model.precision == "bfloat16"
    assert model.blocks[0].terms[0].weights.tolist() == module[0].weight.tolist()


def test_a_json_model_is_exact(tmp_path):
    (path := tmp_path / "model.json").write_text(
        '{"layers": [{"kind": "linear", "weights": [[0.1, "1/3"], [-1, 0]], "bias": [1e-1, 0]}, {"kind": "relu"}]}'
    )
    assert ask_engine("evaluate", read_model(path), points=[["1", "1"]])["outputs"] == [
        ["8/15", "0"]
    ]


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (
            [{"kind": "linear", "weight": [[1]]}],
            r"layers\[0\]: unknown key `weight`; did you mean `weights`",
        ),
        ([{"kind": "linear", "weights": [[1], [1, 2]]}], "different lengths"),
        ([{"kind": "linear", "weights": [[1]], "bias": [1, 2]}], "1 rows of weights"),
        ([{"kind": "linear", "weights": [[1, 2]]}] * 2, r"layers\[1\]: takes 2 inputs"),
        ([{"kind": "linear", "weights": [["1e999999999"]]}], "limit"),
        ([{"kind": "linear", "weights": [[float("nan")]]}], "not a finite number"),
        ([{"kind": "tanh"}], "needs"),
        ([], "no layers"),
    ],
)
def test_bad_json_models(layers, message, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"layers": layers}))
    with pytest.raises(InputError, match=message):
        read_model(tmp_path / "model.json")
