"""The best packing of a whole family, without measuring the subsets that cannot be in it."""

from sensitivity.engine.measuring import Measurements
from sensitivity.engine.oracle import Steps
from sensitivity.engine.packing import best_packing
from sensitivity.engine.searches.found import Found, Most
from sensitivity.engine.settings import Settings
from sensitivity.engine.subsets import free_words, runs_of, subset_family
from sensitivity.engine.text import Text
from sensitivity.engine.variance import MAX_VARIANCE


def search(task: Measurements, scout: Measurements | None, settings: Settings) -> Steps[Found]:
    """Pack with upper bounds for unmeasured subsets, measure those chosen, and repeat.

    Once every chosen subset is measured, the packing's weight is real, and no other packing
    beats it even by its bounds. So it is the best packing of the fully measured family. With
    equal bounds the first packing consists of all the single words.
    """
    bounds = dict.fromkeys(subset_family(task.text, settings), MAX_VARIANCE)
    while True:
        packing = best_packing(bounds | task.variances).subsets
        unmeasured = [subset for subset in packing if subset not in task.variances]
        if not unmeasured:
            return Found(packing, settings.fresh_samples, every_word=True)
        yield from task.measure(dict.fromkeys(unmeasured, settings.samples))
        task.left_out()


def most(text: Text, settings: Settings, *, scouted: bool) -> Most:
    """Every subset is tried, and each word is a block."""
    family = subset_family(text, settings)
    fresh = len(free_words(text)) * settings.fresh_samples
    runs = sum(len(runs_of(text, subset)) for subset in family)
    return Most(1 + len(family) * settings.samples + fresh, runs * settings.samples + fresh)
