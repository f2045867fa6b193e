from argparse import ArgumentParser
from typing import Any

from tqdm import tqdm

from sensitivity import trainings
from sensitivity.errors import FlipwiseError
from sensitivity.management.base import FlipwiseCommand, by_name, whole_number
from sensitivity.models import Dataset, Training


class Command(FlipwiseCommand):
    help = "Train a model on a data set, and print the folder that it is saved in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("dataset")
        add("--kind", choices=Training.Kind.values, required=True)
        add("--base-model", default="", metavar="MODEL", help="default: the task's")
        add("--split", default="", help="only the sentences of this split")
        add("--epochs", type=whole_number(1), default=1, metavar="N")
        add("--seed", type=whole_number(0), default=0, metavar="N")
        add("--queue", action="store_true", help="leave the work to the Celery workers")

    def handle(self, *, dataset: str, queue: bool, **options: Any) -> None:
        chosen = {name: options[name] for name in ("kind", "base_model", "split", "epochs", "seed")}
        training = Training(dataset=by_name(Dataset, dataset), **chosen)
        trainings.plan_training(training)
        trainings.start_training(training, on_workers=queue)
        if queue:
            self.say(f"Training {training.pk} is queued. The admin shows its progress.")
            return
        try:
            self._work(training)
        finally:  # unless it has ended, or was handed to the workers meanwhile
            trainings.stop_trainings(Training.objects.filter(pk=training.pk, on_workers=False))
        training.refresh_from_db()
        if not training.folder:
            raise FlipwiseError(f"Training {training.pk} did not finish. {training.error}")
        self.say(f"Training {training.pk} is done ({training.summary}).")
        self.stdout.write(str(training.folder))

    def _work(self, training: Training) -> None:
        with tqdm(unit="step", disable=None) as bar:

            def watch(done: int, steps: int) -> None:
                bar.total = steps
                bar.update(done - bar.n)

            trainings.work_on(training.pk, watch)
