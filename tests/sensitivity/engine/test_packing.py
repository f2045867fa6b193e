import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from sensitivity import best_packing
from sensitivity.engine import packing
from sensitivity.engine.packing import PackingError
from sensitivity.engine.settings import PRESETS
from sensitivity.engine.subsets import subset_family
from sensitivity.engine.text import Text

families = st.dictionaries(
    st.frozensets(st.integers(-2, 7), min_size=1, max_size=4), st.floats(-0.2, 1), max_size=11
)


def brute_force(weights):
    return max(
        math.fsum(weights[subset] for subset in chosen)
        for count in range(len(weights) + 1)
        for chosen in combinations(weights, count)
        if sum(map(len, chosen)) == len(frozenset().union(*chosen))
    )


def fractional_programme(weights):
    covers = [[word in subset for subset in weights] for word in frozenset().union(*weights)]
    return -linprog([-w for w in weights.values()], A_ub=covers, b_ub=[1] * len(covers)).fun


def checked_value(weights):
    found = best_packing(weights)
    assert sum(map(len, found.subsets)) == len(frozenset().union(*found.subsets))
    assert found.value == math.fsum(weights[subset] for subset in found.subsets)
    assert all(weights[subset] > 0 for subset in found.subsets)
    return found.value


def test_two_light_subsets_beat_the_heavy_one_that_covers_them():
    found = best_packing({frozenset({0, 1}): 0.9, frozenset({1}): 0.5, frozenset({0}): 0.6})
    assert found.value == 1.1
    assert found.subsets == (frozenset({0}), frozenset({1}))


@given(families)
def test_packing_equals_brute_force(weights):
    assert checked_value(weights) == pytest.approx(brute_force(weights), abs=1e-12)


@given(families)
def test_the_solver_for_scattered_families_equals_brute_force(weights):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "_SWEEP_STEPS", 0)
        assert checked_value(weights) == pytest.approx(brute_force(weights), abs=1e-9)


@given(
    order=st.permutations(range(7)),
    length=st.sampled_from([3, 5, 7]),
    gains=st.lists(st.floats(0.9, 1), min_size=7, max_size=7),
)
def test_odd_cycles_stay_below_the_fractional_programme(order, length, gains):
    weights = {frozenset({order[i], order[(i + 1) % length]}): gains[i] for i in range(length)}
    value = checked_value(weights)
    assert value == pytest.approx(brute_force(weights), abs=1e-12)
    assert value < fractional_programme(weights) - 0.1


def test_the_papers_family_at_200_words_is_swept_in_few_steps_to_the_solvers_value(monkeypatch):
    family = subset_family(Text.split("word " * 200), PRESETS["paper"])
    rng = np.random.default_rng(0)
    weights = {subset: rng.random() * len(subset) ** 1.05 for subset in family}
    with monkeypatch.context() as patch:
        patch.setattr(packing, "_SWEEP_STEPS", 25_000)
        patch.delattr(packing, "_integer_programme")
        swept = checked_value(weights)
    monkeypatch.setattr(packing, "_SWEEP_STEPS", 0)
    assert swept == pytest.approx(checked_value(weights), abs=1e-9)


@pytest.mark.parametrize("weights", [{(0,): math.nan}, {(0,): math.inf}, {(): 0.5}])
def test_weights_without_a_best_packing_are_refused(weights):
    with pytest.raises(PackingError):
        best_packing(weights)
