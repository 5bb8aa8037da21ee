"""The usual steering directions, to compare with. None of them sees the evaluation inputs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np

from steering.claim import Claim
from steering.errors import InputError
from steering.lab.observed import Floats, Observed, floats
from steering.readers import Numbers, as_numbers, read_rows

_STEP = 1e-6


def read_inputs(claim: Claim, source: Any, option: str) -> Numbers:
    """One input a row, from a file or an array."""
    path = source if isinstance(source, str | os.PathLike) else None
    try:
        rows = read_rows(path, Path(), option) if path else np.atleast_2d(as_numbers(source))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(None, option, str(error)) from None
    rows, inputs = rows.reshape(len(rows), -1), claim.job["network"]["inputs"]
    if rows.shape[1] != inputs:
        cause = f"has rows of {rows.shape[1]} numbers, and the model has {inputs} inputs"
        raise InputError(path, option, cause)
    return rows


def read_examples(claim: Claim, source: Any, option: str) -> Floats:
    """Development inputs, none of which lies in the box that is being decided."""
    examples = floats(read_inputs(claim, source, option))
    lower, upper = Observed(claim).box()
    inside = np.flatnonzero(((lower <= examples) & (examples <= upper)).all(axis=1))
    if inside.size:
        cause = f"row {inside[0] + 1} lies in the box; keep development examples apart from it"
        raise InputError(source if isinstance(source, str | os.PathLike) else None, option, cause)
    return examples


def mean_difference(claim: Claim, examples: Floats) -> Floats:
    """The mean activation where the target's label leads, less the mean where it trails."""
    observed = Observed(claim)
    leads = observed.margins(examples).target > 0
    if leads.all() or not leads.any():
        cause = "needs inputs on which the target's label leads, and inputs on which it does not"
        raise InputError(None, "--examples", cause)
    activations = observed.values(examples)[observed.sites[0]["value"]]
    return activations[leads].mean(axis=0) - activations[~leads].mean(axis=0)


def gradients(observed: Observed) -> tuple[Floats, Floats]:
    """Of the target's margin, and of each guard's as columns, at the site and the box's centre."""
    center = np.mean(observed.box(), axis=0)[None]
    width = observed.values(center)[observed.sites[0]["value"]].shape[1]
    points = np.repeat(center, width, axis=0)
    still, moved = (observed.margins(points, [step * np.eye(width)], 1) for step in (0, _STEP))
    return (moved.target - still.target) / _STEP, (moved.guards - still.guards) / _STEP


def baseline(name: str, observed: Observed, examples: Floats | None, seed: int) -> Floats:
    """The direction of that name, at no particular length."""
    if name == "mean-difference":
        if examples is None:
            raise InputError(None, "--examples", "is needed for the mean-difference direction")
        return mean_difference(observed.claim, examples)
    target, guards = gradients(observed)
    if name == "random":
        return np.random.default_rng(seed).standard_normal(target.size)
    if name == "guard-preserving":
        return target - guards @ np.linalg.lstsq(guards, target)[0]
    return target
