"""This app's Celery tasks."""

from celery import shared_task

from analysis.results import saved_reports


@shared_task(name=saved_reports.REPORT_JOB)
def make_report(report_id: int) -> None:
    saved_reports.work_on(report_id)
