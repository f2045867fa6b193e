"""A Hugging Face sequence classifier as the task model."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from transformers import AutoModelForSequenceClassification

from sensitivity.backends.checkpoint import Checkpoint, load_pretrained
from sensitivity.backends.network import Network
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.engine.labels import match_labels
from sensitivity.engine.sampling import Strings
from sensitivity.engine.variance import Scores


@lru_cache(maxsize=2)
def load_classifier(checkpoint: Checkpoint, device: str, precision: str) -> Network:
    model, tokenizer = load_pretrained(
        checkpoint, AutoModelForSequenceClassification, "sequence classifier", device, precision
    )
    config = model.config
    # A tagger's head has the same name and shape as a classifier's, so it loads without a word.
    trained_as = config.architectures or []
    if trained_as and not any(name.endswith("ForSequenceClassification") for name in trained_as):
        raise ModelError(f"The {checkpoint} is a {trained_as[0]}, not a sequence classifier.")
    if config.num_labels < 2 or config.problem_type not in (None, "single_label_classification"):
        raise ModelError(f"The {checkpoint} does not choose one of two or more classes.")
    return Network(checkpoint, model, tokenizer)


class ClassifierTask:
    """f = 2p - 1 for each task label, where p sums the model labels that stand for it."""

    def __init__(
        self, network: Network, labels: Sequence[str] | None, label_map: Mapping[str, str]
    ) -> None:
        config = network.model.config
        own = [str(config.id2label[index]) for index in range(config.num_labels)]
        if labels is None:
            labels = list(dict.fromkeys(label_map.values())) or own
        self.label_map = match_labels(own, labels, label_map)
        self._network = network
        self._stands_for = np.array(
            [[self.label_map[name] == label for label in labels] for name in own], dtype=np.float64
        )

    def __call__(self, texts: Sequence[Strings]) -> Scores:
        rows = [self._network.tokenizer.encode(strings)[0] for strings in texts]
        # Texts that differ only in what the tokenizer ignores, such as case, share a row.
        numbers = {row: number for number, row in enumerate(dict.fromkeys(rows))}
        probabilities = np.empty((len(numbers), len(self._stands_for)))
        for batch, logits in self._network.logits(list(numbers)):
            probabilities[batch] = logits.cpu().double().softmax(dim=-1).numpy()
        if not np.isfinite(probabilities).all():
            raise TextError(f"The {self._network.checkpoint} gave a score that is not a number.")
        merged = probabilities[[numbers[row] for row in rows]] @ self._stands_for
        return np.clip(2 * merged - 1, -1, 1)
