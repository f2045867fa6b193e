from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "annotate.site"
    label = "flipwise"

    def ready(self) -> None:
        import_module("annotate.site.celery")  # every process publishes through this app
