"""The two ways in which a command ends without a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike


class InputError(ValueError):
    """Bad input (exit code 2): the file, the field in it, and the cause."""

    def __init__(self, path: str | PathLike[str] | None, field: str | None, cause: str) -> None:
        super().__init__(path, field, cause)
        self.path = path
        self.field = field
        self.cause = cause

    def __str__(self) -> str:
        return ": ".join(str(part) for part in (self.path, self.field, self.cause) if part)


class Fault(RuntimeError):
    """A failure that is not the input's (exit code 1), such as a full disk or a killed engine."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else a few of them."""
    from difflib import get_close_matches

    names = list(known)
    if nearest := get_close_matches(name.lower(), names, n=1) or get_close_matches(
        name, names, n=1
    ):
        return f"did you mean `{nearest[0]}`?"
    return "expected one of " + ", ".join(names[:12]) + (", …" if len(names) > 12 else "")


@contextmanager
def reading(path: str | PathLike[str], field: str | None = None) -> Iterator[None]:
    """Reports a file that cannot be opened or decoded as bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(path, field, f"cannot be read: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(path, field, "is not UTF-8 text; save it as UTF-8") from error
    except RecursionError as error:
        raise InputError(path, field, "is nested too deeply") from error
