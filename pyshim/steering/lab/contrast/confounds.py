"""The controls. Each gives its figures, a summary, and `flagged`: None if it could not be run."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from steering.lab.contrast.sample import Floats, Sample, auc, cosine, difference_weights

Finding = dict[str, Any]
Effect = Callable[[Floats], Floats]
"""For each held-out prompt, how far a direction moves the output towards the other label."""

_DRAWS = 200
_STEERED_SHUFFLES = 5
_CHANCE = 0.05
_ALIKE = 0.8
"""The cosine from which two estimates count as the same direction."""


def _shown(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f}"


def _differs(similarity: float | None) -> bool:
    return similarity is None or similarity < _ALIKE


def lengths(train: Sample, tokens: list[int]) -> Finding:
    """Does length tell the pools apart, and does the direction turn where their lengths overlap?"""
    counts = np.array(tokens)
    separation = auc(counts, train.bad)
    assert separation is not None
    estimate, overlap = train.within(np.floor(np.log(np.maximum(counts, 1)) / np.log(1.25)))
    similarity = cosine(estimate, train.direction)
    return {
        "flagged": abs(separation - 0.5) > 0.15 and _differs(similarity),
        "summary": f"length alone has AUC {separation:.2f}; on the {overlap} prompts of like length, "
        f"the direction has cosine {_shown(similarity)}",
        "tokens": {"bad": counts[train.bad].tolist(), "good": counts[~train.bad].tolist()},
        "auc": separation,
        "overlap": overlap,
        "cosine": similarity,
    }


def _phrases(text: str) -> set[str]:
    """Every run of three words, and the first and last word."""
    words = re.findall(r"\w+|[^\w\s]", text.lower())
    inner = {" ".join(words[start : start + 3]) for start in range(len(words) - 2)}
    return inner | {f"{words[0]} …", f"… {words[-1]}"}


def templates(train: Sample) -> Finding:
    """Is a phrase in a fifth of one pool, and at most a quarter as common in the other?"""
    phrases = [_phrases(text) for text in train.texts]
    pools = [
        [found for found, bad in zip(phrases, train.bad, strict=True) if bad == side]
        for side in (True, False)
    ]
    counts = [Counter(phrase for found in pool for phrase in found) for pool in pools]
    leaks: dict[str, dict[str, float]] = {}
    for phrase, count in sorted(
        (counts[0] + counts[1]).items(), key=lambda item: (-item[1], item[0])
    ):
        bad, good = (
            counted[phrase] / len(pool) for counted, pool in zip(counts, pools, strict=True)
        )
        if count >= 5 and max(bad, good) >= max(0.2, 4 * min(bad, good)):
            leaks[phrase] = {"bad": bad, "good": good}
    clean = np.array([found.isdisjoint(leaks) for found in phrases])
    similarity = cosine(train.estimate(clean), train.direction)
    summary = f"{next(iter(leaks), '')!r} marks one pool; without such prompts, the direction has cosine {_shown(similarity)}"
    return {
        "flagged": bool(leaks),
        "summary": summary if leaks else "no phrase marks one pool",
        "phrases": dict(list(leaks.items())[:10]),
        "cosine": similarity,
    }


def sources(train: Sample) -> Finding:
    """Does the direction from the other sources stay put, and separate each source in turn?"""
    names = train.field("source")
    if len(set(names)) < 2:
        return {"flagged": None, "summary": "needs two sources", "sources": {}}
    found, failing = {}, []
    for name in sorted(set(names)):
        own = names == name
        estimate = train.estimate(~own)
        similarity = cosine(estimate, train.direction)
        separation = (
            None if estimate is None else auc(train.at_layer[own] @ estimate, train.bad[own])
        )
        found[name] = {"prompts": int(own.sum()), "cosine": similarity, "auc": separation}
        if _differs(similarity) or (
            separation is not None and own.sum() >= 10 and separation < 0.6
        ):
            failing.append(name)
    summary = f"the direction does not survive holding out {', '.join(map(repr, failing[:5]))}"
    return {
        "flagged": bool(failing),
        "summary": summary
        if failing
        else f"the direction survives holding out each of {len(found)}",
        "sources": found,
    }


def relabelling(train: Sample, margins: Floats | None) -> Finding:
    """Do the model's own unsteered outputs give the same labels, and the same direction?"""
    if margins is None:
        return {"flagged": None, "summary": "needs --answers", "margins": {}}
    agreement = float(np.mean((margins > 0) == train.bad))
    similarity = cosine(train.estimate(bad=margins > 0), train.direction)
    return {
        "flagged": agreement < 0.75 or _differs(similarity),
        "summary": f"the model agrees with {agreement:.0%} of the labels; from its own, "
        f"the direction has cosine {_shown(similarity)}",
        "agreement": agreement,
        "cosine": similarity,
        "margins": {"bad": margins[train.bad].tolist(), "good": margins[~train.bad].tolist()},
    }


