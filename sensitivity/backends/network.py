"""Run a transformer on rows of tokens, in batches that waste little on padding."""

import inspect
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from sensitivity.backends.checkpoint import Checkpoint
from sensitivity.engine.errors import TextError
from sensitivity.engine.sampling import Strings

BATCH_TOKENS = 2048
PADDING_TOKENS = 48
"""The padding allowed in a whole batch: roughly the fixed cost of one more forward pass."""


class Row(NamedTuple):
    ids: tuple[int, ...]
    types: tuple[int, ...]


def batches(lengths: Sequence[int], *, tokens: int, padding: int) -> Iterator[list[int]]:
    """Indices of rows, longest first, within a budget of tokens and one of padding."""
    batch: list[int] = []
    padded = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if batch:
            width = lengths[batch[0]]
            padded += width - lengths[index]
            if padded > padding or width * (len(batch) + 1) > tokens:
                yield batch
                batch, padded = [], 0
        batch.append(index)
    if batch:
        yield batch


class Network:
    """A loaded model with its tokenizer. Threads may share it."""

    def __init__(self, checkpoint: Checkpoint, model: Any, tokenizer: Any) -> None:
        self.checkpoint, self.model, self.tokenizer = checkpoint, model, tokenizer
        self.max_tokens = _max_tokens(model, tokenizer)
        self._takes_types = "token_type_ids" in inspect.signature(model.forward).parameters
        self._lock = threading.Lock()
        # Some classifiers read the last token. They find it by the padding id, and without one
        # they take a single row at a time.
        pad_id = getattr(model.config, "pad_token_id", None)
        self._pad_id = pad_id or 0
        self._tokens = 0 if pad_id is None else BATCH_TOKENS
        self._padding = PADDING_TOKENS if tokenizer.padding_side == "right" else 0

    def encode(self, strings: Strings) -> tuple[Row, Any]:
        """A text's row, and the tokenizer's account of it. A text is never cut to fit."""
        try:
            "".join(strings).encode()
        except UnicodeEncodeError as error:
            raise TextError("The text is not valid Unicode: it has a lone surrogate.") from error
        with self._lock:
            encoding = self.tokenizer(*strings, truncation=False, padding=False, verbose=False)
        ids = tuple(encoding["input_ids"])
        if len(ids) > self.max_tokens:
            raise TextError(
                f"The text, or a neighbour of it, is too long for the {self.checkpoint}: "
                f"it has {len(ids)} subwords, and the model takes {self.max_tokens}."
            )
        return Row(ids, tuple(encoding.get("token_type_ids", [0] * len(ids)))), encoding

    def logits(
        self, rows: Sequence[Row], positions: Sequence[int] | None = None
    ) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Batch by batch, the indices of some rows and their logits, at `positions` if given."""
        lengths = [len(row.ids) for row in rows]
        for batch in batches(lengths, tokens=self._tokens, padding=self._padding):
            inputs = self._inputs([rows[index] for index in batch])
            with self._lock, torch.inference_mode():
                if positions is None:
                    logits = self.model(**inputs).logits
                else:
                    logits = self._logits_at(inputs, [positions[index] for index in batch])
            yield batch, logits.float().cpu()

    def _inputs(self, rows: Sequence[Row]) -> dict[str, torch.Tensor]:
        width = max(len(row.ids) for row in rows)

        def padded(values: Sequence[tuple[int, ...]], filler: int) -> torch.Tensor:
            full = [value + (filler,) * (width - len(value)) for value in values]
            return torch.tensor(full, device=self.model.device)

        inputs = {
            "input_ids": padded([row.ids for row in rows], self._pad_id),
            "attention_mask": padded([(1,) * len(row.ids) for row in rows], 0),
        }
        if self._takes_types and "token_type_ids" in self.tokenizer.model_input_names:
            inputs["token_type_ids"] = padded([row.types for row in rows], 0)
        return inputs

    def _logits_at(self, inputs: dict[str, torch.Tensor], positions: list[int]) -> torch.Tensor:
        """Show the head one position per row: on all, it costs about as much as the layers."""

        def narrow(_module: Any, _inputs: Any, output: Any) -> None:
            hidden = output["last_hidden_state"]
            output["last_hidden_state"] = hidden[list(range(len(positions))), positions][:, None]

        with self.model.base_model.register_forward_hook(narrow):
            logits: torch.Tensor = self.model(**inputs).logits
        return logits.squeeze(1)


def _max_tokens(model: Any, tokenizer: Any) -> int:
    limit = int(tokenizer.model_max_length)
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    if positions > 0:
        # RoBERTa and its kin number their positions from just after the padding id.
        table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        limit = min(limit, positions if padding is None else positions - padding - 1)
    return limit
