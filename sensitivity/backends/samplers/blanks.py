"""A text as a sampler reads it, and the subwords that its words give up."""

from collections.abc import Sequence
from dataclasses import dataclass

from sensitivity.backends.inference.rows import Row, Tokenizer
from sensitivity.backends.samplers.style import Style
from sensitivity.engine.text import Text


@dataclass(frozen=True)
class Blank:
    """The subwords of one run of words."""

    positions: range
    segment: range
    """The positions of the whole segment that it lies in."""
    original: str
    opens_segment: bool
    after_space: bool


class Passage:
    def __init__(self, text: Text, tokenizer: Tokenizer, prefix: str) -> None:
        self.style = Style.of(text)
        strings, origins = zip(*map(self.style.as_prose, text.strings), strict=True)
        # Without a space before it, RoBERTa's first word looks like the tail of a word.
        leads = [f"{prefix.strip()} ", " "][: len(text.segments)]
        self.row, encoding = tokenizer.encode(tuple(map(str.__add__, leads, strings)))
        self.text = text
        self._characters: list[dict[int, tuple[int, int]]] = [{} for _ in leads]
        offsets = zip(encoding.sequence_ids(), encoding.encodings[0].offsets, strict=True)
        for position, (number, (left, right)) in enumerate(offsets):
            if number is not None and right > (lead := len(leads[number])):
                places = origins[number]
                first = min(max(left - lead, 0), right - lead - 1)
                self._characters[number][position] = (places[first], places[right - lead - 1] + 1)

    def blanks(self, runs: Sequence[range]) -> list[Blank]:
        """For each run of words, the subwords that overlap its characters."""
        text, blanks, free_from = self.text, [], 0
        for run in runs:
            number = next(number for number, words in enumerate(text.ranges) if run.start in words)
            segment, first = text.segments[number], text.ranges[number].start
            start, end = segment.spans[run.start - first][0], segment.spans[run[-1] - first][1]
            found = [
                position
                for position, (left, right) in self._characters[number].items()
                # Without spaces, one subword can reach into two runs. The first one gets it.
                if position >= free_from and left < end and right > start
            ]
            positions, whole = _spanning(found), _spanning(list(self._characters[number]))
            free_from = max(free_from, positions.stop)
            original, after_space = segment.string[start:end], bool(segment.gaps[run.start - first])
            blanks.append(Blank(positions, whole, original, run.start == first, after_space))
        return blanks


def _spanning(positions: Sequence[int]) -> range:
    return range(positions[0], positions[-1] + 1) if positions else range(0)


def within_view(row: Row, position: int, segment: range, context: int) -> tuple[Row, int]:
    """Cut the segment down to `context` subwords around `position`, and give its new place."""
    if not 0 < context < len(segment):
        return row, position
    start = min(max(position - context // 2, segment.start), segment.stop - context)

    def cut(values: tuple[int, ...]) -> tuple[int, ...]:
        return values[: segment.start] + values[start : start + context] + values[segment.stop :]

    return Row(cut(row.ids), cut(row.types)), position - start + segment.start
