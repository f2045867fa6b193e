"""Neighbours from an instruction-tuned model, which is asked what could stand in a blank.

It sees neither the task nor the words that were removed. The measure needs the inputs' own
distribution, and a sampler that knew the label would write for or against it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from sensitivity.backends.prompts.chat import ChatModel, Writing
from sensitivity.backends.prompts.prompt import filled_in
from sensitivity.backends.samplers.style import Style
from sensitivity.engine.sampling import Fill, Request
from sensitivity.engine.text import Edit

BLANK, LATER_BLANK = "____", "[...]"
FILL_TEMPLATE = f"""\
Write what could stand in place of {BLANK} so that the text reads naturally. \
Keep to the text's own language and style. Reply with only the missing words.

{{text}}

About {{count}} word(s) are missing."""
_WRAPPING = regex.compile(r"\A[\s\"“”„«»`*]+|[\s\"“”„«»`*]+\Z")
_REFUSAL = regex.compile(r"(?i)\b(?:I(?:'m| am) sorry|I can(?:'t|not) (?:help|assist)|as an AI)\b")


@dataclass
class _Draft:
    """One neighbour in the making."""

    request: Request
    seeds: list[int]
    fill: list[str] | None


@dataclass(frozen=True)
class PromptedSampler:
    """Fills a subset's runs from left to right, each in view of those filled so far."""

    model: ChatModel
    template: str = FILL_TEMPLATE
    prefix: str = ""

    def sample(self, requests: Sequence[Request]) -> list[list[Fill | None]]:
        groups = [
            [
                _Draft(request, seeds, [])
                for seeds in request.rng.integers(
                    2**31, size=(request.count, len(request.runs))
                ).tolist()
            ]
            for request in requests
        ]
        for run in range(max((len(request.runs) for request in requests), default=0)):
            self._fill_run([one for group in groups for one in group], run)
        return [[draft.fill for draft in group] for group in groups]

    def _fill_run(self, drafts: Sequence[_Draft], run: int) -> None:
        """A request's drafts that are still alike share one question."""
        alike: defaultdict[tuple[int, str], list[_Draft]] = defaultdict(list)
        for draft in drafts:
            if draft.fill is not None and run < len(draft.request.runs):
                alike[id(draft.request), _with_blanks(draft.request, draft.fill)].append(draft)
        writings = [
            self._writing(text, len(group[0].request.runs[run]), [one.seeds[run] for one in group])
            for (_, text), group in alike.items()
        ]
        for ((_, text), group), replies in zip(
            alike.items(), self.model.write(writings), strict=True
        ):
            request = group[0].request
            style = Style.of(request.text)
            for draft, reply in zip(group, replies, strict=True):
                words = fill_in(reply or "", text, len(request.runs[run]))
                draft.fill = [*(draft.fill or ()), style.restyled(words)] if words else None

    def _writing(self, text: str, words: int, seeds: Sequence[int]) -> Writing:
        values = {"text": f"{self.prefix} {text}".strip(), "count": str(words)}
        return Writing((filled_in(self.template, values),), tuple(seeds), 12 + 6 * words)


def _with_blanks(request: Request, filled: Sequence[str]) -> str:
    strings = [*filled, BLANK, *[LATER_BLANK] * len(request.runs)]
    edits = [
        Edit(run.start, run.stop, new) for run, new in zip(request.runs, strings, strict=False)
    ]
    return "\n".join(request.text.replace(edits))


def fill_in(reply: str, text: str, words: int) -> str | None:
    """The words for the blank in `text`, or None if the reply is anything else."""
    reply = _WRAPPING.sub("", reply)
    if not reply or _REFUSAL.search(reply) or not reply.isprintable():
        return None
    if BLANK[:2] in reply or LATER_BLANK in reply or len(reply.split()) > 2 * words + 3:
        return None
    return reply
