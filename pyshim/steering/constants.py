"""The doubles nearest to the irrational constants of a steering, as exact rationals."""

from __future__ import annotations

from mpmath import mp, mpf

from steering.exact import MAX_DIGITS, Exact

# Enough to reduce the largest angle that can be typed, and still round correctly.
_PRECISION = 7 * MAX_DIGITS


def _real(number: Exact) -> mpf:
    numerator, denominator = number.ratio
    return mpf(numerator) / denominator


def cosine_and_sine(angle: Exact, weight: Exact) -> tuple[Exact, Exact]:
    """Of `weight · angle` radians."""
    with mp.workprec(_PRECISION):
        cosine, sine = mp.cos_sin(_real(weight) * _real(angle))
        return Exact.stored(float(cosine)), Exact.stored(float(sine))


def gaussian(layer: int, center: Exact, sigma: Exact) -> Exact:
    """exp(-(layer - center)² / 2σ²)."""
    with mp.workprec(_PRECISION):
        exponent = (layer - _real(center)) ** 2 / (2 * _real(sigma) ** 2)
        return Exact.stored(float(mp.exp(-min(exponent, 1000))))  # e⁻¹⁰⁰⁰ rounds to 0 too
