"""Writes the study's tables, figures and numbers from results/: `report.py FOLDER`."""

import csv
import json
import sys
from pathlib import Path
from statistics import median_low

import numpy as np
from matplotlib.figure import Figure
from study_plan import DIRECTIONS, FOLDER, METHODS, NETWORKS, RESULTS

from steering.exact import Exact
from steering.keywords import load_problem
from steering.lab.observed import Observed, floats
from steering.lab.plots import plot_plane, plot_sweep

Rows = list[dict[str, str]]
SAMPLE_SIZES = (100, 1000, 10_000)


def read(name: str, table: str) -> Rows:
    with (RESULTS / name / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def number(text: str) -> float:
    """An empty cell is no radius, which no comparison holds of."""
    return float(Exact(text)) if text else np.nan


def tabular(columns: str, head: list[list[str]], body: list[list[str]]) -> str:
    top, rest = ("".join(" & ".join(row) + " \\\\\n" for row in rows) for rows in (head, body))
    return (
        f"\\begin{{tabular}}{{{columns}}}\n\\hline\n{top}\\hline\n{rest}\\hline\n\\end{{tabular}}\n"
    )


def percent(share: float) -> str:
    return f"{100 * share:.0f}\\%"


def rates_table(name: str) -> str:
    rates = {(row["direction"], row["strength"]): row for row in read(name, "rates")}
    body = [[strength] for strength in NETWORKS[name]]
    for line in body:
        for row in (rates[direction, line[0]] for direction in DIRECTIONS):
            flips, kept = (float(row[f"observed_{key}_rate"]) for key in ("flip", "guard_kept"))
            line += [percent(flips), percent(1 - kept)]
    names = [f"\\multicolumn{{2}}{{c}}{{{direction}}}" for direction in DIRECTIONS]
    return tabular("r|rr|rr|rr|rr", [["", *names], ["strength", *["target", "guard"] * 4]], body)


def shares(name: str, method: str) -> list[float]:
    """The certified radius as a share of the refuted one, wherever that is positive; rounded down."""
    rows = [row for row in read(name, "radii") if number(row["refuted"]) > 0]
    return [1000 * number(row[method] or "0") // number(row["refuted"]) / 1000 for row in rows]


def radii_table() -> str:
    body = [
        [name, str(len(shares(name, "branch")))]
        + [
            f"{median_low(s):.3f} ({min(s):.3f})"
            for s in (shares(name, method) for method in METHODS)
        ]
        for name in NETWORKS
    ]
    return tabular("lrrrrr", [["network", "inputs", *METHODS.values()]], body)


def sampled_boxes(name: str) -> dict[str, list[float]]:
    """For each verdict, the number of samples to the first failure in each box that has it."""
    boxes: dict[str, list[float]] = {"certified": [], "inconclusive": [], "refuted": []}
    for row in read(name, "radii"):
        for column in (column for column in row if column.startswith("first_failure_")):
            radius = float(column.rpartition("_")[2])
            verdict = "certified" if radius <= number(row["branch"]) else "inconclusive"
            verdict = "refuted" if radius >= number(row["refuted"]) else verdict
            boxes[verdict].append(float(row[column] or "inf"))
    return boxes


def missed(name: str, samples: int) -> int:
    return sum(first > samples for first in sampled_boxes(name)["refuted"])


def sampling_table() -> str:
    head = [
        ["", "\\multicolumn{3}{c}{boxes}", "\\multicolumn{3}{c}{refuted, yet all samples pass}"],
        ["network", "certified", "inconclusive", "refuted", *(f"{n:,}" for n in SAMPLE_SIZES)],
    ]
    body = [
        [name, *(str(len(found)) for found in sampled_boxes(name).values())]
        + [str(missed(name, samples)) for samples in SAMPLE_SIZES]
        for name in NETWORKS
    ]
    return tabular("l|rrr|rrr", head, body)


def numbers() -> dict[str, str]:
    """The figures that the prose and the slides quote."""
    run = json.loads((RESULTS / "run.json").read_text(encoding="utf-8"))
    boxes = [sampled_boxes(name) for name in NETWORKS]
    passed = sum(first > 1000 for found in sampled_boxes("trained").values() for first in found)
    return {
        "studyWall": str(run["wall_seconds"]),
        "studyCpu": str(run["cpu_seconds"]),
        "studyMachine": run["machine"].replace("_", "-"),
        "studyPassed": str(passed),
        "studyMissed": str(missed("trained", 1000)),
        "studyContradicted": str(sum(np.isfinite(found["certified"]).sum() for found in boxes)),
        **{f"study{m.title()}": f"{100 * median_low(shares('trained', m)):.1f}" for m in METHODS},
    }


def plot_radii(path: Path) -> None:
    figure = Figure(figsize=(9, 4), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), NETWORKS, strict=True):
        rows = sorted(read(name, "radii"), key=lambda row: number(row["refuted"] or "1e9"))
        styles = zip("v^Do", ("#8250df", "#bf8700", "#0969da", "#1a7f37"), strict=True)
        for (method, label), (marker, colour) in zip(METHODS.items(), styles, strict=True):
            radii = [number(row[method]) for row in rows]
            axes.plot(radii, marker, color=colour, markersize=5, label=f"certified: {label}")
        refuted = [number(row["refuted"]) for row in rows]
        axes.plot(refuted, "x", color="#cf222e", markersize=10, label="refuted")
        axes.set(title=name, xlabel="inputs, by refuted radius", ylabel="radius", xticks=[])
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, fontsize=9
    )
    figure.savefig(path, dpi=130)


