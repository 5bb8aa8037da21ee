"""`steering sweep`: what steering does on a test set, beside what is proved around its inputs."""

from __future__ import annotations

import math
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from steering.api import Keywords, opened
from steering.claim import Claim
from steering.decide import Run, cores, decide
from steering.errors import InputError, suggestion
from steering.exact import Exact, exact_numbers
from steering.files import write_whole
from steering.journal import Journal, Row, as_csv, claim_key, in_parallel, open_journal
from steering.keywords import Number, Source, Vector, number
from steering.lab import baselines, plots
from steering.lab.observed import Floats, Observed, floats
from steering.readers import Numbers, read_vector
from steering.toolchain import Progress

_BASELINES = ("guard-preserving", "unconstrained", "random", "mean-difference")
_SECONDS_PER_BOX = 10

_CELL = ["input", "direction", "strength"]
_PROVED = ["verdict", "certified_radius", "refuted_radius", "condition", "witness"]


class Direction(NamedTuple):
    """A direction's name, and its exact vector at each site."""

    name: str
    vectors: list[list[Exact]]


class _Cell(NamedTuple):
    row: int
    center: list[Exact]
    direction: Direction
    strength: Exact


@dataclass(frozen=True)
class SweepResult:
    """`rates` are observed on the test set; `theorems` are kernel-checked radii around inputs."""

    folder: Path
    rates: list[dict[str, Any]]
    theorems: list[Row]

    @property
    def exit_code(self) -> int:
        """0 once every box has been tried, and 20 if the time ran out first."""
        return 0 if all(row["key"] for row in self.theorems) else 20

    def json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {"folder": str(self.folder), "observed": self.rates, "theorems": self.theorems}

    def __str__(self) -> str:
        lines = [f"{'':30}observed on the test set   proved at the chosen inputs"]
        lines.append(f"{'direction':20}strength  flips  kept  selective   (largest radius)")
        for rate in self.rates:
            cell = rate["direction"], rate["strength"]
            rows = [row for row in self.theorems if (row["direction"], row["strength"]) == cell]
            counts = Counter(row["verdict"] for row in rows)
            proved = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
            if radii := [Exact(row["certified_radius"]) for row in rows if row["certified_radius"]]:
                proved += f" ({max(radii, key=float)})"
            shares = (rate[f"observed_{key}_rate"] for key in ("flip", "guard_kept", "selective"))
            lines.append("{:20}{:>8}  {:5.0%} {:5.0%} {:10.0%}   {}".format(*cell, *shares, proved))
        unfinished = " The time ran out; run it again to resume." if self.exit_code else ""
        return "\n".join([*lines, "", f"Tables and plots are in {self.folder}.{unfinished}"])


def sweep(
    problem: Source,
    *,
    inputs: Vector,
    strengths: Sequence[Number] | None = None,
    directions: Sequence[str | os.PathLike[str]] | None = None,
    boxes: int = 3,
    examples: Vector | None = None,
    seed: int = 0,
    **keywords: Unpack[Keywords],
) -> SweepResult:
    """Observes every input at each direction and strength, and proves radii at `boxes` of them.

    Running it again with the same `out` resumes it.
    """
    if boxes < 0 or seed < 0:
        raise InputError(None, "--boxes" if boxes < 0 else "--seed", "is negative")
    with opened("sweep", problem, keywords) as (claim, run):
        if len(claim.job["steers"]) != 1:
            raise InputError(claim.path, "steer", "a sweep varies one strength; give one [steer]")
        observed = Observed(claim)
        points = baselines.read_inputs(claim, inputs, "--inputs")
        held_out = None if examples is None else _held_out(claim, examples, floats(points))
        chosen = list(_directions(observed, directions, held_out, seed))
        axis = _strengths(claim, [] if strengths is None else list(strengths))
        eligible = _eligible(observed, floats(points))
        folder = _folder(run.out or Path(f"{claim.name}-sweep"))
        indices = np.argsort(~eligible, kind="stable")[:boxes].tolist()
        cells = [
            _Cell(i, exact_numbers(points[i]), d, s) for i in indices for d in chosen for s in axis
        ]
        with open_journal(folder / "theorems.csv", [*_CELL, *_PROVED]) as journal:
            theorems = _prove(claim, cells, journal, run)
            rates = _write_tables(folder, observed, points, chosen, axis, theorems)
            plots.plot_sweep(rates, theorems, folder / "sweep.png")
            if points.shape[1] == 2 and indices:
                vectors = {d.name: [floats(v) for v in d.vectors] for d in chosen}
                plots.plot_plane(observed, floats(points), vectors, theorems, folder / "plane.png")
    return SweepResult(folder, rates, theorems)


