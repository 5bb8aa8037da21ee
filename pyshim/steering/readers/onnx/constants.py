"""Operators on constants alone: shape arithmetic, and the odd computed weight."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steering.readers.arrays import from_bfloat16
from steering.readers.limits import Unreadable, check_shape
from steering.readers.onnx import proto
from steering.readers.onnx.node import Node

Array = NDArray[Any]


def _divide(a: Array, b: Array) -> Array:
    return a / b if a.dtype.kind == "f" else np.sign(a) * np.sign(b) * (abs(a) // abs(b))


_ELEMENTWISE: dict[str, Callable[..., Array]] = {
    "Add": np.add,
    "Div": _divide,
    "Equal": np.equal,
    "Mod": np.mod,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Pow": lambda a, b: np.power(a, b).astype(a.dtype),
    "Reciprocal": np.reciprocal,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
    "Where": np.where,
}


def _elementwise(node: Node) -> Array:
    operands = [node.constant(index) for index in range(len(node.inputs))]
    check_shape(np.broadcast_shapes(*(x.shape for x in operands)))
    result = np.asarray(_ELEMENTWISE[node.operator](*operands))
    if result.dtype.kind == "f" and node.operator not in ("Neg", "Where"):
        node.assume(f"its constant result was computed in {result.dtype.name}, and so rounded")
    return result


def _constant(node: Node) -> Array:
    if len(node.attributes) != 1:
        raise Unreadable("holds no dense tensor of numbers")
    return np.asarray(*node.attributes.values())


def _filled(node: Node) -> Array:
    shape = node.constant(0).tolist()
    check_shape(shape)
    return np.broadcast_to(node.attributes.get("value", np.zeros(1, np.float32)).reshape(()), shape)


def _cast(node: Node) -> Array:
    source, to = node.constant(0), node.attributes["to"]
    if to == proto.BFLOAT16:
        bits = source.astype(np.float32).view(np.uint32)
        result: Array = from_bfloat16((bits + 0x7FFF + (bits >> 16 & 1)) >> 16)  # ties to even
    elif to in proto.DTYPES:
        result = source.astype(proto.DTYPES[to])
    else:
        raise Unreadable(f"casts to the ONNX type {to}, which is not supported")
    if to in proto.FLOAT_NAMES and not np.array_equal(source, result):
        node.assume(f"its constant was rounded to {proto.FLOAT_NAMES[to]}")
    return result


def _shape(node: Node) -> Array:
    return np.array(
        node.array(0).shape[node.attributes.get("start") : node.attributes.get("end")], np.int64
    )


def _product(node: Node) -> Array:
    axes = node.integers(1, "axes")
    keep = bool(node.attributes.get("keepdims", 1))
    if node.constant(0).dtype.kind == "f":
        raise Unreadable("is supported only on shapes")
    return np.asarray(np.prod(node.constant(0), tuple(axes) if axes else None, keepdims=keep))


SHAPE_READERS: dict[str, Callable[[Node], Array]] = {
    "Shape": _shape,
    "Size": lambda node: np.array(node.array(0).size, np.int64),
}
"""These give constants whatever they read."""

CONSTANTS: dict[str, Callable[[Node], Array]] = {
    **dict.fromkeys(_ELEMENTWISE, _elementwise),
    "Cast": _cast,
    "Constant": _constant,
    "ConstantOfShape": _filled,
    "ReduceProd": _product,
}
