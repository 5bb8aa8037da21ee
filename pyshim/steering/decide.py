"""Takes a claim through the engine to a result, and to a proof folder if one is wanted."""

from __future__ import annotations

import math
import os
import re
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from steering import engine, folder
from steering.claim import Claim
from steering.engine import Json
from steering.errors import Fault, InputError
from steering.exact import Exact
from steering.problem import listed
from steering.results import RESULT_TYPES, Command, DesignResult, Result, from_answer
from steering.schema import ProblemFile
from steering.toolchain import Progress

AXIOMS = {"propext", "Classical.choice", "Quot.sound"}


def default_timeout(command: str) -> int:
    """Seconds; fewer for the commands that improve their answer until the time is up."""
    return 300 if command in ("certify", "verify") else 60


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class Run:
    """How one command is to be run. Its clock starts when it is made."""

    out: Path | None = None
    timeout: float | None = None
    jobs: int | None = None
    progress: Progress = lambda _: None
    runner: engine.Runner = engine.run
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        if self.timeout is not None and not self.timeout > 0:
            raise InputError(None, "--timeout", "must be a positive number of seconds")
        if self.jobs is not None and not 1 <= self.jobs <= 1024:
            raise InputError(None, "--jobs", "must be between 1 and 1024")

    def ask(self, claim: Claim, job: Json, limit: float = math.inf) -> Json:
        """The engine's answer to `job` about the claim; `limit` stands in for a missing time-out."""
        seconds = self.started + float(self.timeout or limit) - time.monotonic()
        job = claim.job | job | {"name": claim.name, "jobs": int(self.jobs or cores())}
        try:
            return self.runner(job, claim.blob, seconds, self.progress)
        except engine.Rejected as rejected:
            place, cause = rejected.args
            raise InputError(claim.path, _as_typed(place or "", claim), cause) from None
        except engine.Overdue:
            return {"verdict": "inconclusive", "reason": "the time ran out"}


def _as_typed(place: str, claim: Claim) -> str:
    """A place in the job, as the problem file calls it."""
    place = re.sub(r"^box", "input", re.sub(r"\.sites\[\d+\]", "", place))
    for table in ("steer", "guard"):
        several = isinstance(getattr(claim.document, table, None), list)
        place = re.sub(rf"^{table}s(\[\d+\])?", rf"{table}\1" if several else table, place)
    return place


def audited(command: str, answer: Json, claim: Claim) -> Result:
    """The typed result. A verdict needs a theorem on the three standard axioms."""
    result = from_answer(RESULT_TYPES[command], answer | {"assumptions": claim.assumptions})
    if result.verdict != "inconclusive" and not result.theorems:
        raise Fault(f"the engine said {result.verdict} with no theorem")
    if extra := set(result.axioms) - AXIOMS:
        raise Fault(f"the theorem depends on {', '.join(sorted(extra))}")
    return result


def decide(command: Command, claim: Claim, options: Json, run: Run) -> Any:
    """The result of a deciding command, of the type that `RESULT_TYPES` gives for it."""
    options = {key: value for key, value in options.items() if value is not None}
    if run.out:
        folder.require_replaceable(run.out, claim.path)
    with folder.staging(run.out, claim) if run.out else nullcontext() as stage:
        job = options | {"command": command, "out": stage and str(stage)}
        answer = run.ask(claim, job, default_timeout(command))
        result = audited(command, answer, claim)
        if isinstance(result, DesignResult):
            _adopt(claim, result)
        if run.out and stage and result.theorems:
            version, module = folder.FORMAT_VERSION, answer["module"]
            request = folder.Request(version, command, claim.name, options, module, files={})
            folder.complete(stage, claim, request, result)
            folder.publish(stage, run.out, claim.path)
            result.folder = str(run.out)
        elif run.out:
            run.progress(f"Nothing was proved, so {run.out} was not written")
    return result


def _adopt(claim: Claim, result: DesignResult) -> None:
    """Makes the document the problem that the designed shift solves."""
    if result.direction and isinstance(claim.document, ProblemFile):
        steer = listed(claim.document.steer)[0]
        claim.references = [found for found in claim.references if found.table is not steer]
        steer.direction, steer.strength = result.direction, Exact("1")
