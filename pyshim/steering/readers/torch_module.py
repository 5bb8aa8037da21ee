"""A `torch.nn.Module` as an ONNX file. torch is imported only when one is given."""

from __future__ import annotations

import copy
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from steering.errors import InputError
from steering.readers.arrays import as_numbers


def export_module(module: Any, example: Any, folder: Path) -> Path:
    """Writes `model.onnx` in the folder, in evaluation mode, leaving the module as it was.

    `example` is one input, such as the centre of the box, with or without its batch axis.
    """
    import torch

    module = copy.deepcopy(module).cpu().eval()
    dtype = next((p.dtype for p in module.parameters() if p.is_floating_point()), torch.float32)
    zeros = torch.zeros(as_numbers(example).shape, dtype=dtype)
    candidates = (
        [zeros, zeros[None]] if zeros.ndim > 1 and len(zeros) == 1 else [zeros[None], zeros]
    )
    failures = []
    for candidate in candidates:
        try:
            with torch.no_grad():
                result = module(candidate)
            break
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            failures.append(str(error))
    else:
        cause = f"does not run on an input of the shape {list(np.shape(zeros))}, with or without a batch axis"
        raise InputError(None, "model", f"{cause}: {failures[0]}")
    names = list(result) if isinstance(result, dict) else getattr(result, "_fields", None)
    if isinstance(result, torch.Tensor):
        names = ["output"]
    path = folder / "model.onnx"
    # This exporter needs no further package, starts in milliseconds and, with folding off,
    # merges no BatchNorm into the weights before it.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            torch.onnx.export(
                module,
                (candidate,),
                path,
                input_names=["input"],
                output_names=names or [f"output_{index}" for index in range(len(result))],
                dynamo=False,
                do_constant_folding=False,
            )
        except RuntimeError as error:
            raise InputError(None, "model", f"torch cannot export it to ONNX: {error}") from error
    return path
