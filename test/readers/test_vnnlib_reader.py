"""VNN-LIB files are passed on as they are asserted."""

import pytest

from steering import InputError
from steering.readers import read_model, read_vnnlib

DECLARED = "(declare-const X_0 Real) ; (assert false)\r\n(declare-fun Y_0 () Real)\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "model.json").write_text('{"layers": [{"kind": "linear", "weights": [[1]]}]}')

    def read(text):
        (tmp_path / "p.vnnlib").write_text(text)
        return read_vnnlib(tmp_path / "p.vnnlib", read_model(tmp_path / "model.json"))

    return read


def test_assertions_are_kept_with_exact_numbers(read):
    text = "(assert (<= X_0 1e-1))(assert (or (and (> Y_0 (* (- 2) X_0)))))\n(check-sat)"
    assert read(DECLARED + text) == [
        ["<=", "X_0", "0.1"],
        ["or", ["and", [">", "Y_0", ["*", ["-", "2"], "X_0"]]]],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(assert (<= X_1 0))", "line 3: `X_1` is not declared"),
        ("(declare-const Y_1 Real)", "the model has 1 outputs"),
        ("(assert (<= (* X_0 Y_0) 0))", "not linear"),
        ("(assert (<= X_0 1e999999999))", "limit"),
        ("(assert (<= X_0 0,5))", "not a finite number"),
        ("(assert (<= X_0 0)", "line 3: a parenthesis is never closed"),
        ("(" * 1000, "nested deeper"),
        ("(push 1)", "not supported"),
        ("", "asserts nothing"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_properties(text, message, read):
    with pytest.raises(InputError, match=message):
        read(DECLARED + text)
