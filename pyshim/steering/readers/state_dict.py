"""Weights without a graph: a chain of linear layers with ReLUs between them, and perhaps heads."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from steering.errors import suggestion
from steering.readers.arrays import (
    Numbers,
    Stored,
    blaming,
    narrowest,
    read_bytes,
    read_tensors,
    stored_numbers,
)
from steering.readers.builder import Builder, Neurons
from steering.readers.limits import Unreadable
from steering.readers.model import Model, Name, Output

# `fc1.weight`, `dense/kernel:0`, `W1`, `layer0_bias`, `weights_2`
_PARAMETER = re.compile(
    r"(?:(.*)[./_])?(weights?|kernel|w|bias|biases|b)(?:[._]?(\d+))?(?::0)?", re.I
)
_NORMALISATION = ("running_mean", "running_var", "moving_mean", "num_batches_tracked")


class Linear(NamedTuple):
    """The keys of one layer."""

    weight: str
    bias: str | None


def read_state_dict(
    path: Path,
    sites: set[str],
    layers: Sequence[str] | None,
    heads: Sequence[str] | None,
    layout: str | None,
) -> Model:
    """The network in a .safetensors or .npz file, arranged as `[network]` says."""
    with blaming(path):
        data = read_bytes(path)
        tensors = read_tensors(path, data)
        modules = _modules(tensors)
    with blaming(path, "network"):
        if layout not in (None, "out_in", "in_out"):
            raise Unreadable(f'layout is "out_in" or "in_out", not "{layout}"')
        branches = {head: _under(head, modules) for head in heads or ()}
        in_heads = [name for branch in branches.values() for name in branch]
        if layers is None:
            trunk = _numbered([name for name in modules if name not in in_heads])
        else:
            trunk = [name for prefix in layers for name in _under(prefix, modules)]
        for name in modules:
            if name not in trunk and name not in in_heads:
                raise Unreadable(
                    f"the tensor `{modules[name].weight}` is unused: no layer or head names it"
                )
        if len(branches) < len(heads or ()) or len(set(trunk + in_heads)) < len(trunk + in_heads):
            raise Unreadable("a module is named twice in `layers` and `heads`")
    with blaming(path):
        if layout is None and any("kernel" in module.weight for module in modules.values()):
            raise Unreadable(
                'kernels are usually stored [in, out]; say which with layout = "in_out" or "out_in"'
            )
        chain = _Chain(
            tensors, modules, sites, transposed=layout == "in_out", first=(trunk + in_heads)[0]
        )
        shared = chain.run(trunk, chain.builder.input, last_relu=bool(branches))
        results = {
            head: chain.run(branch, shared, last_relu=False) for head, branch in branches.items()
        }
        results = results or {trunk[-1] or "output": shared}
        built = chain.builder.finish(results.values(), "input")
    outputs, offset = [], 0
    for name, neurons in results.items():
        outputs.append(Output(name, offset, neurons.size))
        offset += neurons.size
    order = " → ReLU → ".join(
        trunk + ["; ".join(" → ReLU → ".join(b) for b in branches.values())] * bool(branches)
    )
    stored = "[in, out]" if layout == "in_out" else "[out, in]"
    return Model(
        files=(path,),
        sha256=hashlib.sha256(data).hexdigest(),
        input_shape=chain.builder.input.shape,
        inputs=chain.builder.input.size,
        blocks=built.blocks,
        outputs=tuple(outputs),
        layers=built.layers,
        sites={name: built.site(neurons, name) for name, neurons in chain.sites.items()},
        names=chain.names,
        precision=narrowest({tensor.dtype for tensor in tensors.values()}),
        assumptions=(
            f"the file has no graph; assumed linear layers stored {stored}, run as {order}",
        ),
    )


class _Chain:
    """Runs modules through a builder, and keeps the sites that were asked for."""

    def __init__(
        self,
        tensors: dict[str, Stored],
        modules: dict[str, Linear],
        wanted: set[str],
        *,
        transposed: bool,
        first: str,
    ) -> None:
        self._tensors, self._modules, self._wanted, self._transposed = (
            tensors,
            modules,
            wanted,
            transposed,
        )
        self.builder = Builder(self._matrix(first).shape[1])
        self.sites: dict[str, Neurons] = {"input": self.builder.input}
        self.names = {"input": Name(self.builder.input.size, "input")}

    def run(self, chain: Sequence[str], neurons: Neurons, *, last_relu: bool) -> Neurons:
        for position, name in enumerate(chain, 1):
            matrix, since = self._matrix(name), self.builder.next_value
            key, bias_key = self._modules[name]
            bias = None if bias_key is None else self._numbers(bias_key).ravel()
            other = "out_in" if self._transposed else "in_out"
            hint = f'; check `layers` and their order under [network], or try layout = "{other}"'
            if bias is not None and len(bias) != len(matrix):
                raise Unreadable(
                    f"`{key}` has {len(matrix)} outputs and `{bias_key}` has {len(bias)}{hint}"
                )
            if matrix.shape[1] != neurons.size:
                raise Unreadable(
                    f"`{key}` takes {matrix.shape[1]} inputs and is given {neurons.size}{hint}"
                )
            neurons = self.builder.apply(matrix, neurons)
            if bias is not None:
                neurons = self.builder.shift(neurons, bias)
            neurons = self._named(name, "Linear", neurons, since)
            if last_relu or position < len(chain):
                relu = f"relu({name})"
                neurons = self._named(relu, "Relu", self.builder.relu(neurons, relu), since)
        return neurons

    def _named(self, name: str, operator: str, neurons: Neurons, since: int) -> Neurons:
        self.names[name] = Name(neurons.size, operator)
        if name in self._wanted:
            neurons = self.sites[name] = self.builder.own(neurons, since)
        return neurons

    def _numbers(self, key: str) -> Numbers:
        if self._tensors[key].dtype in ("int8", "uint8"):
            raise Unreadable(f"`{key}` is quantised; save the weights as floating-point numbers")
        return stored_numbers(self._tensors[key].array, f"`{key}`")

    def _matrix(self, module: str) -> Numbers:
        matrix = self._numbers(self._modules[module].weight)
        return matrix.T if self._transposed else matrix


def _modules(tensors: dict[str, Stored]) -> dict[str, Linear]:
    """The linear layers, which must account for every tensor."""
    if not tensors:
        raise Unreadable("holds no tensors")
    weights: dict[str, str] = {}
    biases: dict[str, str] = {}
    positional = all(re.fullmatch(r"arr_\d+", key) for key in tensors)
    for key in _numbered(list(tensors)) if positional else tensors:
        shape = tensors[key].array.shape
        if positional:
            is_weight = len(shape) > 1
            name = key if is_weight else next(reversed(weights), key)
        elif parts := _PARAMETER.fullmatch(key):
            is_weight = not parts[2].lower().startswith("b")
            name = ".".join(part for part in (parts[1], parts[3]) if part)
        else:
            hint = (
                "export a model with normalisation to ONNX"
                if key.endswith(_NORMALISATION)
                else "remove it"
            )
            raise Unreadable(
                f"the tensor `{key}` is unused, as it is no layer's weight or bias; {hint}"
            )
        if is_weight and len(shape) != 2:
            raise Unreadable(
                f"`{key}` has the shape {list(shape)}, so it is no linear layer's; export the model to ONNX"
            )
        if not is_weight and sum(size != 1 for size in shape) > 1:
            raise Unreadable(f"`{key}` has the shape {list(shape)}, and a bias is a vector")
        if (weights if is_weight else biases).setdefault(name, key) != key:
            raise Unreadable(
                f"the tensor `{key}` is unused, as the layer `{name}` already has one like it"
            )
    for name, key in biases.items():
        if name not in weights:
            raise Unreadable(f"the tensor `{key}` is unused, as no weight goes with it")
    return {name: Linear(key, biases.get(name)) for name, key in weights.items()}


def _under(prefix: str, modules: dict[str, Linear]) -> list[str]:
    """The module of that name, or the numbered chain below it."""
    prefix = prefix.rstrip("./")
    if prefix in modules:
        return [prefix]
    below = [name for name in modules if name.startswith((prefix + ".", prefix + "/"))]
    if not below:
        raise Unreadable(f"there is no module `{prefix}`; {suggestion(prefix, modules)}")
    return _numbered(below)


def _numbered(names: list[str]) -> list[str]:
    """The names in numeric order, if they differ only in their numbers."""

    def numbers(name: str) -> tuple[int, ...]:
        return tuple(int(digits) for digits in re.findall(r"[0-9]{1,18}", name))

    patterns = {re.sub(r"[._]?[0-9]+", "", name) for name in names}
    if len(patterns) > 1 or len(set(map(numbers, names))) < len(names):
        listed = ", ".join(names[:12]) + (", …" if len(names) > 12 else "")
        raise Unreadable(
            f"the modules {listed} are not one numbered chain; list them in forward order as "
            "`layers` and `heads` under [network]"
        )
    return sorted(names, key=numbers)
