"""Train a baseline, and keep it as it was after its best epoch."""

import math
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from sensitivity.backends.hardware import best_device
from sensitivity.backends.task_models.baselines import PIECES, Baseline, Design, tokens_of
from sensitivity.backends.training.learning import Example, Report, seeded, shuffled_batches

_MOST_WORDS, _CHECKED_SHARE, _PATIENCE = 50_000, 0.1, 2
_LARGEST_BATCH, _FEWEST_STEPS = 128, 50


def train_baseline(
    kind: str,
    examples: Sequence[Example],
    labels: Sequence[str],
    folder: Path,
    *,
    epochs: int,
    rate: float,
    seed: int,
    report: Report,
) -> None:
    with seeded(seed) as rng:
        if kind == "majority":
            model = _majority(examples, labels)
            report(1, 1)
        else:
            groups = list(dict.fromkeys(example.group for example in examples))
            aside = {groups[n] for n in rng.permutation(len(groups))[:: round(1 / _CHECKED_SHARE)]}
            fitted = [example for example in examples if example.group not in aside]
            checked = [example for example in examples if example.group in aside]
            model = Baseline(_design(kind, fitted, labels)).to(best_device())
            _fit(model, fitted, checked, epochs, rate, rng, report)
    model.save(folder)


def _majority(examples: Sequence[Example], labels: Sequence[str]) -> Baseline:
    """Of scores it gives the median, which lies in the half that most of them are in."""
    targets = np.array([example.target for example in examples])
    if len(labels) == 2:
        answer = np.median(targets, axis=0)
    else:
        answer = np.eye(len(labels))[targets.sum(axis=0).argmax()]
    model = Baseline(Design("majority", list(labels), 0, []))
    model.prior.copy_(torch.from_numpy(answer).log())
    return model


def _design(kind: str, examples: Sequence[Example], labels: Sequence[str]) -> Design:
    """A word of only one text stays unknown, which teaches the model what to do with new ones."""
    texts = {example.group: PIECES[kind](example.strings) for example in examples}
    counts = Counter(
        token for pieces in texts.values() for token in dict.fromkeys(tokens_of(" ".join(pieces)))
    )
    vocabulary = [token for token, count in counts.most_common(_MOST_WORDS) if count > 1]
    return Design(kind, list(labels), len(next(iter(texts.values()))), vocabulary)


def _fit(
    model: Baseline,
    fitted: Sequence[Example],
    checked: Sequence[Example],
    epochs: int,
    rate: float,
    rng: np.random.Generator,
    report: Report,
) -> None:
    texts, checks = ([model.design.encode(e.strings) for e in part] for part in (fitted, checked))
    targets, right = (
        torch.tensor([example.target for example in part], device=model.prior.device)
        for part in (fitted, checked)
    )
    model.prior.copy_(((targets.sum(dim=0) + 1) / len(targets)).log())
    optimiser = torch.optim.Adam(model.parameters(), lr=rate, fused=True)
    lengths = [sum(map(len, pieces)) for pieces in texts]
    size = min(math.ceil(len(texts) / _FEWEST_STEPS), _LARGEST_BATCH)
    lowest, best_epoch, best = math.inf, 0, deepcopy(model.state_dict())
    for epoch in range(epochs):
        model.train()
        for batch in shuffled_batches(lengths, size, rng):
            loss = cross_entropy(model([texts[n] for n in batch]), targets[batch])
            torch.autograd.backward(loss)
            optimiser.step()
            optimiser.zero_grad()
        if (found := cross_entropy(model.eval().logits(checks), right).item()) < lowest:
            lowest, best_epoch, best = found, epoch, deepcopy(model.state_dict())
        report(epoch + 1, epochs)
        if epoch - best_epoch >= _PATIENCE:
            break
    model.load_state_dict(best)
