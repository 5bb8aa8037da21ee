"""The comparison of a reading with onnxruntime, an implementation that shares no code with ours."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steering.readers.builder import INDEX_BITS, INDEX_MASK, Built, Neurons
from steering.readers.limits import Unreadable
from steering.readers.model import Model, Term
from steering.readers.onnx import proto
from steering.readers.onnx.node import FINAL_BITS, LOGIT_MASK, Final, Tensor, Varying

Floats = NDArray[np.floating[Any]]

_NEWEST_OPSET = 22
"""Later sets add only types to the supported operators, and onnxruntime lags behind onnx."""

_INPUT_SCALES = (1.0, 1.0, 0.1, 10.0)
_TOLERANCE = 3e-5
"""Of the magnitude of a sum: 500 float32 roundings, all the same way."""


class Runtime:
    """The graph in onnxruntime, with every varying tensor as an output.

    It runs in float32, for which every operator has a kernel; onnxruntime converts the weights.
    """

    def __init__(
        self,
        original: Any,
        nodes: Sequence[Any],
        shapes: Mapping[str, tuple[int, ...]],
        tensors: Mapping[str, Tensor],
        batch: int,
    ) -> None:
        # Left alone, its import starts an uploader that reports each model to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self._shapes, self.batch = shapes, batch
        model = proto.messages().ModelProto(ir_version=10)
        for opset in original.opset_import:
            model.opset_import.add(domain=opset.domain, version=min(opset.version, _NEWEST_OPSET))
        graph = model.graph
        graph.name = "compared"
        graph.initializer.extend(
            tensor for tensor in original.graph.initializer if tensor.name in tensors
        )
        for name in shapes:
            graph.input.add(name=name).type.tensor_type.elem_type = proto.FLOAT
        single = {tensor.name for tensor in graph.initializer if tensor.data_type == proto.FLOAT}
        for node in nodes:
            if isinstance(tensors.get(node.output[0]), Varying):
                _append_in_float32(graph, node, tensors, single)
            else:
                graph.node.append(node)
        for name, tensor in tensors.items():
            if isinstance(tensor, Varying) and name:
                graph.output.add(name=name)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.enable_cpu_mem_arena = False
        try:
            self._session = onnxruntime.InferenceSession(
                model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=0
            )
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise Unreadable(
                f"onnxruntime, which checks every reading, rejects it: {error}"
            ) from error

    def run(self, points: Floats, names: Sequence[str]) -> list[Floats]:
        """The named tensors, with a row for each point. The points fill whole batches."""
        results = []
        for rows in points.astype(np.float32).reshape(-1, self.batch, points.shape[1]):
            feed, start = {}, 0
            for name, shape in self._shapes.items():
                width = prod(shape) // self.batch
                feed[name] = rows[:, start : start + width].reshape(shape)
                start += width
            try:
                results.append(
                    [result.reshape(self.batch, -1) for result in self._session.run(names, feed)]
                )
            except Exception as error:
                raise Unreadable(
                    f"onnxruntime, which checks every reading, cannot run it: {error}"
                ) from error
        return [np.concatenate(rows) for rows in zip(*results, strict=True)]


def _append_in_float32(
    graph: Any, original: Any, tensors: Mapping[str, Tensor], single: set[str]
) -> None:
    """Appends a node that reads varying tensors, after casts of the constants that it reads."""
    operands = list(original.input)
    for position, name in enumerate(operands):
        operand = tensors.get(name)
        if isinstance(operand, np.ndarray) and operand.dtype.kind == "f" and name not in single:
            operands[position] = f"{name} as float32 for node {len(graph.node)}"
            cast = graph.node.add(op_type="Cast", input=[name], output=[operands[position]])
            cast.attribute.add(name="to", i=proto.FLOAT, type="INT")
    if original.op_type in ("Cast", "ZipMap"):
        graph.node.add(op_type="Identity", input=operands, output=original.output)
    else:
        graph.node.append(original)
        graph.node[-1].input[:] = operands
        graph.node[-1].ClearField("name")


def _times(term: Term, weights: Floats, values: Floats) -> Floats:
    if weights.ndim == 2:
        return values @ weights.T
    return values / weights if term.reciprocal else values * weights


def _evaluate(model: Model, points: Floats) -> tuple[list[Floats], list[Floats]]:
    """Each value in float64, and how far float32 rounding, carried forward, may have moved it."""
    values, noises = [points], [np.zeros_like(points)]
    for block in model.blocks:
        total = np.tile(block.bias.astype(np.float64), (len(points), 1))
        magnitude, carried = abs(total), np.zeros_like(total)
        for term in block.terms:
            weights = term.weights.astype(np.float64)
            total += _times(term, weights, values[term.source])
            magnitude += _times(term, np.abs(weights, out=weights), abs(values[term.source]))
            carried += _times(term, np.square(weights, out=weights), noises[term.source] ** 2)
        noise = np.sqrt(carried + (_TOLERANCE * magnitude) ** 2) + 1e-35
        noises.append(np.where(block.relu & (total < -noise), 0, noise))
        values.append(np.maximum(total, 0) if block.relu else total)
    return values, noises


def _finished(final: Final, logits: Floats) -> Floats:
    if final.operator == "Sigmoid":
        return 1 / (1 + np.exp(-logits))
    axes = tuple(axis + 1 for axis in final.axes)
    logits = logits - logits.max(axis=axes, keepdims=True)
    logarithms: Floats = logits - np.log(np.exp(logits).sum(axis=axes, keepdims=True))
    return logarithms if final.operator == "LogSoftmax" else np.exp(logarithms)


def compare(
    model: Model,
    built: Built,
    runtime: Runtime,
    tensors: Mapping[str, Neurons],
    finals: list[Final],
) -> None:
    """Stops unless onnxruntime agrees, on a few inputs, at the outputs and at every tensor that has a block."""
    count = -(-len(_INPUT_SCALES) // runtime.batch) * runtime.batch
    scattered = np.sin(np.arange(1, count * model.inputs + 1, dtype=np.float64) ** 2).reshape(
        count, -1
    )
    points = (
        (scattered * np.resize(_INPUT_SCALES, count)[:, None]).astype(np.float32).astype(np.float64)
    )
    with np.errstate(all="ignore"):
        values, noises = _evaluate(model, points)
    # One table of all neurons, in which a tensor's entries are looked up.
    starts = np.full(
        max(int((n & LOGIT_MASK).max()) >> INDEX_BITS for n in tensors.values()) + 1, -1
    )
    offsets = np.cumsum([0] + [value.shape[1] for value in values])
    for value, number in built.numbers.items():
        starts[value : value + 1] = offsets[number]
    table, noise_table = np.hstack(values), np.hstack(noises)
    outputs = {
        output.name: offsets[-2] + output.offset + np.arange(output.width)
        for output in model.outputs
    }
    in_output = {
        neuron: column
        for name, columns in outputs.items()
        for neuron, column in zip(
            (tensors[name] & LOGIT_MASK).ravel().tolist(), columns.tolist(), strict=True
        )
    }

    def columns_of(neurons: Neurons) -> NDArray[np.int64] | None:
        first = starts[neurons >> INDEX_BITS]
        if first.min() >= 0:
            return first + (neurons & INDEX_MASK)
        found = [in_output.get(neuron) for neuron in neurons.ravel().tolist()]
        return None if None in found else np.array(found).reshape(neurons.shape)

    for (name, neurons), theirs in zip(
        tensors.items(), runtime.run(points, list(tensors)), strict=True
    ):
        columns = outputs[name] if name in outputs else columns_of(neurons.ravel() & LOGIT_MASK)
        if columns is None:
            continue  # a partial sum, which is compared once it is complete
        if theirs.shape[1] != neurons.size:
            raise Unreadable(
                f"`{name}` was read with {neurons.size} entries, and has {theirs.shape[1]} in onnxruntime"
            )
        ours, noise = table[:, columns], noise_table[:, columns]
        passed = neurons.ravel() >> FINAL_BITS
        for number in set(passed.tolist()) - {0}:
            final, entries = finals[number - 1], np.flatnonzero(passed == number)
            if (logits := columns_of(final.logits)) is None:
                raise Unreadable(
                    f"only a part of the {final.operator} `{final.node}` is output, which is not supported"
                )
            position = {neuron: index for index, neuron in enumerate(final.logits.ravel().tolist())}
            picked = [
                position[neuron] for neuron in (neurons.ravel()[entries] & LOGIT_MASK).tolist()
            ]
            with np.errstate(all="ignore"):
                ours[:, entries] = _finished(final, table[:, logits]).reshape(count, -1)[:, picked]
            noise[:, entries] = (
                2 * noise_table[:, logits.ravel()].max(axis=1, keepdims=True) + _TOLERANCE
            )
        with np.errstate(all="ignore"):  # float32 may overflow where we do not
            wrong = (abs(ours - theirs) > noise) & np.isfinite(theirs)
        if wrong.any():
            row, entry = np.argwhere(wrong)[0]
            raise Unreadable(
                f"the reading differs from onnxruntime at entry {entry} of `{name}` "
                f"({ours[row, entry]:.7g} against {theirs[row, entry]:.7g}), so nothing is proved about it"
            )
