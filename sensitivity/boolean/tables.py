"""Truth tables and input distributions, checked once for every measure."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensitivity.errors import FlipwiseError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

MAX_BITS = 24


class LabError(FlipwiseError):
    """A truth table, distribution, model or experiment that the lab cannot take."""


@dataclass(frozen=True)
class TruthTable:
    """A function and its input distribution."""

    values: Floats
    probabilities: Floats

    @property
    def bits(self) -> int:
        return len(self.values).bit_length() - 1

    def mean(self, per_input: Floats) -> float:
        return float(self.probabilities @ per_input)

    def limit(self, most: int, measure: str) -> None:
        if self.bits > most:
            raise LabError(f"{measure} is limited to {most} bits, and this table has {self.bits}.")


def read_table(truth_table: ArrayLike, distribution: ArrayLike | None = None) -> TruthTable:
    values = finite_array(truth_table, "A truth table", dimensions=1)
    check_bits(bits_for(len(values), "A truth table"))
    if values.dtype == bool:
        values = np.where(values, 1, -1)
    if distribution is None:
        return TruthTable(values.astype(float), np.full(len(values), 1 / len(values)))
    weights = finite_array(distribution, "A distribution", dimensions=1).astype(float)
    if len(weights) != len(values):
        raise LabError(f"The distribution has {len(weights)} weights for {len(values)} inputs.")
    if weights.min() < 0 or weights.max() == 0:
        raise LabError("A distribution needs a positive weight, and cannot have a negative one.")
    weights /= weights.max()  # or the sum could overflow
    return TruthTable(values.astype(float), weights / weights.sum())


def finite_array(given: ArrayLike, name: str, dimensions: int) -> NDArray[np.float64 | np.bool]:
    shape = ("one real number", "a flat list of real numbers", "a matrix of real numbers")
    problem = f"{name} must be {shape[dimensions]}"
    try:
        array = np.asarray(given)
        if array.dtype.kind in "iufO":
            array = array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise LabError(f"{problem}.") from error
    if array.ndim != dimensions or array.dtype.kind not in "bf":
        raise LabError(f"{problem}.")
    if not np.isfinite(array).all():
        raise LabError(f"{problem}, with nothing missing or infinite.")
    return array


def bits_for(entries: int, name: str) -> int:
    if entries.bit_count() != 1:
        raise LabError(f"{name} must have a power of two as its length, not {entries}.")
    return entries.bit_length() - 1


def check_whole(value: object, name: str, least: int, most: int) -> int:
    if not (isinstance(value, int | np.integer) and least <= int(value) <= most):
        raise LabError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(value)


def check_bits(bits: int, least: int = 0) -> None:
    check_whole(bits, "The number of bits", least, MAX_BITS)


def strings_of(indices: Integers, bits: int) -> Integers:
    """The inputs with these indices, as rows of zeros and ones."""
    return indices[:, None] >> np.arange(bits) & 1


def bit_counts(bits: int) -> Integers:
    """The number of ones in every index, which is also the size of the subset it stands for."""
    return np.bitwise_count(np.arange(2**bits)).astype(np.int64)


def parity(bits: int) -> Floats:
    """The truth table that is 1 for an even number of ones, and -1 for an odd number."""
    check_bits(bits)
    return np.where(bit_counts(bits) % 2, -1.0, 1.0)
