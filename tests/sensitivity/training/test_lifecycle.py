"""Trainings as jobs, on a tiny sampler."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.core.management import CommandError
from django.utils import timezone

from sensitivity import celery_tasks
from sensitivity.jobs import claims, dispatch
from sensitivity.models import Training
from sensitivity.training import kinds, lifecycle
from testbed import services
from tests.factories import make_dataset

pytestmark = pytest.mark.django_db
TEXTS = ["good " * (n // 4) + "bad " * (n % 4) + "film" for n in range(16)]


@pytest.fixture(autouse=True)
def data_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"
    return settings.DATA_DIR


@pytest.fixture
def messages(monkeypatch):
    sent = []
    monkeypatch.setattr(dispatch, "hint", lambda job, pk, lane: sent.append(pk))
    return sent


@pytest.fixture
def start(tiny_bert):
    def start(**options):
        base = tiny_bert("BertForMaskedLM")
        training = Training(dataset=make_dataset(TEXTS), kind="sampler", base_model=base)
        lifecycle.plan_training(training)
        lifecycle.start_training(training, **options)
        return training

    return start


@pytest.fixture
def train_with(monkeypatch):
    return lambda train: monkeypatch.setitem(
        kinds.TRAINERS, "sampler", kinds.Trainer(train, 1, 0.1, lambda task: "")
    )


def fall_silent():
    Training.objects.update(touched_at=timezone.now() - claims.SILENCE - timedelta(seconds=1))


def test_the_command_prints_a_folder_that_serves_as_a_sampler(flipwise, tiny_bert, data_folder):
    dataset, base = make_dataset(TEXTS), tiny_bert("BertForMaskedLM")
    said = flipwise("train", dataset, "--kind", "sampler", "--base-model", base, "--epochs", 3)
    folder = Path(said.out.strip())
    assert folder.parent == data_folder / "models"
    assert "held out: 2, loss after" in said.err
    assert Training.objects.values_list("state", "steps_done", "steps").get() == ("done", 3, 3)
    judge = tiny_bert("BertForSequenceClassification", id2label={0: "negative", 1: "positive"})
    said = flipwise("estimate", dataset, "--sampler", folder, "--task-model", judge, "--limit", 2)
    assert "2 of 2 estimated" in said.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--split", "train"], "no sentences in the split “train”"),
        (["--epochs", 5000], "epochs: .* 1000"),
        (["--base-model", "/no/such/folder"], "did not finish. The sampler .* not a folder"),
    ],
)
def test_a_mistake_is_explained_and_leaves_no_folder(flipwise, data_folder, options, message):
    with pytest.raises(CommandError, match=message):
        flipwise("train", make_dataset(TEXTS), "--kind", "sampler", *options)
    assert list(data_folder.glob("models/*")) == []


def test_a_lost_message_is_sent_again_and_a_doubled_one_trains_once(start, messages, data_folder):
    training = start()
    lifecycle.sweep()
    assert messages == [training.pk]
    fall_silent()
    lifecycle.sweep()
    assert messages == [training.pk] * 2
    for message in messages:
        celery_tasks.train(message)
    assert list(data_folder.glob("models/*")) == [Training.objects.get(attempts=1).folder]


def test_a_training_that_kills_its_workers_is_set_aside(start, messages):
    start()
    for _ in range(claims.MAX_ATTEMPTS):
        assert claims.take(Training.objects.filter(pk=messages.pop()))
        fall_silent()
        lifecycle.sweep()
    assert messages == []
    assert "worker died" in Training.objects.get(state="failed").error


def test_a_killed_command_does_not_leave_its_training_running(start, messages):
    start(on_workers=False)
    claims.take(Training.objects.all())
    fall_silent()
    lifecycle.sweep()
    assert (Training.objects.get().state, messages) == ("failed", [])


@pytest.mark.parametrize("reports", [True, False])
def test_a_stopped_training_keeps_nothing(start, messages, train_with, data_folder, reports):
    def train(training, folder, report):
        claims.stop(Training.objects.all())
        if reports:
            report(1, 2)
            pytest.fail("The training went on.")
        return kinds.TrainedModel()

    train_with(train)
    celery_tasks.train(start().pk)
    assert Training.objects.get().error == "It was stopped."
    assert list(data_folder.glob("models/*")) == []

    train_with(lambda *_: kinds.TrainedModel())
    lifecycle.retry_trainings(Training.objects.all())
    celery_tasks.train(messages[-1])
    assert Training.objects.get(error="").folder.is_dir()


def test_an_unforeseen_error_is_recorded(start, messages, train_with):
    train_with(lambda *_: 1 / 0)
    celery_tasks.train(start().pk)
    assert Training.objects.get(state="failed").error.startswith("ZeroDivisionError")


def test_the_admin_starts_a_training_and_offers_its_result(admin_client, messages, train_with):
    form = {"dataset": make_dataset(TEXTS).pk, "kind": "sampler", "folds": 5, "seed": 0}
    refused = admin_client.post("/admin/sensitivity/training/add/", form | {"split": "dev"})
    assert "no sentences in the split" in refused.text
    page = admin_client.post("/admin/sensitivity/training/add/", form).url
    assert Training.objects.get().base_model == "distilbert/distilroberta-base"
    train_with(lambda *_: kinds.TrainedModel("abc", {"loss_after": 2.5}))
    celery_tasks.train(*messages)
    assert "loss after: 2.5" in admin_client.get(page).text
    assert "Estimate with this sampler" in admin_client.get(page).text


def test_a_real_worker_trains(production, tiny_bert):
    dataset, base = make_dataset(TEXTS), tiny_bert("BertForMaskedLM")
    production.run("train", dataset, "--kind", "sampler", "--base-model", base, "--queue")
    with services.running(production.command("worker", "--threads", 1), env=production.env):
        services.wait_for(Training.objects.filter(state__in=("done", "failed")).exists, "its end")
    assert (Training.objects.get().folder / "config.json").is_file()
