"""The question that a prompted task model is asked about each text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sensitivity.backends.prompts.chat import Chat
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.engine.label_names import plain_label
from sensitivity.engine.sampling import Strings
from sensitivity.engine.text import MARK

TEXT, TEXT_PAIR = "{text}", "{text_pair}"
MAX_PROMPT_CHARACTERS = 20_000
_SLOT = re.compile(r"\{(\w+)\}")


def filled_in(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in the values stay as they are, as do any others."""
    return _SLOT.sub(lambda slot: values.get(slot[1], slot[0]), template)


def shown(string: str) -> str:
    """Marks become square brackets, which every vocabulary has."""
    return MARK.sub(r"[\1]", string)


class Example(NamedTuple):
    strings: Strings
    answer: str


@dataclass(frozen=True)
class Prompt:
    """Plain values, so that a run can keep it as JSON."""

    template: str
    answers: tuple[str, ...]
    """One for each label, in the task's order. For a score, the points of its scale, upwards."""
    examples: tuple[Example, ...] = ()
    """They come before the question, as earlier turns of the chat."""

    def __post_init__(self) -> None:
        if TEXT not in self.template:
            raise ModelError(f"The prompt needs {TEXT} where the text is to stand.")
        if len(self.template) > MAX_PROMPT_CHARACTERS:
            raise ModelError(f"A prompt can have at most {MAX_PROMPT_CHARACTERS:,} characters.")
        if len(self.answers) < 2 or not all(answer.strip() for answer in self.answers):
            raise ModelError("A prompt needs two or more answers, and none can be empty.")
        if len(set(map(plain_label, self.answers))) < len(self.answers):
            raise ModelError(f"Two of these answers read the same: {', '.join(self.answers)}.")
        for example in self.examples:
            if example.answer not in self.answers:
                raise ModelError(f"An example's answer, “{example.answer}”, is not on the list.")
            if len(example.strings) != self.segments:
                raise ModelError(f"An example does not fit the prompt. {self._misfit}")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        examples = tuple(Example(tuple(strings), answer) for strings, answer in stored["examples"])
        return cls(stored["template"], tuple(stored["answers"]), examples)

    def as_json(self) -> dict[str, Any]:
        examples = [[list(strings), answer] for strings, answer in self.examples]
        return {"template": self.template, "answers": list(self.answers), "examples": examples}

    @property
    def segments(self) -> int:
        return 2 if TEXT_PAIR in self.template else 1

    @property
    def _misfit(self) -> str:
        if self.segments == 2:
            return f"The prompt has {TEXT_PAIR}, so it takes only pairs of texts."
        return f"For a pair of texts, the prompt needs {TEXT_PAIR} too."

    def require_fit(self, *, pair: bool) -> None:
        if self.segments != 1 + pair:
            raise ModelError(self._misfit)

    def chat(self, strings: Strings) -> Chat:
        if len(strings) != self.segments:
            raise TextError(self._misfit)
        earlier = (turn for one in self.examples for turn in (self._ask(one.strings), one.answer))
        return (*earlier, self._ask(strings))

    def _ask(self, strings: Strings) -> str:
        values = zip(("text", "text_pair"), map(shown, strings), strict=False)
        return filled_in(self.template, dict(values))
