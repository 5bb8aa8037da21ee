"""Walks an ONNX graph, and turns what its outputs depend on into a model."""

from __future__ import annotations

import hashlib
from collections import Counter
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from steering.errors import InputError
from steering.readers.arrays import blaming, narrowest, read_bytes
from steering.readers.builder import Builder, Built, Neurons
from steering.readers.limits import Unreadable
from steering.readers.model import Model, Name, Output, Site
from steering.readers.onnx import proto
from steering.readers.onnx.arithmetic import ARITHMETIC, SLOPES
from steering.readers.onnx.constants import CONSTANTS, SHAPE_READERS
from steering.readers.onnx.modules import module_outputs
from steering.readers.onnx.movement import MOVES, concat, move
from steering.readers.onnx.node import FINAL_BITS, LOGIT_MASK, Context, Node, Tensor, Varying
from steering.readers.onnx.runtime import Runtime, compare

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_OLDEST_OPSET = 7


def read_onnx(path: Path, sites: set[str]) -> Model:
    """The network in an ONNX file, once onnxruntime has agreed with the reading."""
    with blaming(path):
        data = read_bytes(path)
        sha256 = hashlib.sha256(data).hexdigest()
        message = proto.parse(data)
        del data
        files = (path, *proto.load_external_data(message, path.parent))
        graph = _Graph(path, message)
        if graph.batch > 1:
            # A first axis of fixed size is a batch if onnxruntime treats its rows alike and apart.
            try:
                return _Walk(graph, sites, graph.batch).model(files, sha256)
            except (InputError, Unreadable):
                pass
        return _Walk(graph, sites, 1).model(files, sha256)


class _Graph:
    """The nodes that the numeric outputs depend on, in order."""

    def __init__(self, path: Path, message: Any) -> None:
        self.path, self.message = path, message
        self.opset = max(
            (s.version for s in message.opset_import if s.domain in ("", "ai.onnx")), default=13
        )
        if self.opset < _OLDEST_OPSET:
            raise Unreadable(
                f"uses operator set {self.opset}; convert it to {_OLDEST_OPSET} or later"
            )
        self.initializers = {tensor.name: tensor for tensor in message.graph.initializer}
        labels = set(range(2, 10)) | {12, 13}  # the ONNX types of integers, strings and Booleans
        self.outputs = [
            out.name for out in message.graph.output if out.type.tensor_type.elem_type not in labels
        ]
        if not self.outputs:
            raise Unreadable("has only label outputs; export the model's scores too")
        self.nodes = self._needed()
        read = {name for node in self.nodes for name in node.input} | set(self.outputs)
        inputs = [
            found
            for found in message.graph.input
            if found.name in read and found.name not in self.initializers
        ]
        self.shapes = {found.name: _input_shape(found) for found in inputs}
        if not self.shapes:
            raise Unreadable("its outputs depend on no input")
        self.varying = set(self.shapes)
        for node in self.nodes:
            if node.op_type not in SHAPE_READERS and not self.varying.isdisjoint(node.input):
                self.varying.update(filter(None, node.output))
        first_axes = {shape[0] if len(shape) > 1 else 1 for shape in self.shapes.values()}
        self.batch = first_axes.pop() if len(first_axes) == 1 else 1
        types = {found.type.tensor_type.elem_type for found in inputs}
        types |= {tensor.data_type for name, tensor in self.initializers.items() if name in read}
        types |= {
            a.i
            for node in self.nodes
            if node.op_type == "Cast"
            for a in node.attribute
            if a.name == "to"
        }
        self.precision = narrowest({proto.FLOAT_NAMES.get(code, "") for code in types})

    def _needed(self) -> list[Any]:
        from graphlib import CycleError, TopologicalSorter

        nodes = list(self.message.graph.node)
        makers = {name: index for index, node in enumerate(nodes) for name in node.output if name}
        needs: dict[int, list[int]] = {}
        pending = [makers[name] for name in self.outputs if name in makers]
        while pending:
            if (index := pending.pop()) not in needs:
                needs[index] = [makers[name] for name in nodes[index].input if name in makers]
                pending += needs[index]
        if all(earlier < index for index in needs for earlier in needs[index]):
            return [nodes[index] for index in sorted(needs)]
        try:
            return [nodes[index] for index in TopologicalSorter(needs).static_order()]
        except CycleError as error:
            raise Unreadable("its graph has a cycle") from error


