import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensitivity import boolean
from sensitivity.boolean import rational
from sensitivity.errors import FlipwiseError


@st.composite
def cases(draw):
    """Whole values and weights, with impossible inputs and very unequal ones."""
    size = 2 ** draw(st.integers(0, 4))
    values = st.lists(st.integers(-3, 3), min_size=size, max_size=size)
    weights = st.lists(st.sampled_from([0, 1, 2, 7, 10**6, 10**17]), min_size=size, max_size=size)
    return draw(values), draw(weights.filter(any))


def random_function(bits, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], 2**bits)


@pytest.mark.parametrize("bits", [0, 1, 2, 7, 11])
def test_parity_gives_n(bits):
    table = boolean.parity(bits)
    assert (boolean.sensitivities(table) == bits).all()
    assert (boolean.block_sensitivities(table) == bits).all()
    assert boolean.average_degree(table) == bits


def test_bit_i_of_the_index_is_input_i():
    dictator = [1, -1] * 4
    assert [boolean.average_subset_sensitivity(dictator, [bit]) for bit in range(3)] == [1, 0, 0]
    assert boolean.fourier_spectrum(dictator).tolist() == [0, 1, 0, 0, 0, 0, 0, 0]


def test_and_by_hand():
    table = [False, False, False, True]
    assert boolean.sensitivities(table).tolist() == [0, 1, 1, 2]
    assert boolean.block_sensitivities(table).tolist() == [0.75, 1, 1, 2]
    assert boolean.best_blocks(table, 0).subsets == ((0, 1),)
    assert boolean.best_blocks(table, 3).subsets == ((0,), (1,))


def test_sensitivity_counts_the_flips_that_change_f():
    table, inputs = random_function(6), np.arange(64)
    flips = sum(table != table[inputs ^ 1 << bit] for bit in range(6))
    assert (boolean.sensitivities(table) == flips).all()


@pytest.mark.parametrize("bits", [3, 8, 20])
def test_mean_sensitivity_is_the_average_degree(bits):
    table = random_function(bits)
    assert boolean.average_sensitivity(table) == pytest.approx(boolean.average_degree(table))


def test_the_same_holds_for_any_independent_bits():
    rng, distribution = np.random.default_rng(0), np.ones(1)
    for chance in rng.random(6):
        distribution = np.kron(distribution, [1 - chance, chance])
    table = rng.uniform(-1, 1, 64)
    degree = boolean.average_degree(table, distribution)
    assert boolean.average_sensitivity(table, distribution) == pytest.approx(degree)


def test_random_functions_of_seven_bits_give_about_four_and_a_half():
    means = [boolean.average_block_sensitivity(random_function(7, seed)) for seed in range(50)]
    assert np.mean(means) == pytest.approx(4.5, abs=0.06)


@settings(max_examples=60)
@given(cases())
def test_the_measures_agree_with_brute_force_in_fractions(case):
    blocks, degree = rational.average_block_sensitivity(*case), rational.average_degree(*case)
    assert boolean.average_block_sensitivity(*case) == pytest.approx(float(blocks), abs=1e-12)
    assert boolean.average_degree(*case) == pytest.approx(float(degree), abs=1e-7)
    assert (boolean.block_sensitivities(*case) >= boolean.sensitivities(*case) - 1e-12).all()


@settings(max_examples=40)
@given(cases(), st.data())
def test_subset_sensitivity_is_the_variance_over_neighbours(case, data):
    values, weights = np.array(case[0]), np.array(case[1], dtype=float)
    mask = data.draw(st.integers(0, len(values) - 1))
    found = boolean.subset_sensitivities(values, [i for i in range(4) if mask >> i & 1], weights)
    for x, variance in enumerate(found):
        near = weights * (np.arange(len(values)) & ~mask == x & ~mask)
        expected = np.cov(values, aweights=near, ddof=0) if near.any() else 0
        assert variance == pytest.approx(expected, abs=1e-12)


