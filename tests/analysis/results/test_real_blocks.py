"""Blocks that hardly vary count in the sums and the exports, and are not shown as places."""

import pytest

from analysis.exports import TABLES, Scope
from analysis.reporting.data import Options
from analysis.results.report_data import gather
from tests.factories import make_dataset, make_run

pytestmark = pytest.mark.django_db


@pytest.fixture
def estimate():
    run = make_run(make_dataset(["a warm and funny film"]), [0.9])
    run.estimates.update(word_sensitivity=[0.0, 0.9, 0.0, 0.0, 0.0])
    estimate = run.estimates.get()
    found = [([0], 1e-6, 1e-6), ([1], 0.9, 0.0), ([2, 4], 0.009, 0.009), ([3], 1e-6, 0.2)]
    for words, variance, confirmed in found:
        estimate.blocks.create(words=words, variance=variance, confirmed=confirmed, coordinate=0)
    return estimate


def test_the_report_compares_real_blocks_and_the_export_keeps_all(estimate):
    dataset = estimate.run.dataset
    assert list(gather([], [dataset], Options()).estimates["blocks"]) == [[[1], [3]]]
    assert len(list(TABLES["subsets"].rows(Scope(dataset)))) == 4


def test_the_admin_lists_real_blocks_and_counts_the_others(estimate, admin_client):
    for page in (f"estimate/{estimate.pk}", f"sentence/{estimate.sentence_id}"):
        html = admin_client.get(f"/admin/sensitivity/{page}/change/").text
        assert html.count('<div class="block">') == 2
        assert "2 blocks with a variance under 0.01 are not listed." in html
