import numpy as np
import pytest

from sensitivity.engine.variance import confirmed_sum, largest_variance

REPEATS = 600


def test_the_largest_variance_divides_by_the_count():
    scores = np.array([[-1, 1, -1], [-1, -1, 1], [-1, 1, -1], [1, -1, -1]], dtype=float)
    assert largest_variance(scores) == (1.0, 1)


def test_a_constant_has_no_variance_at_all():
    assert largest_variance(np.full((10, 2), 0.1 + 0.2)) == (0.0, 0)


def assert_unbiased_and_covering(draw, truth):
    rng = np.random.default_rng(0)
    value, low, high = np.array([confirmed_sum(list(draw(rng))) for _ in range(REPEATS)]).T
    assert abs(value.mean() - truth) < 3.5 * value.std() / np.sqrt(REPEATS)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
    assert np.all((low >= 0) & (low <= value) & (value <= high))


@pytest.mark.parametrize("blocks", [1, 6])
@pytest.mark.parametrize("chance", [0.005, 0.03, 0.1, 0.3, 0.5])
def test_the_interval_covers_however_rare_the_flips(blocks, chance):
    assert_unbiased_and_covering(
        lambda rng: np.where(rng.random((blocks, 20)) < chance, -1.0, 1.0),
        truth=blocks * 4 * chance * (1 - chance),
    )


@pytest.mark.parametrize("reach", [0.05, 1])
def test_the_interval_covers_for_graded_scores(reach):
    assert_unbiased_and_covering(lambda rng: rng.uniform(-reach, reach, (3, 20)), truth=reach**2)


def test_seeing_no_flip_does_not_rule_one_out():
    value, low, high = confirmed_sum([np.ones(20)])
    assert value == low == 0
    # The exact 97.5% limit for none of 20 is p = 0.168, a variance of 0.56.
    assert 0.56 < high < 0.8


def test_the_interval_narrows_with_more_neighbours():
    value, low, high = confirmed_sum([np.tile([-1.0] + [1.0] * 9, 200)])
    assert value == pytest.approx(0.36, abs=1e-3)
    assert 0.31 < low < high < 0.41
