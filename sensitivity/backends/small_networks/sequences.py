"""Small networks without pretraining, from a batch of token ids to a row of outputs each."""

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pack_padded_sequence


class Lstm(nn.Module):
    """One LSTM layer over embeddings, and a linear map of its final state."""

    def __init__(
        self,
        vocabulary: int,
        units: int,
        outputs: int = 1,
        *,
        embedding: int | None = None,
        bidirectional: bool = False,
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, embedding or units)
        self.lstm = nn.LSTM(
            embedding or units, units, batch_first=True, bidirectional=bidirectional
        )
        self.readout = nn.Linear(units * (1 + bidirectional), outputs)

    def encode(self, ids: Tensor, lengths: Tensor | None = None) -> Tensor:
        """The final state of each direction. Ids past a row's length (at least 1) are ignored."""
        inputs = self.embedding(ids)
        if lengths is not None:
            inputs = pack_padded_sequence(
                inputs, lengths.cpu(), batch_first=True, enforce_sorted=False
            )
        _, (final, _) = self.lstm(inputs)
        return torch.cat(tuple(final), dim=-1)

    def forward(self, ids: Tensor, lengths: Tensor | None = None) -> Tensor:
        outputs: Tensor = self.readout(self.encode(ids, lengths))
        return outputs


class UnrolledLstm(nn.Module):
    """A one-way `Lstm` with its recurrence written out, as `torch.vmap` cannot batch `nn.LSTM`."""

    def __init__(self, network: Lstm) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        embedding, weights = self.network.embedding, dict(self.network.lstm.named_parameters())
        bias = weights["bias_ih_l0"] + weights["bias_hh_l0"]
        gates_by_token = embedding.weight @ weights["weight_ih_l0"].T + bias
        state = cell = torch.zeros(len(ids), self.network.lstm.hidden_size, device=ids.device)
        for tokens in _one_hot(ids, embedding.num_embeddings).unbind(1):
            gates = tokens @ gates_by_token + state @ weights["weight_hh_l0"].T
            admit, keep, candidate, emit = gates.chunk(4, dim=-1)
            cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            state = emit.sigmoid() * cell.tanh()
        outputs: Tensor = self.network.readout(state)
        return outputs


class Transformer(nn.Module):
    """Pre-norm encoder layers over a small vocabulary, and a linear map of their mean output.

    Positions are sinusoidal, so that it takes inputs longer than any it was trained on.
    """

    def __init__(self, vocabulary: int, units: int, layers: int, heads: int = 4) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(vocabulary, units))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    units, heads, 2 * units, dropout=0, batch_first=True, norm_first=True
                )
                for _ in range(layers)
            ),
            nn.LayerNorm(units),
        )
        self.readout = nn.Linear(units, 1)

    def forward(self, ids: Tensor) -> Tensor:
        vocabulary, units = self.embedding.shape
        frequencies = 10_000 ** -(torch.arange(0, units, 2, device=ids.device) / units)
        angles = torch.arange(ids.shape[1], device=ids.device)[:, None] * frequencies
        positions = torch.cat([angles.sin(), angles.cos()], dim=-1)
        with sdpa_kernel(SDPBackend.MATH):  # `torch.vmap` cannot batch all of the fused kernels
            states = self.layers(_one_hot(ids, vocabulary) @ self.embedding + positions)
        outputs: Tensor = self.readout(states.mean(dim=1))
        return outputs


def _one_hot(ids: Tensor, vocabulary: int) -> Tensor:
    """For a few tokens, a product with this is faster to differentiate than a look-up."""
    return (ids[..., None] == torch.arange(vocabulary, device=ids.device)).float()
