"""Runs one job on the Lean engine. The protocol is in docs/engine.md."""

from __future__ import annotations

import json
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from steering.errors import Fault
from steering.processes import child, scratch_folder
from steering.toolchain import Progress, find_engine

if TYPE_CHECKING:
    import numpy as np

Json = dict[str, Any]

_WIND_DOWN = 0.2
"""Seconds kept back from the engine, to write the folder and print the result."""

_GRACE = 0.5
"""Seconds after the deadline at which an engine that has not answered is killed."""

_FOREVER = 1e8


class Rejected(Exception):
    """The engine found the job to be bad input; the arguments are the field and the cause."""


class Overdue(Exception):
    """The engine was still working at the deadline."""


@dataclass
class Blob:
    """The stored floats of a job, which reach the engine bit for bit."""

    arrays: dict[int, np.ndarray] = field(default_factory=dict)
    """By their offsets in bytes."""
    size: int = 0

    def put(self, numbers: np.ndarray) -> Json | list[str]:
        """How the job refers to `numbers`: typed ones are listed, and stored ones are kept here."""
        if numbers.dtype == object:
            return list(numbers.ravel())
        reference = {"dtype": numbers.dtype.name, "offset": self.size, "count": numbers.size}
        self.arrays[self.size] = numbers.astype(numbers.dtype.newbyteorder("<"), copy=False)
        self.size += numbers.nbytes
        return reference

    def get(self, vector: Any) -> Any:
        """The numbers that `put` was given."""
        return self.arrays[vector["offset"]] if isinstance(vector, dict) else vector


Runner = Callable[[Json, Blob, float, Progress], Json]
"""`run`, or something that runs it elsewhere."""


def run(job: Json, blob: Blob, seconds: float, progress: Progress) -> Json:
    """The engine's answer within so many seconds, not counting its one build."""
    engine = find_engine(progress)
    deadline = time.monotonic() + seconds
    with scratch_folder() as scratch:
        with (scratch / "blob").open("wb") as file:
            file.writelines(array.tobytes() for array in blob.arrays.values())
        seconds = min(max(0.0, deadline - time.monotonic()), _FOREVER)
        timeout = round(max(seconds / 2, seconds - _WIND_DOWN), 3)
        job = job | {"blob": str(scratch / "blob"), "timeout": timeout}
        (scratch / "job.json").write_text(json.dumps(job, ensure_ascii=False), "utf-8", "replace")

        command = [engine.executable, scratch / "job.json"]
        log: deque[str] = deque(maxlen=5)
        with (
            (scratch / "answer.json").open("wb") as answer,
            child(command, env=engine.environment, stdout=answer) as (process, lines),
        ):
            alarm = threading.Timer(seconds + _GRACE, process.kill)
            alarm.start()
            try:
                for line in lines:
                    log.append(line)
                    progress(line.rstrip())
                status = process.wait()
            finally:
                alarm.cancel()
        printed = (scratch / "answer.json").read_bytes()
        if status == -signal.SIGKILL and time.monotonic() > deadline:
            # On a busy machine, giving back its memory can make an engine late that has answered.
            if not printed.endswith(b"\n"):
                raise Overdue
            status = 0
        return _answer(status, printed, "".join(log).strip())


def _answer(status: int, printed: bytes, log: str) -> Json:
    if status == -signal.SIGKILL or (status != 0 and "out of memory" in log):
        raise Fault("the engine was killed, most likely for lack of memory; try fewer --jobs")
    try:
        answer: Json = json.loads(printed)
    except ValueError:
        raise Fault(
            f"the engine stopped with status {status} and no answer\n{log}".strip()
        ) from None
    if "error" in answer:
        raise Rejected(answer["error"].get("field"), answer["error"]["cause"])
    if status != 0 or "fault" in answer:
        raise Fault(answer.get("fault", f"the engine stopped with status {status}"))
    return answer
