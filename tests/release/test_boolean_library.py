"""The exact measures as docs/boolean-lab.md of release 0.1.0 describes them."""

import math

import pytest

from sensitivity import boolean
from sensitivity.errors import FlipwiseError

AND, WEIGHTS = [-1, -1, -1, 1], [3, 1, 1, 3]


@pytest.mark.parametrize(
    ("name", "arguments", "uniform", "weighted"),
    [
        ("subset_sensitivities", [[0]], [0, 0, 1, 1], [0, 0, 0.75, 0.75]),
        ("sensitivities", [], [0, 1, 1, 2], [0, 0.75, 0.75, 1.5]),
        ("block_sensitivities", [], [0.75, 1, 1, 2], [15 / 16, 15 / 16, 15 / 16, 1.5]),
        ("average_subset_sensitivity", [[0]], 0.5, 0.375),
        ("average_sensitivity", [], 1, 0.75),
        ("average_block_sensitivity", [], 19 / 16, 147 / 128),
        ("degree_spectrum", [], [0.25, 0.5, 0.25], [1 / 16, 0.75, 3 / 16]),
        ("average_degree", [], 1, 9 / 8),
    ],
)
def test_a_measure_of_the_conjunction(name, arguments, uniform, weighted):
    measure = getattr(boolean, name)
    assert measure(AND, *arguments) == pytest.approx(uniform)
    assert measure(AND, *arguments, WEIGHTS) == pytest.approx(weighted)
    assert measure(AND, *arguments, distribution=WEIGHTS) == pytest.approx(weighted)


def test_the_blocks_at_one_input():
    packing = boolean.best_blocks(AND, x=3, distribution=WEIGHTS)
    assert (packing.value, packing.subsets) == (pytest.approx(1.5), ((0,), (1,)))
    assert boolean.best_blocks(AND, 0).subsets == ((0, 1),)
    assert boolean.average_subset_sensitivity(AND, subset=[0, 1]) == pytest.approx(0.75)


def test_parity_and_the_spectrum():
    assert boolean.average_block_sensitivity(boolean.parity(7)) == pytest.approx(7)
    assert abs(boolean.fourier_spectrum(boolean.parity(2))) == pytest.approx([0, 0, 0, 1])
    assert boolean.fourier_spectrum(AND) == pytest.approx([-0.5, -0.5, -0.5, 0.5])


def test_truth_values_are_signs_and_numbers_are_taken_as_they_are():
    assert boolean.average_sensitivity([False, False, False, True]) == pytest.approx(1)
    assert boolean.average_sensitivity([0, 0, 0, 1]) == pytest.approx(0.25)


def test_a_window_model_and_its_bound():
    model = boolean.WindowModel(features=[[1], [-1], [-1], [1]], weights=[0.5], bias=0)
    assert model.bound == boolean.lexical_bound(lipschitz=0.5, norm=1, window=2) == 2
    assert model.truth_table(2) == pytest.approx([math.tanh(x / 2) for x in (1, -1, -1, 1)])
    assert 0 < boolean.block_sensitivities(model.truth_table(8)).max() < 2


@pytest.mark.parametrize("arguments", [([1, -1, 1],), (AND, [1, 1]), ([1] * 2**15,)])
def test_a_refusal_is_a_flipwise_error(arguments):
    with pytest.raises(FlipwiseError):
        boolean.block_sensitivities(*arguments)
