"""Vectors, and tables of them, in the files that a problem may name."""

from __future__ import annotations

import csv
import os
import re
from os import PathLike
from pathlib import Path

from steering.errors import suggestion
from steering.exact import Exact
from steering.readers.arrays import (
    PICKLES,
    Numbers,
    as_numbers,
    blaming,
    read_bytes,
    read_json,
    read_tensors,
    read_text,
    refuse_pickle,
    stored_numbers,
)
from steering.readers.limits import MAX_WEIGHTS, Unreadable, check_count

_TABLES = (".csv", ".tsv", ".txt")
_ARRAYS = (".npy", ".npz", ".safetensors")
_KEYED = re.compile(
    rf"(.*?(?:{'|'.join(map(re.escape, ('.json', *_TABLES, *_ARRAYS, *PICKLES)))})):(.+)",
    re.I | re.S,
)
_MEANT_AS_NUMBER = re.compile(
    r"[-+\N{MINUS SIGN}]?([.,]?\d[\d\W_eE]*|nan|inf|infinity)|#?n/?a|#\S+[!?]|null|none", re.I
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

Row = tuple[int, list[str]]
"""A line's number and its cells."""


def vector_file(spec: str | PathLike[str], base: Path = Path()) -> tuple[Path, str | None]:
    """The file and the key that `file` or `file:key` names, relative to `base`."""
    keyed = _KEYED.fullmatch(str(spec))
    name, key = keyed.groups() if keyed else (str(spec), None)
    return base / os.path.expanduser(name), key


def read_vector(
    spec: str | PathLike[str], base: Path = Path(), field: str | None = None
) -> Numbers:
    """The numbers in `file` or `file:key`, flattened row by row."""
    return _read_array(spec, base, field).ravel()


def read_rows(spec: str | PathLike[str], base: Path = Path(), field: str | None = None) -> Numbers:
    """The vectors along the first axis of `file` or `file:key`; a lone vector is one row."""
    array = _read_array(spec, base, field)
    return array.reshape(len(array) if array.ndim > 1 else 1, -1)


def _read_array(spec: str | PathLike[str], base: Path, field: str | None) -> Numbers:
    path, key = vector_file(spec, base)
    refuse_pickle(path, field, holds_model=False)
    suffix = path.suffix.lower()
    with blaming(path, field):
        if suffix in _ARRAYS:
            tensors = read_tensors(path, read_bytes(path))
            array = stored_numbers(tensors[_choose(list(tensors), key)].array)
        elif suffix == ".json":
            document = read_json(path)
            entries = document if isinstance(document, dict) else {"": document}
            array = as_numbers(entries[_choose(list(entries), key)])
        elif suffix in _TABLES:
            array = _table(read_text(path), key)
        else:
            raise Unreadable(
                "a vector is a list, or an .npy, .json, .csv, .safetensors or .npz file"
            )
        if array.size == 0:
            raise Unreadable("holds no numbers")
        check_count(array.size, MAX_WEIGHTS, "numbers")
        return array


def _choose(keys: list[str], key: str | None) -> str:
    if not keys:
        raise Unreadable("holds no numbers")
    if key is None and len(keys) > 1:
        listed = ", ".join(keys[:12]) + (", …" if len(keys) > 12 else "")
        raise Unreadable(f'holds several entries ({listed}); name one, as "file:key"')
    if key is not None and key not in keys:
        hint = "it holds one array, which needs no key" if keys == [""] else suggestion(key, keys)
        raise Unreadable(f"has no entry `{key}`; {hint}")
    return key or keys[0]


def _rows(text: str) -> tuple[list[Row], str]:
    """The lines that hold something, less comments and empty margins, and their delimiter."""
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not re.match(r"\s*(#(?!N/A|\w+[!?]|DIV/0)|sep=.$)", line)
    ]
    numeric = "\n".join(line for _, line in lines if not re.search(r"[^\W\deE]", line)) or text
    delimiter = next((mark for mark in ";\t|," if mark in numeric), " ")
    rows = []
    for number, line in lines:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise Unreadable(f"line {number}: {error}") from error
        if any(cells := [cell.strip() for cell in cells]):
            while not cells[-1]:
                cells.pop()
            rows.append((number, cells))
    return rows, delimiter


def _table(text: str, column: str | None) -> Numbers:
    """The numbers in a table, below any title and header; all of them, or one named column."""
    rows, delimiter = _rows(text)
    start = next(
        (i for i, (_, cells) in enumerate(rows) if _is_data(cells, len(rows) - i)), len(rows)
    )
    header, rows = rows[start - 1][1] if start else [], rows[start:]
    if not rows:
        raise Unreadable("holds no numbers")
    if column is not None:
        index = header.index(_choose(header or [""], column))
        rows = [(number, cells[index : index + 1] or [""]) for number, cells in rows]
    else:
        margin = min(next(i for i, cell in enumerate(cells) if cell) for _, cells in rows)
        unnamed_index = len(header) > margin + 1 and not header[margin]  # as pandas and R write
        rows = [(number, cells[margin + unnamed_index :]) for number, cells in rows]
    commas = [(number, cell) for number, cells in rows for cell in cells if "," in cell]
    if commas and all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        raise Unreadable(
            "line {}: the comma in {} may mark thousands or decimals; use a point".format(
                *commas[0]
            )
        )
    decimal_comma = bool(commas) and not any("." in cell for _, cells in rows for cell in cells)
    numbers = []
    for number, cells in rows:
        if len(cells) != len(rows[0][1]):
            raise Unreadable(
                f"line {number} has {len(cells)} entries separated by {delimiter!r}, "
                f"and line {rows[0][0]} has {len(rows[0][1])}"
            )
        try:
            numbers.append(
                [Exact.parse(cell.replace(",", ".") if decimal_comma else cell) for cell in cells]
            )
        except ValueError as error:
            several = column is None and len(header) > 1
            hint = '; to read one column, name it as "file:column"' * several
            raise Unreadable(f"line {number}: {error}{hint}") from error
    return as_numbers(numbers)


def _is_data(cells: list[str], rows_left: int) -> bool:
    """Is this a row of numbers, and not a title, a header or the column numbers that pandas writes?"""
    if rows_left > 1 and cells[0] == "" and cells[1:] == [str(i) for i in range(len(cells) - 1)]:
        return False
    if rows_left > 1 and len(cells) > 2 and cells == [str(i) for i in range(len(cells))]:
        raise Unreadable(
            "the first row, 0, 1, 2, …, may be a header or data; save with header=False"
        )
    filled = [cell for cell in cells if cell]
    return 2 * sum(bool(_MEANT_AS_NUMBER.fullmatch(cell)) for cell in filled) >= len(filled)
