import numpy as np
import pytest

from analysis.stats.places import Marked, compare_places


def test_one_sentence_by_hand():
    words = np.array([0, 1, 1, 0, np.nan])
    places = compare_places([Marked(words, [[1, 2]], [[1], [2, 3]])])
    assert places.correlation.observed == pytest.approx(np.corrcoef(words[:4], [0, 1, 1, 1])[0, 1])
    assert places.inside.observed == pytest.approx(2 / 3)
    assert places.overlap.observed == pytest.approx((1 / 2 + 1 / 3) / 2)
    # The protected word is no part of chance: the block covers two words of four.
    assert places.inside.shuffled.mean() == pytest.approx(1 / 2, abs=0.02)


def test_unrelated_marks_give_even_p_values():
    rng = np.random.default_rng(0)

    def sentence():
        block, rewrite = ([start, start + 1] for start in rng.integers(9, size=2))
        return Marked(np.append(rng.random(10), np.nan), [block], [rewrite])

    p = [compare_places([sentence() for _ in range(10)]).correlation.p for _ in range(100)]
    assert 0.4 < np.mean(p) < 0.6
    assert np.mean(np.less(p, 0.05)) < 0.12


def test_a_sentence_without_contrast_says_nothing():
    places = compare_places([Marked(np.zeros(3), [], [[0]]), Marked(np.full(2, np.nan), [], [[0]])])
    assert (places.correlation, places.inside, places.overlap) == (None, None, None)
