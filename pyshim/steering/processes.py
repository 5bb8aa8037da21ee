"""Child processes and scratch folders that do not outlive this process, even under `kill -9`."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def _afterwards(script: str, *arguments: str) -> Iterator[int]:
    """Runs a shell script once the block ends or this process dies; gives the script's group."""
    command = ["/bin/sh", "-c", f"read _; {script}", "sh", *arguments]
    quiet = subprocess.DEVNULL
    watcher = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
    )
    try:
        yield watcher.pid
    finally:
        watcher.communicate(b"\n")


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new folder that is removed afterwards."""
    folder = Path(tempfile.mkdtemp(prefix=".steering-", dir=parent)).absolute()
    with _afterwards('rm -rf -- "$1"', str(folder)):
        yield folder


@contextmanager
def child(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdout: IO[bytes] | None = None,
) -> Iterator[tuple[subprocess.Popen[str], Iterable[str]]]:
    """A running command and the lines that it prints, except those that go to `stdout`.

    Afterwards it is killed, with all that it started.
    """
    process = None
    try:
        with _afterwards("kill -KILL 0") as group:
            process = subprocess.Popen(
                command,
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=stdout or subprocess.PIPE,
                stderr=subprocess.PIPE if stdout else subprocess.STDOUT,
                process_group=group,
                encoding="utf-8",
                errors="replace",
            )
            yield process, process.stdout or process.stderr or ()
    finally:
        if process:
            process.communicate()
