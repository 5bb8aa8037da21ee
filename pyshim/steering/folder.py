"""The proof folder: its format, and writing one whole."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from steering import toolchain
from steering.claim import Claim
from steering.errors import InputError
from steering.files import nearest_existing, sha256
from steering.processes import scratch_folder
from steering.results import Command, Result
from steering.schema import to_toml

FORMAT_VERSION = 1

REPORT = "report.json"
PROBLEM = "problem.toml"
LAKEFILE = "lakefile.toml"
TOOLCHAIN = "lean-toolchain"
_MANIFEST = "lake-manifest.json"
_RESERVED = {REPORT, PROBLEM, LAKEFILE, TOOLCHAIN, _MANIFEST, "certificate.bin"}

_ASSUMED = {"model_sha256", "property_sha256", "arithmetic"}
_FINDINGS = {
    "verdict", "theorem", "axioms", "conditions", "condition", "guard", "witness", "strength",
    "strengths", "margins", "certified_radius", "refuted_radius", "certified", "refuted",
    "direction", "norm", "least_direction", "least_norm", "impossible_norm", "answer", "outputs",
}  # fmt: skip


class Request(msgspec.Struct):
    """The part of `report.json` that says what was asked; the rest is the result."""

    format_version: int
    command: Command
    name: str
    options: dict[str, Any]
    module: str
    files: dict[str, str]
    """The SHA-256 of every other file."""


def require_replaceable(out: Path, problem: Path | None) -> None:
    """Refuses an `out` that holds anything but an untouched proof folder (or the problem itself)."""
    if not out.exists():
        if not nearest_existing(out).is_dir():
            raise InputError(out, "--out", "lies under a file, not a folder")
        return
    if not out.is_dir():
        raise InputError(out, "--out", "is a file; give a new folder")
    if Path.cwd().is_relative_to(out.resolve()):
        raise InputError(out, "--out", "holds the current folder; give a new folder")
    try:
        hashes = msgspec.json.decode((out / REPORT).read_bytes(), type=Request).files
        ours = {REPORT, _MANIFEST}
    except (OSError, msgspec.MsgspecError):
        hashes, ours = {}, set()
    for name in contents(out, built=not hashes):
        file = out / name
        if name in ours or (name in hashes and problem and file.resolve() == problem.resolve()):
            continue
        if name not in hashes or sha256(file) != hashes[name]:
            raise InputError(out, "--out", f"holds {name}, which no proof wrote; give a new folder")


@contextmanager
def staging(out: Path, claim: Claim) -> Iterator[Path]:
    """A hidden folder on the same disk as `out`, with copies of the files that the claim reads."""
    parent = nearest_existing(out)
    if not os.access(parent, os.W_OK):
        raise InputError(out, "--out", f"{parent} is not writable")
    with scratch_folder(parent) as scratch:
        stage = scratch / "new"
        stage.mkdir()
        _copy_inputs(claim, stage)
        yield stage


def _copy_inputs(claim: Claim, stage: Path) -> None:
    names: dict[Path, str] = {}
    for reference in claim.references:
        file, *companions = reference.files
        if file not in names:
            name = file.name
            while name.lower() in _RESERVED or (stage / name).exists():
                name = f"{len(names)}-{name}"
            names[file] = name
            shutil.copyfile(file, stage / name)
            for companion in companions:
                copy = stage / companion.relative_to(file.parent)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(companion, copy)
        reference.rename(names[file])


def lakefile(module: str, library: dict[str, str]) -> dict[str, Any]:
    """The Lake package of a proof; `library` says where the one requirement is found."""
    return {
        "name": "proof" + module,
        "defaultTargets": [module],
        "require": [{"name": "steering", **library}],
        "lean_lib": [{"name": module}],
    }


def findings(result: Result) -> dict[str, Any]:
    """What `report.json` says of a result: only what `check` can confirm, in any later release."""
    found = {key: value for key, value in result.json().items() if key in _FINDINGS}
    assumed = {key: value for key, value in result.assumptions.items() if key in _ASSUMED}
    return found | {"assumptions": assumed}


def complete(stage: Path, claim: Claim, request: Request, result: Result) -> None:
    """Adds the problem, the Lake package and the report to what the engine wrote."""
    import tomli_w

    package = lakefile(request.module, {"path": str(toolchain.library_folder())})
    (stage / LAKEFILE).write_text(tomli_w.dumps(package), encoding="utf-8")
    shutil.copyfile(toolchain.SOURCES / TOOLCHAIN, stage / TOOLCHAIN)
    (stage / PROBLEM).write_text(to_toml(claim.document), encoding="utf-8")
    request.files = {name: sha256(stage / name) for name in contents(stage)}
    report = msgspec.to_builtins(request, enc_hook=str) | findings(result)
    (stage / REPORT).write_text(json.dumps(report, indent=1) + "\n")


def publish(stage: Path, out: Path, problem: Path | None) -> None:
    """Moves a complete folder into place."""
    require_replaceable(out, problem)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.exists():
        out.rename(stage.with_name("old"))
    stage.rename(out)


def contents(folder: Path, *, built: bool = False) -> Iterator[str]:
    """The files in a folder, leaving out Lake's build products unless `built`."""
    for parent, folders, files in os.walk(folder):
        if not built and Path(parent) == folder:
            folders[:] = [name for name in folders if name != ".lake"]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        folders.sort()
        for name in sorted(files + links):
            yield Path(parent, name).relative_to(folder).as_posix()
