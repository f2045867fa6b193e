"""A few requests that show what a sampler writes."""

import random
from collections.abc import Sequence
from itertools import cycle, islice

from sensitivity.backends.samplers.quality import LONGEST_RUN
from sensitivity.engine.sampling import Request, random_stream
from sensitivity.engine.search import MAX_WORDS
from sensitivity.engine.settings import Settings
from sensitivity.engine.subsets import keep_final_stops, subset_family
from sensitivity.engine.text import Text


def spread_requests(texts: Sequence[Text], count: int, seed: int) -> list[Request]:
    """One fill each, for one, two and three adjacent words of the texts in turn."""
    rng = random.Random(seed)
    short = (
        keep_final_stops(one) for one in rng.sample(texts, len(texts)) if len(one) <= MAX_WORDS
    )
    usable = (text for text in short if len(text) > len(text.protected))
    requests: list[Request] = []
    for number, text in enumerate(islice(cycle(usable), count)):
        used = {request.words for request in requests if request.text == text}
        family = subset_family(text, Settings(longest_run=LONGEST_RUN))
        rng.shuffle(family)
        length = 1 + number % LONGEST_RUN
        words = min(family, key=lambda one: (one in used, abs(len(one) - length)))
        stream = random_stream(seed + number, text, words, "search")
        requests.append(Request(text, words, 1, stream))
    return requests
