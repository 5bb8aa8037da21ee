"""Bad input gets one message that names the file, the field and the cause, and writes nothing."""

import numpy as np
import pytest

BAD = [
    ({"model": "none.onnx"}, "model", "no file"),
    ({"modle": "x"}, "modle", "did you mean `model`"),
    ({"radius": 0.1}, "radius", "belongs in [input]"),
    ({"arithmetic": "float16"}, "arithmetic", "'float32'"),
    ({"input": {"raduis": 1}}, "input.raduis", "did you mean `radius`"),
    ({"input": {"radius": -0.1}}, "input.radius", "negative"),
    ({"input": {"radius": None}}, "input.radius", "missing"),
    ({"input": {"radius": "1e999999999"}}, "input.radius", "limit"),
    ({"input": {"radius": float("nan")}}, "input.radius", "finite"),
    ({"input": {"center": [1, 2, 3]}}, "input.center", "3 entries"),
    ({"input": {"center": "none.npy"}}, "input.center", "no file"),
    ({"input": {"lower": [0, 0]}}, "input.radius", "cannot go with"),
    ({"input": {"clip": [0]}}, "input.clip", "[low, high]"),
    ({"steer": {"layer": 2}}, "steer.layer", "1"),
    ({"steer": {"layer": -1}}, "steer.layer", ">= 0"),
    ({"steer": {"layer": [1, 1]}}, "steer.layer", "only once"),
    ({"steer": {"direction": [1]}}, "steer.direction", "1 entries"),
    ({"steer": {"direction": None}}, "steer.direction", "missing"),
    ({"steer": {"strength": None}}, "steer.strength", "missing"),
    ({"steer": {"strength": [2, 1]}}, "steer.strength", "reversed"),
    ({"steer": {"strength": [1, 2, 3]}}, "steer.strength", "[low, high]"),
    ({"steer": {"kind": "rotate"}}, "steer.angle", "needed"),
    ({"steer": {"angle": 1}}, "steer.angle", "no other kind"),
    ({"steer": {"kind": "ablate"}}, "steer.strength", "no meaning"),
    ({"steer": {"kind": "clamp", "direction": [0, 0]}}, "steer.direction", "zero"),
    ({"steer": {"weights": [1, 2]}}, "steer.weights", "2 entries"),
    ({"steer": {"gaussian": {"center": 1, "sigma": 0}}}, "steer.gaussian.sigma", "positive"),
    ({"target": {"before": 0}}, "target.before", "positive"),
    ({"target": {"after": -1}}, "target.after", "positive"),
    ({"target": {"against": [0, 1]}}, "target.against", "itself"),
    ({"target": {"against": None}}, "target.against", "sign"),
    ({"target": {"against": []}}, "target.against", "sign"),
    ({"target": {"label": 4}}, "target.label", "0 to 3"),
    ({"target": {"label": True}}, "target.label", "bool"),
    ({"target": {"output": "logits"}}, "target.output", "no output"),
    ({"guard": None}, "guard", "missing"),
    ({"guard": []}, "guard", "at least one"),
    ({"guard": [{"label": 2, "against": 3}, {"label": 9, "sign": 1}]}, "guard[1].label", "9"),
    ({"guard": {"max_drift": -1}}, "guard.max_drift", "negative"),
]


def assert_refused(cli, path, field, cause):
    before = sorted(path.parent.iterdir())
    outcome = cli("certify", path, "--out", path.parent / "proof", "--json")
    assert outcome.code == 2
    assert (outcome.json["file"], outcome.json["field"]) == (str(path), field)
    assert cause in outcome.json["cause"]
    assert outcome.err.count("\n") == 1
    assert sorted(path.parent.iterdir()) == before


@pytest.mark.parametrize(("changes", "field", "cause"), BAD, ids=[bad[1] for bad in BAD])
def test_bad_fields_are_named(cli, problem, changes, field, cause):
    assert_refused(cli, problem(**changes), field, cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'model = "C:\\Users\\x.onnx"', "single quotes"),
        (b"radius = 0,1", "radius = 0,1"),
        ("model = 'x'".encode("utf-16"), "UTF-8"),
        (b"x = " + b"[" * 100_000, "nested"),
    ],
    ids=["backslashes", "decimal comma", "UTF-16", "nesting"],
)
def test_bad_text_is_explained(cli, tmp_path, text, cause):
    (tmp_path / "typed.toml").write_bytes(text)
    assert_refused(cli, tmp_path / "typed.toml", None, cause)


def test_a_pickled_vector_is_not_loaded(cli, problem, tmp_path):
    np.save(tmp_path / "v.npy", np.array([{}, {}]), allow_pickle=True)
    outcome = cli("certify", problem(steer={"direction": "v.npy"}))
    assert outcome.code == 2
    assert "v.npy" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--timeout", "0"], "--timeout"),
        (["--timeout", "nan"], "--timeout"),
        (["--jobs", "0"], "--jobs"),
        (["--radius", "-1"], "negative"),
        (["--radius", "wide"], "wide"),
        (["--colour"], "--colour"),
    ],
)
def test_bad_options_are_named(cli, problem, arguments, words):
    outcome = cli("certify", problem(), *arguments, "--json")
    assert (outcome.code, outcome.json["verdict"]) == (2, "bad_input")
    assert words in outcome.err


def test_a_misspelt_command_gets_a_suggestion(cli):
    assert "did you mean `certify`" in cli("certfy", "x.toml").err


def test_a_model_is_not_taken_for_a_problem(cli, problem):
    assert "is a model" in cli("certify", problem().with_name("model.json")).err
