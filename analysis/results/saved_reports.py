"""Making saved reports and power plans on the workers."""

import logging
from dataclasses import fields
from typing import Any

from analysis.models import Report
from analysis.reporting.data import Options
from analysis.reporting.planning import plan_report
from analysis.reporting.report import build_report
from analysis.results.report_data import gather
from analysis.stats import power
from sensitivity.errors import FlipwiseError
from sensitivity.jobs import claims
from sensitivity.jobs.dispatch import hint

logger = logging.getLogger(__name__)
REPORT_JOB = "analysis.make_report"


def queue_waiting() -> None:
    waiting = Report.objects.filter(state=Report.State.WAITING)
    for pk in waiting.values_list("pk", flat=True):
        if claims.mark_queued(waiting.filter(pk=pk)):
            hint(REPORT_JOB, pk)


def sweep() -> None:
    claims.recover(Report.objects.all())
    queue_waiting()


def work_on(report_id: int) -> None:
    mine = claims.take(Report.objects.filter(pk=report_id))
    if not (report := mine.first()):
        return
    try:
        with claims.heartbeat(mine):
            made = _plan(report) if report.kind == Report.Kind.PLAN else _results(report)
        mine.update(state=Report.State.DONE, claim=None, **made)
    except FlipwiseError as error:
        claims.fail(mine, str(error))
    except Exception as error:
        logger.exception("A report failed")
        claims.fail(mine, f"{type(error).__name__}: {error}")


def _results(report: Report) -> dict[str, Any]:
    studies = list(report.studies.order_by("pk"))
    data = gather(studies, list(report.datasets.order_by("pk")), Options(**report.options))
    return {"data": data.to_bytes(), "html": build_report(data).as_html()}


def planner_parts(options: dict[str, Any]) -> Any:
    """The effect, layout and prices that these flat options give."""
    return [
        part(**{one.name: options[one.name] for one in fields(part) if one.name in options})
        for part in (power.Effect, power.Layout, power.Prices)
    ]


def _plan(report: Report) -> dict[str, Any]:
    options = report.options
    effect, layout, prices = planner_parts(options)
    notes: tuple[str, ...] = ()
    if pilots := list(report.studies.order_by("pk")):
        effect, notes = power.pilot_effect(gather(pilots, [], Options()).flips)
    plan = power.plan_study(
        effect, layout, prices, options["annotators"], options["simulations"], 0
    )
    return {"html": plan_report(plan, notes).as_html()}
