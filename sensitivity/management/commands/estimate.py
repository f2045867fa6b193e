from argparse import ArgumentParser
from typing import Any

from tqdm import tqdm

from sensitivity import runs
from sensitivity.access import by_name
from sensitivity.engine.settings import DEFAULT_PRESET, PRESETS
from sensitivity.errors import FlipwiseError
from sensitivity.management.base import whole_number
from sensitivity.management.setups import SetUpCommand
from sensitivity.models import Dataset, Estimate, Run
from sensitivity.runs import checks, scheduling, spending, worker

_PRESET_HELP = "adaptive is truer and cheaper. Default: fast, or with a scout adaptive"


class Command(SetUpCommand):
    help = "Estimate block sensitivity with models. The same command resumes an unfinished run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--preset", choices=PRESETS, default=DEFAULT_PRESET, help=_PRESET_HELP)
        add("--scout", default="", metavar="MODEL", help="a cheap model that chooses where to look")
        add("--limit", type=whole_number(1), metavar="N", help="only the first N sentences")

    def handle(self, *, dataset: str, limit: int | None, queue: bool, **options: Any) -> None:
        chosen = self.choices(options) | {name: options[name] for name in ("preset", "scout")}
        plan = runs.plan_run(by_name(Dataset, dataset), **chosen)
        if seen := len(runs.trained_on(plan)):
            self.say(f"{seen} sentences are left out, because the task model was trained on them.")
        if run := runs.unfinished_twin(plan, limit):
            run.max_calls = plan.max_calls or run.max_calls
        for notice in runs.notices(run or plan, limit):
            self.say(notice)
        if options["dry_run"]:
            self.show_plan(plan, len(runs.sentence_ids(plan, limit)))
            self.say(
                f"The preset is {plan.preset}{plan.scout and f', and the scout {plan.scout}'}."
            )
            return
        if run:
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
        if spent := spending.spent(run):
            self.say(spent)
        if run.error:
            runs.forget_refused(run.row)
            if not run.row.exists():
                raise FlipwiseError(run.error)
            raise FlipwiseError(
                f"{run.error} Run {run.pk} has stopped at {run.progress()}. "
                "The same command resumes it."
            )
        for failure in run.estimates.filter(state=Estimate.State.FAILED):
            self.say(f"Sentence {failure.sentence_id} failed: {failure.error}")
        progress = run.progress()
        if not progress.done:
            raise FlipwiseError(" ".join([f"Run {run.pk}: {progress}.", *checks.remarks(run)]))
        self.say(
            f"Run {run.pk}: {progress}. "
            f"Mean sensitivity {run.mean()}, confirmed {run.mean('confirmed')}."
        )
        for remark in checks.remarks(run):
            self.say(remark)
