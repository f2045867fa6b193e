"""Neighbours from an instruction-tuned model, which is asked what could stand in a blank.

It sees neither the task nor the words that were removed. The measure needs the inputs' own
distribution, and a sampler that knew the label would write for or against it.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from sensitivity.backends.prompts.chat import ChatModel, Writing
from sensitivity.backends.prompts.fills import fill_in
from sensitivity.backends.prompts.prompt import filled_in
from sensitivity.backends.samplers.style import Style
from sensitivity.engine.sampling import Fill, Request
from sensitivity.engine.text import Edit, Text, has_unspaced_script

BLANK, LATER_BLANK = "____", "[...]"
FILL_TEMPLATE = f"""\
Fill in the blank, {BLANK}, so that the text reads naturally in its own language and style. \
Reply with only the missing words, about {{count}} of them.

Text: {{text}}

Missing words:"""


@dataclass
class _Draft:
    """One neighbour in the making."""

    request: Request
    seeds: list[int]
    fill: list[str] | None


class _Gap(NamedTuple):
    """A text with a blank, as the model is shown it."""

    text: str
    blank: str
    words: int
    """How many were removed."""
    asked: int
    """How many the model is asked for."""

    def read(self, reply: str) -> str | None:
        before, _, after = self.text.partition(self.blank)
        # Its own line alone, since one text of a pair may well repeat the other.
        return fill_in(reply, before.rpartition("\n")[2], after.partition("\n")[0], self.words)


@dataclass(frozen=True)
class PromptedSampler:
    """Fills a subset's runs from left to right, each in view of those filled so far."""

    model: ChatModel
    template: str = FILL_TEMPLATE
    prefix: str = ""

    def sample(self, requests: Sequence[Request]) -> list[list[Fill | None]]:
        groups = [[_Draft(request, seeds, []) for seeds in _seeds(request)] for request in requests]
        for run in range(max((len(request.runs) for request in requests), default=0)):
            self._fill_run([one for group in groups for one in group], run)
        return [[draft.fill for draft in group] for group in groups]

    def _fill_run(self, drafts: Sequence[_Draft], run: int) -> None:
        """A request's drafts that are still alike share one question."""
        alike: defaultdict[tuple[int, _Gap], list[_Draft]] = defaultdict(list)
        for draft in drafts:
            if draft.fill is not None and run < len(draft.request.runs):
                alike[id(draft.request), _next_gap(draft.request, draft.fill)].append(draft)
        writings = [
            self._writing(gap, [one.seeds[run] for one in group])
            for (_, gap), group in alike.items()
        ]
        for ((_, gap), group), replies in zip(
            alike.items(), self.model.write(writings), strict=True
        ):
            style = Style.of(group[0].request.text)
            for draft, reply in zip(group, replies, strict=True):
                words = gap.read(reply or "")
                draft.fill = [*(draft.fill or ()), style.restyled(words)] if words else None

    def _writing(self, gap: _Gap, seeds: Sequence[int]) -> Writing:
        values = {"text": f"{self.prefix} {gap.text}".strip(), "count": str(gap.asked)}
        question = filled_in(self.template.replace(BLANK, gap.blank), values)
        return Writing((question,), tuple(seeds), 12 + 6 * gap.words)


def _seeds(request: Request) -> list[list[int]]:
    """For each neighbour, one for each run."""
    seeds: list[list[int]] = request.rng.integers(
        2**31, size=(request.count, len(request.runs))
    ).tolist()
    return seeds


def _next_gap(request: Request, filled: Sequence[str]) -> _Gap:
    def shown(blank: str) -> str:
        strings = [*filled, blank, *[LATER_BLANK] * len(request.runs)]
        edits = [
            Edit(run.start, run.stop, new) for run, new in zip(request.runs, strings, strict=False)
        ]
        return "\n".join(request.text.replace(edits))

    context, blank = shown(LATER_BLANK), BLANK
    if "__" in context or f"_{LATER_BLANK}" in context:  # it would pass for the blank, or its start
        blank = next(name for n in count(1) if (name := f"[blank {n}]") not in context)
    words = len(request.runs[len(filled)])
    asked = math.ceil(words / 2) if _is_split_by_character(request.text) else words
    return _Gap(shown(blank), blank, words, asked)


def _is_split_by_character(text: Text) -> bool:
    """Then what a model calls a word is about two of ours."""
    pairs = (pair for one in text.segments for pair in zip(one.words, one.gaps, strict=False))
    return 2 * sum(has_unspaced_script(word) and not gap for word, gap in pairs) > len(text)
