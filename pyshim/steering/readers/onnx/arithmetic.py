"""Operators that compute with neurons. Each product stays a block of its own."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

import numpy as np

from steering.readers.arrays import stored_numbers
from steering.readers.builder import Neurons
from steering.readers.limits import Unreadable
from steering.readers.onnx import proto, windows
from steering.readers.onnx.node import FINAL_BITS, LOGIT_MASK, Final, Node

_ONE = np.array(1, np.float32)


def _add(node: Node) -> Neurons:
    builder = node.context.builder
    varying = [node.neurons(index) for index in range(len(node.inputs)) if node.varies(index)]
    constants = [node.weights(index) for index in range(len(node.inputs)) if not node.varies(index)]
    return reduce(builder.shift, constants, reduce(builder.add, varying))


def _subtract(node: Node) -> Neurons:
    builder = node.context.builder
    if not node.varies(1):
        return builder.shift(node.neurons(0), -node.weights(1))
    if node.varies(0):
        return builder.add(node.neurons(0), node.neurons(1), subtract=True)
    subtracted = node.array(1)
    finals = [
        node.context.finals[k - 1] if k else None
        for k in (subtracted >> FINAL_BITS).ravel().tolist()
    ]
    if (
        all(final and final.operator == "Sigmoid" for final in finals)
        and (node.weights(0) == 1).all()
    ):
        # scikit-learn's two-class output
        node.assume(
            "1 − sigmoid(z) is read as sigmoid(−z), so its logit is −z and the two logits differ by 2z"
        )
        return _left_off(node, "Sigmoid", builder.scale(subtracted & LOGIT_MASK, -_ONE), ())
    return builder.shift(builder.scale(node.neurons(1), -_ONE), node.weights(0))


def _multiply(node: Node) -> Neurons:
    varying = 0 if node.varies(0) else 1
    return node.context.builder.scale(node.neurons(varying), node.weights(1 - varying))


def _product(node: Node, *, transpose_left: bool = False, transpose_right: bool = False) -> Neurons:
    """`left @ right`, where one is a constant matrix or vector."""
    on_left = node.varies(0) or not node.varies(1)
    x, weights = (
        (node.neurons(0), node.weights(1)) if on_left else (node.neurons(1), node.weights(0))
    )
    transpose_x, transpose_weights = (transpose_left, transpose_right)[:: 1 if on_left else -1]
    x, weights = x.T if transpose_x else x, weights.T if transpose_weights else weights
    if any(size != 1 for size in weights.shape[:-2]):
        raise Unreadable(
            f"a stack of matrices, of the shape {list(weights.shape)}, is not supported"
        )
    matrix = weights.reshape(weights.shape[-2:])
    matrix = np.atleast_2d(matrix.T if on_left else matrix)
    if on_left or x.ndim == 1:
        result = node.context.builder.apply(matrix, x)
        result = result[..., 0] if weights.ndim == 1 else result
    else:
        result = node.context.builder.apply(matrix, x.swapaxes(-1, -2))
        result = result[..., 0] if weights.ndim == 1 else result.swapaxes(-1, -2)
    return result.reshape((1,) * (weights.ndim - max(x.ndim, 2)) + result.shape)


def _gemm(node: Node) -> Neurons:
    builder, flags = node.context.builder, node.attributes
    product = _product(
        node, transpose_left=bool(flags.get("transA")), transpose_right=bool(flags.get("transB"))
    )
    result, beta = builder.scale(product, node.number("alpha", _ONE)), node.number("beta", _ONE)
    if not node.has(2):
        return result
    if node.varies(2):
        return builder.add(result, builder.scale(node.neurons(2), beta))
    bias = node.weights(2)
    if beta == 1:
        return builder.shift(result, bias)
    if bias.dtype == np.float32:  # the product of two float32 numbers is exact in float64
        return builder.shift(result, bias.astype(np.float64) * beta.astype(np.float64))
    return builder.add(result, builder.scale(builder.constant(bias), beta))


def _batch_normalization(node: Node) -> Neurons:
    if node.attributes.get("training_mode") or node.output_count > 1:
        raise Unreadable("is in training mode; call model.eval() before exporting")
    x = node.neurons(0)
    gain, bias, mean, variance = (
        weights.reshape(weights.shape + (1,) * (x.ndim - 1 - weights.ndim))
        for weights in map(node.weights, (1, 2, 3, 4))
    )
    epsilon = node.number("epsilon", np.array(1e-5, np.float32))
    scale = stored_numbers(
        gain / np.sqrt(variance.astype(np.float64) + epsilon), "scale / √(variance + ε)"
    )
    node.assume("scale / √(variance + ε) was rounded to float64")
    builder = node.context.builder
    return builder.shift(builder.scale(builder.shift(x, -mean), scale), bias)


def _scaler(node: Node) -> Neurons:
    builder = node.context.builder
    return builder.scale(
        builder.shift(node.neurons(0), -node.number("offset", 0 * _ONE)), node.number("scale", _ONE)
    )


def _cast(node: Node) -> Neurons:
    to = node.attributes["to"]
    if to not in proto.FLOAT_NAMES:
        raise Unreadable("rounds activations to integers, which is not piecewise linear")
    if to in (proto.FLOAT16, proto.BFLOAT16):
        node.assume(f"activations are not rounded to {proto.FLOAT_NAMES[to]}")
    return node.array(0)


def _left_off(node: Node, operator: str, logits: Neurons, axes: tuple[int, ...]) -> Neurons:
    node.context.finals.append(Final(operator, node.name, logits, axes))
    return logits | len(node.context.finals) << FINAL_BITS


def _final(node: Node) -> Neurons:
    logits = node.neurons(0)
    if node.operator == "Sigmoid":
        return _left_off(node, node.operator, logits, ())
    modern = node.context.opset >= 13  # before that, all axes from this one on were taken together
    axis = node.attributes.get("axis", -1 if modern else 1) % logits.ndim
    return _left_off(
        node, node.operator, logits, (axis,) if modern else tuple(range(axis, logits.ndim))
    )


ARITHMETIC: dict[str, Callable[[Node], Neurons]] = {
    "Add": _add,
    "AveragePool": windows.average_pool,
    "BatchNormalization": _batch_normalization,
    "Cast": _cast,
    "Conv": windows.convolution,
    "Div": lambda node: node.context.builder.scale(
        node.neurons(0), node.weights(1), reciprocal=True
    ),
    "Gemm": _gemm,
    "GlobalAveragePool": windows.reduction,
    "LogSoftmax": _final,
    "MatMul": _product,
    "Mul": _multiply,
    "Neg": lambda node: node.context.builder.scale(node.neurons(0), -_ONE),
    "ReduceMean": windows.reduction,
    "ReduceSum": windows.reduction,
    "Scaler": _scaler,
    "Sigmoid": _final,
    "Softmax": _final,
    "Sub": _subtract,
    "Sum": _add,
}

SLOPES: dict[str, Callable[[Node], np.ndarray | None]] = {
    "LeakyRelu": lambda node: node.number("alpha", np.array(0.01, np.float32)),
    "PRelu": lambda node: node.weights(1),
    "Relu": lambda node: None,
}
"""The activations, by their slope below zero."""
