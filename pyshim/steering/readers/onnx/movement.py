"""Operators that only move entries about, alike for constants and for neurons."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steering.readers.limits import Unreadable, check_shape
from steering.readers.onnx.node import Node, Tensor, Varying

Array = NDArray[Any]


def _reshape(node: Node, x: Array) -> Array:
    shape = node.constant(1).tolist()
    if not node.attributes.get("allowzero"):
        shape = [x.shape[axis] if size == 0 else size for axis, size in enumerate(shape)]
    if node.varies(0) and shape and shape[0] == node.context.batch:
        shape[0] = 1
    return x.reshape(shape)


def _flatten(node: Node, x: Array) -> Array:
    return x.reshape(prod(x.shape[: node.attributes.get("axis", 1)]), -1)


def _squeeze(node: Node, x: Array) -> Array:
    axes = node.integers(1, "axes")
    return np.squeeze(x, tuple(axes) if axes else None)


def _slice(node: Node, x: Array) -> Array:
    starts, ends = node.integers(1, "starts") or [], node.integers(2, "ends") or []
    axes = node.integers(3, "axes") or range(len(starts))
    cuts = [slice(None)] * x.ndim
    for axis, start, end, step in zip(
        axes, starts, ends, node.integers(4, "steps") or [1] * len(starts), strict=True
    ):
        cuts[axis] = slice(max(start, -x.shape[axis]), end, step)
    return x[tuple(cuts)]


def _split(node: Node, x: Array) -> list[Array]:
    axis = node.attributes.get("axis", 0)
    sizes = (
        node.integers(1, "split") or [-(-x.shape[axis] // node.output_count)] * node.output_count
    )
    return np.split(x, np.cumsum(sizes)[:-1], axis)


def _gather(node: Node, x: Array) -> Array:
    axis, indices = node.attributes.get("axis", 0), node.constant(1)
    check_shape([indices.size, x.size // max(x.shape[axis], 1)])
    return np.take(x, indices, axis)


def _expand(node: Node, x: Array) -> Array:
    shape = np.broadcast_shapes(x.shape, tuple(node.constant(1).tolist()))
    check_shape(shape)
    return np.broadcast_to(x, shape)


def _tile(node: Node, x: Array) -> Array:
    repeats = node.constant(1).tolist()
    check_shape([x.size, *repeats])
    return np.tile(x, repeats)


def _dropout(node: Node, x: Array) -> Array:
    if node.has(2) and node.constant(2).any():
        raise Unreadable("is in training mode; call model.eval() before exporting")
    return x


def _pad(node: Node, x: Array) -> Array:
    pads = node.integers(1, "pads") or []
    widths = [(0, 0)] * x.ndim
    for position, axis in enumerate(node.integers(3, "axes") or range(x.ndim)):
        widths[axis] = pads[position], pads[position + len(pads) // 2]
    check_shape(
        [size + before + after for size, (before, after) in zip(x.shape, widths, strict=True)]
    )
    mode = node.attributes.get("mode", "constant")
    if mode != "constant":
        return np.pad(x, widths, mode)
    fill = node.weights(2) if node.has(2) else node.number("value", np.zeros(1))
    return np.pad(
        x,
        widths,
        constant_values=(node.context.builder.constant(fill) if node.varies(0) else fill).item(),
    )


MOVES: dict[str, Callable[[Node, Array], Array | list[Array]]] = {
    "Dropout": _dropout,
    "Expand": _expand,
    "Flatten": _flatten,
    "Gather": _gather,
    "Identity": lambda node, x: x,
    "Pad": _pad,
    "Reshape": _reshape,
    "Slice": _slice,
    "Split": _split,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": lambda node, x: np.transpose(x, node.attributes.get("perm")),
    "Unsqueeze": lambda node, x: np.expand_dims(x, tuple(node.integers(1, "axes") or ())),
    "ZipMap": lambda node, x: x,
}


def move(node: Node) -> list[Tensor]:
    """The results of one of `MOVES`."""
    moved = MOVES[node.operator](node, node.array(0))
    parts = [np.asarray(part) for part in (moved if isinstance(moved, list) else [moved])]
    return [Varying(part) if node.varies(0) else part for part in parts]


def concat(node: Node) -> Tensor:
    """The operands joined; a constant among neurons becomes neurons too."""
    operands = range(len(node.inputs))
    check_shape([sum(node.array(index).size for index in operands)])
    if not any(map(node.varies, operands)):
        return np.concatenate([node.array(index) for index in operands], node.attributes["axis"])
    parts = [
        node.array(i) if node.varies(i) else node.neurons(i) for i in operands if node.array(i).size
    ]
    return Varying(np.concatenate(parts, node.attributes["axis"]))
