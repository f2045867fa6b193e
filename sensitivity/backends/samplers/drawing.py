"""Draw subwords from a language model's logits."""

import numpy as np
import torch
from numpy.typing import NDArray

Tokens = NDArray[np.int64]
Weights = NDArray[np.float32]


def candidates(logits: torch.Tensor, top_k: int, top_p: float) -> tuple[Tokens, Weights]:
    """For each row, the subwords that survive truncation and their probabilities."""
    rows, size = logits.shape
    if not top_k and top_p == 1:
        return np.broadcast_to(np.arange(size), (rows, size)), logits.softmax(-1).cpu().numpy()
    best = logits.topk(min(top_k or size, size))
    weights = best.values.softmax(-1)
    if top_p < 1:
        weights = weights * (weights.cumsum(-1) - weights < top_p)
    return best.indices.cpu().numpy(), weights.cpu().numpy()


def draw(tokens: Tokens, weights: Weights, key: int) -> int:
    """One of `tokens` in proportion to `weights`, by a race of exponential clocks.

    A subword's clock depends on `key` and its own id alone, so rounding changes the winner only in
    a near tie. Inverting the cumulative sum would let one error shift all the later subwords.
    """
    return int(tokens[np.argmax(weights / -np.log(_uniform(key, tokens)))])


def _uniform(key: int, counters: Tokens) -> NDArray[np.float64]:
    """SplitMix64, which can give a stream's n-th number without the ones before it."""
    state = np.uint64(key) + counters.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    bits: NDArray[np.uint64] = (state ^ state >> np.uint64(31)) >> np.uint64(12)
    return (bits.astype(np.float64) + 0.5) / 2**52
