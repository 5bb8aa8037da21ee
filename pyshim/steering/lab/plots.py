"""The pictures of `strengths` and `sweep`. Each verdict has one colour and one shape throughout."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from steering.errors import InputError
from steering.exact import Exact
from steering.files import replacing, require_place
from steering.journal import Row
from steering.lab.observed import Floats, Observed, floats
from steering.results import StrengthsResult

_GREEN, _RED, _GREY = "#1a7f37", "#cf222e", "#8c8c8c"
_STYLES: dict[str, dict[str, Any]] = {
    "certified": {"marker": "o", "color": _GREEN},
    "refuted": {"marker": "x", "color": _RED},
    "inconclusive": {"marker": "s", "color": _GREY, "markerfacecolor": "none"},
}
_TARGET, _GUARD = "#0969da", "#bf8700"
_GRID = 400


def require_picture(path: Path, option: str) -> None:
    """Refuses, before any long work, a name that no picture can be saved under."""
    require_place(path, option)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(path, option, "give the name of a .png, .svg or .pdf file")


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as new:
        figure.savefig(new, dpi=130)


def _key(label: str, **style: Any) -> Line2D:
    style.setdefault("linestyle", "none")
    return Line2D([], [], label=label, **style)


def plot_strengths(result: StrengthsResult, path: Path) -> None:
    """Certified and open intervals on one line, and refuted points by the condition that fails."""
    conditions = sorted({point.condition for point in result.refuted})
    figure = Figure(figsize=(8, 1.9 + 0.3 * len(conditions)), layout="constrained")
    axes = figure.subplots()
    proved: dict[str, Any] = {"color": _GREEN}
    undecided: dict[str, Any] = {"facecolor": "none", "edgecolor": _GREY, "hatch": "////"}
    for spans, style in ((result.open, undecided), (result.certified, proved)):
        bars = [(float(low), float(high) - float(low)) for low, high in spans]
        axes.broken_barh(bars, (-0.35, 0.7), **style)
    for point in result.refuted:
        axes.plot(
            float(point.strength), -1 - conditions.index(point.condition), **_STYLES["refuted"]
        )
    labels = ["intervals", *(f"{condition} fails" for condition in conditions)]
    axes.set_yticks(range(0, -len(labels), -1), labels)
    axes.set(
        xlabel="strength", ylim=(0.4 - len(labels), 0.6), title="Which strengths are selective"
    )
    keys = [Patch(label="certified", **proved), _key("refuted", **_STYLES["refuted"])]
    figure.legend(
        handles=[*keys, Patch(label="open", **undecided)], loc="outside lower center", ncols=3
    )
    _save(figure, path)


def plot_sweep(rates: list[dict[str, Any]], theorems: list[Row], path: Path) -> None:
    """A column for each direction: two rows of observations, and one of theorems."""
    names = list(dict.fromkeys(rate["direction"] for rate in rates))
    figure = Figure(figsize=(max(7.5, 1.2 + 2.7 * len(names)), 8), layout="constrained")
    grid = figure.subplots(3, len(names), sharex=True, sharey="row", squeeze=False)
    for name, (effects, shares, radii) in zip(names, grid.T, strict=True):
        rows = [rate for rate in rates if rate["direction"] == name]
        axis = [float(rate["strength"]) for rate in rows]
        for axes, column, colour, line in [
            (effects, "mean_target_effect", _TARGET, ".-"),
            (effects, "mean_guard_effect", _GUARD, ".--"),
            (shares, "flip_rate", _TARGET, ".-"),
            (shares, "guard_kept_rate", _GUARD, ".--"),
            (shares, "selective_rate", "black", ".:"),
        ]:
            axes.plot(axis, [rate[f"observed_{column}"] for rate in rows], line, color=colour)
        effects.set_title(name, parse_math=False)
        radii.set(xlabel="strength", facecolor="#f6f8fa")
        for point in dict.fromkeys(row["input"] for row in theorems):
            _draw_radii(
                radii, [r for r in theorems if (r["direction"], r["input"]) == (name, point)]
            )
    grid[0, 0].set_ylabel("OBSERVED\nmean change of margin")
    grid[1, 0].set(ylabel=f"OBSERVED\nshare of {rates[0]['inputs']} inputs", ylim=(-0.05, 1.05))
    grid[2, 0].set_ylabel("PROVED\nradius at each chosen input")
    keys = [
        _key("target: effect, flips", color=_TARGET, linestyle="-"),
        _key("guard: |effect|, kept", color=_GUARD, linestyle="--"),
        _key("selective", color="black", linestyle=":"),
        *(_key(verdict, **style) for verdict, style in _STYLES.items()),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3 if len(names) < 4 else 6)
    _save(figure, path)


def _draw_radii(axes: Axes, rows: list[Row]) -> None:
    """One input's theorems. The line only shows which belong together."""
    strengths = floats([row["strength"] for row in rows])
    reached = floats([row["certified_radius"] or "0" for row in rows])
    axes.plot(strengths, reached, color="lightgrey", linewidth=1)
    for strength, row in zip(strengths, rows, strict=True):
        for verdict, size in (("refuted", 9), ("certified", 5)):
            if radius := row[f"{verdict}_radius"]:
                axes.plot(strength, float(Exact(radius)), markersize=size, **_STYLES[verdict])
        if row["verdict"] == "inconclusive":
            axes.plot(strength, 0, markersize=9, **_STYLES["inconclusive"])


