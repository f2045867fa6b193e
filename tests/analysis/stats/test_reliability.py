import numpy as np
import pandas as pd
import pytest

from analysis.stats.power import Effect, Layout, simulate_study
from analysis.stats.reliability import mean_reliability


def of(study):
    return mean_reliability(study["flips"], study["item"], study["annotator"])


@pytest.mark.parametrize("seed", range(3))
def test_where_everyone_did_every_item_it_is_cronbachs_alpha(seed):
    study = simulate_study(Effect(0.3), Layout(25, items=25), 6, np.random.default_rng(seed))
    wide = study.pivot_table("flips", "item", "annotator")
    alpha = 6 / 5 * (1 - wide.var().sum() / wide.sum(axis=1).var())
    assert of(study).value == pytest.approx(alpha)


def test_it_foretells_the_correlation_with_other_peoples_means():
    study = simulate_study(Effect(0.2), Layout(30, per_item=8), 400, np.random.default_rng(0))
    first = study.groupby("item").cumcount() % 2 == 0
    one, other = (study[half].groupby("item")["flips"].mean() for half in (first, ~first))
    found = of(study[first])
    assert found.value == pytest.approx(one.corr(other), abs=0.05)
    assert 0.02 < found.high - found.low < 0.15
    assert found.low < found.value < found.high


def test_there_is_none_without_repeats_or_without_differences():
    rows = pd.DataFrame(
        {"item": np.arange(20) // 2, "annotator": None, "flips": np.arange(20) // 2}
    )
    assert of(rows).value == pytest.approx(1)
    assert of(rows.assign(flips=1)) is of(rows.assign(item=range(20))) is of(rows[:0]) is None
