"""Exact numbers as the text that the engine reads. The shim does no arithmetic on them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Context, Decimal
from numbers import Integral, Real

MAX_DIGITS = 1000
"""The longest numeral and the largest exponent."""

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(?:[eE]([+-]?\d+))?", re.ASCII)
_FRACTION = re.compile(r"([+-]?\d+)\s*/\s*(\d+)", re.ASCII)


class Exact(str):
    """A rational, spelt as a plain decimal (`-0.25`) or a fraction of integers (`1/3`)."""

    __slots__ = ()

    @classmethod
    def parse(cls, typed: object) -> Exact:
        """A typed number at its decimal value, so `0.1` is 1/10. Raises ValueError with the cause."""
        if isinstance(typed, Exact):
            return typed
        if isinstance(typed, bool) or not isinstance(typed, str | Decimal | Real):
            raise ValueError(f"expected a number, got {typed!r:.40}")
        if isinstance(typed, Integral) and int(typed).bit_length() > 3 * MAX_DIGITS:
            raise ValueError(f"a number is longer than the limit of {MAX_DIGITS} digits")
        text = str(typed).strip().replace("\N{MINUS SIGN}", "-")
        if len(text) > MAX_DIGITS:
            raise ValueError(f"a number is longer than the limit of {MAX_DIGITS} digits")
        if fraction := _FRACTION.fullmatch(text):
            if int(fraction[2]) == 0:
                raise ValueError(f"{text} divides by zero")
            return cls(f"{int(fraction[1])}/{int(fraction[2])}")
        decimal = _DECIMAL.fullmatch(text)
        if not decimal:
            raise ValueError(f"{text!r:.40} is not a finite number such as 0.25, 1e-3 or 1/3")
        if abs(int(decimal[2] or 0)) > MAX_DIGITS:
            raise ValueError(f"the exponent of {text:.40} is beyond the limit of ±{MAX_DIGITS}")
        return cls(format(Decimal(text), "f"))

    @classmethod
    def stored(cls, value: float) -> Exact:
        """A finite floating-point number at its binary value."""
        decimal = format(Decimal(float(value)), "f")
        numerator, denominator = float(value).as_integer_ratio()
        return cls(min(decimal, f"{numerator}/{denominator}", key=len))

    @property
    def ratio(self) -> tuple[int, int]:
        """A numerator and a positive denominator."""
        numerator, _, denominator = self.partition("/")
        if denominator:  # `int` alone refuses the thousands of digits that a margin can have
            return int(Decimal(numerator)), int(Decimal(denominator))
        return Decimal(self).as_integer_ratio()

    @property
    def sign(self) -> int:
        """-1, 0 or 1."""
        numerator = self.ratio[0]
        return (numerator > 0) - (numerator < 0)

    def exceeds(self, other: Exact) -> bool:
        """Is this number the greater?"""
        (a, b), (c, d) = self.ratio, other.ratio
        return a * d > c * b

    def __float__(self) -> float:
        """The nearest double, for display and plots."""
        return float(Context(prec=40).divide(*self.ratio))


def exact_numbers(numbers: Iterable[Exact | float]) -> list[Exact]:
    """Typed numbers as they are, and stored ones at their binary values."""
    return [number if isinstance(number, Exact) else Exact.stored(number) for number in numbers]
