"""This app's Celery tasks."""

from celery import shared_task

from analysis import reports


@shared_task(name=reports.REPORT_JOB)
def make_report(report_id: int) -> None:
    reports.work_on(report_id)
