"""`arithmetic = "float32"` against onnxruntime. The small problem is that of `problems.py`."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import steering


def write_model(folder, scale, offset):
    """The small network, except that h₁ is multiplied and shifted, and then restored."""
    tensors = {
        "w0": [[1, 0], [0, scale]],
        "b0": [0, offset],
        "w1": [[0, 1, 0, 0], [0, 0, 1 / scale, 0]],
        "b1": [1, 0, -offset / scale, 0],
    }
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["x", "w0", "b0"], ["z"]),
            helper.make_node("Relu", ["z"], ["h"]),
            helper.make_node("Gemm", ["h", "w1", "b1"], ["y"]),
        ],
        "small",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 2])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [1, 4])],
        [numpy_helper.from_array(np.float32(value), name) for name, value in tensors.items()],
    )
    path = folder / "small.onnx"
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path
    )
    return path


def guard_in_onnxruntime(model, x):
    (y,) = onnxruntime.InferenceSession(model).run(None, {"x": np.float32([x])})
    return y[0, 2] - y[0, 3]


def test_a_claim_with_room_is_certified_for_every_execution(problem):
    result = steering.certify(problem(arithmetic="float32", guard={"max_drift": 0.2501}))
    assert result.verdict == "certified"
    assert "float32" in result.theorems[0].statement
    assert any("weights as stored" in note for note in result.assumptions["notes"])


def test_a_claim_that_is_true_exactly_and_false_in_onnxruntime(problem, tmp_path):
    # Beside 2²⁴, float32 has no room for h₁.
    model = write_model(tmp_path, 1, 2**24)
    assert guard_in_onnxruntime(model, [0.5, 0.5]) == 0
    assert steering.certify(problem(model=model.name)).verdict == "certified"
    result = steering.certify(problem(model=model.name, arithmetic="float32"), timeout=60)
    assert (result.verdict, result.theorem) == ("inconclusive", None)
    assert result.condition.startswith("guard")


def test_a_claim_whose_sums_overflow(problem, tmp_path):
    model = write_model(tmp_path, 2.0**100, 0)
    assert not np.isfinite(guard_in_onnxruntime(model, [0.5, 2.0**30]))
    far = {"model": model.name, "input": {"center": [0.5, 2.0**30]}}
    assert steering.certify(problem(**far)).verdict == "certified"
    result = steering.certify(problem(**far, arithmetic="float32"), timeout=60)
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize(("strength", "verdict"), [(0.7, "inconclusive"), (0.69, "refuted")])
def test_only_a_failure_in_exact_arithmetic_refutes(problem, strength, verdict):
    result = steering.certify(
        problem(arithmetic="float32", steer={"strength": strength}), timeout=60
    )
    assert (result.verdict, result.condition) == (verdict, "target_after")
