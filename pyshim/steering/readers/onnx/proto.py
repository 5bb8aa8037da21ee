"""The contents of an ONNX file: its messages, tensors and attributes."""

from __future__ import annotations

import importlib.util
from functools import cache
from math import prod
from pathlib import Path, PureWindowsPath
from types import ModuleType
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from steering.readers.arrays import from_bfloat16
from steering.readers.limits import (
    MAX_BINARY_BYTES,
    MAX_NODES,
    MAX_WEIGHTS,
    Unreadable,
    check_count,
)

FLOAT, FLOAT16, DOUBLE, BFLOAT16 = 1, 10, 11, 16
FLOAT_NAMES = {FLOAT: "float32", FLOAT16: "float16", DOUBLE: "float64", BFLOAT16: "bfloat16"}
DTYPES = {
    FLOAT: "<f4", FLOAT16: "<f2", DOUBLE: "<f8", BFLOAT16: "<u2",
    2: "u1", 3: "i1", 4: "<u2", 5: "<i2", 6: "<i4", 7: "<i8", 9: "?",
}  # fmt: skip


@cache
def messages() -> ModuleType:
    """The onnx package's generated message classes, without the package's import of up to 0.7 s."""
    package = importlib.util.find_spec("onnx")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'onnx'", name="onnx")
    spec = importlib.util.spec_from_file_location(
        "onnx_ml_pb2", Path(package.origin).with_name("onnx_ml_pb2.py")
    )
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def parse(data: bytes) -> Any:
    """The model in a file's contents."""
    try:
        model = messages().ModelProto.FromString(data)
    except DecodeError as error:
        raise Unreadable("is cut short, or is not an ONNX file") from error
    if not model.graph.output or not model.opset_import:
        raise Unreadable(
            "is cut short, or is not an ONNX file: it lacks outputs or an operator set"
        )
    check_count(len(model.graph.node), MAX_NODES, "nodes")
    check_count(sum(prod(tensor.dims) for tensor in _tensors(model)), MAX_WEIGHTS, "weights")
    return model


def _tensors(model: Any) -> list[Any]:
    in_nodes = [
        found.t for node in model.graph.node for found in node.attribute if found.HasField("t")
    ]
    return [*model.graph.initializer, *in_nodes]


def load_external_data(model: Any, folder: Path) -> list[Path]:
    """Moves external data into the model, and gives the files that held it."""
    files: dict[Path, None] = {}
    for tensor in _tensors(model):
        if tensor.data_location != tensor.EXTERNAL:
            continue
        about = {entry.key: entry.value for entry in tensor.external_data}
        location = PureWindowsPath(about.get("location", ""))  # reads either separator
        if location.anchor or ".." in location.parts:
            raise Unreadable(
                f"the data of `{tensor.name}` is at {about['location']}, outside the model's folder"
            )
        file = folder.joinpath(*location.parts)
        if not file.is_file():
            raise Unreadable(
                f"its weights are in {file.name}, which is missing; keep the two files together"
            )
        size = prod(tensor.dims) * _dtype(tensor).itemsize
        offset = about.get("offset", "0")
        if (
            not offset.isdecimal()
            or len(offset) > 18
            or not 0 <= size <= file.stat().st_size - int(offset)
        ):
            raise Unreadable(
                f"{file.name} is cut short: it ends before the data of `{tensor.name}`"
            )
        check_count(file.stat().st_size, MAX_BINARY_BYTES, f"bytes in {file.name}")
        with file.open("rb") as stream:
            stream.seek(int(offset))
            tensor.raw_data = stream.read(size)
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
        files[file] = None
    return list(files)


def _dtype(tensor: Any) -> np.dtype[Any]:
    if tensor.data_type not in DTYPES:
        raise Unreadable(
            f"the tensor `{tensor.name}` has the ONNX type {tensor.data_type}, which is not supported"
        )
    return np.dtype(DTYPES[tensor.data_type])


def array(tensor: Any) -> NDArray[Any]:
    """A tensor's values; bfloat16 ones as float32."""
    dtype = _dtype(tensor)
    if len(raw := tensor.raw_data):
        values = np.frombuffer(raw, dtype, len(raw) // dtype.itemsize)
    elif tensor.data_type == FLOAT16:
        values = np.array(tensor.int32_data).astype("<u2").view(dtype)
    else:
        values = np.array(
            tensor.float_data or tensor.double_data or tensor.int64_data or tensor.int32_data
        )
        values = values.astype(dtype)
    if values.size != prod(tensor.dims) or min(tensor.dims, default=0) < 0:
        raise Unreadable(
            f"the tensor `{tensor.name}` has {values.size} values for the shape {list(tensor.dims)}"
        )
    return (from_bfloat16(values) if tensor.data_type == BFLOAT16 else values).reshape(
        tuple(tensor.dims)
    )


def attributes(node: Any) -> dict[str, Any]:
    """A node's attributes. Floats stay float32, as they are stored."""
    found: dict[str, Any] = {}
    for attribute in node.attribute:
        match attribute.type:
            case attribute.FLOAT:
                found[attribute.name] = np.array(attribute.f, np.float32)
            case attribute.FLOATS:
                found[attribute.name] = np.array(attribute.floats, np.float32)
            case attribute.INT:
                found[attribute.name] = attribute.i
            case attribute.INTS:
                found[attribute.name] = list(attribute.ints)
            case attribute.STRING:
                found[attribute.name] = attribute.s.decode(errors="replace")
            case attribute.TENSOR:
                found[attribute.name] = array(attribute.t)
    return found
