"""Holds the blueprint's \\lean, \\leanok and \\uses against what Lean has checked."""

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
AXIOMS = {"propext", "Classical.choice", "Quot.sound"}


@dataclass(frozen=True)
class Node:
    """A definition or theorem of the blueprint. `uses` and `proof_uses` hold labels."""

    label: str
    names: Sequence[str]
    definition: bool = False
    leanok: bool = True
    uses: Sequence[str] = ()
    proof_uses: Sequence[str] = ()


@dataclass(frozen=True)
class Declaration:
    """A Lean declaration, with the blueprint's names that its statement and its proof rest on."""

    module: str
    line: int
    theorem: bool
    axioms: Sequence[str]
    statement: Sequence[str]
    proof: Sequence[str]


def declarations(nodes: Sequence[Node], modules: Sequence[str]) -> dict[str, Declaration]:
    """Those of the nodes' names that the built `modules` declare."""
    answer = subprocess.run(
        ["lake", "env", "lean", "--run", Path(__file__).with_name("Facts.lean"), *modules],
        input="".join(f"{name}\n" for node in nodes for name in node.names),
        cwd=ROOT,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    return {name: Declaration(**facts) for name, facts in json.loads(answer.stdout).items()}


def faults(nodes: Sequence[Node], known: Mapping[str, Declaration]) -> Iterator[str]:
    """Everything that the blueprint says and Lean does not bear out."""
    names = {node.label: set(node.names) for node in nodes}
    for node in nodes:
        if not node.names or not node.leanok:
            yield f"{node.label}: needs \\lean and \\leanok, and a theorem needs a proof with \\leanok"
        for name in node.names:
            if name not in known:
                yield f"{node.label}: Lean has no {name}"
            elif others := sorted(set(known[name].axioms) - AXIOMS):
                yield f"{node.label}: {name} rests on {', '.join(others)}"
        own = [known[name] for name in node.names if name in known]
        if own and not node.definition and not any(found.theorem for found in own):
            yield f"{node.label}: names no theorem, so nothing is proved"
        for part, labels, real in (
            ("statement", node.uses, {name for found in own for name in found.statement}),
            ("proof", node.proof_uses, {name for found in own for name in found.proof}),
        ):
            for label in labels:
                if not real & names.get(label, set()):
                    yield f"{node.label}: in Lean, its {part} does not use {label}"
