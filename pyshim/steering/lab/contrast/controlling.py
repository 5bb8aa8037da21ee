"""Runs every control on a prepared contrast set, with the model that its direction froze."""

from __future__ import annotations

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from steering.errors import InputError
from steering.files import replacing
from steering.lab.contrast import confounds
from steering.lab.contrast.directions import DEFAULT_NAME, read_record
from steering.lab.contrast.prepared import Prepared, make_folder
from steering.lab.contrast.rows import LABELS, Row, normalised
from steering.lab.contrast.sample import Floats, Sample

if TYPE_CHECKING:
    from steering.lab.language import LanguageModel


def controls(
    folder: str | PathLike[str],
    *,
    direction: str | PathLike[str] | None = None,
    output_dir: str | PathLike[str] | None = None,
    layer: int | None = None,
    answers: Sequence[str] | None = None,
    compare: str | PathLike[str] | None = None,
    split: Literal["validation", "test"] = "validation",
    max_prompts: int = 500,
    seed: int = 0,
) -> dict[str, Any]:
    """Looks for confounds in a direction; writes `controls.json` and `controls.png`, and gives the first.

    `answers` are the outputs that mean bad and good. `compare` is a set prepared to another design.
    """
    if max_prompts < 2 or seed < 0:
        raise InputError(None, "--max-prompts" if seed >= 0 else "--seed", "is too small")
    prepared = Prepared(folder)
    path = Path(direction or prepared.folder / DEFAULT_NAME)
    if not path.exists():
        raise InputError(path, "--direction", "is missing; run `steering contrast direction` first")
    record = read_record(path)
    if record["train_sha256"] != prepared.hashes["train.jsonl"]:
        raise InputError(path, "--direction", "was made from another training split; make it again")
    train, held = (_first(prepared.rows(name), max_prompts) for name in ("train", split))
    others = {} if compare is None else _other_design(Prepared(compare), held, max_prompts)
    out = Path(output_dir or prepared.folder)
    make_folder(out)
    from steering.lab.contrast.picture import plot_controls
    from steering.lab.language import LanguageModel, Recipe

    model = LanguageModel(Recipe(**record["recipe"]))
    if layer is None:
        layers = [int(name.removeprefix("layer_")) for name in record["norms"]]
        layer = layers[(len(layers) - 1) // 2]
    report = {"format": 1, "status": "observed", "recipe": record["recipe"], "split": split}
    sets = {prepared.design: train, **others}
    report |= examine(model, sets, held, model.require_layer(layer), answers, seed)
    with replacing(out / "controls.json") as figures, replacing(out / "controls.png") as picture:
        figures.write_text(json.dumps(report, indent=1) + "\n")
        plot_controls(report).savefig(picture, dpi=120)
    return report | {"files": [str(out / "controls.json"), str(out / "controls.png")]}


def _first(rows: list[Row], limit: int) -> list[Row]:
    """At most so many rows of each label. A split's order is already random."""
    places = [[i for i, row in enumerate(rows) if row.label == label][:limit] for label in LABELS]
    return [rows[place] for place in sorted(places[0] + places[1])]


def _other_design(other: Prepared, held: list[Row], limit: int) -> dict[str, list[Row]]:
    """Another set's training rows, less any that would give the held-out prompts away."""
    prompts, groups = (
        {normalised(row.prompt) for row in held},
        {row.group_id for row in held} - {""},
    )
    rows = [
        row
        for row in other.rows("train")
        if normalised(row.prompt) not in prompts and row.group_id not in groups
    ]
    if len({row.label for row in rows}) < 2:
        raise InputError(
            other.folder, "--compare", "lacks a label, once held-out prompts are left out"
        )
    return {f"{other.design} (compared)": _first(rows, limit)}


def _outputs(model: LanguageModel, train: Sample, answers: Sequence[str] | None) -> tuple[int, int]:
    """The outputs that mean bad and good: by default, those that each pool favours most."""
    if answers is None:
        bad, good = ([row.prompt for row in train.rows if row.label == label] for label in LABELS)
        gains = model.mean_probabilities(bad) - model.mean_probabilities(good)
        first, second = int(gains.argmax()), int(gains.argmin())
    else:
        first, second = map(model.output_index, answers)
    if first == second:
        raise InputError(
            None, "--answers", "name two classes, or two texts whose first tokens differ"
        )
    return first, second


def examine(
    model: LanguageModel,
    sets: dict[str, list[Row]],
    held_rows: list[Row],
    layer: int,
    answers: Sequence[str] | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """The controls on the first of the training sets; any others are designs to compare it with."""

    def sample(rows: list[Row]) -> Sample:
        return Sample(rows, model.activations([row.prompt for row in rows]), layer)

    (design, rows), *others = sets.items()
    train, held = sample(rows), sample(held_rows)
    outputs = _outputs(model, train, answers)
    unsteered = model.margins(held.texts, outputs, {})

    def effect(direction: Floats) -> Floats:
        moved = np.empty_like(unsteered)
        for pool, sign in ((held.bad, -1), (~held.bad, 1)):
            texts = [held.texts[place] for place in np.flatnonzero(pool)]
            moved[pool] = sign * (
                model.margins(texts, outputs, {layer: sign * direction}) - unsteered[pool]
            )
        return moved

    directions = {design: train.direction} | {name: sample(rows).direction for name, rows in others}
    categories = train.field("category")
    if len(set(categories)) > 1 and (balanced := train.within(categories)[0]) is not None:
        directions["within categories"] = balanced
    # The next tokens that a pool merely favours are no answers to label by.
    own_answers = model.margins(train.texts, outputs, {}) if answers or model.classifier else None
    random = np.random.default_rng(seed)
    return {
        "layer": layer,
        "answers": [model.output_name(output) for output in outputs],
        "prompts": {"train": len(train.rows), "held_out": len(held.rows)},
        "controls": {
            "lengths": confounds.lengths(train, list(map(model.token_count, train.texts))),
            "templates": confounds.templates(train),
            "sources": confounds.sources(train),
            "relabelling": confounds.relabelling(train, own_answers),
            "bootstrap": confounds.bootstrap(train, held, random),
            "shuffled_labels": confounds.shuffled_labels(train, held, effect, random),
            "designs": confounds.designs(directions, held, effect, random),
        },
    }
