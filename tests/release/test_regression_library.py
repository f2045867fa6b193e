"""`regress` as docs/analysis.md of release 0.1.0 describes it."""

import math
from pathlib import Path

import pandas as pd
import pytest

from analysis.stats.regression import AnalysisError, regress
from sensitivity.errors import FlipwiseError

DATA = Path(__file__).parents[1] / "data/regression"


def test_every_field_of_the_papers_model():
    fit = regress(pd.read_csv(DATA / "a_paper_poisson.csv"))
    assert fit.formula == "flips ~ sensitivity + task + length + (1 | item) + (1 | annotator)"
    assert (fit.family, fit.rows, fit.groups) == ("poisson", 900, {"item": 200, "annotator": 30})
    assert list(fit.coefficients) == ["(Intercept)", "sensitivity", "taskRTE", "length"]
    slope, test = fit.coefficients["sensitivity"], fit.likelihood_ratio
    assert (slope.estimate, slope.se, slope.low, slope.high) == pytest.approx(
        (0.03801, 0.02035, -0.00188, 0.07790), abs=1e-4
    )
    assert (slope.z, slope.p) == pytest.approx((1.8676, 0.0618), abs=2e-3)
    assert fit.random_sd == pytest.approx({"item": 0.22995, "annotator": 0.25161}, abs=1e-3)
    assert fit.log_likelihood == pytest.approx(-1683.373, abs=1e-2)
    assert (test.term, test.df) == ("sensitivity", 1)
    assert (test.chi_squared, test.p) == pytest.approx((3.4413, 0.0636), abs=2e-3)
    assert (fit.dispersion.ratio, fit.dispersion.p) == pytest.approx((0.9641, 0.8964), abs=1e-2)
    assert (fit.singular, fit.simulated, fit.size) == (False, False, None)
    assert (fit.tasks, fit.notes) == (("SST-2", "RTE"), ())
    assert fit.formula in fit.as_text()


def test_the_documented_call():
    frame = pd.read_csv(DATA / "f_zero_truncated.csv")
    fits = [regress(frame, family="truncated_poisson", reference=one) for one in ("SST-2", "RTE")]
    assert [(fit.family, fit.tasks[0]) for fit in fits] == [
        ("truncated_poisson", "SST-2"),
        ("truncated_poisson", "RTE"),
    ]
    there, back = fits[0].coefficients["taskRTE"], fits[1].coefficients["taskSST-2"]
    assert there.estimate == pytest.approx(-back.estimate, abs=1e-3)


@pytest.mark.parametrize(
    ("family", "formula", "slope"),
    [
        ("poisson", "y ~ x", math.log(3)),
        ("negative_binomial", "y ~ x", math.log(3)),
        ("poisson", "y - 1 ~ x", math.log(5)),
        ("gaussian", "y ~ x", 4),
        ("binomial", "hit ~ x", math.log(9)),
    ],
)
def test_each_family_finds_the_difference_between_two_groups(family, formula, slope):
    columns = {"x": [0] * 4 + [1] * 4, "y": [1, 2, 2, 3, 5, 6, 6, 7]}
    frame = pd.DataFrame(columns | {"hit": [0, 0, 0, 1, 0, 1, 1, 1], "excluded": 0})
    frame.loc[8] = 1, 99, 0, 1
    fit = regress(frame, formula=formula, family=family)
    assert (fit.rows, fit.coefficients["x"].estimate) == (8, pytest.approx(slope, abs=1e-4))


def test_data_without_an_answer_raise_an_analysis_error():
    with pytest.raises(AnalysisError) as raised:
        regress(pd.DataFrame({"y": [1, 2, 3], "x": 1}), "y ~ x")
    assert isinstance(raised.value, FlipwiseError)
