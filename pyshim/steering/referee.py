"""`steering check`: re-checks a proof folder, running nothing in it and trusting none of its Lean."""

from __future__ import annotations

from pathlib import Path

from steering import folder
from steering.claim import Claim
from steering.decide import Run, audited
from steering.errors import InputError, reading
from steering.files import sha256
from steering.problem import listed, read_problem
from steering.query import read_query
from steering.results import DesignResult, Result
from steering.schema import ProblemFile, QueryFile, read_toml, validate

_OPTIONS = {"method", "range", "max_norm", "direction", "seed"}
"""Those that a report may hand to the engine."""


def check_folder(path: Path, own_model: Path | None, run: Run) -> Result:
    """The result that the folder's certificate proves. Any mismatch is an `InputError`."""
    request, report = folder.read_report(path)
    if unknown := set(request.options) - _OPTIONS:
        raise InputError(path / folder.REPORT, "options", f"unknown option {min(unknown)}")
    claim = _read_claim(path, request)
    folder.require_self_contained(path, request, claim)
    if own_model is not None:
        _compare_models(claim, own_model)
    job = request.options | {"command": "check", "checks": request.command, "folder": str(path)}
    try:
        answer = run.ask(claim, job)
    except InputError as error:
        raise InputError(path, error.field, error.cause) from None
    result = audited(request.command, answer, claim)
    if result.theorems:
        _compare_results(path, claim, result, report)
        result.folder = str(path)
    return result


def _read_claim(path: Path, request: folder.Request) -> Claim:
    problem = path / folder.PROBLEM
    document = read_toml(problem)
    if request.command != "verify":
        return read_problem(document, problem, request.name, request.command)
    query = validate(document, QueryFile, problem)
    return read_query(
        path / query.model if query.model else None, path / query.property, request.name
    )


def _compare_models(claim: Claim, own: Path) -> None:
    if claim.model is None:
        raise InputError(own, "--model", "this proof is of a query that holds its own network")
    model, *companions = claim.model.files
    pairs = [(model, own)]
    pairs += [(c, own.parent / c.resolve().relative_to(model.parent.resolve())) for c in companions]
    for theirs, ours in pairs:
        with reading(ours, "--model"):
            if sha256(theirs) != sha256(ours):
                raise InputError(
                    ours, "--model", f"differs from {theirs}, which the proof is about"
                )


def _compare_results(path: Path, claim: Claim, result: Result, report: dict[str, object]) -> None:
    for key, proved in folder.findings(result).items():
        if report.get(key) != proved:
            raise InputError(path / folder.REPORT, key, "is not what the certificate proves")
    if (
        isinstance(result, DesignResult)
        and result.direction
        and isinstance(claim.document, ProblemFile)
    ):
        steer = listed(claim.document.steer)[0]
        if (steer.direction, steer.strength) != (result.direction, "1"):
            raise InputError(claim.path, "steer.direction", "is not the shift that was certified")
