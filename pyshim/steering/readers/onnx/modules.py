"""Which tensor each PyTorch module ends in, from the traces that the exporters leave."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any


def module_outputs(
    nodes: Sequence[Any], varying: Collection[str], outputs: Collection[str]
) -> dict[str, list[str]]:
    """For each module, the tensors that leave it. Only a module with exactly one names a site."""
    nodes = [node for node in nodes if any(name in varying for name in node.output)]
    scopes = [_scopes(node) for node in nodes]
    if not any(scopes):
        scopes = [_parameter_owners(node) for node in nodes]
    readers = defaultdict(list)
    for node, scope in zip(nodes, scopes, strict=True):
        for name in node.input:
            readers[name].append(scope)
    leaving = defaultdict(list)
    for node, scope in zip(nodes, scopes, strict=True):
        for module in scope:
            for name in node.output:
                if name in outputs or any(module not in reader for reader in readers[name]):
                    leaving[module].append(name)
    for module in list(leaving):  # the tracing exporter calls the second use of `relu` `relu_1`
        repeated = re.fullmatch(r"(.+)_\d+", module)
        if repeated and repeated[1] in leaving and not _has_parameters(module, nodes):
            leaving[repeated[1]] = leaving[repeated[1]] + leaving[module]
    for node, scope in zip(nodes, scopes, strict=True):
        for module in _merged_away(node, scope, leaving):
            leaving.pop(module, None)
    return dict(leaving)


def _merged_away(node: Any, scope: list[str], leaving: dict[str, list[str]]) -> list[str]:
    """The modules whose true output is gone, as the exporter merged a later BatchNorm into it."""
    if node.op_type == "Conv" and any(re.fullmatch(r"onnx::Conv_\d+", x) for x in node.input[1:]):
        return [module for module in scope if node.output[0] in leaving.get(module, ())]
    # The other exporter keeps the names of the weights, and the scope of the BatchNorm.
    paths = [owner.split(".") for owner in _parameter_owners(node)]
    around = {".".join(path[: end + 1]) for path in paths for end in range(len(path))}
    return [module for module in around - set(scope) if node.input[0] in leaving.get(module, ())]


def _has_parameters(module: str, nodes: Sequence[Any]) -> bool:
    return any(name.startswith(module + ".") for node in nodes for name in node.input)


def _scopes(node: Any) -> list[str]:
    """The modules around a node, outermost first."""
    for entry in node.metadata_props:
        if entry.key == "pkg.torch.onnx.name_scopes":  # "['', 'trunk', 'trunk.0', 'linear']"
            return [name for name in re.findall(r"'([^']*)'", entry.value)[:-1] if name]
    if not node.name.startswith("/"):
        return []
    scopes: list[str] = []
    outer = ""
    for part in node.name.split("/")[1:-1]:  # "/body/trunk/trunk.0/Gemm"
        inner = part.removeprefix(outer + ".") if outer else part
        scopes.append(f"{scopes[-1]}.{inner}" if scopes else inner)
        outer = part
    return scopes


def _parameter_owners(node: Any) -> list[str]:
    """With no scopes, a node that reads `fc.weight` or `fc.bias` is taken as part of `fc`."""
    return sorted(
        {name.rpartition(".")[0] for name in node.input if name.endswith((".weight", ".bias"))}
    )
