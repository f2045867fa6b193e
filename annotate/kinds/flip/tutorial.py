"""The guided example: a text with steps, each of which asks for one rewrite and checks it."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotate.errors import Refusal
from annotate.kinds.flip.edit_rules import letters
from annotate.languages import gettext as _
from annotate.models import Item, Rewrite
from sensitivity.engine.text import Edit, Text, edited_words
from sensitivity.errors import FlipwiseError


@dataclass(frozen=True)
class Step:
    number: int
    say: str
    words: range
    new: str | None
    """What must stand in their place. None accepts any change."""

    def check(self, text: Text, edits: Sequence[Edit]) -> None:
        if not set(edited_words(edits)) <= set(self.words):
            old = text.string_of(self.words)
            message = _("Not quite. For this step, change only “%(words)s”.", words=old)
            raise Refusal("tutorial", message)
        if self.new is not None:
            wanted = text.replace([Edit(self.words.start, self.words.stop, self.new)])
            if letters(text.replace(edits)) != letters(wanted):
                changed = " ".join(new for new in wanted if new not in text.strings)
                message = _("Not quite. Your version should read: %(text)s", text=changed)
                raise Refusal("tutorial", message)


def steps_of(item: Item) -> list[Step]:
    """Raises FlipwiseError if the researcher's steps do not fit the text."""
    if not isinstance(item.steps, list):
        raise FlipwiseError("The steps must be a list.")
    steps = [_step(number, given, item.as_text) for number, given in enumerate(item.steps, 1)]
    used = [word for step in steps for word in step.words]
    if len(used) > len(set(used)):
        raise FlipwiseError("Two steps use the same word, but a saved rewrite locks its words.")
    return steps


def _step(number: int, given: object, text: Text) -> Step:
    if not (
        isinstance(given, dict)
        and {"say", "old"} <= given.keys() <= {"say", "old", "new"}
        and all(isinstance(value, str) for value in given.values())
    ):
        raise FlipwiseError(f"Step {number} needs the texts `say` and `old`, and may have `new`.")
    old = Text.split(given["old"]).words
    places = [
        range(start, start + len(old))
        for words in text.ranges
        for start in range(words.start, words.stop - len(old) + 1)
        if old and text.words[start : start + len(old)] == old
    ]
    if len(places) != 1:
        raise FlipwiseError(
            f"Step {number} changes “{given['old']}”, which must occur in the text exactly once, "
            f"as whole words. It occurs {len(places)} times."
        )
    if given.get("new", "").split() == given["old"].split():
        raise FlipwiseError(f"Step {number} changes nothing.")
    return Step(number, given["say"], places[0], given.get("new"))


def next_step(item: Item, standing: Sequence[Rewrite]) -> Step | None:
    if item.role != Item.Role.TUTORIAL:
        return None
    used = {word for rewrite in standing for word in rewrite.words}
    return next((step for step in steps_of(item) if used.isdisjoint(step.words)), None)
