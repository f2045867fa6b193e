"""What the ways of training a model share."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch

from sensitivity.backends.hardware import resolve_precision
from sensitivity.engine.sampling import Strings

_WARM_UP = 0.1
_BATCHES_SORTED_TOGETHER = 20

Report = Callable[[int, int], None]
"""Is told each step, as (done, of how many)."""


class Example(NamedTuple):
    strings: Strings
    target: tuple[float, ...]
    """A probability for each label. A score is its share of the scale, for the upper half."""
    group: str
    """The same for examples from equal texts, which must stay on one side of any split."""


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """Also seeds new weights and dropout, and leaves the process's own generator as it was."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def shuffled_batches(
    lengths: Sequence[int], size: int, rng: np.random.Generator
) -> list[list[int]]:
    """One epoch. Rows of like length go together, so that little of a batch is padding."""
    order, stretch = rng.permutation(len(lengths)).tolist(), size * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(order), stretch):
        order[start : start + stretch] = sorted(
            order[start : start + stretch], key=lengths.__getitem__
        )
    return [order[n * size : (n + 1) * size] for n in rng.permutation(math.ceil(len(order) / size))]


class Tuner:
    """AdamW on a pretrained model, with a rate that rises and then falls in straight lines."""

    def __init__(self, model: Any, rate: float, steps: int) -> None:
        self._device = model.device.type
        self._bf16 = resolve_precision("auto", self._device) == "bf16"
        # The embeddings are half of a small model, and a few thousand texts teach them little.
        model.get_input_embeddings().requires_grad_(False)
        self._weights = [weight for weight in model.parameters() if weight.requires_grad]
        self._optimiser = torch.optim.AdamW(self._weights, lr=rate, fused=True)
        warm_up = math.ceil(steps * _WARM_UP)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimiser, lambda step: min((step + 1) / warm_up, 1 - step / steps)
        )

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self._device, torch.bfloat16) if self._bf16 else nullcontext()

    def step(self) -> None:
        """Use up the gradient."""
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()
        self._schedule.step()
