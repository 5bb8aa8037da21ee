"""The commands as functions. Bad input raises `InputError`, and any other failure `Fault`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from steering import readers
from steering.claim import Claim
from steering.decide import Run, decide
from steering.errors import InputError
from steering.files import nearest_existing, require_place, write_whole
from steering.keywords import Number, PathLike, ProblemKeywords, Source, load_problem, number
from steering.processes import scratch_folder
from steering.query import read_query
from steering.results import DesignResult, RadiusResult, Result, StrengthsResult, VerifyResult
from steering.schema import QueryFile
from steering.toolchain import Progress

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Method = Literal["interval", "region", "crown", "branch"]
Baseline = Literal["optimised", "unconstrained", "random", "mean-difference", "given"]


class RunKeywords(TypedDict, total=False):
    """What every deciding function takes."""

    out: PathLike | None
    """The proof folder to write."""
    timeout: float | None
    """Seconds of wall time."""
    jobs: int | None
    progress: Progress
    """Called with a line of text at each step, such as `print`."""


class Keywords(ProblemKeywords, RunKeywords, total=False):
    """The keys of a problem, and how to run it."""


def _start(keywords: Mapping[str, Any]) -> tuple[Run, dict[str, Any]]:
    """The run that the keywords ask for, and the rest of them."""
    rest = dict(keywords)
    given = {key: rest.pop(key) for key in RunKeywords.__annotations__ if key in rest}
    if given.get("out") is not None:
        given["out"] = Path(given["out"])
    return Run(**given), rest


@contextmanager
def opened(
    command: str, problem: Source, keywords: Mapping[str, Any]
) -> Iterator[tuple[Claim, Run]]:
    """The claim and the run that a function's arguments describe."""
    run, changes = _start(keywords)
    with load_problem(problem, changes, command) as claim:
        yield claim, run


def certify(
    problem: Source, *, method: Method | None = None, **keywords: Unpack[Keywords]
) -> Result:
    """Proves or refutes that the steering is selective.

    `problem` is a problem file, a dictionary with its keys, or a model: a file or a
    `torch.nn.Module`. Keywords such as `radius=` or `direction=` add to it or replace its own.
    """
    with opened("certify", problem, keywords) as (claim, run):
        result: Result = decide("certify", claim, {"method": method}, run)
    return result


def radius(
    problem: Source, *, method: Method | None = None, **keywords: Unpack[Keywords]
) -> RadiusResult:
    """Brackets the largest radius: a theorem at one end, and a refutation at the other."""
    with opened("radius", problem, keywords) as (claim, run):
        result: RadiusResult = decide("radius", claim, {"method": method}, run)
    return result


def strengths(
    problem: Source,
    *,
    range: tuple[Number, Number] | None = None,
    plot: PathLike | None = None,
    **keywords: Unpack[Keywords],
) -> StrengthsResult:
    """Maps the strengths in `range` into certified intervals, refuted points and open intervals."""
    ends = None if range is None else [number(end, "--range") for end in range]
    if ends and ends[0].exceeds(ends[1]):
        raise InputError(None, "--range", f"the interval from {ends[0]} to {ends[1]} is reversed")
    if plot is not None:
        from steering.lab.plots import plot_strengths, require_picture

        require_picture(Path(plot), "--plot")
    with opened("strengths", problem, keywords) as (claim, run):
        result: StrengthsResult = decide("strengths", claim, {"range": ends}, run)
    if plot is not None and result.range:
        plot_strengths(result, Path(plot))
    return result


def design(
    problem: Source,
    *,
    max_norm: Number,
    baseline: Baseline = "optimised",
    seed: int = 0,
    examples: PathLike | ArrayLike | None = None,
    save: PathLike | None = None,
    **keywords: Unpack[Keywords],
) -> DesignResult:
    """Finds and certifies a shift with ‖αv‖∞ ≤ `max_norm`, or proves that there is none.

    A `baseline` fixes the direction instead; "mean-difference" takes it from `examples`, inputs
    that lie outside the box. `save` is a problem file to write, if the shift is certified.
    """
    bound = number(max_norm, "--max-norm")
    if bound.sign < 0:
        raise InputError(None, "--max-norm", "is negative")
    if not 0 <= seed < 2**63:
        raise InputError(None, "--seed", "must be between 0 and 2⁶³ − 1")
    if (examples is None) == (baseline == "mean-difference"):
        raise InputError(
            None, "--examples", "goes with --direction mean-difference, which needs it"
        )
    if save is not None:
        require_place(Path(save), "--save")
    with opened("design", problem, keywords) as (claim, run):
        sites = [site for steer in claim.job["steers"] for site in steer["sites"]]
        if len(sites) != 1 or sites[0]["kind"] != "add" or sites[0]["weight"] != "1":
            raise InputError(claim.path, "steer", "design finds a shift to add at one site")
        if examples is not None:
            from steering.lab.baselines import mean_difference, read_examples

            direction = mean_difference(claim, read_examples(claim, examples, "--examples"))
            sites[0]["direction"], baseline = claim.blob.put(direction), "given"
        elif baseline == "given" and "direction" not in sites[0]:
            raise InputError(claim.path, "steer.direction", "is missing")
        options = {"max_norm": bound, "direction": baseline, "seed": int(seed)}
        result: DesignResult = decide("design", claim, options, run)
        if save is not None and result.verdict == "certified":
            claim.save(Path(save))
    return result


