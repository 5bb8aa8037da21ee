"""The picture of `steering contrast controls`: a panel for each control."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_MOST_BARS = 12


def _pools(axes: Axes, values: Mapping[str, list[float]], label: str) -> None:
    if not values:
        axes.set_axis_off()
        return
    bins = np.histogram_bin_edges(np.concatenate(list(values.values())), 15).tolist()
    for name, pool in values.items():
        axes.hist(pool, bins, alpha=0.6, label=name)
    axes.set(xlabel=label, ylabel="prompts")


def _bars(
    axes: Axes, table: Mapping[str, Mapping[str, Any]], keys: Sequence[str], label: str
) -> None:
    names = list(table)[:_MOST_BARS]
    if not names:
        axes.set_axis_off()
        return
    height = 0.8 / len(keys)
    for index, key in enumerate(keys):
        places = np.arange(len(names)) + (index + 0.5) * height - 0.4
        values = np.array([table[name][key] for name in names], float)
        axes.barh(places, values, height, label=key if len(keys) > 1 else None)
    axes.set_yticks(range(len(names)), [name[:26] for name in names], parse_math=False)
    axes.set(xlabel=label)
    axes.invert_yaxis()


def plot_controls(report: Mapping[str, Any]) -> Figure:
    """A flagged control has a red title."""
    figure = Figure(figsize=(16, 8), layout="constrained")
    found = report["controls"]
    names = (
        ["lengths", "templates", "sources", "relabelling"],
        ["bootstrap", "shuffled_labels", "effect", "designs"],
    )
    panels = dict(zip([*names[0], *names[1]], figure.subplots(2, 4).flat, strict=True))
    _pools(panels["lengths"], found["lengths"]["tokens"], "tokens")
    _bars(panels["templates"], found["templates"]["phrases"], ("bad", "good"), "share of the pool")
    _bars(
        panels["sources"],
        found["sources"]["sources"],
        ("cosine", "auc"),
        "with the source held out",
    )
    _pools(panels["relabelling"], found["relabelling"]["margins"], "the model's own margin")

    axes, layers = panels["bootstrap"], np.arange(len(found["bootstrap"]["flips"])) + 1
    axes.plot(layers, found["bootstrap"]["auc"], "o-", label="held-out AUC")
    axes.plot(layers, found["bootstrap"]["flips"], "s-", label="share of sign flips")
    axes.axvline(report["layer"], color="grey", linestyle=":")
    axes.set(xlabel="layer", ylim=(-0.03, 1.03))

    shuffled = found["shuffled_labels"]
    for axes, key in ((panels["shuffled_labels"], "separation"), (panels["effect"], "effect")):
        axes.hist(shuffled[f"shuffled_{key}"], color="grey", label="shuffled labels")
        axes.axvline(shuffled[key], linewidth=3, label="true labels")
        axes.set(xlabel=f"held-out {key}", ylabel="shuffles")

    _bars(
        panels["designs"],
        found["designs"]["designs"],
        ("effect",),
        "held-out effect, with its 95% interval",
    )
    for place, design in enumerate(found["designs"]["designs"].values()):
        panels["designs"].plot(design["interval"], [place, place], "k|-")

    for name, axes in panels.items():
        if axes.get_legend_handles_labels()[1]:
            axes.legend()
        if name in found:
            title = textwrap.fill(
                f"{name.replace('_', ' ').capitalize()}: {found[name]['summary']}", 46
            )
            colour = "#cf222e" if found[name]["flagged"] else "black"
            axes.set_title(title, fontsize=9, color=colour, parse_math=False)
    figure.suptitle(f"Controls at layer {report['layer']} (observed, not proved)")
    return figure
