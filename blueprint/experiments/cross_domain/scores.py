"""The measures applied to a run's answers, and α_max with its bootstrap draws."""

from __future__ import annotations

import gzip
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import measures
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
DRAWS = 2000


def alpha_max(alphas: Floats, shares: Floats) -> Floats:
    """Where each row of shares first falls below the stable part of its first entry, interpolated.

    A row that never does gives the last α.
    """
    excess = shares - measures.STABLE_SHARE * shares[:, :1]
    rows, first = np.arange(len(excess)), (excess < 0).argmax(1)
    above, below = excess[rows, first - 1], excess[rows, first]
    part = above / np.where(first > 0, above - below, 1)
    return np.where(first > 0, alphas[first - 1] + part * np.diff(alphas)[first - 1], alphas[-1])


@dataclass
class Scored:
    """An arm's answers, with a row for each α from 0 and a column for each prompt."""

    setting: str
    direction: str
    rotates: bool
    centre: int
    alphas: Floats
    answers: list[list[dict[str, Any]]]
    terms: list[list[str]]
    kappas: Floats
    path_curvatures: Floats
    cpu_seconds: float
    weights: Floats
    """Of the prompts: equal in the first row, and then bootstrap draws that a setting's arms share."""

    def each(self, key: str) -> NDArray[Any]:
        """One field of every answer. Unsteered, both perplexities are the same."""
        return np.array([[a.get(key, a["own_perplexity"]) for a in row] for row in self.answers])

    @cached_property
    def coherent(self) -> NDArray[np.bool_]:
        return np.array([[measures.coherent(a["text"]) for a in row] for row in self.answers])

    @cached_property
    def on_topic(self) -> NDArray[np.bool_]:
        return np.array(
            [list(map(measures.on_topic, row, self.terms)) for row in self.each("text")]
        )

    @property
    def sound(self) -> NDArray[np.bool_]:
        return self.coherent & self.on_topic

    @cached_property
    def style(self) -> Floats:
        """The markers of the setting's own style."""
        name = measures.OWN_STYLE[self.setting]
        return np.array([[measures.style(a["text"], name) for a in row] for row in self.answers])

    @cached_property
    def alpha_max(self) -> Floats:
        """The estimate, and then its bootstrap draws."""
        return alpha_max(self.alphas, self.weights @ self.sound.T)


def load(path: Path) -> dict[str, Scored]:
    """A run's arms, by name."""
    records = json.loads(gzip.decompress(path.read_bytes()))
    prompts = json.loads(Path(__file__).with_name("texts.json").read_bytes())["prompts"]
    size = records["design"]["size"]
    count, random = size["prompts"], np.random.default_rng(0)
    weights = {
        setting: np.vstack([np.ones(count), random.multinomial(count, [1 / count] * count, DRAWS)])
        / count
        for setting in size["settings"]
    }
    arms = {}
    for name, record in records.items():
        if "arm" in record:
            setting = record["arm"]["setting"]
            answers = records[setting]["answers"] + record["answers"]
            arms[name] = Scored(
                **record["arm"],
                alphas=np.array([0, *size["alphas"]]),
                answers=[answers[start : start + count] for start in range(0, len(answers), count)],
                terms=[prompt["terms"] for prompt in prompts[setting][:count]],
                kappas=np.array(record["kappas"]),
                path_curvatures=np.array(records[setting]["path_curvatures"]),
                cpu_seconds=record["cpu_seconds"],
                weights=weights[setting],
            )
    return arms
