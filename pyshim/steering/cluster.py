"""Runs the engine on a Dask cluster. Jobs and proofs travel as messages, so no disk is shared."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path

from steering import engine
from steering.engine import Blob, Json
from steering.errors import Fault, InputError
from steering.processes import scratch_folder
from steering.toolchain import Progress, source_digest

_PATIENCE = 30
"""Seconds to wait for the scheduler, and for its first worker."""


@contextmanager
def connect(address: str) -> Iterator[tuple[engine.Runner, int]]:
    """A runner on the cluster, and the number of jobs that the cluster can run at once."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        cause = "needs Dask; install this package with its `dask` extra"
        raise InputError(None, "--scheduler", cause) from None
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(None, "--scheduler", f"cannot reach {address}: {error}") from None

    def run(job: Json, blob: Blob, seconds: float, _: Progress) -> Json:
        query = Path(job["torchlean"]).read_bytes() if "torchlean" in job else None
        future = client.submit(_run_on_worker, _Parcel(job, blob, query), seconds, pure=False)
        try:
            answer, files = future.result()
        except (KilledWorker, CancelledError) as error:
            raise Fault(f"the cluster lost this job: {error}") from None
        for name, content in files.items():
            file = Path(job["out"], name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        return dict(answer)

    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise Fault(f"the cluster at {address} has no workers") from None
        yield run, sum(client.nthreads().values())


class _Parcel:
    """A job as one object, so that Dask does not look for tasks inside it."""

    def __init__(self, job: Json, blob: Blob, query: bytes | None) -> None:
        self.job, self.blob, self.query, self.library = job, blob, query, source_digest()


def _run_on_worker(parcel: _Parcel, seconds: float) -> tuple[Json, dict[str, bytes]]:
    if parcel.library != source_digest():
        raise Fault("a worker has another release of steering; install the same one everywhere")
    job = dict(parcel.job)
    with scratch_folder() as scratch:
        (out := scratch / "out").mkdir()
        if job["out"]:
            job["out"] = str(out)
        if parcel.query is not None:
            job["torchlean"] = str(scratch / "query.json")
            Path(job["torchlean"]).write_bytes(parcel.query)
        answer = engine.run(job, parcel.blob, seconds, lambda _: None)
        written = [file for file in out.rglob("*") if file.is_file()]
        return answer, {str(file.relative_to(out)): file.read_bytes() for file in written}
