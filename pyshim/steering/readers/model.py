"""A network as `Steering/Spec/Network.lean` defines it, with the names that its file gave."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from steering.errors import suggestion
from steering.readers.arrays import Numbers


class Term(NamedTuple):
    """Weights on an earlier value: a matrix with one row per neuron, or a diagonal as a vector."""

    source: int
    weights: Numbers
    reciprocal: bool = False
    """The diagonal divides."""


class Block(NamedTuple):
    """A sum of terms and a bias. Value 0 is the input, and block k computes value k + 1."""

    terms: tuple[Term, ...]
    bias: Numbers
    relu: bool = False


class Site(NamedTuple):
    """A value that can be steered."""

    value: int
    width: int
    name: str


class Output(NamedTuple):
    """A named stretch of the last value."""

    name: str
    offset: int
    width: int
    final: str | None = None
    """The Softmax, LogSoftmax or Sigmoid that was left off, so that these are logits."""


class Name(NamedTuple):
    """A tensor that could be asked for as a site."""

    width: int
    operator: str
    modules: tuple[str, ...] = ()
    """The modules that end in it."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What was read from a model file."""

    files: tuple[Path, ...]
    """The model's file, and then any that hold its external data."""
    sha256: str
    input_shape: tuple[int, ...]
    inputs: int
    blocks: tuple[Block, ...]
    outputs: tuple[Output, ...]
    layers: tuple[Site, ...]
    """The input, and then each ReLU or LeakyReLU that all outputs depend on."""
    sites: Mapping[str, Site | str]
    """For each name that was asked for and found, its site or the reason why it is none."""
    names: Mapping[str, Name]
    precision: str
    """The narrowest type of the weights: `float16`, `bfloat16`, `float32`, `float64` or `exact`."""
    assumptions: tuple[str, ...] = ()

    @property
    def path(self) -> Path:
        """The model's file."""
        return self.files[0]

    @property
    def output_width(self) -> int:
        """The length of all outputs, joined."""
        return len(self.blocks[-1].bias)

    @property
    def weight_count(self) -> int:
        """The number of matrix entries."""
        return sum(term.weights.size for block in self.blocks for term in block.terms)

    def site(self, layer: int | str) -> Site:
        """The site that a problem's `layer` means. Raises LookupError with the cause."""
        if isinstance(layer, int):
            if 0 <= layer < len(self.layers):
                return self.layers[layer]
            count = len(self.layers) - 1
            raise LookupError(
                f"is {layer}, and the model has {count} ReLU layer{'s' * (count != 1)} that all "
                "outputs depend on; anywhere else takes a name from `steering inspect`"
            )
        found = self.sites.get(layer)
        if isinstance(found, Site):
            return found
        known = [name for tensor, about in self.names.items() for name in (*about.modules, tensor)]
        raise LookupError(
            found or f"no tensor or module is named `{layer}`; {suggestion(layer, known)}"
        )

    def job(self, put: Callable[[Numbers], object]) -> dict[str, Any]:
        """The network as the engine reads it, where `put` writes down a flat array."""

        def written(term: Term) -> dict[str, Any]:
            if term.weights.ndim == 2:
                return {"source": term.source, "dense": put(term.weights.ravel())}
            return {
                "source": term.source,
                "diagonal": put(term.weights),
                "reciprocal": term.reciprocal,
            }

        blocks = [
            {
                "terms": [written(term) for term in block.terms],
                "bias": put(block.bias),
                "relu": block.relu,
            }
            for block in self.blocks
        ]
        return {"inputs": self.inputs, "blocks": blocks}

    def __repr__(self) -> str:
        return f"<Model {self.path.name}: {self.inputs} inputs, {self.output_width} outputs>"
