"""ONNX files written by hand: stored types, endings, damage and refusals."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from meaning import as_floats, ask_engine, exactly, forward
from onnx import TensorProto, helper, numpy_helper
from random_graphs import make_model, run_onnx

from steering import Exact, InputError
from steering.readers import describe, read_model
from steering.readers.onnx import arithmetic

W = np.float32([[1, -2, 0.1], [0.5, 3, -0.7]])


def node(operator, inputs, output="y", **attributes):
    return helper.make_node(operator, inputs.split(), [output], f"the {operator}", **attributes)


@pytest.fixture
def saved(tmp_path):
    def save(*nodes, shape=(1, 2), outputs=("y",), dtype=TensorProto.FLOAT, **arrays):
        constants = [
            numpy_helper.from_array(array, name) for name, array in ({"w": W} | arrays).items()
        ]
        onnx.save(make_model(nodes, constants, shape, outputs, dtype), tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return save


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_weights_reach_lean_bit_for_bit(dtype, saved):
    limits = ml_dtypes.finfo(dtype)
    bits = np.random.default_rng(0).bytes(64 * limits.bits // 8)
    extremes = np.array(
        [limits.max, limits.min, limits.smallest_subnormal, limits.tiny, -0.0], dtype
    )
    weights = np.concatenate([np.frombuffer(bits, dtype), extremes])
    weights = weights[np.isfinite(weights)][None]
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    model = read_model(saved(node("MatMul", "x w"), shape=(1, 1), dtype=code, w=weights))
    assert model.precision == np.dtype(dtype).name
    (outputs,) = ask_engine("evaluate", model, points=[["1"]], spec=True)["outputs"]
    assert [Exact(output).ratio for output in outputs] == [
        float(w).as_integer_ratio() for w in weights[0]
    ]


def test_division_and_averages_are_not_rounded(saved):
    nodes = node("AveragePool", "x", "mean", kernel_shape=[3]), node("Div", "mean seven")
    model = read_model(saved(*nodes, shape=(1, 1, 3), seven=np.float32([7])))
    assert ask_engine("evaluate", model, points=[["1", "0", "0"]])["outputs"] == [["1/21"]]
    assert model.assumptions == ()


def test_a_final_softmax_is_left_off_and_a_final_relu_is_kept(saved):
    nodes = node("MatMul", "x w", "z"), node("Softmax", "z", "p"), node("Relu", "z", "r")
    model = read_model(saved(*nodes, outputs=("p", "r")))
    assert [tuple(output) for output in model.outputs] == [
        ("p", 0, 3, "Softmax"),
        ("r", 3, 3, None),
    ]
    outputs = ask_engine("evaluate", model, points=[exactly([1, 0])])["outputs"]
    assert as_floats(outputs).tolist() == [[*W[0], *np.maximum(W[0], 0)]]


def test_layers_count_only_the_relus_that_all_outputs_depend_on(saved):
    nodes = (
        node("MatMul", "x w", "z"),
        node("LeakyRelu", "z", "shared"),
        node("Relu", "shared", "own"),
    )
    model = read_model(saved(*nodes, node("Neg", "shared"), outputs=("own", "y")))
    assert [site.name for site in model.layers] == ["x", "shared"]
    with pytest.raises(LookupError, match="1 ReLU layer that"):
        model.site(2)
    with pytest.raises(LookupError, match="did you mean `shared`"):
        model.site("shard")


def test_two_products_stay_two_blocks(saved):
    model = read_model(saved(node("MatMul", "x w", "z"), node("MatMul", "z v"), v=W.T))
    assert [block.terms[0].weights.tolist() for block in model.blocks] == [W.T.tolist(), W.tolist()]


def test_a_rounded_constant_is_an_assumption(saved):
    ones = np.ones(2, np.float32)
    path = saved(node("BatchNormalization", "x v v v v"), v=ones)
    assert "was rounded" in read_model(path).assumptions[0]
    assert "assumption: BatchNormalization" in repr(describe(path))


def test_a_fixed_batch_is_read_as_one_row(saved):
    model = read_model(saved(node("MatMul", "x w"), shape=(8, 2)))
    assert (model.inputs, model.output_width) == (2, 3)


def test_rows_that_interact_are_no_batch(saved):
    path = saved(node("MatMul", "w x"), shape=(3, 2))
    points = np.arange(6.0)[None]
    np.testing.assert_allclose(
        forward(read_model(path), points), run_onnx(path, points, (3, 2)), 1e-6
    )


def test_a_misreading_is_stopped_by_onnxruntime(saved, monkeypatch):
    path = saved(node("MatMul", "x w", "z"), node("LeakyRelu", "z", alpha=0.2))
    monkeypatch.setitem(arithmetic.SLOPES, "LeakyRelu", lambda _: np.array(0.21))
    with pytest.raises(InputError, match="differs from onnxruntime"):
        read_model(path)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("Tanh", "x")], r"node `the Tanh` \(Tanh\): the operator Tanh is not supported"),
        ([node("Mul", "x x")], "the Mul.*not piecewise linear"),
        ([node("Div", "w x")], "the Div.*not piecewise linear"),
        ([node("Div", "x zero")], "divides by zero"),
        ([node("Sigmoid", "x", "p"), node("MatMul", "p w")], "only at the end"),
        ([node("Cast", "x", "n", to=7), node("Cast", "n", to=1)], "rounds activations"),
        ([node("Relu", "x", domain="custom")], "domain custom"),
        ([node("Dropout", "x zero yes")], "training mode"),
        ([node("Add", "x nan")], r"`nan` holds NaN at \[1\]"),
        ([node("Add", "x nothing")], "nothing defines"),
        ([node("Add", "x y")], "cycle"),
        ([node("Identity", "w")], "depend on no input"),
        ([node("Expand", "x huge")], "past the limit"),
        ([node("Expand", "x wide", "z"), node("Relu", "z")], "past the limit"),
    ],
)
def test_refusals_name_the_cause(nodes, message, saved):
    arrays = {"zero": np.float32(0), "yes": np.array(True), "nan": np.float32([0, np.nan])}
    path = saved(*nodes, **arrays, huge=np.array([10**12, 2]), wide=np.array([10**6, 2]))
    with pytest.raises(InputError, match=message):
        read_model(path)


def test_too_deep_a_network_is_refused(saved):
    nodes = [node("Relu", f"x{k or ''}", f"x{k + 1}") for k in range(2001)]
    with pytest.raises(InputError, match="2,001 blocks are past the limit"):
        read_model(saved(*nodes, outputs=("x2001",)))


def test_every_truncation_is_refused(saved):
    path = saved(node("MatMul", "x w", "z"), node("Relu", "z"))
    whole = path.read_bytes()
    unused_operator_set = len(helper.make_opsetid("ai.onnx.ml", 1).SerializeToString()) + 2
    for length in range(len(whole) - unused_operator_set):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"cut short|empty"):
            read_model(path)


def test_external_data(saved, tmp_path):
    path, data = saved(node("MatMul", "x w")), tmp_path / "weights.data"
    model = onnx.load(path)
    onnx.save(model, path, save_as_external_data=True, location=data.name, size_threshold=0)
    read = read_model(path)
    assert read.files == (path, data)
    assert forward(read, [1, 0]).tolist() == W[:1].tolist()
    data.write_bytes(data.read_bytes()[:-1])
    with pytest.raises(InputError, match=r"weights\.data is cut short"):
        read_model(path)
    data.unlink()
    with pytest.raises(InputError, match=r"weights\.data, which is missing"):
        read_model(path)
    model.graph.initializer[0].external_data[0].value = "../weights.data"
    path.write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="outside the model's folder"):
        read_model(path)