def plot_plane(
    observed: Observed,
    points: Floats,
    directions: dict[str, list[Floats]],
    theorems: list[Row],
    path: Path,
) -> None:
    """For two inputs: each direction at its best strength around the first chosen input."""
    first = [row for row in theorems if row["input"] == theorems[0]["input"]]
    center = points[int(first[0]["input"])]
    best = [
        max((row for row in first if row["direction"] == name), key=_merit) for name in directions
    ]
    seen = np.vstack([points, *(floats(row["witness"].split()) for row in best if row["witness"])])
    reach = max(0, *(_merit(row)[0] for row in best))
    seen = np.vstack([seen, center - reach, center + reach])
    margin = 0.1 * (np.ptp(seen, axis=0).max() or 1)
    x, y = np.linspace(seen.min(axis=0) - margin, seen.max(axis=0) + margin, _GRID).T
    columns = min(3, len(best)) if len(best) != 4 else 2
    lines = math.ceil(len(best) / columns)
    figure = Figure(figsize=(max(7.5, 4.2 * columns), 4.4 * lines + 0.9), layout="compressed")
    for index, row in enumerate(best, 1):
        axes = figure.add_subplot(lines, columns, index)
        _draw_boundaries(
            axes, observed, x, y, directions[row["direction"]], float(Exact(row["strength"]))
        )
        _draw_theorem(axes, observed, center, row)
    keys = [
        _key("target before", color=_TARGET, linestyle=":"),
        _key("target after", color=_TARGET, linestyle="-"),
        _key("guard before", color=_GUARD, linestyle=":"),
        _key("guard after", color=_GUARD, linestyle="-"),
        _key("ReLU regions", color="#d0d0d0", linestyle="-"),
        _key("input", color="black", marker="."),
        Patch(label="certified box", color=_GREEN, alpha=0.4),
        _key("witness", **_STYLES["refuted"]),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=4)
    figure.suptitle("Boundaries are observed on a grid; boxes and witnesses are proved")
    _save(figure, path)


def _merit(row: Row) -> tuple[float, float]:
    return float(Exact(row["certified_radius"] or "-1")), abs(float(Exact(row["strength"])))


def _draw_boundaries(
    axes: Axes, observed: Observed, x: Floats, y: Floats, vectors: list[Floats], strength: float
) -> None:
    scans = [np.column_stack([x, np.full(_GRID, height)]) for height in y]
    regions = np.array([observed.region(scan) for scan in scans])
    edges = (np.diff(regions, axis=0)[:, 1:] != 0) | (np.diff(regions, axis=1)[1:] != 0)
    axes.imshow(edges, origin="lower", extent=(x[0], x[-1], y[0], y[-1]), cmap="Greys", vmax=3.5)
    for steering, line in ((None, ":"), (vectors, "-")):
        margins = [observed.margins(scan, steering, strength) for scan in scans]
        target, guards = (
            np.array([m.target for m in margins]),
            np.array([m.guards for m in margins]),
        )
        for surface, colour in ((target, _TARGET), (guards.min(axis=2), _GUARD)):
            if surface.min() < 0 < surface.max():
                axes.contour(x, y, surface, [0], colors=colour, linestyles=line)


def _draw_theorem(axes: Axes, observed: Observed, center: Floats, row: Row) -> None:
    axes.plot(*center, ".", color="black")
    outcome = f"refuted ({row['condition']})" if row["verdict"] == "refuted" else row["verdict"]
    if row["certified_radius"]:
        outcome = f"certified to radius {row['certified_radius']}"
        lower, upper = observed.around(center, float(Exact(row["certified_radius"])))
        axes.add_patch(Rectangle(tuple(lower), *(upper - lower), color=_GREEN, alpha=0.4))
    if row["witness"]:
        axes.plot(*floats(row["witness"].split()), markersize=9, mew=2, **_STYLES["refuted"])
    title = f"{row['direction']}, strength {row['strength']}\n{outcome}"
    axes.set_title(title, fontsize=10, parse_math=False)
    axes.set(xlabel="x₀", ylabel="x₁")
