"""A problem's network run in floating point. What this computes is observed, never proved."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steering.claim import Claim
from steering.engine import Json
from steering.exact import Exact

Floats = NDArray[np.float64]


def floats(numbers: Any) -> Floats:
    """Stored or typed numbers, as the nearest doubles."""
    if isinstance(numbers, np.ndarray) and numbers.dtype != object:
        return numbers.astype(float)
    return np.vectorize(lambda number: float(Exact(number)), otypes=[float])(numbers)


class Margins(NamedTuple):
    """A row for each input; `guards` has a column for each guard."""

    target: Floats
    guards: Floats


class Observed:
    """The network, heads and box of a claim with one `[steer]`."""

    def __init__(self, claim: Claim) -> None:
        assert claim.model is not None
        self.claim = claim
        self.sites: list[Json] = claim.job["steers"][0]["sites"]
        self.blocks = [
            (
                [(t.source, floats(t.weights) ** (-1 if t.reciprocal else 1)) for t in terms],
                floats(bias),
                relu,
            )
            for terms, bias, relu in claim.model.blocks
        ]

    def vector(self, entry: Any) -> Floats:
        """A vector or a number of the job."""
        return floats(self.claim.blob.get(entry))

    def box(self) -> tuple[Floats, Floats]:
        """The box's corners, before any clip."""
        box = {
            key: self.vector(entry) for key, entry in self.claim.job["box"].items() if key != "clip"
        }
        if "center" in box:
            return box["center"] - box["radius"], box["center"] + box["radius"]
        return box["lower"], box["upper"]

    def around(self, center: Floats, radius: float) -> tuple[Floats, Floats]:
        """The corners of the box that `steering radius` means by this radius at this centre."""
        box = self.claim.job["box"]
        shape = self.vector(box.get("radius", "1"))
        reach = radius * (shape / shape.max() if shape.any() else 1)
        low, high = map(self.vector, box["clip"]) if "clip" in box else (-np.inf, np.inf)
        return np.maximum(center - reach, low), np.minimum(center + reach, high)

    def region(self, points: Floats) -> list[int]:
        """A number for each point that tells its pattern of active ReLUs from others."""
        values = zip(self.values(points)[1:], self.blocks, strict=True)
        active = np.hstack(
            [points[:, :0] > 0, *(value > 0 for value, (*_, relu) in values if relu)]
        )
        return [hash(pattern.tobytes()) for pattern in active]

    def values(
        self, points: Floats, directions: list[Floats] | None = None, strength: float = 0
    ) -> list[Floats]:
        """Every value on each point; steered if there are `directions`, one for each site."""
        steered = {
            site["value"]: (site, v) for site, v in zip(self.sites, directions or [], strict=False)
        }

        def edit(index: int, h: Floats) -> Floats:
            return _edit(*steered[index], strength, h) if index in steered else h

        values = [edit(0, points)]
        for terms, bias, relu in self.blocks:
            z = np.tile(bias, (len(points), 1))
            for source, weights in terms:
                z += values[source] @ weights.T if weights.ndim == 2 else values[source] * weights
            values.append(edit(len(values), np.maximum(z, 0) if relu else z))
        return values

    def margins(
        self, points: Floats, directions: list[Floats] | None = None, strength: float = 0
    ) -> Margins:
        """The margins on each point, steered as for `values`."""
        outputs = self.values(points, directions, strength)[-1]
        guards = [_margin(guard, outputs) for guard in self.claim.job["guards"]]
        return Margins(_margin(self.claim.job["target"], outputs), np.stack(guards, axis=1))


def _edit(site: Json, v: Floats, strength: float, h: Floats) -> Floats:
    alpha = float(site["weight"]) * strength
    if site["kind"] == "add":
        return h + alpha * v
    if site["kind"] == "rotate":
        return float(site["cos"]) * h + (float(site["sin"]) + alpha) * v
    return h + np.outer(alpha - h @ v / (v @ v), v)  # to ablate is to clamp at 0


def _margin(head: Json, outputs: Floats) -> Floats:
    if not head["against"]:
        return head["sign"] * outputs[:, head["label"]]
    return outputs[:, head["label"]] - outputs[:, head["against"]].max(axis=1)
