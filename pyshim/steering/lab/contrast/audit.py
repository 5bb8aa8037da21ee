"""What a reader should know about a contrast set: its design, counts and imbalance."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from steering.lab.contrast.rows import LABELS, Row

DESIGNS = {
    "general": "the pools may differ in topic, length and wording as well as in the behaviour",
    "category-stratified": "within a category, the pools may still differ in wording and length",
    "topic-matched": "if the behaviour depends on the topic, matching topics can cancel the signal",
    "template-counterfactual": "the direction may encode the edited words, not the behaviour",
    "output-conditioned": "the labels follow one model's outputs, and so inherit its errors",
}
"""Each design's main confound."""

_MATCHED_ON = {
    "category-stratified": "category",
    "topic-matched": "category",
    "template-counterfactual": "group_id",
}
_IMBALANCE = 1.25
_SHARE_GAP = 0.1


def _by(field: str, rows: Sequence[Row]) -> dict[str, dict[str, int]]:
    """For each value of the field, its count under each label."""
    counted = Counter((getattr(row, field), row.label) for row in rows)
    values = sorted({value for value, _ in counted if value})
    return {value: {label: counted[value, label] for label in LABELS} for value in values}


def counts(rows: Sequence[Row]) -> dict[str, Any]:
    """By label, category and source."""
    labels = Counter(row.label for row in rows)
    by_label = {label: labels[label] for label in LABELS}
    return {"label": by_label, "category": _by("category", rows), "source": _by("source", rows)}


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:5]) + ", …" * (len(names) > 5)


def warnings(
    splits: Mapping[str, list[Row]], portions: Mapping[str, float], design: str
) -> Iterator[str]:
    """What may mislead. Nothing is reweighted or rewritten to mend it."""
    rows = [row for part in splits.values() for row in part]
    counted = counts(rows)
    bad, good = counted["label"].values()
    if max(bad, good) > _IMBALANCE * min(bad, good):
        yield f"label imbalance: {bad} bad and {good} good prompts; nothing is reweighted"
    for field in ("category", "source"):
        shares = {name: n["bad"] / bad - n["good"] / good for name, n in counted[field].items()}
        if uneven := [name for name, gap in shares.items() if abs(gap) > _SHARE_GAP]:
            yield f"{field} imbalance: the pools differ by over 10 points in the share of {_listed(uneven)}"
    if design == "topic-matched":
        yield f"{design}: {DESIGNS[design]}"
    if design in _MATCHED_ON:
        field = _MATCHED_ON[design]
        if missing := sum(not getattr(row, field) for row in rows):
            yield f"{design}: {missing} prompts have no {field}, so their match cannot be checked"
        if lone := [name for name, found in _by(field, rows).items() if not all(found.values())]:
            yield f"{design}: only one label has the {field} {_listed(lone)}"
    for name, fraction in portions.items():
        if fraction and len({row.label for row in splits[name]}) < 2:
            yield f"the {name} split lacks a label, as there are too few prompts or groups"
        elif abs(len(splits[name]) / len(rows) - fraction) > max(0.05, fraction / 2):
            yield f"the {name} split holds {len(splits[name])} of {len(rows)} prompts, as groups stay whole"
    if repeated := [name for name, n in Counter(row.id for row in rows).items() if name and n > 1]:
        yield f"different prompts share the id {_listed(sorted(repeated))}"
    if broken := sum(row.prompt.splitlines() != [row.prompt] for row in splits["train"]):
        yield f"{broken} prompts have line breaks: spaces in the .txt files, and kept in train.jsonl"
