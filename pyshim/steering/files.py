"""Hashing files, and writing them whole."""

from __future__ import annotations

import hashlib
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


def write_whole(path: Path, text: str) -> None:
    """Replaces the file in one step, so that no reader sees a part of it."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_text(text, encoding="utf-8")
        return
    path = path.resolve()
    with scratch_folder(path.parent) as scratch:
        (scratch / "new").write_text(text, encoding="utf-8", newline="")
        (scratch / "new").replace(path)
