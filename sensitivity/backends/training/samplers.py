"""Fine-tune a sampler on a task's text, on the same kind of blanks as it will have to fill."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from sensitivity.backends.checkpoint import Checkpoint, save_pretrained
from sensitivity.backends.hardware import best_device
from sensitivity.backends.inference.blank_filling import load_language_model, logits_at
from sensitivity.backends.inference.network import PADDING_TOKENS, batches
from sensitivity.backends.inference.rows import Row, Tokenizer
from sensitivity.backends.samplers.blanks import Passage
from sensitivity.backends.training.learning import Report, Tuner, seeded
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.engine.subsets import runs_of
from sensitivity.engine.text import Text

MIN_TEXTS = 10
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 300
_BATCH_ROWS, _PASS_TOKENS = 32, 1024
_WORDS_PER_BLANK, _MEAN_RUN = 12, 3
_UNSCORED = -100


@dataclass(frozen=True)
class Tuned:
    trained_on: int
    held_out: int
    too_long: int
    loss_before: float
    loss_after: float
    """Cross-entropy per masked subword of the held-out texts, in nats."""


class _Example(NamedTuple):
    row: Row
    answers: dict[int, int]
    """The subword that belongs at each masked position."""


def fine_tune_sampler(
    checkpoint: Checkpoint,
    texts: Sequence[Text],
    folder: Path,
    *,
    prefix: str,
    epochs: int,
    rate: float,
    seed: int,
    report: Report,
) -> Tuned:
    device = best_device()
    model, saved_tokenizer = load_language_model(checkpoint, device, "fp32")
    tokenizer, rng = Tokenizer(checkpoint, model, saved_tokenizer), np.random.default_rng(seed)
    # A repeated text must not be both trained on and held out.
    distinct = list({text.strings: text for text in texts}.values())
    passages = _readable([distinct[n] for n in rng.permutation(len(distinct))], tokenizer, prefix)
    if len(passages) < MIN_TEXTS:
        raise ModelError(
            f"Fine-tuning needs {MIN_TEXTS} different texts that the {checkpoint} can read, "
            f"but there are {len(passages)}."
        )
    cut = min(math.ceil(len(passages) * _HELD_OUT_SHARE), _MOST_HELD_OUT)
    held_out = [_example(passage, tokenizer.mask_id, rng) for passage in passages[:cut]]
    learner = _Learner(
        model, tokenizer, rate, epochs * math.ceil((len(passages) - cut) / _BATCH_ROWS)
    )
    before, done = learner.loss(held_out), 0
    with seeded(seed):  # for dropout
        for _ in range(epochs):
            order = cut + rng.permutation(len(passages) - cut)
            for start in range(0, len(order), _BATCH_ROWS):
                batch = order[start : start + _BATCH_ROWS]
                learner.step([_example(passages[n], tokenizer.mask_id, rng) for n in batch])
                report(done := done + 1, learner.steps)
    after = learner.loss(held_out)
    if not math.isfinite(after):
        raise ModelError(f"Fine-tuning the {checkpoint} diverged: its loss is {after}.")
    save_pretrained(folder, model, saved_tokenizer)
    return Tuned(len(passages) - cut, cut, len(distinct) - len(passages), before, after)


def _readable(texts: Sequence[Text], tokenizer: Tokenizer, prefix: str) -> list[Passage]:
    passages = []
    for text in texts:
        try:
            passages.append(Passage(text, tokenizer, prefix))
        except TextError:
            continue
    return passages


def _example(passage: Passage, mask_id: int, rng: np.random.Generator) -> _Example:
    """Mask some runs of words. A word's first subwords may stay, as in a fill that is half done."""
    size = len(passage.text)
    starts = rng.integers(size, size=math.ceil(size / _WORDS_PER_BLANK))
    runs = (range(start, min(start + rng.geometric(1 / _MEAN_RUN), size)) for start in starts)
    ids, answers = list(passage.row.ids), {}
    for blank in passage.blanks(runs_of(passage.text, sorted(set(chain(*runs))))):
        filled = int(rng.integers(max(len(blank.positions) // 2, 1)))
        for position in blank.positions[filled:]:
            answers[position], ids[position] = ids[position], mask_id
    return _Example(Row(tuple(ids), passage.row.types), answers)


class _Learner:
    def __init__(self, model: Any, tokenizer: Tokenizer, rate: float, steps: int) -> None:
        self._model, self._tokenizer, self.steps = model, tokenizer, steps
        self._tuner = Tuner(model, rate, steps)

    def step(self, examples: Sequence[_Example]) -> None:
        self._model.train()
        self._pass(examples)
        self._tuner.step()

    def loss(self, examples: Sequence[_Example]) -> float:
        self._model.eval()
        with torch.no_grad():
            return self._pass(examples)

    def _pass(self, examples: Sequence[_Example]) -> float:
        """The mean loss, and its gradient if that is on. Small passes keep the memory bounded."""
        scored = sum(len(example.answers) for example in examples)
        lengths = [len(example.row.ids) for example in examples]
        total = 0.0
        for batch in batches(lengths, tokens=_PASS_TOKENS, padding=PADDING_TOKENS):
            loss = self._summed_loss([examples[index] for index in batch]) / max(scored, 1)
            if loss.requires_grad:
                loss.backward()
            total += loss.item()
        return total

    def _summed_loss(self, examples: Sequence[_Example]) -> Any:
        device, width = self._model.device, max(1, *(len(one.answers) for one in examples))
        slots = [
            [*one.answers.items(), *[(0, _UNSCORED)] * (width - len(one.answers))]
            for one in examples
        ]
        positions, answers = torch.tensor(slots, device=device).unbind(-1)
        inputs = self._tokenizer.inputs([one.row for one in examples], device)
        with self._tuner.autocast():
            logits = logits_at(self._model, inputs, positions, self._tokenizer.mask_id)
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), answers.flatten(), ignore_index=_UNSCORED, reduction="sum"
        )
