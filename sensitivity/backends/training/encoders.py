"""Fine-tune a Hugging Face encoder as a task model."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

from sensitivity.backends.checkpoint import Checkpoint, load_pretrained, save_pretrained
from sensitivity.backends.hardware import best_device
from sensitivity.backends.inference.network import BATCH_TOKENS, batches
from sensitivity.backends.inference.rows import Row, Tokenizer
from sensitivity.backends.task_models.marks import for_classifier, for_tagger
from sensitivity.backends.training.learning import Example, Report, Tuner, seeded, shuffled_batches
from sensitivity.engine.errors import ModelError, TextError

_BATCH_ROWS = 16
_Answers = dict[Row, list[tuple[int, tuple[float, ...]]]]
"""For each row, the positions that are asked about, each with its target."""


def fine_tune_encoder(
    checkpoint: Checkpoint,
    examples: Sequence[Example],
    labels: Sequence[str],
    folder: Path,
    *,
    tagger: bool,
    epochs: int,
    rate: float,
    seed: int,
    report: Report,
) -> int:
    """Save it as an ordinary checkpoint. Returns how many examples it could not read."""
    auto_class = AutoModelForTokenClassification if tagger else AutoModelForSequenceClassification
    with seeded(seed) as rng:
        model, saved_tokenizer = load_pretrained(
            checkpoint, auto_class, "encoder", best_device(), "fp32", new_labels=labels
        )
        tokenizer = Tokenizer(checkpoint, model, saved_tokenizer)
        answers = _encoded(examples, tokenizer, tagger)
        if not (rows := list(answers)):
            raise ModelError(f"Every text is too long for the {checkpoint}.")
        steps, done = epochs * math.ceil(len(rows) / _BATCH_ROWS), 0
        tuner = Tuner(model.train(), rate, steps)
        for _ in range(epochs):
            for batch in shuffled_batches([len(row.ids) for row in rows], _BATCH_ROWS, rng):
                loss = _learn(model, tokenizer, tuner, {rows[n]: answers[rows[n]] for n in batch})
                if not math.isfinite(loss):
                    raise ModelError(f"Fine-tuning the {checkpoint} diverged. Lower its rate.")
                report(done := done + 1, steps)
    save_pretrained(folder, model, saved_tokenizer)
    return len(examples) - sum(map(len, answers.values()))


def _encoded(examples: Sequence[Example], tokenizer: Tokenizer, tagger: bool) -> _Answers:
    answers: _Answers = defaultdict(list)
    for example in examples:
        with suppress(TextError):
            row, position = (for_tagger if tagger else for_classifier)(tokenizer, example.strings)
            answers[row].append((position, example.target))
    return answers


def _learn(model: Any, tokenizer: Tokenizer, tuner: Tuner, batch: _Answers) -> float:
    """One step, in passes small enough to keep the memory bounded. Returns the mean loss."""
    rows, count, total = list(batch), sum(map(len, batch.values())), 0.0
    tokens = 0 if model.config.pad_token_id is None else BATCH_TOKENS[model.device.type]
    for part in batches([len(row.ids) for row in rows], tokens=tokens, padding=tokens):
        asked = [(n, *answer) for n, index in enumerate(part) for answer in batch[rows[index]]]
        numbers, positions, targets = map(list, zip(*asked, strict=True))
        with tuner.autocast():
            logits = model(**tokenizer.inputs([rows[n] for n in part], model.device)).logits
        logits = logits[numbers, positions] if logits.dim() == 3 else logits[numbers]
        wanted = torch.tensor(targets, device=model.device)
        loss: Any = torch.nn.functional.cross_entropy(logits.float(), wanted, reduction="sum")
        (loss / count).backward()
        total += loss.item() / count
    tuner.step()
    return total
