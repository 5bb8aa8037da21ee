"""The sizes past which a file is refused; docs/models.md states them."""

from collections.abc import Iterable
from math import prod

MAX_WEIGHTS = 30_000_000
"""Matrix entries in a network, with the zeros of a convolution; also the entries of any array."""

MAX_WIDTH = 1_000_000
"""Neurons in the input or in one block."""

MAX_BLOCKS = 2_000
MAX_NODES = 50_000
MAX_NESTING = 64
MAX_BINARY_BYTES = 1 << 30
MAX_TEXT_BYTES = 1 << 28


class Unreadable(ValueError):
    """The cause of a refusal, raised where the file and the place in it are not known."""


def check_count(count: int, limit: int, things: str) -> None:
    """Refuses more than `limit` of the things."""
    if count > limit:
        raise Unreadable(f"{count:,} {things} are past the limit of {limit:,}")


def check_shape(shape: Iterable[int]) -> None:
    """Refuses too large a tensor, before it is allocated."""
    check_count(prod(shape), MAX_WEIGHTS, "entries in one tensor")
