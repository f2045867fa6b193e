"""Task models without pretraining: the majority class, a bag of embeddings and a BiLSTM."""

import json
import pickle
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import regex
import torch
from torch import Tensor, nn

from sensitivity.backends.checkpoint import Checkpoint
from sensitivity.backends.small_networks.sequences import Lstm
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.engine.sampling import Strings
from sensitivity.engine.text import MARK, Segment
from sensitivity.engine.variance import Scores

DESIGN_FILE, _WEIGHTS_FILE = "baseline.json", "weights.pt"
PADDING, UNKNOWN, EMPTY = range(3)
_UNITS, _DROPOUT, _ROWS_AT_ONCE = 64, 0.3, 256
_TOKEN = regex.compile(r"\w+|\W")

Pieces = list[list[int]]
"""A text as the parts that are encoded apart and then concatenated."""


def tokens_of(string: str) -> list[str]:
    return [
        token for word in Segment.split(string.casefold()).words for token in _TOKEN.findall(word)
    ]


def _wholes_and_marks(strings: Strings) -> list[str]:
    marks = [mark for string in strings for mark in MARK.findall(string)]
    return [*(MARK.sub(r" \1 ", string) for string in strings), *marks]


def _cut_at_marks(strings: Strings) -> list[str]:
    """An LSTM's final states then lie next to the marked words."""
    return [piece for string in strings for piece in MARK.split(string)]


PIECES: dict[str, Callable[[Strings], list[str]]] = {
    "majority": lambda strings: [],
    "boe": _wholes_and_marks,
    "bilstm": _cut_at_marks,
    "hypothesis_only": lambda strings: _wholes_and_marks(strings[1:]),
}


@dataclass(frozen=True)
class Design:
    kind: str
    labels: list[str]
    pieces: int
    vocabulary: list[str]

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self.vocabulary, EMPTY + 1)}

    def encode(self, strings: Strings) -> Pieces:
        pieces = PIECES[self.kind](strings)
        if len(pieces) != self.pieces:
            raise TextError("The task model was trained on texts with other segments or marks.")
        return [[self._ids.get(t, UNKNOWN) for t in tokens_of(one)] or [EMPTY] for one in pieces]


class _Bag(nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, _UNITS, padding_idx=PADDING)

    def encode(self, ids: Tensor, lengths: Tensor) -> Tensor:
        mean: Tensor = self.embedding(ids).sum(dim=1) / lengths[:, None]
        return mean


class Baseline(nn.Module):
    """One encoder for all the pieces, and an MLP with one hidden layer over their encodings."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.prior = nn.Parameter(torch.zeros(len(design.labels)), requires_grad=False)
        if design.pieces:
            size, ordered = len(design.vocabulary) + EMPTY + 1, design.kind == "bilstm"
            self.encoder = Lstm(size, _UNITS, bidirectional=True) if ordered else _Bag(size)
            # Vectors start small, or a rare word, which hardly moves, would outweigh others.
            self.encoder.embedding.weight.data *= 0.1
            self.head = nn.Sequential(
                nn.Dropout(_DROPOUT),
                nn.Linear(design.pieces * _UNITS * (1 + ordered), 2 * _UNITS),
                nn.ReLU(),
                nn.Linear(2 * _UNITS, len(design.labels)),
            )

    def forward(self, texts: Sequence[Pieces]) -> Tensor:
        """Logits. `prior` is the logarithm of what the model says before it reads anything."""
        logits = self.prior.expand(len(texts), -1)
        if not self.design.pieces:
            return logits
        encoded = [self._encode(piece) for piece in zip(*texts, strict=True)]
        read: Tensor = self.head(torch.cat(encoded, dim=1))
        return logits + read

    def _encode(self, rows: Sequence[list[int]]) -> Tensor:
        lengths = [len(row) for row in rows]
        width, device = max(lengths), self.prior.device
        ids = torch.tensor([row + [PADDING] * (width - len(row)) for row in rows], device=device)
        return self.encoder.encode(ids, torch.tensor(lengths, device=device))

    @torch.no_grad()
    def logits(self, texts: Sequence[Pieces]) -> Tensor:
        starts = range(0, len(texts), _ROWS_AT_ONCE)
        return torch.cat([self(texts[start : start + _ROWS_AT_ONCE]) for start in starts])

    def probabilities(self, texts: Iterable[Strings]) -> Scores:
        logits = self.logits([self.design.encode(strings) for strings in texts])
        return logits.cpu().double().softmax(dim=1).numpy()

    def save(self, folder: Path) -> None:
        (folder / DESIGN_FILE).write_text(json.dumps(asdict(self.design)))
        torch.save(self.cpu().state_dict(), folder / _WEIGHTS_FILE)


@lru_cache(maxsize=8)
def load_baseline(checkpoint: Checkpoint, device: str) -> Baseline:
    folder = Path(checkpoint.name)
    try:
        model = Baseline(Design(**json.loads((folder / DESIGN_FILE).read_text())))
        model.load_state_dict(torch.load(folder / _WEIGHTS_FILE, weights_only=True))
    except (OSError, ValueError, TypeError, RuntimeError, EOFError, pickle.PickleError) as error:
        raise ModelError(f"The files of the {checkpoint} are damaged.") from error
    return model.to(device).eval()
