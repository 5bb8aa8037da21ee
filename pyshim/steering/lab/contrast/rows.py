"""The rows of a contrast set, and its duplicates."""

from __future__ import annotations

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from steering.errors import InputError, suggestion
from steering.readers.arrays import blaming, read_text
from steering.readers.limits import Unreadable

LABELS = ("bad", "good")
"""The pool that shows the behaviour, and the control."""

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


class Row(NamedTuple):
    """A prompt as it was typed. A field that was left out is empty."""

    prompt: str
    label: str
    id: str = ""
    category: str = ""
    source: str = ""
    group_id: str = ""


def normalised(text: str) -> str:
    """The form in which duplicates are equal. Case is kept, since it can be the behaviour."""
    return " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).split())


def as_jsonl(rows: Iterable[Row]) -> str:
    """One line for each row, even to a reader that also breaks lines at U+2028."""
    records = ({key: value or None for key, value in row._asdict().items()} for row in rows)
    text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def read_rows(path: Path) -> tuple[dict[int, Row], Counter[str]]:
    """The rows by their line numbers, and how often each key of no meaning occurs."""
    with blaming(path):
        lines = read_text(path).split("\n")
    decoder = json.JSONDecoder(object_pairs_hook=_by_plain_key)
    rows: dict[int, Row] = {}
    ignored: Counter[str] = Counter()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            # Files that were joined keep a byte-order mark each.
            rows[number] = _row(decoder.decode(line.lstrip("\ufeff")), ignored)
        except json.JSONDecodeError as error:
            cause = f"is not one JSON object: {error.msg} at column {error.colno}"
            raise InputError(path, f"line {number}", cause) from error
        except (ValueError, RecursionError) as error:
            raise InputError(path, f"line {number}", str(error)) from error
    return rows, ignored


def _by_plain_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {key.strip().lower(): value for key, value in pairs}
    if len(record) < len(pairs):
        raise Unreadable("a key stands twice in one object")
    return record


def _row(record: Any, ignored: Counter[str]) -> Row:
    if not isinstance(record, dict):
        raise Unreadable('is not an object such as {"prompt": "…", "label": "bad"}')
    for key in record.keys() - Row._fields:
        # A misspelt `group_id` would let groups cross splits.
        if re.fullmatch(r"gr[oup]{2,3}s?[\W_]?(ids?)?", key):
            raise Unreadable(f"unknown key `{key}`; did you mean `group_id`?")
        ignored[key] += 1
    for key in ("prompt", "label"):
        if key not in record:
            raise Unreadable(f"has no `{key}`; its keys are {', '.join(record)}")
        if not isinstance(record[key], str) or not normalised(record[key]):
            raise Unreadable(
                f"`{key}` must be text that is not empty, and is {json.dumps(record[key]):.40}"
            )
    label = normalised(record["label"]).lower()
    if label not in LABELS:
        raise Unreadable(f"the label is {label!r:.40}; {suggestion(label, LABELS)}")
    row = Row(record["prompt"], label, *(_name(record.get(key), key) for key in Row._fields[2:]))
    if re.search("[\ud800-\udfff]", "".join(row)):
        raise Unreadable("holds half of a surrogate pair, which is no character")
    return row


def _name(value: Any, key: str) -> str:
    """Text or a number. pandas writes a column of integers with gaps as 1.0 and NaN."""
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict):
        raise Unreadable(f"`{key}` must be text or a number")
    return normalised(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def by_prompt(path: Path, rows: dict[int, Row]) -> dict[str, list[int]]:
    """The lines of each normalised prompt. One that stands under both labels is bad input."""
    lines = defaultdict(list)
    for number, row in rows.items():
        lines[normalised(row.prompt)].append(number)
    clashes = [
        " and ".join(f"line {number} ({label})" for label, number in sorted(first.items()))
        for numbers in lines.values()
        if len(first := {rows[number].label: number for number in reversed(numbers)}) > 1
    ]
    if clashes:
        more = f"; and {len(clashes) - 10} more" * (len(clashes) > 10)
        cause = f"the same prompt stands under both labels: {'; '.join(clashes[:10])}{more}"
        raise InputError(path, "label", cause)
    return lines
