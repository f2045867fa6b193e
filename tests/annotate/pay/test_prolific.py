"""Against a local fake. The live service is never called."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest
from django.db import connection
from django.utils import timezone

from annotate import study_jobs
from annotate.models import Payout
from annotate.models.payments import IN_FLIGHT
from annotate.pay import earnings, listing, payouts, submissions
from annotate.recruiters import prolific
from sensitivity.errors import FlipwiseError
from tests.factories import fall_silent, make_participant, make_study, reviews, work

pytestmark = pytest.mark.django_db
TOTAL = Decimal("0.90")
ONCE = {"a": 30, "b": 30, "c": 30}


@pytest.fixture
def study(fake_prolific):
    """Three people have finished, and each has earned a bonus of 0.30."""
    pay = {"reward": Decimal(2), "bonus": Decimal("0.15"), "bonus_cap": Decimal(6)}
    study = make_study(reviews(2), recruiter="prolific", prolific_study_id="s1", per_item=4, **pay)
    for person in ONCE:
        work(make_participant(study, id=person), rewrites=2)
        fake_prolific.statuses[person] = "AWAITING REVIEW"
    return study


def pay(study, total=TOTAL):
    return payouts.pay(study, Payout.Method.PROLIFIC, total)


def test_a_dry_run_pays_nothing_and_a_repeat_pays_nothing_more(study, fake_prolific, flipwise):
    assert "--confirm 0.90" in flipwise("pay", study, "--prolific").err
    assert fake_prolific.bulks == []
    flipwise("pay", study, "--prolific", "--confirm", "0.90")
    with pytest.raises(FlipwiseError, match="Nothing is due"):
        pay(study)
    assert fake_prolific.cents == ONCE


def test_simultaneous_clicks_pay_once(postgres, study, fake_prolific):
    def click(_):
        with suppress(FlipwiseError):
            pay(study)
        connection.close()

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(click, range(6)))
    assert fake_prolific.cents == ONCE


@pytest.mark.parametrize("status", [None, 500, 504])
@pytest.mark.parametrize("went_through", [True, False])
def test_an_unknown_outcome_waits_for_a_person(study, fake_prolific, went_through, status):
    fake_prolific.pay_fault = went_through, status
    payout = pay(study)
    assert payout.needs_a_person
    fake_prolific.pay_fault = None
    with pytest.raises(FlipwiseError, match="not known yet"):
        pay(study)
    assert fake_prolific.pay_calls == 1
    payouts.settle(payout, paid=went_through, by="admin")
    with suppress(FlipwiseError):
        pay(study)
    assert fake_prolific.cents == ONCE


def test_a_crash_after_the_request_never_leads_to_a_second(study, fake_prolific, monkeypatch):
    send = prolific.pay_bonuses

    def send_and_die(bulk_id):
        send(bulk_id)
        raise SystemExit

    monkeypatch.setattr(prolific, "pay_bonuses", send_and_die)
    with pytest.raises(SystemExit):
        pay(study)
    with pytest.raises(FlipwiseError, match="not known yet"):
        pay(study)
    with pytest.raises(FlipwiseError, match="cannot be changed"):  # it may still be under way
        payouts.settle(Payout.objects.get(), paid=False, by="admin")
    Payout.objects.update(created_at=timezone.now() - 2 * IN_FLIGHT)
    fake_prolific.reports_bonuses = True
    payouts.settle(Payout.objects.get(), paid=False, by="admin")  # a wrong guess
    with pytest.raises(FlipwiseError, match="Nothing is due"):
        pay(study)
    assert fake_prolific.cents == ONCE


def test_a_clear_refusal_is_not_retried_and_leaves_the_money_due(study, fake_prolific):
    fake_prolific.pay_fault = False, 429
    assert pay(study).state == "failed"
    assert fake_prolific.pay_calls == 1
    assert earnings.totals(study, earnings.accounts(study)).due == TOTAL


def test_nothing_is_paid_when_prolific_quotes_another_amount(study, fake_prolific):
    fake_prolific.unit = 10_000
    assert "9000 cents, not 90" in pay(study).note
    assert fake_prolific.pay_calls == 0


def test_a_refused_approval_is_flagged_and_marks_nobody_approved(
    study, fake_prolific, admin_client
):
    fake_prolific.statuses["b"] = "TIMED-OUT"
    assert "2 approvals and refused 1" in submissions.approve(study, Decimal(6))
    assert [one.submission_status for one in study.participants.all()] == [
        "APPROVED",
        "TIMED-OUT",
        "APPROVED",
    ]
    submissions.sync(study)
    assert earnings.totals(study, earnings.accounts(study)).paid == 4
    page = admin_client.get(f"/admin/annotate/study/{study.pk}/payments/")
    assert page.text.count("Approval failed") == 1


def test_someone_who_returns_the_study_frees_places_and_gets_their_share(study, fake_prolific):
    work(make_participant(study, id="d"), items=1, rewrites=2)
    fake_prolific.statuses["d"] = "RETURNED"
    study_jobs.sweep()
    study_jobs.do(study.chores.get(job=study_jobs.SYNC))
    assert sorted(study.tallies.values_list("held", flat=True)) == [3, 4]
    pay(study, TOTAL + Decimal("1.15"))
    assert fake_prolific.cents == ONCE | {"d": 115}


def test_a_wrong_token_is_a_clear_error(study, settings):
    settings.PROLIFIC_API_TOKEN = "wrong"
    with pytest.raises(FlipwiseError, match="answered 401"):
        pay(study)
    assert not Payout.objects.exists()


def test_a_share_is_held_back_while_prolific_may_still_pay_the_whole_reward(study, fake_prolific):
    fall_silent(work(make_participant(study, id="d"), items=1))
    fake_prolific.statuses["d"] = "AWAITING REVIEW"
    study_jobs.sweep()
    pay(study)
    assert fake_prolific.cents == ONCE
    assert "without finishing" in listing.attention(earnings.accounts(study)[-1])
