"""Arrays of exact numbers, from memory and from binary files. Nothing is ever unpickled."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steering.errors import InputError, reading
from steering.exact import Exact
from steering.readers.limits import MAX_BINARY_BYTES, MAX_TEXT_BYTES, Unreadable, check_count

Numbers = NDArray[Any]
"""Stored numbers as `float32` or `float64`, or typed ones as an object array of `Exact`."""

PICKLES = (".pt", ".pth", ".bin", ".ckpt", ".pkl", ".pickle")

_SAFETENSORS_TYPES = {
    "F64": "<f8", "F32": "<f4", "F16": "<f2", "BOOL": "?",
    "I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1", "U8": "u1",
}  # fmt: skip


class Stored(NamedTuple):
    """An array, and the name of the type in which its file holds it."""

    array: NDArray[Any]
    dtype: str


@contextmanager
def blaming(path: Path, field: str | None = None) -> Iterator[None]:
    """Reports what cannot be opened or read as bad input in this file and field."""
    try:
        with reading(path, field):
            yield
    except Unreadable as error:
        raise InputError(path, field, str(error)) from error


def read_bytes(path: Path, limit: int = MAX_BINARY_BYTES) -> bytes:
    """A file's contents, up to a limit."""
    check_count(path.stat().st_size, limit, "bytes")
    if not path.is_file():
        raise Unreadable("is not a file")
    data = path.read_bytes()
    if not data:
        raise Unreadable("is empty")
    if data.startswith(b"version https://git-lfs"):
        raise Unreadable("is a Git LFS pointer, not the file itself; run `git lfs pull`")
    return data


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with any line ending as a line feed."""
    return io.TextIOWrapper(io.BytesIO(read_bytes(path, MAX_TEXT_BYTES)), "utf-8-sig").read()


def read_json(path: Path) -> Any:
    """A JSON file, with each number at its decimal value."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise Unreadable(f"the key `{key}` stands twice in one object")
            found[key] = value
        return found

    text = read_text(path)
    try:
        return json.loads(
            text, parse_float=Exact.parse, parse_int=Exact.parse, object_pairs_hook=unique
        )
    except json.JSONDecodeError as error:
        raise Unreadable(f"is not JSON: {error}") from error
    except ValueError as error:
        raise Unreadable(str(error)) from error


def refuse_pickle(path: Path, field: str | None, *, holds_model: bool) -> None:
    """Refuses a pickle by its name, with the line that converts it."""
    if path.suffix.lower() not in PICKLES:
        return
    loaded = f"torch.load({str(path)!r}, map_location='cpu', weights_only=True)"
    tensors = loaded if holds_model else f"{{'vector': {loaded}.contiguous()}}"
    line = f"safetensors.torch.save_file({tensors}, {str(path.with_suffix('.safetensors'))!r})"
    cause = "is a pickle, which can run code and is never opened. Convert it in Python with"
    raise InputError(path, field, f"{cause}: import torch, safetensors.torch; {line}")


def from_bfloat16(bits: NDArray[Any]) -> NDArray[np.float32]:
    """The bfloat16 numbers with these bits, which are the upper halves of float32 ones."""
    return (bits.astype(np.uint32) << 16).view(np.float32)


def read_tensors(path: Path, data: bytes) -> dict[str, Stored]:
    """The arrays in the contents of a .safetensors, .npz or .npy file."""
    if path.suffix.lower() == ".safetensors":
        return _safetensors(data)
    import zipfile
    import zlib

    if not data.startswith((b"PK", b"\x93NUMPY")):
        raise Unreadable("is not a file that numpy.save or numpy.savez wrote")
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"": Stored(loaded, loaded.dtype.name)}
        check_count(
            sum(entry.file_size for entry in loaded.zip.infolist()), MAX_BINARY_BYTES, "bytes"
        )
        arrays = {name: np.asarray(loaded[name]) for name in loaded.files}
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        if "allow_pickle" in str(error):
            raise Unreadable(
                "holds pickled objects; save plain arrays, as np.savez(file, **arrays)"
            ) from error
        raise Unreadable(f"cannot be read as NumPy arrays: {error}") from error
    return {name: Stored(array, array.dtype.name) for name, array in arrays.items()}


def _safetensors(data: bytes) -> dict[str, Stored]:
    import safetensors

    try:
        entries = safetensors.deserialize(data)
    except safetensors.SafetensorError as error:
        raise Unreadable(f"is not a whole safetensors file: {error}") from error
    tensors = {}
    for name, entry in sorted(entries, key=lambda pair: pair[0]):
        if entry["dtype"] == "BF16":
            array = from_bfloat16(np.frombuffer(entry["data"], "<u2"))
            tensors[name] = Stored(array.reshape(entry["shape"]), "bfloat16")
        elif entry["dtype"] in _SAFETENSORS_TYPES:
            array = np.frombuffer(entry["data"], _SAFETENSORS_TYPES[entry["dtype"]])
            tensors[name] = Stored(array.reshape(entry["shape"]), array.dtype.name)
        else:
            raise Unreadable(f"`{name}` has the type {entry['dtype']}, which is not supported")
    return tensors


def stored_numbers(array: NDArray[Any], name: str = "the array") -> Numbers:
    """The same finite values as float32 or float64."""
    if array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    if array.dtype.kind in "iu":
        if array.size and max(-int(array.min()), int(array.max())) > 2**53:
            raise Unreadable(f"{name} holds integers above 2^53; type them as text")
        return array.astype(np.float64)
    if array.dtype.kind != "f" or array.itemsize > 8:
        raise Unreadable(f"{name} holds {array.dtype.name}, not numbers of at most 64 bits")
    finite = np.isfinite(array)
    if not finite.all():
        place = np.argwhere(~finite)[0].tolist()
        raise Unreadable(
            f"{name} holds {'NaN' if np.isnan(array[*place]) else 'infinity'} at {place}"
        )
    return array.astype(np.float64 if array.itemsize == 8 else np.float32, copy=False)


def as_numbers(value: Any) -> Numbers:
    """An array or torch tensor at its stored values, or nested lists at their typed ones.

    Raises ValueError with the cause.
    """
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (
            value.float() if value.is_floating_point() and value.element_size() < 4 else value
        ).numpy()
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "OU":
        return stored_numbers(np.asarray(value))
    try:
        entries = np.array(value, dtype=object)
    except ValueError as error:
        raise Unreadable("the rows have different lengths") from error
    typed = np.empty(entries.size, dtype=object)
    for index, entry in enumerate(entries.ravel()):
        if isinstance(entry, list | tuple | np.ndarray):
            raise Unreadable("the rows have different lengths, or are nested too deeply")
        try:
            stored = isinstance(entry, np.floating) and np.isfinite(entry)
            typed[index] = Exact.stored(float(entry)) if stored else Exact.parse(entry)
        except ValueError as error:
            raise Unreadable(f"entry {index}: {error}") from error
    return typed.reshape(entries.shape)


def narrowest(types: set[str]) -> str:
    """The least precise of the floating-point types."""
    return next(
        (name for name in ("bfloat16", "float16", "float32", "float64") if name in types), "exact"
    )
