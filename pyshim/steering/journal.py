"""A results table that grows a row at a time, so that a killed run loses no finished row."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from steering.claim import Claim
from steering.errors import InputError, reading
from steering.files import write_whole
from steering.report import printable
from steering.toolchain import Progress, source_digest

Row = dict[str, str]
T = TypeVar("T")


def claim_key(claim: Claim, options: object) -> str:
    """A hash of all that an answer depends on: the claim, the options, the library and its Lean."""
    files = [claim.assumptions.get(f"{file}_sha256") for file in ("model", "property")]
    job = {key: value for key, value in claim.job.items() if key != "torchlean"}
    digest = hashlib.sha256(json.dumps([job, files, options, source_digest()]).encode())
    for array in claim.blob.arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()[:32]


def as_csv(
    columns: Sequence[str], rows: Iterable[Mapping[str, object]], *, header: bool = True
) -> str:
    """One line a row, with no cell that a spreadsheet would run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(columns)
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _inert(value: object) -> str:
    text = "" if value is None else printable(str(value))
    is_number = not text.removeprefix("-").strip("0123456789./e+- ")
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and not is_number else text


class Journal:
    """A CSV file whose last column, `key`, says what each row answers."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path = path
        self.columns = [*columns, "key"]
        self.lock = threading.Lock()
        rows = self._read() if path.exists() else []
        self.earlier = {row["key"]: row for row in rows}
        self.rewrite(rows)

    def _read(self) -> list[Row]:
        with reading(self.path):
            finished = self.path.read_bytes().rpartition(b"\n")[0].decode("utf-8-sig")
        csv.field_size_limit(2**31 - 1)
        reader = csv.DictReader(io.StringIO(finished))
        if self.path.stat().st_size and reader.fieldnames != self.columns:
            raise InputError(
                self.path, None, "is not a results table of this command; choose another"
            )
        return [row for row in reader if row["key"] is not None]

    def append(self, row: Row) -> None:
        """Has the row on disk before it returns."""
        with self.lock, self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(as_csv(self.columns, [row], header=False))
            file.flush()
            os.fsync(file.fileno())

    def rewrite(self, rows: Iterable[Row]) -> None:
        """Replaces the table in one step."""
        write_whole(self.path, as_csv(self.columns, rows))


@contextmanager
def open_journal(path: Path, columns: Sequence[str]) -> Iterator[Journal]:
    """The table, which no other run may write meanwhile."""
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), blocking=False):
            yield Journal(path, columns)
    except Timeout:
        raise InputError(path, None, "is being written by another run") from None


def in_parallel(
    work: Callable[[T, Progress], Row], tasks: Sequence[T], jobs: int, progress: Progress
) -> list[Row]:
    """Each task's row, in order. `work` hands its second argument to the engine's run."""
    stopped = threading.Event()

    def listen(line: str) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt  # ends an engine whose run has been given up
        if line.startswith(("Installing", "Building", "✔")):
            progress(line)

    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(work, task, listen) for task in tasks]
        for count, future in enumerate(as_completed(futures), 1):
            progress(f"{count} of {len(tasks)}: {future.result()['verdict']}")
        return [future.result() for future in futures]
    finally:
        stopped.set()
        pool.shutdown(wait=False, cancel_futures=True)
