"""What the estimator says about a text, in plain Python values."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Neighbour:
    """A text that equals the original outside one subset."""

    strings: tuple[str, ...]
    """One string per segment."""
    scores: tuple[float, ...]
    """f: one coordinate per label, each in [-1, 1]."""


@dataclass(frozen=True)
class Block:
    """One subset of the best packing."""

    words: tuple[int, ...]
    variance: float
    """Of f over `neighbours`, divided by their count, in the coordinate where it is largest."""
    coordinate: int
    confirmed: float
    """The unbiased variance of that coordinate over `fresh_neighbours`."""
    neighbours: tuple[Neighbour, ...] = field(repr=False)
    fresh_neighbours: tuple[Neighbour, ...] = field(repr=False)


@dataclass(frozen=True)
class ScoutFlips:
    """The neighbours that flipped the scout's label, and that the task model read too."""

    judged: int
    alone: int
    """Those that kept the task model's label. They show the scout's brittleness."""


@dataclass(frozen=True)
class Estimate:
    """The block sensitivity of one text."""

    value: float
    """The paper's figure: the sum of the blocks' variances. As a maximum, it is biased upward."""
    confirmed: float
    """The same blocks on fresh neighbours, with a 95% interval."""
    confirmed_low: float
    confirmed_high: float
    blocks: tuple[Block, ...]
    scores: tuple[float, ...]
    """f of the text itself."""
    singleton: float | None
    """s(f, x): the sum of the single words' variances. None from a search that skips some."""
    word_sensitivity: tuple[float, ...]
    """Each word's part of `value`."""
    segment_shares: tuple[float, ...] | None
    """The fraction of `value` in each segment. None if `value` is 0."""
    left_out: int = 0
    """The neighbours that a prompted sampler did not write, or whose label could not be read."""
    calls: int = 0
    """The distinct texts that the task model read for it."""
    scout_flips: ScoutFlips | None = None
