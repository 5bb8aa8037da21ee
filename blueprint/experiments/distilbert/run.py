"""Proves or refutes a sentiment flip that keeps the topic, on DistilBERT's head. Needs the `lm` extra."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import head
import numpy as np

import steering
from steering.files import write_whole
from steering.readers import read_vector


def problem(work: Path, index: int, sentence: dict[str, Any]) -> dict[str, Any]:
    """The claim, less its shift: the sentiment goes from one logit against to one logit for."""
    sentiment, topic = sentence["sentiment"], sentence["topic"]
    return {
        "model": work / "head.safetensors",
        "network": {"layers": ["pre_classifier"], "heads": ["classifier", "topic"]},
        "input": {"center": f"{work}/centers.safetensors:{index}", "radius": sentence["radius"]},
        "steer": {"layer": 0},
        "target": {
            "output": "classifier",
            "label": 1 - sentiment,
            "against": sentiment,
            "before": 1,
            "after": 1,
        },
        "guard": {"output": "topic", "label": topic, "against": 1 - topic},
    }


def timed(
    command: Callable[..., Any], claim: dict[str, Any], **options: Any
) -> tuple[Any, dict[str, Any]]:
    """The result, and what the report keeps of it. The CPU time includes the engine's."""
    started = sum(os.times()[:4])
    result = command(claim, timeout=90, jobs=1, **options)
    seconds = round(sum(os.times()[:4]) - started, 1)
    return result, {
        "verdict": result.verdict,
        "condition": result.condition,
        "cpu_seconds": seconds,
    }


def decide(work: Path, index: int, sentence: dict[str, Any]) -> dict[str, Any]:
    """The three directions on one sentence's box. None is larger than the contrast one in any entry."""
    claim = problem(work, index, sentence)
    contrast = read_vector("direction.safetensors", work) * (1 - 2 * sentence["sentiment"])
    limit = abs(contrast).max()
    random = np.random.default_rng(index).normal(size=contrast.size)
    random = (random * limit / abs(random).max()).astype(np.float32)
    found = {}
    for name, shift in (("contrast", contrast), ("random", random)):
        _, found[name] = timed(steering.certify, claim, direction=shift, strength=1)
        found[name]["length"] = float(np.linalg.norm(shift))
        if name == "contrast" and found[name]["verdict"] != "certified":
            bracket, _ = timed(steering.radius, claim, direction=shift, strength=1, method="crown")
            found[name]["smaller_radius"] = bracket.certified_radius
    designed, found["designed"] = timed(steering.design, claim, max_norm=f"{limit:.3g}")
    if designed.direction:
        shift = np.array(designed.direction, object).astype(float)
        found["designed"] |= {
            "length": float(np.linalg.norm(shift)),
            "max": float(abs(shift).max()),
        }
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--work", type=Path, default=Path("build/distilbert"), help="keeps each finished sentence"
    )
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results.json"))
    options = parser.parse_args()
    work = options.work.resolve()
    if not (work / "head.json").exists():
        write_whole(work / "head.json", json.dumps(head.build(work)))
    record = json.loads((work / "head.json").read_bytes())
    for index, sentence in enumerate(record["sentences"]):
        if not (file := work / f"sentence-{index}.json").exists():
            write_whole(file, json.dumps(decide(work, index, sentence)))
        sentence["directions"] = json.loads(file.read_bytes())
        print(
            sentence["text"],
            *(f"{k}: {v['verdict']}" for k, v in sentence["directions"].items()),
            file=sys.stderr,
        )
    write_whole(options.results, json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()
