"""Networks on strings of bits, drawn at random or trained side by side. NumPy in, NumPy out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sensitivity.backends.small_networks.sequences import Lstm, Transformer, UnrolledLstm

Bits = NDArray[np.int64]
"""One row of zeros and ones per string."""
Build = Callable[[], nn.Module]

NETWORKS: dict[str, Build] = {
    "lstm": lambda: UnrolledLstm(Lstm(2, units=128)),
    "transformer": partial(Transformer, 2, units=32, layers=4),
    "deep-transformer": partial(Transformer, 2, units=32, layers=8),
    "wide-transformer": partial(Transformer, 2, units=512, layers=4),
}
LEARNING_RATE = 0.003

_PARAMETERS_AT_ONCE = 20_000_000
_BITS_AT_ONCE = 2048


def _seeded(build: Build, seed: int) -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return build()


@torch.no_grad()
def random_lstm_outputs(
    strings: Bits, units: int, weights: str, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Of an LSTM with d units, every weight `uniform` in ±d^-½ or Gaussian with variance 1/d."""
    network = _seeded(partial(Lstm, 2, units), 0)
    draw = partial(rng.uniform, -1, 1) if weights == "uniform" else rng.standard_normal
    for parameter in network.parameters():
        parameter.copy_(torch.from_numpy(draw(tuple(parameter.shape)) / units**0.5))
    return np.asarray(network(torch.from_numpy(strings))[:, 0].numpy(), dtype=np.float64)


class Ensemble:
    """Independent networks that see the same strings, each with its own targets.

    Their weights are stacked, so one step of all costs the Python of one. Adam treats every weight
    separately, so each network learns as it would alone.
    """

    def __init__(self, network: str, seeds: Sequence[int]) -> None:
        members = [_seeded(NETWORKS[network], seed) for seed in seeds]
        self._template = members[0]
        self._weights, _ = torch.func.stack_module_state(members)
        self._optimiser = torch.optim.Adam(self._weights.values(), LEARNING_RATE, fused=True)

    @torch.no_grad()
    def predict(self, strings: Bits) -> NDArray[np.float64]:
        """One row per network, one column per string."""
        batches = torch.split(torch.from_numpy(strings), max(1, _BITS_AT_ONCE // strings.shape[1]))
        outputs = torch.cat([self._forward(batch) for batch in batches], dim=1)
        return outputs.numpy().astype(np.float64)

    def learn(self, strings: Bits, targets: NDArray[np.float64]) -> None:
        """One step on the squared error. `targets` has the shape of `predict(strings)`."""
        errors = self._forward(torch.from_numpy(strings)) - torch.from_numpy(targets).float()
        self._optimiser.zero_grad()
        torch.autograd.backward(errors.square().mean(dim=1).sum())
        self._optimiser.step()

    def _forward(self, batch: Tensor) -> Tensor:
        call = partial(torch.func.functional_call, self._template)
        outputs: Tensor = torch.vmap(call, in_dims=(0, None))(self._weights, batch)
        return outputs[..., 0]


def ensembles(network: str, seeds: Sequence[int]) -> Iterator[tuple[range, Ensemble]]:
    """One network per seed, in groups that fit in memory, each with its positions in `seeds`."""
    parameters = sum(weights.numel() for weights in _seeded(NETWORKS[network], 0).parameters())
    size = max(1, _PARAMETERS_AT_ONCE // parameters)
    for start in range(0, len(seeds), size):
        members = range(len(seeds))[start : start + size]
        yield members, Ensemble(network, [seeds[member] for member in members])
