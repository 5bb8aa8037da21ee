"""Splits a contrast set by its seed and content alone."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping

from steering.lab.contrast.rows import Row

Unit = list[Row]
"""Rows that stay in one split."""


def units(copies: Mapping[str, list[Row]], seed: str) -> list[Unit]:
    """One row for each normalised prompt, gathered by group, in an order that the seed fixes.

    Groups that share a prompt become one.
    """
    parents: dict[str, str] = {}

    def root(group: str) -> str:
        while parents.setdefault(group, group) != group:
            parents[group] = parents[parents[group]]
            group = parents[group]
        return group

    for rows in copies.values():
        roots = {root(row.group_id) for row in rows if row.group_id}
        parents.update(dict.fromkeys(roots, min(roots, default="")))
    gathered = defaultdict(list)
    for prompt, rows in copies.items():
        row = min(rows, key=lambda row: (not row.group_id, row))
        gathered[f"group {root(row.group_id)}" if row.group_id else f"prompt {prompt}"].append(row)
    order = sorted(gathered, key=lambda key: hashlib.sha256(ascii((seed, key)).encode()).digest())
    return [sorted(gathered[key]) for key in order]


def split(
    ordered: list[Unit], portions: Mapping[str, float], *, by_category: bool
) -> dict[str, list[Row]]:
    """Each held-out split in turn takes its share of each label; `train` is what is left."""
    pools: dict[frozenset[str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, unit in enumerate(ordered):
        pools[frozenset(row.label for row in unit)][unit[0].category * by_category].append(index)
    sizes = [len(unit) for unit in ordered]
    taken: dict[int, str] = {}
    for pool in pools.values():
        strata = [pool[category] for category in sorted(pool)]
        for name, fraction in portions.items():
            free = [index for stratum in strata for index in stratum if index not in taken]
            if fraction:
                chosen = list(_share(strata, sizes, fraction, taken))
                smallest = [min(free, key=sizes.__getitem__)]
                taken |= dict.fromkeys((chosen or smallest)[: len(free) - 1], name)
    rows: dict[str, list[Row]] = {name: [] for name in ("train", *portions)}
    for index, unit in enumerate(ordered):
        rows[taken.get(index, "train")] += unit
    return rows


def _share(
    strata: list[list[int]], sizes: list[int], fraction: float, taken: Mapping[int, str]
) -> Iterable[int]:
    """Units that add up to the fraction of each stratum. What rounding leaves carries over."""
    owed = 0.0
    for stratum in strata:
        owed += fraction * sum(sizes[index] for index in stratum)
        for index in stratum:
            if index not in taken and sizes[index] / 2 <= owed:
                owed -= sizes[index]
                yield index
