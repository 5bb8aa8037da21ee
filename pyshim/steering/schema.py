"""The problem file: its keys and their types."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from steering.errors import InputError, reading, suggestion
from steering.exact import MAX_DIGITS, Exact

MAX_BYTES = 16 * 2**20

Index = Annotated[int, msgspec.Meta(ge=0)]
Vector = Any
"""Numbers, or the name of a file of them. Read once the model gives the length."""


class Table(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A table whose keys are all known."""


class Network(Table):
    layers: list[str] | None = None
    heads: list[str] | None = None
    layout: Literal["out_in", "in_out"] | None = None


class Input(Table):
    center: Vector = None
    radius: Vector = None
    lower: Vector = None
    upper: Vector = None
    clip: list[Vector] | None = None


class Gaussian(Table):
    center: Exact
    sigma: Exact


class Steer(Table):
    layer: Index | str | list[Index | str]
    kind: Literal["add", "rotate", "ablate", "clamp"] = "add"
    direction: Vector = None
    strength: Any = None
    angle: Exact | None = None
    weights: list[Exact] | None = None
    gaussian: Gaussian | None = None


class Head(Table, kw_only=True):
    output: str | None = None
    label: Index
    against: Index | list[Index] | None = None
    sign: Literal[1, -1] | None = None


class Target(Head, kw_only=True):
    before: Exact
    after: Exact


class Guard(Head, kw_only=True):
    max_drift: Exact | None = None


class ProblemFile(Table, kw_only=True):
    model: str
    margins: Literal["logits"] | None = None
    arithmetic: Literal["exact", "float32"] = "exact"
    network: Network | None = None
    input: Input
    steer: Steer | list[Steer]
    target: Target
    guard: Guard | list[Guard]


class QueryFile(Table):
    """What a proof folder of `verify` holds in place of a problem."""

    property: str
    model: str | None = None


_TABLES: dict[str, type[Table]] = {
    "": ProblemFile,
    "network": Network,
    "input": Input,
    "steer": Steer,
    "gaussian": Gaussian,
    "target": Target,
    "guard": Guard,
}

T = TypeVar("T", bound=Table)


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file, with every number exactly as typed."""
    with reading(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(path, None, "is over the limit of 16 MiB; put long vectors in files")
        text = path.read_text(encoding="utf-8-sig")
        try:
            return tomllib.loads(text, parse_float=Decimal)
        except tomllib.TOMLDecodeError as error:
            raise InputError(path, None, f"is not valid TOML: {_quote_line(error, text)}") from None
        except (ArithmeticError, ValueError):
            raise InputError(
                path, None, f"a number is beyond the limit of {MAX_DIGITS} digits"
            ) from None


def _quote_line(error: tomllib.TOMLDecodeError, text: str) -> str:
    place = re.search(r"at line (\d+)", str(error))
    if not place:
        return str(error)
    line = text.split("\n")[int(place[1]) - 1].strip()
    hint = "; write a path with / or in 'single quotes'" if "\\" in line else ""
    return f"{error} in `{line:.80}`{hint}"


def validate(document: Mapping[str, Any], schema: type[T], path: Path | None) -> T:
    """The document as typed tables."""
    try:
        return msgspec.convert(document, schema, dec_hook=lambda _, typed: Exact.parse(typed))
    except msgspec.ValidationError as error:
        raise InputError(path, *_explain(str(error))) from None


def _explain(message: str) -> tuple[str, str]:
    """The field and the cause in one of msgspec's messages, in the file's own terms."""
    cause, _, field = message.partition(" - at `$")
    field = field.rstrip("`").lstrip(".")
    named = re.fullmatch(
        r"Object (contains unknown|missing required) field `(.*)`", cause, re.DOTALL
    )
    if not named:
        for python, toml in [("object", "table"), ("decimal.Decimal", "decimal"), (" | null", "")]:
            cause = cause.replace(python, toml)
        if cause.startswith("Invalid enum value"):
            cause = cause.replace("Invalid enum value", "cannot be") + _choices(field)
        return field, cause[0].lower() + cause[1:]
    key = f"{field}.{named[2]}".lstrip(".")
    if named[1] == "missing required":
        return key, "is missing"
    homes = [name for name, table in _TABLES.items() if named[2] in table.__struct_fields__]
    if homes:
        return key, "belongs " + (f"in [{homes[0]}]" if homes[0] else "at the top of the file")
    return key, f"unknown key; {suggestion(named[2], _table(field).__struct_fields__)}"


def _table(field: str) -> type[Table]:
    return _TABLES[re.sub(r"\[\d+\]", "", field).rpartition(".")[2]]


def _choices(field: str) -> str:
    table, _, key = field.rpartition(".")
    kind = next(f.type for f in msgspec.structs.fields(_table(table)) if f.name == key)
    literal = kind if kind.__origin__ is Literal else kind.__args__[0]
    return "; expected " + " or ".join(map(repr, literal.__args__))


def to_toml(document: Table) -> str:
    """The text that `read_toml` and `validate` turn back into `document`."""
    import tomli_w

    def spell(number: Exact) -> int | Decimal | str:
        if "/" in number:
            return str(number)
        return int(number) if "." not in number and len(number) < 19 else Decimal(number)

    return tomli_w.dumps(msgspec.to_builtins(document, enc_hook=spell, builtin_types=[Decimal]))