def test_the_engines_packing_gives_the_same_block_sensitivity():
    rng = np.random.default_rng(1)
    table, weights = rng.uniform(-1, 1, 2**11), rng.random(2**11)
    every = boolean.block_sensitivities(table, weights)  # in several batches at this size
    for x in (5, 2000):
        packing = boolean.best_blocks(table, x, weights)
        parts = [boolean.subset_sensitivities(table, s, weights)[x] for s in packing.subsets]
        assert packing.value == pytest.approx(every[x])
        assert sum(parts) == pytest.approx(every[x])


def test_the_spectrum_of_majority():
    table = [1, 1, 1, -1, 1, -1, -1, -1]
    assert boolean.fourier_spectrum(table).tolist() == [0, 0.5, 0.5, 0, 0.5, 0, 0, -0.5]
    assert boolean.degree_spectrum(table).tolist() == [0, 0.75, 0, 0.25]


def test_two_bits_refute_the_conjecture():
    case = [1, -1, -1, 1], [2, 1, 1, 1]
    assert rational.average_degree(*case) == Fraction(328, 175)
    assert rational.average_block_sensitivity(*case) == Fraction(28, 15)
    assert boolean.average_degree(*case) > boolean.average_block_sensitivity(*case)


def test_parity_on_the_hamming_code_has_degree_three_and_one_block():
    syndromes = [np.bitwise_xor.reduce((x >> np.arange(7) & 1) * range(1, 8)) for x in range(128)]
    case = boolean.parity(7), np.equal(syndromes, 0)
    assert boolean.average_degree(*case) == pytest.approx(3)
    assert boolean.average_block_sensitivity(*case) == pytest.approx(1)


def test_the_callers_arrays_are_left_alone():
    table, weights = np.array([1.0, -1.0]), np.array([3.0, 1.0])
    assert boolean.average_block_sensitivity(table, weights) == 0.75
    assert (table.tolist(), weights.tolist()) == ([1, -1], [3, 1])


@pytest.mark.parametrize(
    ("measure", "arguments", "message"),
    [
        (boolean.average_sensitivity, ([],), "power of two"),
        (boolean.average_sensitivity, ([1, 1, 1],), "power of two"),
        (boolean.average_sensitivity, ([[1, 1], [1, 1]],), "flat list"),
        (boolean.average_sensitivity, ([1, [1, 1]],), "flat list"),
        (boolean.average_sensitivity, (["1", "0"],), "real numbers"),
        (boolean.average_sensitivity, ([1j, 1],), "real numbers"),
        (boolean.average_sensitivity, ([1, None],), "nothing missing"),
        (boolean.average_sensitivity, ([1, -1], [1, 1, 1, 1]), "4 weights for 2 inputs"),
        (boolean.average_sensitivity, ([1, -1], [2, -1]), "negative"),
        (boolean.average_sensitivity, ([1, -1], [0, 0]), "positive weight"),
        (boolean.subset_sensitivities, ([1, -1], [1]), "from 0 to 0, not 1"),
        (boolean.subset_sensitivities, ([1, -1], 0), "collection of bit numbers"),
        (boolean.best_blocks, ([1, -1], -1), "from 0 to 1, not -1"),
        (boolean.average_block_sensitivity, (np.ones(2**15),), "limited to 14 bits"),
        (boolean.average_degree, (np.ones(2**13), np.arange(2**13)), "limited to 12 bits"),
        (boolean.average_degree, ([1, -1], [1, 1e-30]), "times as likely"),
        (boolean.fourier_spectrum, (np.zeros(2**25, dtype=bool),), "from 0 to 24, not 25"),
        (boolean.parity, (100,), "from 0 to 24"),
    ],
)
def test_bad_input_is_refused(measure, arguments, message):
    with pytest.raises(FlipwiseError, match=message):
        measure(*arguments)


def test_the_library_loads_nothing_heavy():
    program = (
        "import sys, sensitivity.boolean;"
        "print({'django', 'matplotlib', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"set()\n"
