"""A causal language model's choice between continuations as the task model."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

import numpy as np
import torch
from scipy.special import softmax
from torch import nn
from transformers import AutoModelForCausalLM
from transformers.pytorch_utils import Conv1D

from sensitivity.backends.checkpoint import Checkpoint, load_pretrained
from sensitivity.backends.inference.blank_filling import logits_at
from sensitivity.backends.inference.dense import Dense
from sensitivity.backends.inference.network import PADDING_TOKENS, batches
from sensitivity.backends.inference.rows import Row, Tokenizer
from sensitivity.backends.task_models.classifier import is_trained_for
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.engine.sampling import Strings
from sensitivity.engine.text import has_unspaced_script
from sensitivity.engine.variance import Scores

_PASS_TOKENS = 1024
Tokens = tuple[int, ...]


class Continuer:
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        # GPT-2's logits lie near -100, where bf16 moves in steps of 0.5.
        self._model, tokenizer = load_pretrained(
            checkpoint, AutoModelForCausalLM, "causal language model", device, "fp32"
        )
        config = self._model.config
        if is_trained_for(config, "ForMaskedLM") or config.model_type == "xlnet":
            raise ModelError(f"The {checkpoint} does not read from left to right, as GPT-2 does.")
        if config.model_type == "gpt2":
            _speed_up(self._model)
        self._tokenizer = Tokenizer(checkpoint, self._model, tokenizer)
        self._lock = threading.Lock()

    def choose(self, continuations: Sequence[str], texts: Sequence[Strings]) -> Scores:
        """f = 2p - 1, where p is a continuation's share of the probability of all of them."""
        # Continuations of one subword all follow the same row, which is then read once.
        asked: defaultdict[Tokens, list[tuple[int, int, Tokens]]] = defaultdict(list)
        for number, (prefix,) in enumerate(texts):
            rows = [self._tokens(prefix, continuation) for continuation in continuations]
            # The prefix has the same probability under every continuation, so it needs no score.
            shared = _shared_length([row[:-1] for row in rows])
            if not shared:
                raise TextError("The text is too short for the language model to continue.")
            for option, row in enumerate(rows):
                asked[row[:-1]].append((number, option, row[shared:]))
        totals, rows = np.empty((len(texts), len(continuations))), list(asked)
        for batch in batches([*map(len, rows)], tokens=_PASS_TOKENS, padding=PADDING_TOKENS):
            width = max(len(ending) for n in batch for _, _, ending in asked[rows[n]])
            predictions = self._last_predictions([rows[n] for n in batch], width)
            for n, predicted in zip(batch, predictions, strict=True):
                for number, option, ending in asked[rows[n]]:
                    totals[number, option] = predicted[range(-len(ending), 0), ending].sum()
        return 2 * softmax(totals, axis=1) - 1

    def _tokens(self, prefix: str, continuation: str) -> Tokens:
        gap = "" if has_unspaced_script(continuation) else " "
        return self._tokenizer.encode((prefix.strip() + gap + continuation,))[0].ids

    def _last_predictions(self, rows: Sequence[Tokens], width: int) -> Scores:
        """Log probabilities of the subword after each of each row's last `width` positions."""
        device = self._model.device
        inputs = self._tokenizer.inputs([Row(row, (0,) * len(row)) for row in rows], device)
        inputs.pop("token_type_ids", None)  # GPT-2 would add them to its words
        ends = torch.tensor([len(row) for row in rows], device=device)
        positions = (ends[:, None] + torch.arange(-width, 0, device=device)).clamp(min=0)
        with self._lock, torch.inference_mode():
            logits = logits_at(self._model, inputs, positions, self._tokenizer.mask_id)
        return logits.log_softmax(dim=-1).cpu().numpy()


def _speed_up(gpt2: nn.Module) -> None:
    for name, module in list(gpt2.named_modules()):
        if isinstance(module, Conv1D):  # a linear layer that keeps its weights transposed
            linear = nn.Linear(module.nx, module.nf, device="meta")
            linear.weight, linear.bias = nn.Parameter(module.weight.T.contiguous()), module.bias
            gpt2.set_submodule(name, Dense(linear))
        elif isinstance(module, nn.Linear):
            gpt2.set_submodule(name, Dense(module))


def _shared_length(rows: Sequence[Tokens]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))


@lru_cache(maxsize=1)
def load_continuer(checkpoint: Checkpoint, device: str) -> Continuer:
    return Continuer(checkpoint, device)
