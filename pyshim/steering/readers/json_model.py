"""The exact-rational model: a JSON chain of `linear` and `relu` layers."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from steering.errors import suggestion
from steering.files import sha256
from steering.readers.arrays import Numbers, as_numbers, blaming, read_json
from steering.readers.builder import check_size
from steering.readers.limits import Unreadable
from steering.readers.model import Block, Model, Name, Output, Site, Term

# `format`, `input`, `query` and `alpha` are TorchLean's, so that its query files serve as models.
_MODEL_KEYS = ("layers", "input_dim", "format", "input", "query", "name", "description")
_LAYER_KEYS = {"linear": ("kind", "name", "weights", "bias"), "relu": ("kind", "name", "alpha")}


def read_json_model(path: Path, wanted: set[str]) -> Model:
    """The network in a .json file, with each number as typed."""
    with blaming(path):
        document = read_json(path)
        if not isinstance(document, dict) or not isinstance(document.get("layers"), list):
            example = '{"layers": [{"kind": "linear", "weights": [[1, "1/3"]], "bias": [0]}, {"kind": "relu"}]}'
            raise Unreadable(f"a JSON model has a list of layers, as in {example}")
        _check_keys(document, _MODEL_KEYS)
    inputs = 0
    blocks: list[Block] = []
    sites: dict[str, Site] = {}
    names: dict[str, Name] = {}
    activations: list[Site] = []
    continues = False
    for position, layer in enumerate(document["layers"]):
        with blaming(path, f"layers[{position}]"):
            kind = str(layer.get("kind")).lower() if isinstance(layer, dict) else None
            if kind not in _LAYER_KEYS:
                raise Unreadable('needs "kind": "linear" or "kind": "relu"')
            _check_keys(layer, _LAYER_KEYS[kind])
            name = str(layer.get("name", f"layers.{position}"))
            if name in names:
                raise Unreadable(f"two layers are named `{name}`")
            if kind == "linear":
                blocks.append(_linear(layer, blocks))
                inputs = inputs or blocks[0].terms[0].weights.shape[1]
            elif continues:
                blocks[-1] = blocks[-1]._replace(relu=True)
            else:
                inputs = inputs or _declared_inputs(document)
                width = len(blocks[-1].bias) if blocks else inputs
                blocks.append(
                    Block((Term(len(blocks), np.ones(width)),), np.zeros(width), relu=True)
                )
            site = Site(len(blocks), len(blocks[-1].bias), name)
            names[name] = Name(site.width, kind.capitalize())
            if name in wanted:
                sites[name] = site
            if kind == "relu":
                activations.append(site)
            continues = kind == "linear" and name not in wanted
    with blaming(path):
        if not blocks:
            raise Unreadable("has no layers")
        if "input_dim" in document and _declared_inputs(document) != inputs:
            raise Unreadable(
                f"input_dim is {document['input_dim']}, and the first layer takes {inputs} inputs"
            )
        check_size(blocks)
        digest = sha256(path)
    source = Site(0, inputs, "input")
    return Model(
        files=(path,),
        sha256=digest,
        input_shape=(inputs,),
        inputs=inputs,
        blocks=tuple(blocks),
        outputs=(Output("output", 0, len(blocks[-1].bias)),),
        layers=(source, *activations),
        sites={"input": source, **sites},
        names={"input": Name(inputs, "input"), **names},
        precision="exact",
    )


def _check_keys(table: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            raise Unreadable(f"unknown key `{key}`; {suggestion(key, known)}")


def _declared_inputs(document: dict[str, Any]) -> int:
    declared = str(document.get("input_dim"))
    if not (declared.isdecimal() and len(declared) < 7 and int(declared) > 0):
        raise Unreadable("input_dim must give the number of inputs, from 1 to 999,999")
    return int(declared)


def _linear(layer: dict[str, Any], earlier: list[Block]) -> Block:
    weights = _array(layer, "weights")
    if weights.ndim != 2 or weights.size == 0:
        raise Unreadable("weights is a list of rows, one for each output")
    if earlier and weights.shape[1] != len(earlier[-1].bias):
        raise Unreadable(
            f"takes {weights.shape[1]} inputs, and the layer before gives {len(earlier[-1].bias)}"
        )
    bias = np.zeros(len(weights)) if layer.get("bias") is None else _array(layer, "bias")
    if bias.shape != (len(weights),):
        raise Unreadable(
            f"has {len(weights)} rows of weights, and a bias of the shape {list(bias.shape)}"
        )
    return Block((Term(len(earlier), weights),), bias)


def _array(layer: dict[str, Any], key: str) -> Numbers:
    try:
        return as_numbers(layer.get(key, []))
    except Unreadable as error:
        raise Unreadable(f"{key}: {error}") from error
