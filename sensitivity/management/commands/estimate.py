from argparse import ArgumentParser
from typing import Any

from tqdm import tqdm

from sensitivity import runs
from sensitivity.access import by_name
from sensitivity.engine.settings import DEFAULT_PRESET, PRECISIONS, PRESETS
from sensitivity.errors import FlipwiseError
from sensitivity.management.base import FlipwiseCommand, mapping, whole_number
from sensitivity.models import Dataset, Estimate, Run
from sensitivity.runs import checks, scheduling, worker


class Command(FlipwiseCommand):
    help = "Estimate block sensitivity with models. The same command resumes an unfinished run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("dataset")
        add("--preset", choices=PRESETS, default=DEFAULT_PRESET)
        add("--sampler", default="", metavar="MODEL", help="default: the task's")
        add("--task-model", default="", metavar="MODEL", help="default: the task's")
        add("--label-map", type=mapping, metavar="MODEL_LABEL=TASK_LABEL,...")
        add("--limit", type=whole_number(1), metavar="N", help="only the first N sentences")
        add("--seed", type=whole_number(0), default=0, metavar="N")
        add("--precision", choices=PRECISIONS, default="auto")
        add("--prefix", metavar="TEXT", help="what the sampler reads first; default: the task's")
        add("--top-k", type=whole_number(0), metavar="N", help="draw from the N likeliest subwords")
        add("--top-p", type=float, metavar="P", help="and from the likeliest share P of those")
        add("--queue", action="store_true", help="leave the work to the Celery workers")

    def handle(self, *, dataset: str, limit: int | None, queue: bool, **options: Any) -> None:
        chosen: tuple[str, ...] = (
            "preset",
            "sampler",
            "task_model",
            "label_map",
            "seed",
            "precision",
        )
        chosen += ("prefix", "top_k", "top_p")
        plan = runs.plan_run(by_name(Dataset, dataset), **{name: options[name] for name in chosen})
        if seen := len(runs.trained_on(plan)):
            self.say(f"{seen} sentences are left out, because the task model was trained on them.")
        if run := runs.unfinished_twin(plan, limit):
            self.say(f"Resuming run {run.pk}: {run.progress()}.")
            runs.resume_run(run, on_workers=queue)
        else:
            run = runs.start_run(plan, limit=limit, on_workers=queue)
        if queue:
            self.say(f"Run {run.pk} is queued. The admin shows its progress.")
            return
        try:
            self._work(run)
        finally:
            if not run.on_workers:
                runs.stop_run(run)  # unless it has finished
        self._report(run)

    def _work(self, run: Run) -> None:
        start = run.progress()
        with tqdm(total=start.total, initial=start.done, unit="sentence", disable=None) as bar:
            while run.state == Run.State.ACTIVE and not run.on_workers:
                batches = scheduling.next_batches(run, scheduling.BATCH)
                if not batches:
                    raise FlipwiseError(f"Another process is working on run {run.pk}.")
                worker.work_on(run, batches[0])
                scheduling.advance(run)
                run.refresh_from_db()
                bar.update(len(batches[0]))

    def _report(self, run: Run) -> None:
        if run.error:
            raise FlipwiseError(
                f"{run.error} Run {run.pk} has stopped at {run.progress()}. "
                "The same command resumes it."
            )
        for failure in run.estimates.filter(state=Estimate.State.FAILED):
            self.say(f"Sentence {failure.sentence_id} failed: {failure.error}")
        progress = run.progress()
        if not progress.done:
            raise FlipwiseError(f"Run {run.pk}: {progress}.")
        self.say(
            f"Run {run.pk}: {progress}. "
            f"Mean sensitivity {run.mean()}, confirmed {run.mean('confirmed')}."
        )
        for remark in checks.remarks(run):
            self.say(remark)
