import numpy as np
import pytest

from sensitivity.boolean import WindowModel, block_sensitivities, lexical_bound
from sensitivity.errors import FlipwiseError


def test_a_model_by_hand():
    model = WindowModel([[0, 0], [3, 4], [1, 0], [0, 1]], [0.1, 0], bias=0.2)
    assert model.bound == pytest.approx(2 * 0.1**2 * 5**2 * 2**2)
    # The input 1, 0, 1 has the windows 1, 0 and 0, 1, which are rows 1 and 2.
    assert model.truth_table(3)[0b101] == pytest.approx(np.tanh((0.3 + 0.1) / 2 + 0.2))


@pytest.mark.parametrize("window", [1, 2, 3])
def test_the_bound_holds_at_every_length_under_any_distribution(window):
    rng = np.random.default_rng(window)
    for bits in range(window, 9):
        model = WindowModel(rng.normal(size=(2**window, 1)), [0.1])
        found = block_sensitivities(model.truth_table(bits), rng.random(2**bits))
        assert 0 < found.max() <= model.bound


def test_one_bit_reaches_half_of_the_bound():
    model = WindowModel([[1], [-1]], [0.001])
    assert block_sensitivities(model.truth_table(1))[0] / model.bound == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: WindowModel([[1], [2], [3]], [1]), "power of two"),
        (lambda: WindowModel([[1], [2]], [1, 2]), "2 weights for 1 features"),
        (lambda: WindowModel(np.ones((8, 1)), [1]).truth_table(2), "from 3 to 24"),
        (lambda: lexical_bound(-1, 1, 1), "negative"),
        (lambda: lexical_bound(1, 1, 0), "window"),
    ],
)
def test_a_wrong_model_is_refused(call, message):
    with pytest.raises(FlipwiseError, match=message):
        call()
