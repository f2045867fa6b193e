import numpy as np
import pytest
from scipy import stats

from sensitivity.engine.means import mean_with_interval


def test_the_interval_is_students():
    values = [1.2, 0.9, 2.4, 1.0, 1.7]
    mean = mean_with_interval(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (mean.low, mean.high) == pytest.approx(tuple(expected))
    assert str(mean) == "1.44 (0.67 to 2.21)"


def test_one_text_has_no_interval():
    assert str(mean_with_interval([1.5])) == "1.50"


@pytest.mark.parametrize("count", [10, 40])
def test_the_interval_covers_for_skewed_and_noisy_estimates(count):
    rng = np.random.default_rng(0)
    truths = rng.gamma(3, 0.5, (1000, count))
    means = [mean_with_interval(row) for row in rng.poisson(truths * 5) / 5]
    assert np.mean([mean.low <= 1.5 <= mean.high for mean in means]) >= 0.9
