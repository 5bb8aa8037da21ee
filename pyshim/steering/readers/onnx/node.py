"""One node of a graph, as the operators see it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from steering.readers.arrays import Numbers, stored_numbers
from steering.readers.builder import Builder, Neurons
from steering.readers.limits import Unreadable

FINAL_BITS = 48
"""Above these bits, a neuron's number says which final Softmax or Sigmoid it has passed through."""

LOGIT_MASK = (1 << FINAL_BITS) - 1


class Varying(NamedTuple):
    """A tensor that depends on the input; any other is a plain array."""

    neurons: Neurons


class Final(NamedTuple):
    """A Softmax, LogSoftmax or Sigmoid, which is left off if nothing computes with its result."""

    operator: str
    node: str
    logits: Neurons
    axes: tuple[int, ...]


Tensor = Varying | NDArray[Any]


@dataclass
class Context:
    """What the nodes of one graph share."""

    builder: Builder
    opset: int
    batch: int
    """The fixed batch size that is being read as 1, or else 1."""
    finals: list[Final]
    assumptions: list[str]


@dataclass
class Node:
    """A node with its operands."""

    name: str
    operator: str
    input_names: list[str]
    inputs: list[Tensor | None]
    output_count: int
    attributes: dict[str, Any]
    context: Context

    def has(self, index: int) -> bool:
        """Is the optional operand given?"""
        return index < len(self.inputs) and self.inputs[index] is not None

    def varies(self, index: int) -> bool:
        """Does the operand depend on the input?"""
        return self.has(index) and isinstance(self.inputs[index], Varying)

    def array(self, index: int) -> NDArray[Any]:
        """The operand's entries, be they numbers or neurons."""
        operand = self.inputs[index] if self.has(index) else None
        if operand is None:
            raise Unreadable(f"operand {index} is missing")
        return operand.neurons if isinstance(operand, Varying) else operand

    def constant(self, index: int) -> NDArray[Any]:
        """An operand that must not depend on the input."""
        if self.varies(index):
            raise Unreadable(
                f"`{self.input_names[index]}` depends on the input, so this is not piecewise linear"
            )
        return self.array(index)

    def weights(self, index: int) -> Numbers:
        """A constant operand of finite numbers."""
        return stored_numbers(self.constant(index), f"`{self.input_names[index]}`")

    def number(self, name: str, default: NDArray[Any]) -> Numbers:
        """An attribute of finite numbers."""
        return stored_numbers(self.attributes.get(name, default), name)

    def integers(self, index: int, attribute: str) -> list[int] | None:
        """A list that newer operator sets give as an operand, and older ones as an attribute."""
        return (
            self.constant(index).ravel().tolist()
            if self.has(index)
            else self.attributes.get(attribute)
        )

    def neurons(self, index: int) -> Neurons:
        """An operand to compute with."""
        if not self.varies(index):
            return self.context.builder.constant(self.weights(index))
        neurons = self.array(index)
        if passed := int(neurons.max()) >> FINAL_BITS:
            final = self.context.finals[passed - 1]
            raise Unreadable(
                f"computes with the result of the {final.operator} `{final.node}`, which is not piecewise "
                "linear and is supported only at the end of a model"
            )
        return neurons

    def assume(self, assumption: str) -> None:
        """Records how the theorem's network differs from this node."""
        self.context.assumptions.append(f"{self.operator} `{self.name}`: {assumption}")
