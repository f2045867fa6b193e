"""Exact measures of a function of n bits, given as 2**n values: bit i of the index is input i."""

from sensitivity.boolean.fourier import average_degree, degree_spectrum, fourier_spectrum
from sensitivity.boolean.lexical import WindowModel, lexical_bound
from sensitivity.boolean.measures import (
    average_block_sensitivity,
    average_sensitivity,
    average_subset_sensitivity,
    best_blocks,
    block_sensitivities,
    sensitivities,
    subset_sensitivities,
)
from sensitivity.boolean.tables import parity

__all__ = [
    "WindowModel",
    "average_block_sensitivity",
    "average_degree",
    "average_sensitivity",
    "average_subset_sensitivity",
    "best_blocks",
    "block_sensitivities",
    "degree_spectrum",
    "fourier_spectrum",
    "lexical_bound",
    "parity",
    "sensitivities",
    "subset_sensitivities",
]
