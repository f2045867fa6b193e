"""What an experiment consists of."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

Row = dict[str, str | int | float]
Advance = Callable[[int], object]
"""Reports so many more units of work done."""

BATCH = 32


@dataclass(frozen=True)
class Size:
    """How much to run. An experiment has no use for a field that its sizes leave empty."""

    bits: tuple[int, ...]
    repeats: int
    steps: int = 0
    networks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Experiment:
    name: str
    quick: Size
    paper: Size
    allowed_bits: range
    work: Callable[[Size], int]
    """The number of units that `rows` will report."""
    rows: Callable[[Size, int, Advance], Iterator[Row]]
    """From the size and the seed."""
    draw: Callable[[pd.DataFrame, Figure], None]
    summarise: Callable[[pd.DataFrame], str]


def stream(seed: int, *case: str | int) -> np.random.Generator:
    """Randomness for one case, which stays the same whatever other cases are run."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in case)])


def torch_seed(seed: int, *case: str | int) -> int:
    return int(stream(seed, "weights", *case).integers(2**32))
