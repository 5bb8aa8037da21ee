"""Models, vectors and properties, read from files exactly as they are stored or typed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from steering.errors import InputError
from steering.readers.arrays import Numbers, as_numbers, refuse_pickle
from steering.readers.description import Description
from steering.readers.model import Block, Model, Output, Site, Term
from steering.readers.torch_module import export_module
from steering.readers.vectors import read_rows, read_vector, vector_file
from steering.readers.vnnlib import read_vnnlib

__all__ = [
    "Block",
    "Description",
    "Model",
    "Numbers",
    "Output",
    "Site",
    "Term",
    "as_numbers",
    "describe",
    "export_module",
    "read_model",
    "read_rows",
    "read_vector",
    "read_vnnlib",
    "vector_file",
]


def read_model(
    path: str | PathLike[str],
    *,
    sites: Iterable[str] = (),
    layers: Sequence[str] | None = None,
    heads: Sequence[str] | None = None,
    layout: str | None = None,
) -> Model:
    """The network in a file. Each name in `sites` gets a value of its own, so it can be steered.

    `layers`, `heads` and `layout` are the keys of a problem's `[network]`, for a state dict.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    refuse_pickle(path, None, holds_model=True)
    if suffix in (".safetensors", ".npz"):
        from steering.readers.state_dict import read_state_dict

        return read_state_dict(path, set(sites), layers, heads, layout)
    if suffix not in (".onnx", ".json"):
        raise InputError(path, None, "a model is an .onnx, .safetensors, .npz or .json file")
    if layers or heads or layout:
        raise InputError(
            path, "network", "is only for state dicts, and this file has its own graph"
        )
    if suffix == ".json":
        from steering.readers.json_model import read_json_model

        return read_json_model(path, set(sites))
    from steering.readers.onnx.graph import read_onnx

    return read_onnx(path, set(sites))


def describe(
    path: str | PathLike[str],
    *,
    layers: Sequence[str] | None = None,
    heads: Sequence[str] | None = None,
    layout: str | None = None,
) -> Description:
    """The sites, widths and outputs of a model, as read."""
    return Description(read_model(path, layers=layers, heads=heads, layout=layout))
