"""Which of the listed answers a reply gives, and with what probability it could have given each."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from sensitivity.backends.endpoints.completions import Choice, Step
from sensitivity.backends.prompts.chat import Reply
from sensitivity.engine.label_names import is_number, plain_label
from sensitivity.engine.stops import FULL_STOPS

_DECORATION = re.compile(r"\A\s*(?:#+\s|>\s|-\s+(?=[^\W\d]))|[*`\"'“”„‘’‚«»「」]")
_SPACING = re.compile(r"(?<!\d)[\s_]+|[\s_]+(?!\d)|(?<=[^\W\d])-")
_ENDING = re.compile(rf"[\r\n]|(?!\.)[{FULL_STOPS}]|\.(?=[*_`\"'“”’«»]*(?:\s|\Z))")

Shares = dict[int, float]
"""By the answer's place on the list."""


def _bare(text: str) -> str:
    return _SPACING.sub("", plain_label(_DECORATION.sub("", text))).rstrip(FULL_STOPS + "!")


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if is_number(text) else None


class Reader:
    def __init__(self, answers: Sequence[str]) -> None:
        # Answers such as "*" and "**", or "A" and "A-", differ only in what is otherwise ignored.
        distinct = len({*map(_bare, answers)} - {""}) == len(answers)
        self._form: Callable[[str], str] = _bare if distinct else plain_label
        self._forms = [self._form(answer) for answer in answers]
        numbers = [number for form in self._forms if (number := _number(form)) is not None]
        self._numbers = numbers if len(set(numbers)) == len(answers) else []

    def read(self, choice: Choice) -> Reply:
        given = self._given(choice.text, whole=not choice.cut)
        if not given:
            return Reply(None, choice.trouble or choice.text)
        walked = self._walk(choice.steps, given)
        shares = walked or given
        places = range(len(self._forms))
        return Reply(tuple(shares.get(place, 0.0) for place in places), hard=not walked)

    def _given(self, text: str, *, whole: bool) -> Shares:
        """The answer that `text` is, up to a full stop or a line break, or up to its end."""
        stops = [ending.start() for ending in _ENDING.finditer(text)] + [len(text)] * whole
        for stop in reversed(stops):  # the longest first, since an answer may hold a full stop
            head = text[:stop].strip()
            if "\n" not in head and (shares := self._named(self._form(head))):
                return shares
        return {}

    def _named(self, form: str) -> Shares:
        """A number between two points of a scale is shared so that the mean is that number."""
        if form in self._forms:
            return {self._forms.index(form): 1.0}
        if (number := _number(form)) is not None:
            for low, high in pairwise(sorted(self._numbers)):
                if low <= number <= high:
                    upper = (number - low) / (high - low)
                    shares = ((low, 1 - upper), (high, upper))
                    return {self._numbers.index(one): share for one, share in shares if share}
        return {}

    def _walk(self, steps: Sequence[Step], given: Shares) -> Shares:
        """Follow the reply until it can be one answer alone, and credit each turn not taken.

        Nothing is returned if the tokens are not the reply's, or have no alternatives.
        """
        shares: Shares = dict.fromkeys(range(len(self._forms)), 0.0)
        begun, mass, informed = b"", 1.0, False
        for token, chances in steps:
            informed |= any(chance > 0 and other != token for other, chance in chances)
            form, fitting = path = self._state(begun + token)
            if not fitting & given.keys():
                return {}
            states = [(self._state(begun + other), chance) for other, chance in chances]
            spelt = {other for (other, _), _ in states}
            for state, chance in states:
                if state != path and (place := self._meant(*state, given, spelt)) is not None:
                    shares[place] += mass * chance
            # Other spellings of the same beginning are taken to go on as the reply does.
            mass *= sum(chance for state, chance in states if state == path)
            begun += token
            if form and len(fitting) == 1:
                break
        for place, share in given.items():
            shares[place] += mass * share
        total = sum(shares.values())
        # Rounding, or a server's sloppiness, can take the sum past 1.
        scaled = {place: share / max(total, 1) for place, share in shares.items()}
        return scaled if informed and total > 0 else {}

    def _state(self, begun: bytes) -> tuple[str, frozenset[int]]:
        """The form of a reply's beginning, and the answers that it could still become."""
        text = begun.decode(errors="surrogateescape")
        form = self._form(text)
        if form and (ended := self._given(text, whole=False)):
            return form, frozenset(ended)
        start = _encoded(form)
        fitting = (at for at, one in enumerate(self._forms) if _encoded(one).startswith(start))
        return form, frozenset(fitting)

    def _meant(
        self, form: str, fitting: frozenset[int], given: Shares, spelt: set[str]
    ) -> int | None:
        """The answer that an alternative counts for. `spelt` has the forms of all at its step."""
        if not (form and fitting):
            return None
        if len(fitting) == 1:
            return min(fitting)
        if self._numbers:
            # Beside a reply of 9, "1" begins 10, unless the model has a token for 10.
            reply = sum(self._numbers[place] * share for place, share in given.items())
            left = [at for at in sorted(fitting) if self._forms[at] not in spelt - {form}]
            return min(left, key=lambda at: abs(self._numbers[at] - reply), default=None)
        return self._forms.index(form) if form in self._forms else None


def _encoded(form: str) -> bytes:
    return form.encode(errors="surrogateescape")
