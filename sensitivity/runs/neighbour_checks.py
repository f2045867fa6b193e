"""Whether a sampler's neighbours are like the data set's own texts."""

from collections.abc import Sequence
from typing import NamedTuple

from sensitivity.engine.sampling import Sampler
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
    raise NotImplementedError
