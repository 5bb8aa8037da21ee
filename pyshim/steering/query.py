"""Reads what `verify` decides: a VNN-LIB property of a model, or a TorchLean query."""

from __future__ import annotations

from pathlib import Path

from steering.claim import Claim, FileReference
from steering.errors import InputError, reading
from steering.files import sha256
from steering.readers import read_model, read_vnnlib
from steering.schema import QueryFile


def read_query(model_path: Path | None, path: Path, name: str) -> Claim:
    """The claim that no input meets the property in `path`. A TorchLean query has no model."""
    document = QueryFile(property=str(path), model=str(model_path) if model_path else None)
    claim = Claim(name, path, document, None, [FileReference(document, "property", (path,))])
    if model_path is not None:
        claim.model = read_model(model_path)
        claim.read_network(claim.model, "exact")
        claim.job["property"] = read_vnnlib(path, claim.model)
    elif path.suffix.lower() == ".json":
        claim.job["torchlean"] = str(path.absolute())
    else:
        raise InputError(path, None, "expected MODEL.onnx PROPERTY.vnnlib, or one QUERY.json")
    with reading(path):
        claim.assumptions |= {"property": path.name, "property_sha256": sha256(path)}
    return claim
