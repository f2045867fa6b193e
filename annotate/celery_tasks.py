"""This app's Celery tasks."""

from celery import shared_task

from annotate import chores
from annotate.models import Chore


@shared_task(name=chores.CHORE_JOB)
def do_chore(chore_id: int) -> None:
    if chore := Chore.objects.filter(pk=chore_id).first():
        chores.do(chore)
