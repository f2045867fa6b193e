"""This app's Celery tasks."""

from celery import shared_task

from annotate import study_jobs
from annotate.models import Chore


@shared_task(name=Chore.CELERY_TASK)
def do_chore(chore_id: int) -> None:
    if chore := Chore.objects.filter(pk=chore_id).first():
        study_jobs.do(chore)
