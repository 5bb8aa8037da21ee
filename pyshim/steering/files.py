"""Hashing files, and writing them whole."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from steering.errors import InputError
from steering.processes import scratch_folder


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_place(path: Path, option: str) -> None:
    """Refuses, before any long work, a name under which no file can be written."""
    if path.is_dir():
        raise InputError(path, option, "is a folder; give the name of a file")
    if not path.parent.is_dir():
        raise InputError(path, option, f"there is no folder {path.parent}")


def nearest_existing(path: Path) -> Path:
    """The closest of the path's parents that is there already."""
    return next(parent for parent in path.resolve().parents if parent.exists())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the path's place in one step, so no reader sees a part."""
    target = path.resolve()
    with scratch_folder(target.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(target)


def write_whole(path: Path, text: str) -> None:
    """Replaces a file with the text."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_text(text, encoding="utf-8")
        return
    with replacing(path) as new:
        new.write_text(text, encoding="utf-8", newline="")