def _folder(folder: Path) -> Path:
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / "theorems.csv").exists()):
        raise InputError(folder, "--out", "holds something that is not a sweep; give a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _held_out(claim: Claim, source: Any, points: Floats) -> Floats:
    examples = floats(baselines.read_inputs(claim, source, "--examples"))
    evaluated = set(map(tuple, points))
    for line, example in enumerate(examples, 1):
        if tuple(example) in evaluated:
            raise InputError(
                None, "--examples", f"row {line} is also one of --inputs; keep them apart"
            )
    return examples


def _parts(entry: Any) -> list[Any]:
    """A word of the command line may list several, with commas."""
    return [*entry.split(",")] if isinstance(entry, str) else [entry]


def _short(value: float) -> Exact:
    return Exact.parse(f"{value:.6g}")


def _strengths(claim: Claim, given: list[Number]) -> list[Exact]:
    steer = claim.job["steers"][0]
    if steer["sites"][0]["kind"] == "ablate":
        if given:
            raise InputError(claim.path, "--strengths", 'has no meaning for kind = "ablate"')
        return [Exact("0")]
    low, high = map(float, steer["strength"])
    if given:
        parts = [part for entry in given for part in _parts(entry)]
        axis = [number(part, "--strengths") for part in parts]
    elif low < high:
        axis = list(map(_short, np.linspace(low, high, 5)))
    else:
        axis = [_short(factor * (low or 1)) for factor in (0.25, 0.5, 1, 1.5, 2)]
    return sorted({strength.ratio: strength for strength in axis}.values(), key=float)


def _directions(
    observed: Observed, names: Sequence[Any] | None, examples: Floats | None, seed: int
) -> Iterator[Direction]:
    """The baselines get the Euclidean length of the problem's own direction, or else 1."""
    claim, sites = observed.claim, observed.sites
    own = [
        exact_numbers(claim.blob.get(site["direction"])) for site in sites if "direction" in site
    ]
    has_baselines = len(sites) == 1 and sites[0]["kind"] == "add"
    if not names:
        names = ["given"] if own or not has_baselines else []
        names += _BASELINES[: 3 if examples is None else 4] if has_baselines else ()
    for name in dict.fromkeys(str(part) for entry in names for part in _parts(entry)):
        if name == "given":
            if not own:
                raise InputError(claim.path, "steer.direction", "is missing")
            yield Direction(name, own)
        elif name in _BASELINES:
            if not has_baselines:
                raise InputError(
                    claim.path, "steer", f"the {name} direction is for adding at one site"
                )
            vector = baselines.baseline(name, observed, examples, seed)
            length = np.linalg.norm(floats(own[0])) if own else 1
            vector *= length / (np.linalg.norm(vector) or 1)
            yield Direction(name, [[_short(round(x, 12)) for x in vector]])
        elif "." in name:
            numbers = read_vector(name, Path(), "--directions")
            widths = [value.shape[1] for value in observed.values(observed.box()[0][None])]
            for width in (widths[site["value"]] for site in sites):
                if numbers.size != width:
                    cause = f"has {numbers.size} entries, and the site has {width}"
                    raise InputError(name, "--directions", cause)
            yield Direction(name, [exact_numbers(numbers)] * len(sites))
        else:
            raise InputError(
                None, "--directions", f"`{name}`: {suggestion(name, ['given', *_BASELINES])}"
            )


def _eligible(observed: Observed, points: Floats) -> np.ndarray:
    """The inputs that meet the `before` conditions, on which steering could be selective."""
    before = observed.margins(points)
    trails = before.target <= -float(observed.claim.job["target"]["before"])
    eligible: np.ndarray = trails & (before.guards > 0).all(axis=1)
    if not eligible.any():
        cause = (
            "on none of them does the target's label trail and the guard's lead without steering"
        )
        raise InputError(None, "--inputs", cause)
    return eligible


def _prove(claim: Claim, cells: list[_Cell], journal: Journal, run: Run) -> list[Row]:
    deadline = run.started + (run.timeout or math.inf)
    jobs = run.jobs or cores()
    share = max(_SECONDS_PER_BOX, (run.timeout or 0) * jobs / max(jobs, len(cells)))
    box, steer = claim.job["box"], claim.job["steers"][0]

    def work(cell: _Cell, progress: Progress) -> Row:
        sites = [
            s | {"direction": v}
            for s, v in zip(steer["sites"], cell.direction.vectors, strict=True)
        ]
        changes = {
            "box": {
                "center": cell.center,
                "radius": box.get("radius", "0.01"),
                "clip": box.get("clip"),
            },
            "steers": [{"strength": [cell.strength] * 2, "sites": sites}],
        }
        boxed = replace(claim, job=claim.job | changes)
        asked = {
            "input": str(cell.row),
            "direction": cell.direction.name,
            "strength": cell.strength,
        }
        key = claim_key(boxed, "radius")
        if key in journal.earlier:
            return journal.earlier[key] | asked
        row = asked | dict.fromkeys([*_PROVED, "key"], "") | {"verdict": "inconclusive"}
        seconds = min(share, deadline - time.monotonic())
        if seconds < 1:
            return row
        result = decide("radius", boxed, {}, Run(timeout=seconds, jobs=1, progress=progress))
        row |= {column: getattr(result, column) or "" for column in _PROVED}
        row["witness"] = " ".join(result.witness or [])
        if seconds >= _SECONDS_PER_BOX or time.monotonic() < deadline - 1:
            row["key"] = key
            journal.append(row)
        return row

    rows = in_parallel(work, cells, jobs, run.progress)
    journal.rewrite(row for row in rows if row["key"])
    return rows


def _write_tables(
    folder: Path,
    observed: Observed,
    inputs: Numbers,
    directions: list[Direction],
    axis: list[Exact],
    theorems: list[Row],
) -> list[dict[str, Any]]:
    """Writes a row for each input, direction and strength, and gives the rates over the inputs."""
    points, job = floats(inputs), observed.claim.job
    eligible, before = _eligible(observed, points), observed.margins(points)
    drifts = [float(guard["max_drift"] or "inf") for guard in job["guards"]]
    proved = {tuple(row[column] for column in _CELL): row for row in theorems}
    rows, rates = [], []
    for direction in directions:
        for strength in axis:
            after = observed.margins(points, list(map(floats, direction.vectors)), float(strength))
            moved = abs(after.guards - before.guards)
            effects = {
                "target_effect": after.target - before.target,
                "guard_effect": moved.max(axis=1),
            }
            flips = after.target >= float(job["target"]["after"])
            kept = ((after.guards > 0) & (moved <= drifts)).all(axis=1)
            events = {"flip": flips, "guard_kept": kept, "selective": eligible & flips & kept}
            cell = {"direction": direction.name, "strength": strength}
            rates.append(
                cell
                | {"inputs": int(eligible.sum())}
                | {
                    f"observed_{k}_rate": round(v[eligible].mean().item(), 6)
                    for k, v in events.items()
                }
                | {
                    f"observed_mean_{k}": round(v[eligible].mean().item(), 6)
                    for k, v in effects.items()
                }
            )
            columns = {"eligible": eligible, **effects, **events}
            for i in range(len(points)):
                theorem = proved.get((str(i), direction.name, strength), {})
                rows.append(
                    {"input": i, **cell}
                    | {f"observed_{key}": f"{values[i]:.6g}" for key, values in columns.items()}
                    | {column: theorem.get(column) for column in _PROVED}
                )
    write_whole(folder / "sweep.csv", as_csv(list(rows[0]), rows))
    write_whole(folder / "rates.csv", as_csv(list(rates[0]), rates))
    listed = [{"direction": d.name, "vector": " ".join(v)} for d in directions for v in d.vectors]
    write_whole(folder / "directions.csv", as_csv(["direction", "vector"], listed))
    return rates