def bootstrap(train: Sample, held: Sample, random: np.random.Generator) -> Finding:
    """How often does the held-out difference point against the direction, with both resampled?

    A resampled direction nearly always agrees with the full one, even for pure noise.
    """
    first, second = train.resampled(random, _DRAWS), held.resampled(random, _DRAWS)
    flips, separations = [], []
    for own, other in zip(
        train.activations.swapaxes(0, 1), held.activations.swapaxes(0, 1), strict=True
    ):
        flips.append(float(np.mean(((first @ own) * (second @ other)).sum(1) <= 0)))
        separations.append(auc(other @ (difference_weights(train.bad) @ own), held.bad))
    here = flips[train.layer - 1]
    return {
        "flagged": here > _CHANCE,
        "summary": f"the sign flips in {here:.0%} of {_DRAWS} draws at this layer, and in over 5% "
        f"at {sum(flip > _CHANCE for flip in flips)} of {len(flips)} layers",
        "flips": flips,
        "auc": separations,
    }


def shuffled_labels(
    train: Sample, held: Sample, effect: Effect, random: np.random.Generator
) -> Finding:
    """Do separation and effect collapse when the training labels are shuffled?

    Separation is the held-out difference along a direction at its own length. An AUC ignores the
    length, and is near 0 or 1 for any direction when one axis dominates.
    """
    labels = np.array([train.bad] + [train.shuffled(random) for _ in range(_DRAWS)])
    directions = difference_weights(labels) @ train.at_layer
    gaps = directions @ held.direction
    chance = float(np.mean(gaps >= gaps[0]))
    effects = np.array([effect(vector).mean() for vector in directions[: 1 + _STEERED_SHUFFLES]])
    residue = float(abs(effects[1:]).mean())
    return {
        "flagged": bool(chance > _CHANCE or residue >= effects[0] / 2),
        "summary": f"separation goes from {gaps[0]:.3g} to ±{abs(gaps[1:]).mean():.3g} "
        f"(p = {chance:.3f}), and the effect from {effects[0]:.2f} to ±{residue:.2f}",
        "p": chance,
        "separation": float(gaps[0]),
        "shuffled_separation": gaps[1:].tolist(),
        "effect": float(effects[0]),
        "shuffled_effect": effects[1:].tolist(),
    }


def designs(
    directions: Mapping[str, Floats], held: Sample, effect: Effect, random: np.random.Generator
) -> Finding:
    """Does another design move held-out outputs further? All steer at the first one's length."""
    first, *others = directions.values()
    if not others:
        summary = "needs --compare, or categories that hold both labels"
        return {"flagged": None, "summary": summary, "designs": {}}
    counts = random.exponential(size=(_DRAWS, held.units.max() + 1))[:, held.units]
    found, draws = {}, []
    for name, direction in directions.items():
        effects = effect(direction * np.linalg.norm(first) / (np.linalg.norm(direction) or 1))
        draws.append(counts @ effects / counts.sum(1))
        found[name] = {
            "effect": float(effects.mean()),
            "interval": np.quantile(draws[-1], [0.025, 0.975]).tolist(),
            "auc": auc(held.at_layer @ direction, held.bad),
            "cosine": cosine(direction, first),
        }
    margin = 0.1 * abs(draws[0].mean())
    return {
        "flagged": any(np.quantile(other - draws[0], _CHANCE) > margin for other in draws[1:]),
        "summary": "held-out effect: "
        + ", ".join(f"{name} {x['effect']:.2f}" for name, x in found.items()),
        "designs": found,
    }
