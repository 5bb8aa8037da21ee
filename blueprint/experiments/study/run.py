"""Runs the study, and rewrites results/. Seeds, weights and inputs are fixed."""

import json
import os
import platform
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from study_plan import DIRECTIONS, FOLDER, METHODS, NETWORKS, RESULTS

import steering
from steering.journal import as_csv
from steering.keywords import load_problem
from steering.lab.baselines import baseline, gradients
from steering.lab.observed import Floats, Observed

BOXES = 16
RADII = [step / 50 for step in range(1, 26)]
SAMPLES = 10_000
SECONDS = 120


def trade_off(name: str, results: Path) -> None:
    with TemporaryDirectory() as folder:
        steering.sweep(
            FOLDER / name / "problem.toml",
            inputs=FOLDER / name / "inputs.csv",
            examples=FOLDER / name / "examples.csv",
            directions=DIRECTIONS,
            strengths=NETWORKS[name],
            boxes=2,
            timeout=15 * SECONDS,
            out=folder,
            progress=print,
        )
        for table in ("rates.csv", "theorems.csv", "directions.csv"):
            shutil.copy(Path(folder, table), results)


def reflection(observed: Observed, center: Floats) -> Floats:
    """The shortest guard-preserving shift that negates the target's margin, if no ReLU switches."""
    part = baseline("guard-preserving", observed, None, 0)
    rise = -2 * observed.margins(center[None]).target[0]
    return (rise * part / (gradients(observed)[0] @ part)).round(4)


def first_failure(observed: Observed, shift: Floats, points: Floats) -> int | None:
    """How many of the points it takes to see a condition fail."""
    target = observed.claim.job["target"]
    before, after = observed.margins(points), observed.margins(points, [shift], 1)
    flips = (before.target <= -float(target["before"])) & (after.target >= float(target["after"]))
    failures = np.flatnonzero(~flips | (np.hstack([before.guards, after.guards]) <= 0).any(axis=1))
    return int(failures[0]) + 1 if failures.size else None


def around_inputs(name: str) -> Iterator[dict[str, Any]]:
    """For each input: the radius by each method, and what sampling sees at each of `RADII`."""
    problem = FOLDER / name / "problem.toml"
    centers = np.loadtxt(FOLDER / name / "inputs.csv", delimiter=",")[:BOXES]
    for index, center in enumerate(centers):
        with load_problem(problem, {"center": center.tolist()}, "sweep") as claim:
            observed = Observed(claim)
        shift = reflection(observed, center)
        steer = {"center": center.tolist(), "direction": shift.tolist(), "strength": 1}
        found = {m: steering.radius(problem, method=m, timeout=SECONDS, **steer) for m in METHODS}
        row: dict[str, Any] = {method: result.certified_radius for method, result in found.items()}
        row |= {"refuted": found["branch"].refuted_radius, "condition": found["branch"].condition}
        print(f"{name} {index + 1}/{len(centers)}: {row}", flush=True)
        cube = np.random.default_rng(index).uniform(-1, 1, (SAMPLES, center.size))
        seen = {
            f"first_failure_{r}": first_failure(observed, shift, center + r * cube) for r in RADII
        }
        yield {"input": index, **row, **seen}


def main() -> None:
    # Builds the engine, untimed.
    steering.certify(FOLDER / "controlled/problem.toml", progress=print)
    start = os.times()
    started = time.monotonic()
    with TemporaryDirectory() as folder:
        for name in NETWORKS:
            results = Path(folder, name)
            results.mkdir()
            trade_off(name, results)
            rows = list(around_inputs(name))
            (results / "radii.csv").write_text(as_csv(list(rows[0]), rows), encoding="utf-8")
        shutil.copytree(folder, RESULTS, dirs_exist_ok=True)
    run = {
        "wall_seconds": round(time.monotonic() - started),
        "cpu_seconds": round(sum(os.times()[:4]) - sum(start[:4])),
        "machine": f"{os.cpu_count()} {platform.machine()} cores",
    }
    (RESULTS / "run.json").write_text(json.dumps(run, indent=2) + "\n", encoding="utf-8")
    print(run)


if __name__ == "__main__":
    main()
