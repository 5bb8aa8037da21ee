"""`steering batch`: many claims, one table of results, and no row redone after a kill."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from steering.batch_list import Entry, read_list
from steering.claim import Claim
from steering.decide import Run, cores, decide, default_timeout
from steering.errors import Fault, InputError
from steering.files import require_place
from steering.journal import Journal, Row, claim_key, in_parallel, open_journal
from steering.keywords import PathLike, load_problem
from steering.query import read_query
from steering.results import EXIT_CODES
from steering.toolchain import Progress

_ASKED = ["row", "command", "problem", "model", "property", "radius", "timeout"]
_ANSWERED = ["verdict", "answer", "condition", "certified_radius", "refuted_radius", "theorem"]
_COLUMNS = [*_ASKED, *_ANSWERED, "seconds", "folder", "message"]


@dataclass(frozen=True)
class BatchResult:
    """The rows of the results table, in the list's order."""

    results: Path
    rows: list[Row]
    resumed: int
    """How many rows an earlier run had finished."""

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(row["verdict"] for row in self.rows))

    @property
    def exit_code(self) -> int:
        """0 if every row is certified or refuted, else the code of the worst row."""
        worst = (
            verdict for verdict in ("fault", "bad_input", "inconclusive") if verdict in self.counts
        )
        return EXIT_CODES[next(worst, "certified")]

    def json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        summary = {"results": str(self.results), "counts": self.counts, "resumed": self.resumed}
        return summary | {"rows": self.rows}

    def __str__(self) -> str:
        failed = [row for row in self.rows if row["verdict"] in ("fault", "bad_input")]
        counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(self.counts.items()))
        earlier = f" ({self.resumed} from an earlier run)" if self.resumed else ""
        lines = [f"row {row['row']}: {row['message']}" for row in failed]
        return "\n".join(
            [*lines, f"{len(self.rows)} rows{earlier}: {counts}", f"See {self.results}"]
        )


def batch(
    table: PathLike,
    *,
    results: PathLike | None = None,
    out: PathLike | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda _: None,
) -> BatchResult:
    """Decides every row of a list, on local cores or on the Dask cluster at `scheduler`.

    `timeout` is for each row, in place of the list's. `out` gets the rows' proof folders.
    """
    table = Path(table)
    if out is not None and results is None and Path(out).suffix == ".csv":
        results, out = out, None
    run = Run(None if out is None else Path(out), timeout, jobs)
    entries = read_list(table)
    if run.out and run.out.is_file():
        raise InputError(run.out, "--out", "is a file; give a folder")
    if results is not None:
        require_place(path := Path(results), "--results")
    else:
        path = run.out / "results.csv" if run.out else table.with_suffix(".results.csv")
    with ExitStack() as stack:
        slots = jobs or cores()
        run.jobs = max(1, slots // len(entries))
        if scheduler is not None:
            from steering.cluster import connect

            run.runner, threads = stack.enter_context(connect(scheduler))
            slots, run.jobs = jobs or threads, 1
        if run.out:
            run.out.mkdir(parents=True, exist_ok=True)
        work = _Work(table.parent, stack.enter_context(open_journal(path, _COLUMNS)), run, [])
        rows = in_parallel(work.row, entries, slots, progress)
        work.journal.rewrite(rows)
    return BatchResult(path, rows, len(work.resumed))


@dataclass
class _Work:
    base: Path
    journal: Journal
    run: Run
    resumed: list[Entry]

    def row(self, entry: Entry, progress: Progress) -> Row:
        """The entry's row: the journal's if that still answers it, else a new one."""
        timeout = self.run.timeout or entry.timeout or default_timeout(entry.command)
        name = re.sub(r"[^\w.-]", "_", Path(entry.problem or entry.property or "").stem)[:80]
        folder = self.run.out and self.run.out / f"{entry.number}-{name}"
        run = replace(
            self.run, out=folder, timeout=timeout, progress=progress, started=time.monotonic()
        )
        asked = _cells(vars(entry) | {"row": entry.number, "timeout": f"{timeout:g}"}, _ASKED)
        answer: dict[str, Any] = {}
        try:
            with self._claim(entry) as claim:
                answer["key"] = claim_key(claim, entry.command)
                if earlier := self._finished(answer["key"], timeout, folder):
                    self.resumed.append(entry)
                    return earlier | asked | {"timeout": earlier["timeout"]}
                result = decide(entry.command, claim, {}, run)
            answer |= result.json() | {"message": result.reason}
        except InputError as error:
            answer |= {"verdict": "bad_input", "message": error}
        except (Fault, OSError) as error:
            answer |= {"verdict": "fault", "message": error}
        answer["seconds"] = f"{time.monotonic() - run.started:.2f}"
        row = _cells(answer, self.journal.columns) | asked
        self.journal.append(row)
        return row

    @contextmanager
    def _claim(self, entry: Entry) -> Iterator[Claim]:
        if entry.problem:
            changes = {"radius": entry.radius}
            with load_problem(self.base / entry.problem, changes, entry.command) as claim:
                yield claim
        else:
            path = self.base / (entry.property or "")
            yield read_query(self.base / entry.model if entry.model else None, path, path.stem)

    def _finished(self, key: str, timeout: float, folder: Path | None) -> Row | None:
        """An earlier row, unless it failed, had less time, or lacks the proof folder now wanted."""
        earlier = self.journal.earlier.get(key)
        if earlier is None or earlier["verdict"] in ("fault", "bad_input"):
            return None
        if earlier["verdict"] == "inconclusive":
            return earlier if float(earlier["timeout"]) >= float(f"{timeout:g}") else None
        return (
            earlier
            if folder is None or (earlier["folder"] and Path(earlier["folder"]).is_dir())
            else None
        )


def _cells(values: dict[str, Any], columns: list[str]) -> Row:
    return {column: "" if values.get(column) is None else str(values[column]) for column in columns}