def verify(
    model: PathLike,
    property: PathLike | None = None,
    *,
    results: PathLike | None = None,
    **keywords: Unpack[RunKeywords],
) -> VerifyResult:
    """Decides a VNN-LIB property of a model (certified is `unsat`), or one TorchLean query file.

    `results` is a file to write in VNN-COMP's format.
    """
    run, unknown = _start(keywords)
    if unknown:
        raise TypeError(f"verify() got an unexpected keyword argument {min(unknown)!r}")
    if results is not None:
        require_place(Path(results), "--results")
    path = Path(property or model)
    claim = read_query(Path(model) if property else None, path, path.stem)
    result: VerifyResult = decide("verify", claim, {}, run)
    if results is not None:
        from steering.report import as_vnncomp

        write_whole(Path(results), as_vnncomp(result))
    return result


def check(
    folder: PathLike,
    *,
    model: PathLike | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
    progress: Progress = lambda _: None,
) -> Result:
    """Re-checks a proof folder with no search; `model` is the referee's own copy to compare."""
    from steering.referee import check_folder

    run = Run(None, timeout, jobs, progress)
    return check_folder(Path(folder), None if model is None else Path(model), run)


@contextmanager
def _model_file(model: Any, example: ArrayLike | None) -> Iterator[Path]:
    if isinstance(model, str | os.PathLike):
        yield Path(model)
    elif example is None:
        raise InputError(None, "example", "a module needs an example input to be exported")
    else:
        with scratch_folder() as scratch:
            yield readers.export_module(model, example, scratch)


def inspect(
    model: Any,
    *,
    example: ArrayLike | None = None,
    layers: Sequence[str] | None = None,
    heads: Sequence[str] | None = None,
    layout: Literal["out_in", "in_out"] | None = None,
) -> readers.Description:
    """The sites, widths and outputs of a model file, or of a module with an `example` input."""
    with _model_file(model, example) as path:
        return readers.describe(path, layers=layers, heads=heads, layout=layout)


def export(
    model: Any,
    *,
    name: str | None = None,
    example: ArrayLike | None = None,
    layers: Sequence[str] | None = None,
    heads: Sequence[str] | None = None,
    layout: Literal["out_in", "in_out"] | None = None,
    progress: Progress = lambda _: None,
) -> str:
    """The text of a Lean module that defines the model's exact weights as `<Name>.network`."""
    with _model_file(model, example) as path:
        read = readers.read_model(path, layers=layers, heads=heads, layout=layout)
    claim = Claim(name or path.stem, path, QueryFile(property=""), read)
    claim.read_network(read, "exact")
    for note in read.assumptions:
        progress(f"Note: {note}")
    return str(Run(progress=progress).ask(claim, {"command": "export"})["lean"])


def export_torchlean(problem: Source, **keywords: Unpack[Keywords]) -> dict[str, Any]:
    """Writes the claim into the new folder `out` as `crown_query_v1` files, listed as "files"."""
    with opened("certify", problem, keywords) as (claim, run):
        out = run.out
        if out is None or (out.exists() and (out.is_file() or any(out.iterdir()))):
            raise InputError(out, "--out", "give a new or empty folder for the queries")
        with scratch_folder(nearest_existing(out)) as scratch:
            stage = scratch / "new"
            stage.mkdir()
            answer = run.ask(claim, {"command": "torchlean", "out": str(stage)}, 300)
            if answer.get("files"):
                out.parent.mkdir(parents=True, exist_ok=True)
                stage.replace(out)
    return answer
