"""This app's Celery tasks."""

from celery import shared_task

from analysis.models import Report
from analysis.results import saved_reports


@shared_task(name=Report.CELERY_TASK)
def make_report(report_id: int) -> None:
    saved_reports.work_on(report_id)
