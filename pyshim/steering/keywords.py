"""A problem from Python: a file, a dictionary or a model, with keywords laid over it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from steering import readers, schema
from steering.claim import Claim
from steering.errors import InputError, suggestion
from steering.exact import Exact, exact_numbers
from steering.problem import names_file, read_problem
from steering.processes import scratch_folder

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch.nn import Module

PathLike: TypeAlias = str | os.PathLike[str]
Number: TypeAlias = int | float | str | Decimal
"""A float means the decimal that Python prints for it, so 0.1 is 1/10. An array means its bits."""
Vector: TypeAlias = "ArrayLike | PathLike"
Source: TypeAlias = "PathLike | Mapping[str, Any] | Module"

_MODEL_SUFFIXES = {".onnx", ".safetensors", ".npz", ".json", ".pt", ".pth"}


class ProblemKeywords(TypedDict, total=False):
    """The problem file's tables, and the keys of `[input]` and `[steer]` on their own."""

    model: PathLike | Module
    example: ArrayLike
    """An input to export a module with, if the centre does not have its shape."""
    margins: Literal["logits"]
    arithmetic: Literal["exact", "float32"]
    network: Mapping[str, Any]
    input: Mapping[str, Any]
    steer: Mapping[str, Any] | Sequence[Mapping[str, Any]]
    target: Mapping[str, Any]
    guard: Mapping[str, Any] | Sequence[Mapping[str, Any]]
    center: Vector
    radius: Number | Vector | None
    lower: Vector
    upper: Vector
    clip: tuple[Number | Vector, Number | Vector]
    layer: int | str | Sequence[int | str]
    kind: Literal["add", "rotate", "ablate", "clamp"]
    direction: Vector
    strength: Number | tuple[Number, Number]
    angle: Number
    weights: Sequence[Number]
    gaussian: Mapping[str, Number]


def number(typed: object, field: str) -> Exact:
    """An option's exact value."""
    plain = _plain(typed, field)
    try:
        return Exact.parse(plain)
    except ValueError as error:
        raise InputError(None, field, str(error)) from None


@contextmanager
def load_problem(source: Source, keywords: Mapping[str, Any], command: str) -> Iterator[Claim]:
    """The claim. A module's exported file lasts as long as the block."""
    path, name = None, "problem"
    if isinstance(source, Mapping):
        document = _plain(source)
    elif isinstance(source, str | os.PathLike) and Path(source).suffix not in _MODEL_SUFFIXES:
        path = Path(source)
        document, name = schema.read_toml(path), path.stem
    elif "target" in keywords:
        document = _plain({"model": source})
    else:
        blamed = source if isinstance(source, str | os.PathLike) else None
        raise InputError(
            blamed, None, "is a model, and a problem (.toml) is needed, which names it"
        )
    changes = _plain(keywords)
    example = changes.pop("example", None)
    for key, value in changes.items():
        _set(document, key, value, path)
    with ExitStack() as stack:
        if exported := hasattr(module := document.get("model"), "state_dict"):
            example = _example(document) if example is None else example
            scratch = stack.enter_context(scratch_folder())
            document["model"] = str(readers.export_module(module, example, scratch))
        claim = read_problem(document, path, name, command)
        claim.exported = exported
        yield claim


def _plain(value: Any, key: str = "") -> Any:
    """Python's values as a problem file would give them; arrays stay, and paths become absolute."""
    if isinstance(value, Mapping):
        return {k: _plain(entry, k) for k, entry in value.items() if entry is not None}
    if isinstance(value, list | tuple | range):
        return [_plain(entry, key) for entry in value]
    if isinstance(value, os.PathLike) or (
        key in ("model", "center", "radius", "lower", "upper", "direction") and names_file(value)
    ):
        return os.path.abspath(os.path.expanduser(value))
    if hasattr(value, "tolist") and not isinstance(value, float):
        if "int" in str(value.dtype):
            return value.tolist()
        if key == "weights" or value.shape == ():  # the schema wants plain numbers here
            try:
                exact = exact_numbers(readers.as_numbers(value).ravel())
            except ValueError as error:
                raise InputError(None, key, str(error)) from None
            return exact if value.shape else exact[0]
    return value


def _set(document: dict[str, Any], key: str, value: Any, path: Path | None) -> None:
    if key not in ProblemKeywords.__annotations__:
        known = [*ProblemKeywords.__annotations__, "out", "timeout", "jobs", "progress"]
        raise InputError(None, key, f"unknown keyword; {suggestion(key, known)}")
    if key in schema.ProblemFile.__struct_fields__:
        document[key] = value
        return
    name = "input" if key in schema.Input.__struct_fields__ else "steer"
    table = document.setdefault(name, {})
    if isinstance(table, list) and len(table) == 1:
        table = table[0]
    if not isinstance(table, dict):
        raise InputError(path, name, f"is not one table, so `{key}` cannot be set in it")
    table[key] = value


def _example(document: Mapping[str, Any]) -> Any:
    """An input of the module's shape: the box's centre, or its corner."""
    box = document.get("input", {})
    point = box.get("center", box.get("lower"))
    if point is None:
        raise InputError(None, "input.center", "is missing")
    if names_file(point):
        return readers.read_vector(point, Path(), "input.center").astype(float)
    return point
