import numpy as np
import pytest
import torch

from sensitivity.backends.small_networks import bits
from sensitivity.backends.small_networks.sequences import Lstm, UnrolledLstm


@pytest.mark.parametrize("bidirectional", [False, True])
def test_padding_changes_nothing(bidirectional):
    network = Lstm(50, 8, outputs=3, embedding=5, bidirectional=bidirectional)
    rows = [[4, 9], [7, 1, 30, 2], [11]]
    padded = torch.tensor([[4, 9, 0, 0], [7, 1, 30, 2], [11, 49, 3, 0]])
    alone = torch.cat([network(torch.tensor([row])) for row in rows])
    assert alone.shape == (3, 3)
    torch.testing.assert_close(network(padded, torch.tensor([2, 4, 1])), alone)


def test_the_unrolled_lstm_is_the_same_function():
    network, ids = Lstm(3, 16), torch.tensor([[0, 1, 2, 2, 1], [1, 1, 0, 2, 0]])
    torch.testing.assert_close(UnrolledLstm(network)(ids), network(ids))


@pytest.mark.parametrize("network", ["lstm", "transformer"])
def test_a_network_learns_in_an_ensemble_as_it_would_alone(network):
    rng = np.random.default_rng(0)
    strings, targets = rng.integers(2, size=(8, 3)), rng.normal(size=(2, 8))
    ensemble = bits.Ensemble(network, [5, 6])
    torch.manual_seed(6)
    alone = bits.NETWORKS[network]()
    optimiser = torch.optim.Adam(alone.parameters(), bits.LEARNING_RATE)
    for _ in range(6):
        ensemble.learn(strings, targets)
        optimiser.zero_grad()
        (alone(torch.tensor(strings))[:, 0] - torch.tensor(targets[1])).square().mean().backward()
        optimiser.step()
    expected = alone(torch.tensor(strings))[:, 0].tolist()
    assert ensemble.predict(strings)[1] == pytest.approx(expected, abs=1e-3)


def test_large_ensembles_are_split_without_changing_their_networks(monkeypatch):
    strings = np.eye(3, dtype=np.int64)
    together = bits.Ensemble("lstm", [1, 2, 3]).predict(strings)
    monkeypatch.setattr(bits, "_PARAMETERS_AT_ONCE", 300_000)
    groups = list(bits.ensembles("lstm", [1, 2, 3]))
    assert [list(members) for members, _ in groups] == [[0, 1], [2]]
    apart = np.concatenate([ensemble.predict(strings) for _, ensemble in groups])
    assert apart == pytest.approx(together, abs=1e-6)
