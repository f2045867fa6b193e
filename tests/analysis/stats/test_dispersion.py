from pathlib import Path

import pandas as pd
import pytest

from analysis.stats.regression import regress

DATA = Path(__file__).parents[2] / "data" / "regression"


@pytest.mark.parametrize(
    ("name", "family", "warning"),
    [
        ("a_paper_poisson", "poisson", None),
        ("b_forced_first_flip", "poisson", "Under-dispersion"),
        ("e_overdispersed", "poisson", "Over-dispersion"),
        ("e_overdispersed", "negative_binomial", None),
        ("f_zero_truncated", "poisson", "Under-dispersion"),
        ("f_zero_truncated", "truncated_poisson", None),
    ],
)
def test_only_the_wrong_family_is_warned_of(name, family, warning):
    fit = regress(pd.read_csv(DATA / f"{name}.csv"), family=family)
    warnings = [note.split(":")[0] for note in fit.notes if "-dispersion" in note]
    assert warnings == ([warning] if warning else [])
    if not warning:
        assert fit.dispersion.ratio == pytest.approx(1, abs=0.1)
