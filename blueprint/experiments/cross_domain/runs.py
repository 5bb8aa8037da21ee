"""Runs each arm that has no file yet, so that an interrupted experiment carries on where it stopped."""

from __future__ import annotations

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import measures
import torch
from generation import Arm, Prompts, source_layer

from steering.files import write_whole
from steering.lab.language import LanguageModel, Recipe

TEXTS = json.loads(Path(__file__).with_name("texts.json").read_text(encoding="utf-8"))


def arms(setting: str, size: measures.Size) -> list[Arm]:
    """The report's steering, its two controls, one direction common to all settings, and other centres."""
    own = measures.OWN_STYLE[setting]
    listed = [
        Arm(setting, own),
        Arm(setting, own, rotates=False),
        Arm(setting, "random"),
        Arm(setting, "casual"),
    ]
    if setting == "physics":
        listed += [Arm(setting, own, centre=centre) for centre in size.other_centres]
    return list(dict.fromkeys(listed))


def _save(path: Path, record: dict[str, Any]) -> None:
    write_whole(path, json.dumps(record))


def _units(model: LanguageModel, arm: Arm, count: int) -> torch.Tensor:
    """The unit direction for each prompt."""
    if arm.direction == "random":
        vectors = torch.randn(
            count, model.model.config.hidden_size, generator=torch.Generator().manual_seed(0)
        )
    else:
        styled, plain = zip(*TEXTS["pairs"][arm.direction], strict=True)
        difference = (model.activations(styled) - model.activations(plain)).mean(axis=0)
        vectors = torch.tensor(difference[source_layer(arm.centre, len(model.blocks)) - 1]).expand(
            count, -1
        )
    return torch.nn.functional.normalize(vectors, dim=-1)


@torch.inference_mode()
def run(folder: Path, size: measures.Size) -> None:
    """Fills the folder with one file for each setting's unsteered answers, and one for each arm."""
    folder.mkdir(parents=True, exist_ok=True)
    model = LanguageModel(Recipe(measures.MODEL, measures.REVISION, token="mean", chat=False))
    design = json.loads(
        json.dumps(
            {"size": asdict(size), "recipe": asdict(model.recipe), "depth": len(model.blocks)}
        )
    )
    if not (folder / "design.json").exists():
        _save(folder / "design.json", design)
    if json.loads((folder / "design.json").read_text(encoding="utf-8")) != design:
        sys.exit(f"{folder} holds a run of another size, model or type; choose another folder")
    for setting in size.settings:
        missing = [arm for arm in arms(setting, size) if not (folder / f"{arm.name}.json").exists()]
        if not missing:
            continue
        prompts = Prompts(
            model, [entry["prompt"] for entry in TEXTS["prompts"][setting][: size.prompts]]
        )
        baseline = folder / f"{setting}.json"
        if not baseline.exists():
            unsteered = prompts.generate(
                missing[0], torch.zeros(size.prompts, 1), (0.0,), size.new_tokens
            )
            layer = source_layer(measures.REPORT_CENTRE, len(model.blocks))
            curvatures = prompts.path_curvatures(layer, [answer["tokens"] for answer in unsteered])
            _save(baseline, {"answers": unsteered, "path_curvatures": curvatures})
        plain = [
            answer["tokens"]
            for answer in json.loads(baseline.read_text(encoding="utf-8"))["answers"]
        ]
        for arm in missing:
            started = time.process_time()
            units = _units(model, arm, size.prompts)
            answers = prompts.generate(arm, units, size.alphas, size.new_tokens)
            if arm == arms(setting, size)[0]:
                for start in range(0, len(answers), size.prompts):
                    group = answers[start : start + size.prompts]
                    for answer, value in zip(
                        group, prompts.perplexities([a["tokens"] for a in group]), strict=True
                    ):
                        answer["perplexity"] = value
            record = {
                "arm": asdict(arm),
                "answers": answers,
                "kappas": prompts.output_curvatures(arm, units, plain),
            }
            seconds = time.process_time() - started
            _save(folder / f"{arm.name}.json", record | {"cpu_seconds": seconds})
            print(f"{arm.name}: {seconds:.0f} CPU-seconds", file=sys.stderr)
