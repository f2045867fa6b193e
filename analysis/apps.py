from typing import Any

from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate


class AnalysisConfig(AppConfig):
    name = "analysis"
    verbose_name = "Results"

    def ready(self) -> None:
        # Every app's permissions exist once the admin, which is installed after ours, has its own.
        post_migrate.connect(_install_roles, sender=apps.get_app_config("admin"))


def _install_roles(**_: Any) -> None:
    from analysis.admin.roles import install_roles
    from sensitivity.management.base import is_migrated

    if is_migrated():
        install_roles()