def plot_controlled_plane(path: Path) -> None:
    """The first two directions, at the strength of the controlled problem."""
    vectors = {
        row["direction"]: [floats(row["vector"].split())]
        for row in read("controlled", "directions")[:2]
    }
    with load_problem(FOLDER / "controlled/problem.toml", {}, "sweep") as claim:
        strength = claim.job["steers"][0]["strength"][0]
        theorems = [row for row in read("controlled", "theorems") if row["strength"] == strength]
        inputs = np.loadtxt(FOLDER / "controlled/inputs.csv", delimiter=",")
        plot_plane(
            Observed(claim), np.vstack([inputs, [[-1.3, -0.4], [0.3, 1]]]), vectors, theorems, path
        )


def plot_notch(path: Path) -> None:
    """The margins of `Steering.Examples.notch` at the centre of its box."""
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="black", linewidth=0.6)
    axes.plot([0, 4], [-0.5, 3.5], color="#0969da", label="target")
    axes.plot([0, 1, 2, 3, 4], [1, 1, -1, 1, 1], "--", color="#bf8700", label="guard")
    axes.axvspan(1.5, 2.5, color="#cf222e", alpha=0.1, label="the guard has flipped")
    axes.set(xlabel="strength", ylabel="margin", xlim=(0, 4))
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=130)


def main(out: Path) -> None:
    quoted = numbers()
    texts = {
        "study.json": json.dumps(quoted),
        "study-numbers.tex": "".join(f"\\newcommand{{\\{k}}}{{{v}}}\n" for k, v in quoted.items()),
        "study-radii.tex": radii_table(),
        "study-sampling.tex": sampling_table(),
        **{f"rates-{name}.tex": rates_table(name) for name in NETWORKS},
    }
    for file, text in texts.items():
        (out / file).write_text(text, encoding="utf-8")
    for name in NETWORKS:
        rates = [
            {key: float(cell) if key.startswith("observed") else cell for key, cell in row.items()}
            for row in read(name, "rates")
        ]
        plot_sweep(rates, read(name, "theorems"), out / f"map-{name}.png")
    plot_radii(out / "radii.png")
    plot_controlled_plane(out / "plane.png")
    plot_notch(out / "notch.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