def _input_shape(declared: Any) -> tuple[int, ...]:
    tensor = declared.type.tensor_type
    if tensor.elem_type not in proto.FLOAT_NAMES:
        raise Unreadable(
            f"the input `{declared.name}` is not a floating-point tensor; export the part of the model "
            "that follows its embedding"
        )
    sizes = [axis.dim_value for axis in tensor.shape.dim]
    if not tensor.HasField("shape") or any(size <= 0 for size in sizes[1:]):
        raise Unreadable(
            f"the input `{declared.name}` needs a fixed size on every axis but the first"
        )
    return tuple(max(size, 1) for size in sizes)


class _Walk:
    """One reading of a graph, with its first axis taken as a batch of the given size."""

    def __init__(self, graph: _Graph, sites: set[str], batch: int) -> None:
        self.graph, self.batch = graph, batch
        self.shapes = {
            name: (1, *shape[1:]) if batch > 1 else shape for name, shape in graph.shapes.items()
        }
        self.builder = Builder(sum(map(prod, self.shapes.values())))
        self.context = Context(self.builder, graph.opset, batch, [], [])
        self.modules = module_outputs(graph.nodes, graph.varying, graph.outputs)
        self.meant = {name: self._tensors_meant(name) for name in sites}
        self.wanted = {tensors[0] for tensors in self.meant.values() if len(tensors) == 1}
        computing = [node for node in graph.nodes if node.op_type not in SHAPE_READERS]
        self.readers = Counter([name for node in computing for name in node.input] + graph.outputs)
        self.tensors: dict[str, Tensor] = {}
        self.neurons: dict[str, Neurons] = {}
        self.operators: dict[str, str] = {}

    def model(self, files: tuple[Path, ...], sha256: str) -> Model:
        """Reads every node, and compares the result with onnxruntime."""
        start = 0
        for name, shape in self.shapes.items():
            neurons = self.builder.input[start : start + prod(shape)].reshape(shape)
            self._define(name, "input", Varying(neurons), since=0)
            start += neurons.size
        for node in self.graph.nodes:
            self._read(node)
        if constant := [name for name in self.graph.outputs if name not in self.neurons]:
            raise Unreadable(f"the output `{constant[0]}` does not depend on the input")
        results = {name: self.neurons[name] for name in self.graph.outputs}
        built = self.builder.finish(
            (neurons & LOGIT_MASK for neurons in results.values()), ", ".join(self.shapes)
        )
        shape, *others = self.shapes.values()
        model = Model(
            files=files,
            sha256=sha256,
            input_shape=(start,) if others else shape,
            inputs=start,
            blocks=built.blocks,
            outputs=self._outputs(results),
            layers=built.layers,
            sites={
                name: self._site(name, built) for name, tensors in self.meant.items() if tensors
            },
            names=self._names(),
            precision=self.graph.precision,
            assumptions=tuple(self.context.assumptions + self._input_assumptions()),
        )
        runtime = Runtime(
            self.graph.message, self.graph.nodes, self.graph.shapes, self.tensors, self.batch
        )
        compare(model, built, runtime, self.neurons, self.context.finals)
        return model

    def _tensors_meant(self, site: str) -> list[str]:
        """The tensor, module or node of that name."""
        if site in self.graph.varying:
            return [site]
        named = [name for node in self.graph.nodes if node.name == site for name in node.output]
        return self.modules.get(site) or [name for name in named if name in self.graph.varying]

    def _operand(self, name: str) -> Tensor | None:
        if name and name not in self.tensors:
            if name not in self.graph.initializers:
                raise Unreadable(f"reads `{name}`, which nothing defines")
            self.tensors[name] = proto.array(self.graph.initializers[name])
        return self.tensors.get(name)

    def _read(self, message: Any) -> None:
        name, operator, since = (
            message.name or message.output[0],
            message.op_type,
            self.builder.next_value,
        )
        try:
            if message.domain not in _STANDARD_DOMAINS:
                raise Unreadable(f"operators of the domain {message.domain} are not supported")
            operands = [self._operand(operand) for operand in message.input]
            count = sum(map(bool, message.output))
            node = Node(
                name,
                operator,
                list(message.input),
                operands,
                count,
                proto.attributes(message),
                self.context,
            )
            with np.errstate(all="ignore"):
                results = self._results(node, message.output[0])
            for output, result in zip(message.output, results, strict=False):
                if len(results) > 1 and isinstance(result, Varying):
                    self.builder.keep(result.neurons & LOGIT_MASK)
                self._define(output, operator, result, since)
        except (ValueError, IndexError, KeyError, TypeError, ArithmeticError) as error:
            cause = (
                str(error)
                if isinstance(error, Unreadable)
                else f"its operands or attributes do not fit: {error}"
            )
            raise InputError(self.graph.path, f"node `{name}` ({operator})", cause) from error

    def _results(self, node: Node, output: str) -> list[Tensor]:
        operator = node.operator
        if operator in MOVES:
            return move(node)
        if operator == "Concat":
            return [concat(node)]
        if operator in SHAPE_READERS:
            return [SHAPE_READERS[operator](node)]
        if operator in CONSTANTS and not any(map(node.varies, range(len(node.inputs)))):
            return [CONSTANTS[operator](node)]
        if operator in SLOPES:
            return [Varying(self.builder.relu(node.neurons(0), output, SLOPES[operator](node)))]
        if operator in ARITHMETIC:
            return [Varying(ARITHMETIC[operator](node))]
        raise Unreadable(
            f"the operator {operator} is not supported; a model is built of linear maps, ReLU and LeakyReLU"
        )

    def _define(self, name: str, operator: str, tensor: Tensor, since: int) -> None:
        if isinstance(tensor, Varying) and tensor.neurons.size:
            if name in self.wanted and _is_logit(tensor.neurons):
                tensor = Varying(self.builder.own(tensor.neurons, since))
            if self.readers[name] > 1:
                self.builder.keep(tensor.neurons & LOGIT_MASK)
            self.neurons[name], self.operators[name] = tensor.neurons, operator
        self.tensors[name] = tensor

    def _outputs(self, results: dict[str, Neurons]) -> tuple[Output, ...]:
        outputs, offset = [], 0
        for name, neurons in results.items():
            passed = int(neurons.max()) >> FINAL_BITS
            outputs.append(
                Output(
                    name,
                    offset,
                    neurons.size,
                    self.context.finals[passed - 1].operator if passed else None,
                )
            )
            offset += neurons.size
        return tuple(outputs)

    def _site(self, name: str, built: Built) -> Site | str:
        tensor, *others = self.meant[name]
        if others:
            return f"`{name}` has several results or is used several times; name one of {', '.join([tensor, *others])}"
        if tensor not in self.neurons or not _is_logit(self.neurons[tensor]):
            return f"`{name}` comes after the logits, where nothing can be steered"
        return built.site(self.neurons[tensor], tensor)

    def _names(self) -> dict[str, Name]:
        ending: dict[str, tuple[str, ...]] = {}
        for module, tensors in self.modules.items():
            if len(tensors) == 1:
                ending[tensors[0]] = (module, *ending.get(tensors[0], ()))
        return {
            name: Name(neurons.size, self.operators[name], ending.get(name, ()))
            for name, neurons in self.neurons.items()
            if _is_logit(neurons)
        }

    def _input_assumptions(self) -> list[str]:
        notes = [f"the inputs {', '.join(self.shapes)} are joined in that order"] * (
            len(self.shapes) > 1
        )
        return notes + [f"the first axis, of fixed size {self.batch}, is read as a batch"] * (
            self.batch > 1
        )


def _is_logit(neurons: Neurons) -> bool:
    """Has no entry passed through a final Softmax or Sigmoid?"""
    return int(neurons.max()) <= LOGIT_MASK
