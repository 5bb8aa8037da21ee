"""`steering check`: re-checks a proof folder, running nothing in it and trusting none of its Lean."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import msgspec

from steering.claim import Claim
from steering.decide import Run, audited
from steering.errors import InputError, reading
from steering.files import sha256
from steering.folder import (
    FORMAT_VERSION,
    LAKEFILE,
    PROBLEM,
    REPORT,
    TOOLCHAIN,
    Request,
    contents,
    findings,
    lakefile,
)
from steering.problem import listed, read_problem
from steering.query import read_query
from steering.results import DesignResult, Result
from steering.schema import ProblemFile, QueryFile, read_toml, validate

_OPTIONS = {"method", "range", "max_norm", "direction", "seed"}
"""Those that a report may hand to the engine."""


def check_folder(folder: Path, own_model: Path | None, run: Run) -> Result:
    """The result that the folder's certificate proves. Any mismatch is an `InputError`."""
    request, report = _read_report(folder)
    if unknown := set(request.options) - _OPTIONS:
        raise InputError(folder / REPORT, "options", f"unknown option {min(unknown)}")
    claim = _read_claim(folder, request)
    _require_self_contained(folder, request, claim)
    if own_model is not None:
        _compare_models(claim, own_model)
    job = request.options | {"command": "check", "checks": request.command, "folder": str(folder)}
    try:
        answer = run.ask(claim, job)
    except InputError as error:
        raise InputError(folder, error.field, error.cause) from None
    result = audited(request.command, answer, claim)
    if result.theorems:
        _compare_results(folder, claim, result, report)
        result.folder = str(folder)
    return result


def _read_report(folder: Path) -> tuple[Request, dict[str, Any]]:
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
    present = set(contents(folder))
    for name in sorted({PROBLEM, LAKEFILE, TOOLCHAIN, *request.files}):
        if name not in present or not (folder / name).is_file():
            raise InputError(folder / name, None, "is missing")
        if name != LAKEFILE and sha256(folder / name) != request.files.get(name):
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
    package = read_toml(folder / LAKEFILE)
    match package:  # only where the library is found may differ
        case {"require": [dict(required)]}:
            library = {key: required[key] for key in ("path", "git", "rev") if key in required}
        case _:
            library = {}
    if package != lakefile(module, library):
        raise InputError(folder / LAKEFILE, None, "differs from the lakefile of a proof folder")
    if not re.fullmatch(rb"leanprover/lean4:v[\w.-]+\s*", (folder / TOOLCHAIN).read_bytes()):
        raise InputError(folder / TOOLCHAIN, None, "does not name a release of Lean")


def _require_self_contained(folder: Path, request: Request, claim: Claim) -> None:
    """Every file that the claim reads is one of the folder's hashed files."""
    hashed = {folder.resolve() / name for name in request.files}
    for reference in claim.references:
        for file in reference.files:
            if file.resolve() not in hashed:
                raise InputError(
                    folder / PROBLEM, None, f"reads {file}, which is no part of the proof"
                )


def _read_claim(folder: Path, request: Request) -> Claim:
    problem = folder / PROBLEM
    document = read_toml(problem)
    if request.command != "verify":
        return read_problem(document, problem, request.name, request.command)
    query = validate(document, QueryFile, problem)
    return read_query(
        folder / query.model if query.model else None, folder / query.property, request.name
    )


def _compare_models(claim: Claim, own: Path) -> None:
    if claim.model is None:
        raise InputError(own, "--model", "this proof is of a query that holds its own network")
    model, *companions = claim.model.files
    pairs = [(model, own)]
    pairs += [(c, own.parent / c.relative_to(model.parent)) for c in companions]
    for theirs, ours in pairs:
        with reading(ours, "--model"):
            if sha256(theirs) != sha256(ours):
                raise InputError(
                    ours, "--model", f"differs from {theirs}, which the proof is about"
                )


def _compare_results(folder: Path, claim: Claim, result: Result, report: dict[str, object]) -> None:
    for key, proved in findings(result).items():
        if report.get(key) != proved:
            raise InputError(folder / REPORT, key, "is not what the certificate proves")
    if (
        isinstance(result, DesignResult)
        and result.direction
        and isinstance(claim.document, ProblemFile)
    ):
        steer = listed(claim.document.steer)[0]
        if (steer.direction, steer.strength) != (result.direction, "1"):
            raise InputError(claim.path, "steer.direction", "is not the shift that was certified")
