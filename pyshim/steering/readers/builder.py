"""Builds blocks from tensor operations, moving stored weights about but never computing with them.

A tensor is an integer array that says which neuron stands at each position. Reshaping, slicing and
joining are then NumPy's own operations on it, and cost no block. A later step of the same sum (a
bias, a second summand, the ReLU) joins the block that it continues, unless that block is *kept*.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from steering.readers.arrays import Numbers
from steering.readers.limits import MAX_BLOCKS, MAX_WEIGHTS, MAX_WIDTH, Unreadable, check_count
from steering.readers.model import Block, Site, Term

Neurons = NDArray[np.int64]
"""At each position, `value << INDEX_BITS | index`."""

INDEX_BITS = 24
INDEX_MASK = (1 << INDEX_BITS) - 1


class Built(NamedTuple):
    """The blocks that the outputs need, numbered in order."""

    blocks: tuple[Block, ...]
    numbers: dict[int, int]
    """The final number of each value that is left."""
    layers: tuple[Site, ...]

    def site(self, neurons: Neurons, name: str) -> Site | str:
        """The site of a whole value, or the reason why it is none."""
        value = self.numbers.get(int(neurons.flat[0]) >> INDEX_BITS)
        return (
            f"no output depends on `{name}`" if value is None else Site(value, neurons.size, name)
        )


def values_in(neurons: Neurons) -> list[int]:
    """The values that a tensor draws on."""
    return sorted(set((neurons >> INDEX_BITS).ravel().tolist()))


class Builder:
    """A growing list of blocks."""

    def __init__(self, inputs: int) -> None:
        check_count(inputs, MAX_WIDTH, "inputs")
        self.input: Neurons = np.arange(inputs, dtype=np.int64)
        self._widths = [inputs]
        self._blocks: dict[int, Block] = {}
        self._kept = {0}
        self._activations: list[tuple[int, str]] = []
        self._allocated = 0

    @property
    def next_value(self) -> int:
        """The number that the next block will get."""
        return len(self._widths)

    def zeros(
        self, rows: int, columns: int, dtype: np.dtype[np.generic] | type = np.float32
    ) -> Numbers:
        """A matrix to fill in, refused before it is allocated if it is too large."""
        check_count(rows * columns, MAX_WEIGHTS, "weights in one matrix")
        self._allocated += rows * columns
        if self._allocated > 4 * MAX_WEIGHTS:
            raise Unreadable(
                f"written out, the matrices are past the limit of {MAX_WEIGHTS:,} weights"
            )
        return np.zeros((rows, columns), dtype)

    def emit(self, block: Block, shape: Sequence[int]) -> Neurons:
        """Appends a block, and gives its neurons in the shape."""
        width = len(block.bias)
        if width == 0:
            raise Unreadable("a layer has no neurons")
        check_count(width, MAX_WIDTH, "neurons in one layer")
        value = self.next_value
        self._blocks[value] = block
        self._widths.append(width)
        return (np.arange(width, dtype=np.int64) + (value << INDEX_BITS)).reshape(shape)

    def keep(self, neurons: Neurons) -> None:
        """Stops later steps from joining these blocks, which are steered or have several readers."""
        self._kept.update(values_in(neurons))

    def own(self, neurons: Neurons, since: int) -> Neurons:
        """The tensor as a kept value, numbered `since` or later, so that only its readers see an edit."""
        value = self._whole(neurons)
        if value is None or value < since:
            neurons = self.emit(self._sum(neurons), neurons.shape)
        self.keep(neurons)
        return neurons

    def constant(self, numbers: Numbers) -> Neurons:
        """Neurons that always hold these numbers."""
        return self.emit(Block((), numbers.ravel()), numbers.shape)

    def apply(self, matrix: Numbers, neurons: Neurons) -> Neurons:
        """The matrix, with one row per output, applied along the last axis."""
        height, width = matrix.shape
        if width != neurons.shape[-1]:
            raise Unreadable(
                f"a matrix with {width} inputs is applied to {neurons.shape[-1]} values"
            )
        copies = prod(neurons.shape[:-1])
        if copies > 1:
            repeated = self.zeros(copies * height, copies * width, matrix.dtype)
            each = np.arange(copies)
            repeated.reshape(copies, height, copies, width)[each, :, each] = matrix
            matrix = repeated
        block = Block(
            tuple(self._columns(matrix, neurons.ravel())), np.zeros(len(matrix), np.float32)
        )
        return self.emit(block, (*neurons.shape[:-1], height))

    def scale(self, neurons: Neurons, factors: Numbers, *, reciprocal: bool = False) -> Neurons:
        """Each entry times, or over, its factor."""
        neurons, factors = self._broadcast(neurons, factors)
        if (factors == 1).all():
            return neurons
        if reciprocal and not factors.all():
            raise Unreadable("divides by zero")
        term = Term(self._value(neurons), factors.ravel(), reciprocal)
        return self.emit(Block((term,), np.zeros(neurons.size, np.float32)), neurons.shape)

    def shift(self, neurons: Neurons, offsets: Numbers) -> Neurons:
        """Each entry plus its offset."""
        neurons, offsets = self._broadcast(neurons, offsets)
        if not offsets.any():
            return neurons
        terms = self._sum(neurons, biased=False).terms
        return self.emit(Block(terms, offsets.ravel()), neurons.shape)

    def add(self, left: Neurons, right: Neurons, *, subtract: bool = False) -> Neurons:
        """The sum or the difference of two tensors."""
        left, right = self._broadcast(left, right)
        first = self._sum(left)
        second = self._sum(right, biased=not first.bias.any())
        sign = -1 if subtract else 1
        terms = first.terms + tuple(
            term._replace(weights=sign * term.weights) for term in second.terms
        )
        bias = first.bias if first.bias.any() else sign * second.bias
        return self.emit(Block(terms, bias), left.shape)

    def relu(self, neurons: Neurons, name: str, slopes: Numbers | None = None) -> Neurons:
        """A ReLU; with slopes, the leaky one, as r + slope·z − slope·r over r = relu(z)."""
        if slopes is None or not slopes.any():
            result = self.emit(self._sum(neurons)._replace(relu=True), neurons.shape)
        else:
            neurons, slopes = self._broadcast(neurons, slopes)
            ones, zeros = np.ones(neurons.size, np.float32), np.zeros(neurons.size, np.float32)
            z = self._value(neurons)
            r = self.next_value
            self.emit(Block((Term(z, ones),), zeros, relu=True), neurons.shape)
            terms = Term(r, ones), Term(z, slopes.ravel()), Term(r, -slopes.ravel())
            result = self.emit(Block(terms, zeros), neurons.shape)
        self.keep(result)
        self._activations.append((self.next_value - 1, name))
        return result

    def finish(self, outputs: Iterable[Neurons], input_name: str) -> Built:
        """The network whose last value is the outputs, joined."""
        joined = np.concatenate([output.ravel() for output in outputs])
        shared = set.intersection(*(self._ancestors(value) for value in values_in(joined)))
        live = sorted(self._ancestors(self._whole(joined) or self._copy(joined)) | {0})
        numbers = {value: number for number, value in enumerate(live)}
        blocks = tuple(
            block._replace(
                terms=tuple(term._replace(source=numbers[term.source]) for term in block.terms)
            )
            for block in (self._blocks[value] for value in live[1:])
        )
        check_size(blocks)
        layers = [(0, input_name)] + [layer for layer in self._activations if layer[0] in shared]
        sites = tuple(Site(numbers[value], self._widths[value], name) for value, name in layers)
        return Built(blocks, numbers, sites)

    def _ancestors(self, value: int) -> set[int]:
        found = {value}
        for later in range(value, 0, -1):
            if later in found:
                found.update(term.source for term in self._blocks[later].terms)
        return found

    @staticmethod
    def _broadcast(neurons: Neurons, other: Numbers) -> tuple[Neurons, Numbers]:
        shape = np.broadcast_shapes(neurons.shape, other.shape)
        check_count(prod(shape), MAX_WIDTH, "neurons in one layer")
        return np.broadcast_to(neurons, shape), np.broadcast_to(other, shape)

    def _whole(self, neurons: Neurons) -> int | None:
        """The value that the tensor is, if it is all of one, in order."""
        value = int(neurons.flat[0]) >> INDEX_BITS
        in_order = np.arange(self._widths[value]) + (value << INDEX_BITS)
        return value if np.array_equal(neurons.ravel(), in_order) else None

    def _copy(self, neurons: Neurons) -> int:
        self.emit(self._sum(neurons), neurons.shape)
        return self.next_value - 1

    def _value(self, neurons: Neurons) -> int:
        value = self._whole(neurons)
        return self._copy(neurons) if value is None else value

    def _columns(self, matrix: Numbers, neurons: Neurons) -> Iterator[Term]:
        """The terms of `matrix @ neurons`. A neuron that stands twice gets two, as nothing is added up."""
        if (whole := self._whole(neurons)) is not None:
            yield Term(whole, matrix)
            return
        for value in values_in(neurons):
            columns = np.flatnonzero(neurons >> INDEX_BITS == value)
            while columns.size:
                indices, first = np.unique(neurons[columns] & INDEX_MASK, return_index=True)
                weights = self.zeros(len(matrix), self._widths[value], matrix.dtype)
                weights[:, indices] = matrix[:, columns[first]]
                yield Term(value, weights)
                columns = np.delete(columns, first)

    def _definition(self, value: int, *, biased: bool) -> Block:
        """A linear block equal to the value: its own if that can be continued, or else a copy."""
        if value not in self._kept:
            block = self._blocks[value]
            if not block.relu and (biased or not block.bias.any()):
                return block
        width = self._widths[value]
        return Block((Term(value, np.ones(width, np.float32)),), np.zeros(width, np.float32))

    def _sum(self, neurons: Neurons, *, biased: bool = True) -> Block:
        """A linear block equal to the tensor, with a zero bias unless `biased`."""
        if (whole := self._whole(neurons)) is not None:
            return self._definition(whole, biased=biased)
        neurons = neurons.ravel()
        bias = np.zeros(neurons.size)
        matrices: dict[tuple[int, int], Numbers] = {}
        for value in values_in(neurons):
            if value not in self._kept and any(
                term.reciprocal for term in self._blocks[value].terms
            ):
                self._kept.add(value)  # only a diagonal can divide
            block = self._definition(value, biased=biased)
            rows = np.flatnonzero(neurons >> INDEX_BITS == value)
            indices = neurons[rows] & INDEX_MASK
            bias[rows] = block.bias[indices]
            for position, term in enumerate(block.terms):
                key = term.source, position
                if key not in matrices:
                    matrices[key] = self.zeros(neurons.size, self._widths[term.source], np.float64)
                if term.weights.ndim == 1:
                    matrices[key][rows, indices] = term.weights[indices]
                else:
                    matrices[key][rows] = term.weights[indices]
        return Block(tuple(Term(source, matrix) for (source, _), matrix in matrices.items()), bias)


def check_size(blocks: Sequence[Block]) -> None:
    """Refuses a network that is too deep or too large."""
    check_count(len(blocks), MAX_BLOCKS, "blocks")
    check_count(
        sum(term.weights.size for block in blocks for term in block.terms), MAX_WEIGHTS, "weights"
    )
