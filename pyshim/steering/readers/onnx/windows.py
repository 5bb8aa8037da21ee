"""Convolutions and averages, written out as the matrices that they are."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from steering.readers.builder import Neurons
from steering.readers.limits import MAX_WEIGHTS, Unreadable, check_count, check_shape
from steering.readers.onnx.node import Node

_PADDING, _OVERHANG = -1, -2


def _windows(
    node: Node, image: Sequence[int], kernel: Sequence[int]
) -> tuple[NDArray[np.int64], tuple[int, ...]]:
    """For each output position, the input position under each tap; and the output's shape."""
    rank, given = len(image), node.attributes
    strides, dilations = given.get("strides", [1] * rank), given.get("dilations", [1] * rank)
    pads, auto = given.get("pads", [0] * 2 * rank), given.get("auto_pad", "NOTSET")
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(kernel, dilations, strict=True)]
    padding, overhang, padded = [], [], []
    for axis, (size, span, stride) in enumerate(zip(image, spans, strides, strict=True)):
        before, after = (0, 0) if auto == "VALID" else (pads[axis], pads[rank + axis])
        if auto.startswith("SAME"):
            total = max((-(-size // stride) - 1) * stride + span - size, 0)
            before = total // 2 if auto == "SAME_UPPER" else total - total // 2
            after = total - before
        room = size + before + after - span
        extra = -room % stride if given.get("ceil_mode") else 0
        padding.append((before, after))
        # No window starts in the padding.
        overhang.append((0, extra if room + extra < size + before else 0))
        padded.append(size + before + after + extra)
    check_count(prod(padded) * prod(kernel) // prod(strides), MAX_WEIGHTS, "weights in one matrix")
    check_shape(padded)
    positions = np.pad(np.arange(prod(image)).reshape(image), padding, constant_values=_PADDING)
    positions = np.pad(positions, overhang, constant_values=_OVERHANG)
    taps = sliding_window_view(positions, spans)[
        tuple(slice(None, None, step) for step in (*strides, *dilations))
    ]
    return taps.reshape(-1, prod(kernel)), taps.shape[:rank]


def convolution(node: Node) -> Neurons:
    """Conv, in any number of dimensions, with groups, strides, dilations and padding."""
    builder, x, filters = node.context.builder, node.neurons(0), node.weights(1)
    batch, channels, *image = x.shape
    count, depth, *kernel = filters.shape
    groups = node.attributes.get("group", 1)
    if depth * groups != channels or count % groups:
        raise Unreadable(
            f"filters of the shape {list(filters.shape)} do not fit {channels} channels"
        )
    taps, shape = _windows(node, image, kernel)
    matrix = builder.zeros(count * len(taps), channels * prod(image), filters.dtype)
    by_channel = matrix.reshape(count, len(taps), channels, -1).transpose(0, 2, 1, 3)
    position, tap = np.nonzero(taps >= 0)
    for index, weights in enumerate(filters.reshape(count, depth, -1)):
        first = index // (count // groups) * depth
        by_channel[index, first : first + depth][:, position, taps[position, tap]] = weights[:, tap]
    result = builder.apply(matrix, x.reshape(batch, -1)).reshape(batch, count, *shape)
    return (
        builder.shift(result, node.weights(2).reshape(-1, *[1] * len(shape)))
        if node.has(2)
        else result
    )


def average_pool(node: Node) -> Neurons:
    """AveragePool: a sum and then a division, so that 1/9 is not rounded."""
    builder, x = node.context.builder, node.neurons(0)
    taps, shape = _windows(node, x.shape[2:], node.attributes["kernel_shape"])
    matrix = builder.zeros(len(taps), prod(x.shape[2:]))
    position, tap = np.nonzero(taps >= 0)
    matrix[position, taps[position, tap]] = 1
    counts = (taps >= (_PADDING if node.attributes.get("count_include_pad") else 0)).sum(axis=1)
    sums = builder.apply(matrix, x.reshape(*x.shape[:2], -1))
    return builder.scale(sums, counts.astype(np.float32), reciprocal=True).reshape(
        *x.shape[:2], *shape
    )


def reduction(node: Node) -> Neurons:
    """GlobalAveragePool, ReduceMean and ReduceSum."""
    builder, x = node.context.builder, node.neurons(0)
    given = range(2, x.ndim) if node.operator == "GlobalAveragePool" else node.integers(1, "axes")
    if not given and node.attributes.get("noop_with_empty_axes"):
        return x
    axes = tuple(given or range(x.ndim))
    last = np.moveaxis(x, axes, range(-len(axes), 0))
    last = last.reshape(*last.shape[: -len(axes)], -1)
    result = builder.apply(np.ones((1, last.shape[-1]), np.float32), last)[..., 0]
    if node.operator != "ReduceSum":
        result = builder.scale(result, np.array(last.shape[-1], np.float64), reciprocal=True)
    return np.expand_dims(result, axes) if node.attributes.get("keepdims", 1) else result
