import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotate.site.settings")

app = Celery("flipwise")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(related_name="celery_tasks")  # `tasks` are classification tasks
app.set_default()  # the current app is per thread, and the web server has many
