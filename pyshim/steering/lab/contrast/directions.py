"""The mean difference between the two pools' activations, as a file that freezes how it was made."""

from __future__ import annotations

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy

from steering.errors import InputError
from steering.files import replacing, require_place
from steering.lab.contrast.prepared import Prepared
from steering.lab.contrast.sample import difference_weights
from steering.readers.arrays import blaming

DEFAULT_NAME = "direction.safetensors"
_FORMAT = 1


def direction(
    folder: str | PathLike[str],
    *,
    model: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    layer: int | None = None,
    revision: str | None = None,
    token: Literal["last", "first", "mean"] | None = None,
    chat: bool | None = None,
    max_tokens: int = 256,
    dtype: Literal["float32", "bfloat16"] = "float32",
) -> dict[str, Any]:
    """Writes mean(bad) − mean(good) over the training split, as `layer_1`, `layer_2`, … or one `layer`.

    `model` is a Hugging Face name or folder. Gives the record that is stored in the file.
    """
    prepared = Prepared(folder)
    rows = prepared.rows("train")
    path = Path(output or prepared.folder / DEFAULT_NAME)
    require_place(path, "--output")
    if path.suffix != ".safetensors":
        raise InputError(path, "--output", "give the name of a .safetensors file")
    if path.exists():
        read_record(path)  # only a direction is ever replaced
    if max_tokens < 1:
        raise InputError(None, "--max-tokens", "must be at least 1")
    from steering.lab.language import LanguageModel, Recipe

    loaded = LanguageModel(Recipe(str(model), revision, token, chat, max_tokens, dtype))
    layers = range(1, len(loaded.blocks) + 1) if layer is None else [loaded.require_layer(layer)]
    texts = [row.prompt for row in rows]
    weights = difference_weights(np.array([row.label == "bad" for row in rows]))
    total = np.zeros(())
    for places, activations in loaded.activation_batches(texts):
        total = total + np.tensordot(weights[places], activations, 1)
    vectors = {f"layer_{k}": total[k - 1].astype(np.float32) for k in layers}
    record = {
        "format": _FORMAT,
        "status": "observed",
        "estimator": "mean(bad) - mean(good)",
        "recipe": asdict(loaded.recipe),
        "train_sha256": prepared.hashes["train.jsonl"],
        "prompts": len(rows),
        "truncated": sum(loaded.token_count(text) > loaded.recipe.max_tokens for text in texts),
        "norms": {name: float(np.linalg.norm(vector)) for name, vector in vectors.items()},
    }
    with replacing(path) as new:
        new.write_bytes(safetensors.numpy.save(vectors, {"steering": json.dumps(record)}))
    return record | {"file": str(path)}


def read_record(path: Path) -> dict[str, Any]:
    """How the direction in a file was made."""
    try:
        with blaming(path), safetensors.safe_open(path, "numpy") as file:
            record: dict[str, Any] = json.loads(file.metadata()["steering"])
    except (safetensors.SafetensorError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(path, None, "was not written by `steering contrast direction`") from error
    if record["format"] > _FORMAT:
        raise InputError(path, "format", "is from a later release; upgrade steering")
    return record
