"""DistilBERT's sentiment head with a topic probe beside it, and the activations that it reads."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from steering.lab import contrast
from steering.lab.contrast.prepared import Prepared
from steering.lab.language import Floats, LanguageModel, Recipe

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REVISION = "714eb0fa89d2f80546fda750413ed43d93601a13"
TOPICS = ("film", "food")
_PENALTIES = (100, 10, 1, 0.1)
_ROOM = 0.5
"""A box's radius is this part of the one at which, to first order, the unsteered guard would flip."""
_LARGEST_RADIUS = 0.01
"""At 0.025, so many ReLUs change sign that search does not finish in ten minutes."""
_HERE = Path(__file__).parent


def _probe(features: Floats, topics: NDArray[np.int64], penalty: float) -> tuple[Floats, Floats]:
    """Ridge regression on the one-hot topics: a weight matrix and a bias."""
    targets = np.eye(len(TOPICS))[topics]
    centred = features - features.mean(0)
    gram = centred @ centred.T + penalty * np.eye(len(centred))
    weights = np.linalg.solve(gram, targets - targets.mean(0)).T @ centred
    return weights.astype(np.float32), (targets.mean(0) - weights @ features.mean(0)).astype(
        np.float32
    )


def build(folder: Path) -> dict[str, Any]:
    """Writes `head.safetensors`, `direction.safetensors` and the test sentences' `centers.safetensors`."""
    options: dict[str, Any] = {
        "validation_fraction": 0.125,
        "test_fraction": 0.125,
        "seed": "distilbert",
    }
    contrast.prepare(
        _HERE / "sentences.jsonl",
        output_dir=folder,
        baseline_design="category-stratified",
        **options,
    )
    contrast.direction(folder, model=MODEL, revision=REVISION, layer=6)
    model = LanguageModel(Recipe(MODEL, REVISION))
    head = {
        key: tensor.numpy()
        for key, tensor in model.model.state_dict().items()
        if "classifier" in key
    }
    rows = {name: Prepared(folder).rows(name) for name in ("train", "validation", "test")}
    states = {name: model.activations([row.prompt for row in rows[name]])[:, -1] for name in rows}
    hidden = {
        name: np.maximum(
            states[name] @ head["pre_classifier.weight"].T + head["pre_classifier.bias"], 0
        )
        for name in rows
    }
    topics = {name: np.array([TOPICS.index(row.category) for row in rows[name]]) for name in rows}

    def correct(probe: tuple[Floats, Floats], name: str) -> int:
        return int(((hidden[name] @ probe[0].T + probe[1]).argmax(1) == topics[name]).sum())

    probes = {penalty: _probe(hidden["train"], topics["train"], penalty) for penalty in _PENALTIES}
    penalty = max(probes, key=lambda penalty: correct(probes[penalty], "validation"))
    head["topic.weight"], head["topic.bias"] = probes[penalty]
    save_file(head, folder / "head.safetensors")
    save_file(
        {str(index): state.copy() for index, state in enumerate(states["test"])},
        folder / "centers.safetensors",
    )

    texts = [row.prompt for row in rows["test"]]
    margins = model.margins(texts, (1, 0), {})
    logits = hidden["test"] @ head["classifier.weight"].T + head["classifier.bias"]
    # The head is the model's.
    np.testing.assert_allclose(logits[:, 1] - logits[:, 0], margins, atol=1e-3)
    paraphrases = json.loads((_HERE / "paraphrases.json").read_bytes())
    gaps = model.activations([paraphrases[text] for text in texts])[:, -1] - states["test"]
    guards = (hidden["test"] @ head["topic.weight"].T + head["topic.bias"]) @ [-1, 1]
    gradients = (
        (hidden["test"] > 0) * ([-1, 1] @ head["topic.weight"]) @ head["pre_classifier.weight"]
    )
    radii = np.minimum(_ROOM * abs(guards) / abs(gradients).sum(1), _LARGEST_RADIUS)
    return {
        "recipe": asdict(model.recipe),
        "probe": {"penalty": penalty}
        | {name: [correct(probes[penalty], name), len(rows[name])] for name in rows},
        "sentences": [
            {
                "text": text,
                "sentiment": int(margin > 0),
                "topic": int(guard > 0),
                "radius": f"{radius:.2g}",
                "paraphrase_max": float(abs(gap).max()),
                "paraphrase_length": float(np.linalg.norm(gap)),
            }
            for text, margin, guard, radius, gap in zip(
                texts, margins, guards, radii, gaps, strict=True
            )
        ],
    }
