"""The proof folder: writing one whole, and reading one that nobody has vouched for."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from steering import toolchain
from steering.claim import Claim
from steering.errors import InputError, reading
from steering.files import sha256
from steering.processes import scratch_folder
from steering.results import Command, Result
from steering.schema import read_toml, to_toml

FORMAT_VERSION = 1

REPORT = "report.json"
PROBLEM = "problem.toml"
_LAKEFILE = "lakefile.toml"
_TOOLCHAIN = "lean-toolchain"
_MANIFEST = "lake-manifest.json"
_RESERVED = {REPORT, PROBLEM, _LAKEFILE, _TOOLCHAIN, _MANIFEST, "certificate.bin"}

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
        if not next(parent for parent in out.resolve().parents if parent.exists()).is_dir():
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
    for name in _contents(out, built=not hashes):
        file = out / name
        if name in ours or (name in hashes and problem and file.resolve() == problem.resolve()):
            continue
        if name not in hashes or sha256(file) != hashes[name]:
            raise InputError(out, "--out", f"holds {name}, which no proof wrote; give a new folder")


@contextmanager
def staging(out: Path, claim: Claim) -> Iterator[Path]:
    """A hidden folder on the same disk as `out`, with copies of the files that the claim reads."""
    parent = next(parent for parent in out.resolve().parents if parent.exists())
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
                copy = stage / companion.resolve().relative_to(file.parent.resolve())
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(companion, copy)
        reference.rename(names[file])


def _lakefile(module: str, library: dict[str, str]) -> dict[str, Any]:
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

    lakefile = _lakefile(request.module, {"path": str(toolchain.library_folder())})
    (stage / _LAKEFILE).write_text(tomli_w.dumps(lakefile), encoding="utf-8")
    shutil.copyfile(toolchain.SOURCES / _TOOLCHAIN, stage / _TOOLCHAIN)
    (stage / PROBLEM).write_text(to_toml(claim.document), encoding="utf-8")
    request.files = {name: sha256(stage / name) for name in _contents(stage)}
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


def _contents(folder: Path, *, built: bool = False) -> Iterator[str]:
    """The files in a folder, leaving out Lake's build products unless `built`."""
    for parent, folders, files in os.walk(folder):
        if not built and Path(parent) == folder:
            folders[:] = [name for name in folders if name != ".lake"]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        folders.sort()
        for name in sorted(files + links):
            yield Path(parent, name).relative_to(folder).as_posix()


def read_report(folder: Path) -> tuple[Request, dict[str, Any]]:
    """The request and the reported result, once every file is found to be as the report says."""
    path = folder / REPORT
    if not path.is_file():
        raise InputError(folder, None, f"is not a proof folder: it has no {REPORT}")
    with reading(path):
        try:
            report = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
            if (version := report.get("format_version")) != FORMAT_VERSION:
                cause = f"is {version}, and this release reads format {FORMAT_VERSION}; upgrade steering"
                raise InputError(path, "format_version", cause)
            request = msgspec.convert(report, Request)
        except msgspec.MsgspecError as error:
            raise InputError(path, None, f"is not the report of a proof: {error}") from None
    present = set(_contents(folder))
    for name in sorted({PROBLEM, _LAKEFILE, _TOOLCHAIN, *request.files}):
        if name not in present or not (folder / name).is_file():
            raise InputError(folder / name, None, "is missing")
        if name != _LAKEFILE and sha256(folder / name) != request.files.get(name):
            raise InputError(
                folder / name, None, f"has changed: its hash is not the one in {REPORT}"
            )
    _require_plain_package(folder, request.module, present)
    return request, report


def _require_plain_package(folder: Path, module: str, present: set[str]) -> None:
    """Building the folder must show a Lean user what `check` checked, and run nothing else."""
    generated = {f"{module}.lean", f"{module}/Weights.lean", f"{module}/Statement.lean"}
    for name in sorted(present - generated):
        if name.lower().endswith((".lean", ".olean")):
            raise InputError(folder / name, None, "is Lean code that is no part of the proof")
    lakefile = read_toml(folder / _LAKEFILE)
    match lakefile:  # only where the library is found may differ
        case {"require": [dict(required)]}:
            library = {key: required[key] for key in ("path", "git", "rev") if key in required}
        case _:
            library = {}
    if lakefile != _lakefile(module, library):
        raise InputError(folder / _LAKEFILE, None, "differs from the lakefile of a proof folder")
    if not re.fullmatch(rb"leanprover/lean4:v[\w.-]+\s*", (folder / _TOOLCHAIN).read_bytes()):
        raise InputError(folder / _TOOLCHAIN, None, "does not name a release of Lean")


def require_self_contained(folder: Path, request: Request, claim: Claim) -> None:
    """Every file that the claim reads is one of the folder's hashed files."""
    hashed = {folder.resolve() / name for name in request.files}
    for reference in claim.references:
        for file in reference.files:
            if file.resolve() not in hashed:
                raise InputError(
                    folder / PROBLEM, None, f"reads {file}, which is no part of the proof"
                )
