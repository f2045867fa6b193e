"""The two sides of the conjecture by brute force in fractions, straight from their definitions.

This shares no code with the fast measures, so that it can check them. It is for up to six bits.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache


def average_block_sensitivity(values: Sequence[int], weights: Sequence[int]) -> Fraction:
    """Try every packing at every input. `weights` are proportional to the probabilities."""
    inputs = range(len(values))

    @cache
    def variance(block: int, outside: int) -> Fraction:
        neighbours = [y for y in inputs if y & ~block == outside]
        mass = sum(weights[y] for y in neighbours)
        mean = Fraction(sum(weights[y] * values[y] for y in neighbours), mass)
        return Fraction(sum(weights[y] * (values[y] - mean) ** 2 for y in neighbours), mass)

    packings = list(_packings(len(values).bit_length() - 1))
    total = sum(
        weights[x] * max(sum(variance(block, x & ~block) for block in each) for each in packings)
        for x in inputs
        if weights[x]
    )
    return Fraction(total, sum(weights))


def _packings(bits: int) -> Iterator[tuple[int, ...]]:
    """All families of disjoint masks: the last bit is left out, stands alone or joins a block."""
    if bits == 0:
        yield ()
        return
    last = 1 << bits - 1
    for blocks in _packings(bits - 1):
        yield blocks
        yield (*blocks, last)
        for joined in blocks:
            yield tuple(block | last if block == joined else block for block in blocks)


def average_degree(values: Sequence[int], weights: Sequence[int]) -> Fraction:
    """Gram-Schmidt on the products of bits, in the order of their degrees."""

    def inner(first: Sequence[Fraction | int], second: Sequence[Fraction]) -> Fraction:
        terms = zip(weights, first, second, strict=True)
        return Fraction(sum(weight * a * b for weight, a, b in terms), sum(weights))

    inputs, total = range(len(values)), Fraction(0)
    basis: list[tuple[list[Fraction], Fraction]] = []
    for subset in sorted(inputs, key=int.bit_count):
        monomial = [int(x & subset == subset) for x in inputs]
        residual = [Fraction(value) for value in monomial]
        for earlier, square in basis:
            share = inner(monomial, earlier) / square
            residual = [a - share * b for a, b in zip(residual, earlier, strict=True)]
        if square := inner(residual, residual):
            basis.append((residual, square))
            total += subset.bit_count() * inner(values, residual) ** 2 / square
    return total
