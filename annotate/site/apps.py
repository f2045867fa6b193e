from importlib import import_module

from django.apps import AppConfig
from django.core import checks

from annotate.site import safety


class SiteConfig(AppConfig):
    name = "annotate.site"
    label = "flipwise"

    def ready(self) -> None:
        import_module("annotate.site.celery")  # every process publishes through this app
        checks.register(safety.check_production, deploy=True)
