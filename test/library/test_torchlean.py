"""`crown_query_v1` files: deciding them, and writing a steering claim as such."""

import json
from fractions import Fraction

import numpy as np
import onnx
import onnx.parser
import pytest

pytestmark = pytest.mark.usefixtures("library")
exact = np.vectorize(Fraction, otypes=[object])


def absolute(limit="3/2", strict=True, lo="-1", alpha="1/2", first=(["1"], ["-1"]), **changes):
    """The query that |x| stays below `limit` on [lo, 1]."""
    return {
        "format": "crown_query_v1",
        "input_dim": 1,
        "input": {"lo": [lo], "hi": ["1"]},
        "layers": [
            {"kind": "linear", "weights": first, "bias": ["0", "0"]},
            {"kind": "relu", "alpha": [alpha, alpha]},
            {"kind": "linear", "weights": [["1", "1"]], "bias": ["0"]},
        ],
        "query": {"weights": [["1"]], "bias": [f"-{limit}"], "strict": strict},
    } | changes


@pytest.fixture
def verify(cli, tmp_path):
    def run(query):
        (tmp_path / "query.json").write_text(json.dumps(query))
        return cli("verify", tmp_path / "query.json", "--json")

    return run


@pytest.mark.parametrize(
    ("limit", "strict", "code"),
    [("3/2", True, 0), ("1", False, 0), ("1", True, 10), ("1/2", True, 10)],
)
def test_the_absolute_value(verify, limit, strict, code):
    outcome = verify(absolute(limit, strict))
    assert outcome.code == code
    if code:
        assert Fraction(limit) <= abs(Fraction(outcome.json["witness"][0])) <= 1


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"format": "crown_v1"}, "format"),
        ({"lo": "2"}, "input"),
        ({"lo": -1}, "input.lo[0]"),
        ({"alpha": "3/2"}, "layers[1].alpha"),
        ({"limit": "1/0"}, "query.bias[0]"),
        ({"first": (["1"], [])}, "layers[0].weights[1]"),
        ({"layers": [{"kind": "sigmoid"}]}, "layers[0].kind"),
        ({"query": {"weights": [], "bias": [], "strict": True}}, "query.weights"),
    ],
)
def test_a_malformed_query_is_refused_by_field(verify, changes, field):
    outcome = verify(absolute(**changes))
    assert outcome.code == 2
    assert f'"{field}"' in outcome.out


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"input_dim": 1e999999999}', "too large"), ("[" * 10**6, "nested")],
    ids=["number", "nesting"],
)
def test_a_query_past_the_limits_is_refused(cli, tmp_path, text, cause):
    (tmp_path / "query.json").write_text(text)
    outcome = cli("verify", tmp_path / "query.json")
    assert outcome.code == 2
    assert cause in outcome.err


def passes(query):
    """Do forward affine bounds prove it? A form is a row of coefficients, and last a constant."""
    lo, hi = (np.append(exact(query["input"][end]), 1) for end in ("lo", "hi"))
    below = above = np.eye(len(lo) - 1, len(lo), dtype=int).astype(object)
    constant = np.eye(len(lo), dtype=int)[-1].astype(object)
    for layer in [*query["layers"], query["query"]]:
        if "weights" in layer:
            weights, bias = exact(layer["weights"]), np.outer(exact(layer["bias"]), constant)
            plus, minus = np.maximum(weights, 0), np.minimum(weights, 0)
            below, above = plus @ below + minus @ above + bias, plus @ above + minus @ below + bias
            continue
        least = np.minimum(below * lo, below * hi).sum(1)
        most = np.maximum(above * lo, above * hi).sum(1)
        below, above = below.copy(), above.copy()
        for i, (low, high, alpha) in enumerate(
            zip(least, most, exact(layer["alpha"]), strict=True)
        ):
            if high <= 0:
                below[i] = above[i] = 0 * constant
            elif low <= 0:
                below[i] *= alpha
                above[i] = Fraction(high) / (high - low) * (above[i] - low * constant)
    worst = np.maximum(above * lo, above * hi).sum(1).max()
    return worst < 0 if query["query"]["strict"] else worst <= 0


def volume(query):
    return np.prod(exact(query["input"]["hi"]) - exact(query["input"]["lo"]))


def test_each_exported_piece_passes_and_the_pieces_fill_the_box(cli, problem, tmp_path):
    # The guard is h₁ − h₂ + 0.3 for two copies of one ReLU, whose bounds need small boxes to cancel.
    layers = [
        {"kind": "linear", "weights": [[1, 0], [0, 1], [0, 1]], "bias": [0, 0, 0]},
        {"kind": "relu"},
        {
            "kind": "linear",
            "weights": [[0, 0, 0], [1, 0, 0], [0, 1, -1], [0, 0, 0]],
            "bias": [1, 0, 0.3, 0],
        },
    ]
    (tmp_path / "twins.json").write_text(json.dumps({"layers": layers}))
    path = problem(
        model="twins.json",
        input={"center": [0.5, 0.25], "radius": [0.1, 1]},
        steer={"direction": [1, 0, 0], "strength": [1, 1.5]},
    )
    outcome = cli("export", "--torchlean", path, "--out", tmp_path / "queries")
    assert outcome.code == 0
    assert "lake exe verify -- crown-query" in outcome.out
    for condition in ("target_before", "target_after", "guard0_before", "guard0_after"):
        files = sorted((tmp_path / "queries").glob(f"{condition}_*.json"))
        queries = [json.loads(file.read_text()) for file in files]
        assert all(map(passes, queries))
        assert sum(map(volume, queries)) == Fraction("0.2" if "after" in condition else "0.4")
        assert len(files) > 1 or "target" in condition
        assert cli("verify", files[0]).code == 0


def test_the_reference_bounds_can_fail():
    assert passes(absolute("1", strict=False))
    assert not passes(absolute("1"))


def test_a_false_claim_is_not_exported(cli, problem, tmp_path):
    path = problem(input={"radius": 0.3})
    outcome = cli("export", "--torchlean", path, "--out", tmp_path / "queries")
    assert outcome.code == 20
    assert "guard0_after fails" in outcome.out
    assert not (tmp_path / "queries").exists()


@pytest.mark.parametrize(
    ("changes", "named"),
    [({"guard": {"max_drift": 1}}, "max_drift"), ({"arithmetic": "float32"}, "arithmetic")],
)
def test_what_the_format_cannot_say_is_refused(cli, problem, tmp_path, changes, named):
    outcome = cli("export", "--torchlean", problem(**changes), "--out", tmp_path / "queries")
    assert outcome.code == 2
    assert named in outcome.err


def test_a_network_that_is_no_chain_is_refused(cli, problem, tmp_path):
    residual = """<ir_version: 8, opset_import: ["": 17]> residual (float[1, 2] x) => (float[1, 4] y) {
        h = Relu(x) s = Add(h, x) y = Concat<axis = 1>(s, s) }"""
    onnx.save(onnx.parser.parse_model(residual), tmp_path / "residual.onnx")
    path = problem(model="residual.onnx", steer={"layer": 0})
    outcome = cli("export", "--torchlean", path, "--out", tmp_path / "queries")
    assert outcome.code == 2
    assert "not a chain" in outcome.err
