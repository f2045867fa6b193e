"""Whether a sampler's neighbours are like the data set's own texts."""

import random
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from sensitivity.engine.sampling import Request, Sampler, Strings, draw_neighbours, random_stream
from sensitivity.engine.search import MAX_WORDS
from sensitivity.engine.settings import Settings
from sensitivity.engine.subsets import keep_final_stops, subset_family
from sensitivity.engine.text import Text
from sensitivity.models import SetUp


class Shown(NamedTuple):
    """A neighbour for a person to read: the text around one change."""

    before: str
    old: str
    new: str
    after: str


def try_sampler(
    setup: SetUp, sampler: Sampler, texts: Sequence[Text], count: int
) -> tuple[list[Shown], list[str]]:
    """Draw `count` neighbours of some of the texts. Returns them, with warnings."""
    requests = _requests(texts, count, setup.full_settings.seed)
    drawn = zip(requests, draw_neighbours(sampler, requests), strict=True)
    shown = [_shown(request, one) for request, group in drawn for one in group]
    return [one for one in shown if one.old != one.new], []


def _requests(texts: Sequence[Text], count: int, seed: int) -> list[Request]:
    rng = random.Random(seed)
    usable = [keep_final_stops(text) for text in texts if len(text) <= MAX_WORDS]
    usable = [text for text in usable if len(text) > len(text.protected)]
    rng.shuffle(usable)
    requests = []
    for number, text in enumerate(islice(cycle(usable), count)):
        family = subset_family(text, Settings(longest_run=1 + number % 3))
        longest = max(map(len, family))
        words = rng.choice([one for one in family if len(one) == longest])
        requests.append(
            Request(text, words, 1, random_stream(seed + number, text, words, "search"))
        )
    return requests


def _shown(request: Request, neighbour: Strings) -> Shown:
    from sensitivity.engine.text import Edit

    (run,) = request.runs
    text = request.text
    before, _, after = " | ".join(text.written([Edit(run.start, run.stop, "\0")])).partition("\0")

    def middle(strings: Strings) -> str:
        return " | ".join(strings).removeprefix(before).removesuffix(after)

    return Shown(before, middle(text.written()), middle(neighbour), after)
