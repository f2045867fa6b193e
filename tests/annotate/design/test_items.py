import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.design.items import spread_evenly
from tests.factories import make_dataset, make_run, make_study, reviews


@given(
    st.lists(st.integers(0, 90).map(lambda tenths: tenths / 10), min_size=2, max_size=30), st.data()
)
def test_an_even_sample_has_no_repeats_and_reaches_both_ends(values, data):
    size = data.draw(st.integers(2, len(values)))
    chosen = spread_evenly(values, size)
    assert len(set(chosen)) == size
    assert {min(values), max(values)} <= {values[index] for index in chosen}


@pytest.mark.django_db
def test_items_can_cover_a_skewed_range_evenly():
    values = [0.1] * 12 + [1.0, 1.1, 2.0, 3.1]
    run = make_run(make_dataset(reviews(len(values))), values)
    study = make_study(dataset=run.dataset, run=run, sampling="even", limit=4)
    chosen = run.estimates.filter(sentence__items__study=study)
    assert [estimate.sensitivity for estimate in chosen] == [0.1, 1.1, 2.0, 3.1]
