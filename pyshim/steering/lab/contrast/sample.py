"""Prompts with their activations. Every estimate of a direction is a weighted sum over them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steering.lab.contrast.rows import Row

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]


def difference_weights(bad: Mask, counts: Floats | Mask | float = 1.0) -> Floats:
    """The weights of mean(bad) − mean(good), where each prompt counts so many times."""
    first, second = counts * bad * 1.0, counts * ~bad * 1.0
    return first / first.sum(-1, keepdims=True) - second / second.sum(-1, keepdims=True)


def cosine(first: Floats | None, second: Floats) -> float | None:
    """Of the angle between two directions; None if one is missing or zero."""
    if first is None or not (first.any() and second.any()):
        return None
    return float(first @ second / np.linalg.norm(first) / np.linalg.norm(second))


def auc(values: NDArray[Any], bad: Mask) -> float | None:
    """The chance that a bad prompt has a greater value than a good one, with ties as a half."""
    if bad.all() or not bad.any():
        return None
    good = np.sort(values[~bad])
    ranks = np.searchsorted(good, values[bad], "left") + np.searchsorted(good, values[bad], "right")
    return float(ranks.mean() / 2 / len(good))


class Sample:
    """Rows, and their activations in the shape (prompt, layer, width)."""

    def __init__(self, rows: Sequence[Row], activations: Floats, layer: int) -> None:
        self.rows, self.activations, self.layer = rows, activations, layer
        self.texts = [row.prompt for row in rows]
        self.bad: Mask = np.array([row.label == "bad" for row in rows])
        self.at_layer = activations[:, layer - 1]
        self.direction: Floats = difference_weights(self.bad) @ self.at_layer
        groups = [f"group {row.group_id}" if row.group_id else str(i) for i, row in enumerate(rows)]
        self.units = np.unique(groups, return_inverse=True)[1]

    def field(self, name: str) -> NDArray[np.object_]:
        """One field of every row."""
        return np.array([getattr(row, name) for row in self.rows], object)

    def estimate(self, among: Mask | None = None, bad: Mask | None = None) -> Floats | None:
        """The direction from some of the prompts, or from other labels; None if a pool is empty."""
        among = np.ones_like(self.bad) if among is None else among
        bad = self.bad if bad is None else bad
        if len(set(bad[among])) < 2:
            return None
        return difference_weights(bad, among) @ self.at_layer

    def within(self, strata: NDArray[Any]) -> tuple[Floats | None, int]:
        """The direction with both pools equally spread over the strata, and the prompts that it uses."""
        index = np.unique(strata, return_inverse=True)[1]
        bad, good = (np.bincount(index, pool)[index] for pool in (self.bad, ~self.bad))
        counts = np.minimum(bad, good) / np.where(self.bad, bad, good)
        if not counts.any():
            return None, 0
        return difference_weights(self.bad, counts) @ self.at_layer, int(np.count_nonzero(counts))

    def resampled(self, random: np.random.Generator, draws: int) -> Floats:
        """The weights of Bayesian bootstrap draws, in which a group is drawn as one."""
        counts = random.exponential(size=(draws, self.units.max() + 1))
        return difference_weights(self.bad, counts[:, self.units])

    def shuffled(self, random: np.random.Generator) -> Mask:
        """Labels permuted within the groups that hold both, and between the other groups."""
        order = np.argsort(self.units, kind="stable")
        labels = np.empty_like(self.bad)
        labels[order] = self.bad[np.lexsort((random.random(len(order)), self.units))]
        shares = np.bincount(self.units, self.bad) / np.bincount(self.units)
        pure = np.isin(shares, (0, 1))
        shares[pure] = random.permutation(shares[pure])
        return np.where(pure[self.units], shares[self.units] == 1, labels)
