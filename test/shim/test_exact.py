"""Typed numbers mean their decimal value, and stored ones their binary value."""

import decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steering.exact import Exact


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("0.1", Fraction(1, 10)),
        (0.1, Fraction(1, 10)),
        (" -1 / 3 ", Fraction(-1, 3)),
        ("\N{MINUS SIGN}2.5e-3", Fraction(-1, 400)),
        (".5", Fraction(1, 2)),
        ("0.1000000000000000000000000000000000001", Fraction(10**36 + 1, 10**37)),
    ],
)
def test_typed_numbers_are_exact(typed, value):
    assert Fraction(*Exact.parse(typed).ratio) == value


@pytest.mark.parametrize(
    "typed", ["nan", "inf", "1/0", "1e999999999", "9" * 2000, "0,5", "", True, None, "1 + 1"]
)
def test_what_is_no_number_is_refused(typed):
    with pytest.raises(ValueError, match=r"number|zero|exponent"):
        Exact.parse(typed)


@settings(derandomize=True, database=None, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_stored_numbers_keep_their_bits(value):
    stored = Exact.stored(value)
    assert Fraction(*Exact.parse(str(stored)).ratio) == Fraction(value)
    assert float(stored) == value


def test_a_long_result_rounds_whatever_the_callers_decimal_context():
    with decimal.localcontext(prec=2):
        assert float(Exact(f"1{'0' * 5000}/3{'0' * 5000}")) == 1 / 3
