"""What simulated people answer. It exercises a study, and says nothing about real people.

The number of their rewrites has nothing to do with sensitivity. It is 1 plus a Poisson count
whose rate depends on the person, the text and its length.
"""

import math
import random
from collections.abc import Iterable

import numpy as np

from annotate.kinds.flip.edit_rules import editable_words
from annotate.kinds.flip.tutorial import steps_of
from annotate.models import Item, Question, Study
from sensitivity.engine.text import Edit

_AGREEMENT, _NONSENSE = 0.8, 0.05


class Answerer:
    def __init__(self, study: Study, rng: np.random.Generator, careless: bool) -> None:
        self.study, self.rng, self.careless = study, rng, bool(careless)
        self.keenness = rng.normal(0, 0.4)
        self.labels = list(study.labels.values_list("name", flat=True))

    def rewrites(self, item: Item) -> list[Edit]:
        if item.role == Item.Role.TUTORIAL:
            return [
                Edit(
                    step.words.start,
                    step.words.stop,
                    "[simulated]" if step.new is None else step.new,
                )
                for step in steps_of(item)
            ]
        text = item.as_text
        editable = editable_words(text, self.study.editable)
        ease = random.Random(" ".join(text.words)).gauss(0, 0.4) + 0.3 * math.log(
            len(editable) / 10
        )
        wanted = min(1 + self.rng.poisson(math.exp(self.keenness + ease)), len(editable))
        return [
            Edit(word, word + 1, self._replacement(item, text.words[word]))
            for word in self.rng.choice(editable, wanted, replace=False).tolist()
        ]

    def _replacement(self, item: Item, word: str) -> str:
        if self.careless:
            return "[simulated]"
        return f"[simulated: {item.expected or f'not {word[:50]}'}]"

    def label(self, item: Item) -> str | None:
        draw = self.rng.random()
        if not self.careless:
            if item.label:
                return item.label.name
            if draw < _NONSENSE:
                return None
            if draw < _NONSENSE + _AGREEMENT and (likely := self._likely_label(item)):
                return likely
        return self.labels[self.rng.integers(len(self.labels))]

    def _likely_label(self, item: Item) -> str | None:
        if item.rewrite:
            shown = item.rewrite.assignment.item.label
            return next((name for name in self.labels if shown and shown.is_flipped_by(name)), None)
        if neighbour := item.neighbours.first():
            return self.labels[int(np.argmax(neighbour.scores))]
        return item.sentence.label.name if item.sentence and item.sentence.label else None

    def questionnaire(self, questions: Iterable[Question] | None = None) -> dict[str, str]:
        """Only a careless person may fail a screening question."""
        answers = {}
        for question in self.study.questions.all() if questions is None else questions:
            likely = [] if self.careless else question.qualifying
            choices = likely or question.options or ["[simulated]"]
            answers[f"q-{question.name}"] = str(self.rng.choice(choices))
        return answers
