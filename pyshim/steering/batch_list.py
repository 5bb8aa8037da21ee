"""The list that `batch` reads: problem files, or VNN-COMP's `model,property,timeout` rows."""

from __future__ import annotations

import csv
import io
import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from steering.errors import InputError, reading
from steering.exact import Exact
from steering.results import Command

_COLUMNS = {
    "problem": "problem",
    "model": "model",
    "onnx": "model",
    "network": "model",
    "property": "property",
    "vnnlib": "property",
    "command": "command",
    "radius": "radius",
    "timeout": "timeout",
}
_FILE = re.compile(r"\.(toml|onnx|vnnlib|json|safetensors|npz)(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """One row of the list; its files are relative to the list."""

    number: int
    command: Command
    problem: str | None = None
    model: str | None = None
    property: str | None = None
    radius: Exact | None = None
    timeout: float | None = None


def read_list(path: Path) -> list[Entry]:
    """The entries below any title and header. Columns that we do not know are left alone."""
    header: list[str] | None = None
    entries: list[Entry] = []
    for line, cells in _rows(path):
        if any(_FILE.search(cell) for cell in cells) or entries or header:
            entries.append(_entry(path, line, len(entries) + 1, header, cells))
        elif {"problem", "property"} & {_COLUMNS.get(cell.lower()) for cell in cells}:
            header = _header(path, line, cells)
    if not entries:
        raise InputError(path, None, "names no problem file, and no model with a property")
    return entries


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """The rows that hold something, split at the mark that follows the first file's name."""
    with reading(path):
        text = path.read_text(encoding="utf-8-sig")
    after_name = re.search(r"\.(?:toml|onnx|vnnlib)\"? *([,;\t|])", text, re.IGNORECASE)
    delimiter = after_name[1] if after_name else max(",;\t|", key=text.count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(path, f"line {reader.line_num}", str(error)) from None
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("#")]


def _header(path: Path, line: int, cells: list[str]) -> list[str]:
    names = [_COLUMNS.get(cell.lower(), "") for cell in cells]
    for cell, name in zip(cells, names, strict=True):
        if name and names.count(name) > 1:
            raise InputError(path, f"line {line}", f"there are two `{name}` columns")
        missing = [column for column in ("command", "radius", "timeout") if column not in names]
        if not name and (near := get_close_matches(cell.lower(), missing, n=1, cutoff=0.75)):
            raise InputError(
                path, f"line {line}", f"unknown column `{cell}`; did you mean `{near[0]}`?"
            )
    return names


def _entry(path: Path, line: int, number: int, header: list[str] | None, cells: list[str]) -> Entry:
    if header is None:
        cells = cells[next(i for i, cell in enumerate(cells) if cell) :]
        header = (
            ["problem"] if cells[0].lower().endswith(".toml") else ["model", "property", "timeout"]
        )
    if any(cells[len(header) :]):
        cause = (
            "has more cells than there are columns; name them in a header, such as problem,radius"
        )
        raise InputError(path, f"line {line}", cause)
    row = {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}
    if ("problem" in row) == ("property" in row):
        raise InputError(
            path, f"line {line}", "needs a problem file, or else a model and a property"
        )
    if not _FILE.search(named := row.get("problem") or row["property"]):
        raise InputError(path, f"line {line}", f"{named!r:.80} is not a problem or property file")
    commands: list[Command] = ["certify", "radius"] if "problem" in row else ["verify"]
    command = next((c for c in commands if c == row.get("command", c).lower()), None)
    if command is None:
        cause = f"is {row['command']!r:.40}; expected {' or '.join(commands)}"
        raise InputError(path, f"line {line}, command", cause)
    numbers = {}
    for key in row.keys() & {"radius", "timeout"}:
        try:
            numbers[key] = Exact.parse(row[key])
        except ValueError as error:
            raise InputError(path, f"line {line}, {key}", str(error)) from None
    if "timeout" in numbers and numbers["timeout"].sign <= 0:
        raise InputError(path, f"line {line}, timeout", "must be a positive number of seconds")
    if "radius" in numbers and command == "verify":
        raise InputError(path, f"line {line}, radius", "has no meaning for a property")
    timeout = float(numbers["timeout"]) if "timeout" in numbers else None
    problem, model, spec = (row.get(key) for key in ("problem", "model", "property"))
    return Entry(number, command, problem, model, spec, numbers.get("radius"), timeout)
