"""The two groups of users. Which rows they reach is decided in sensitivity.access."""

from django.contrib.auth.models import Group, Permission

RESEARCHERS, VIEWERS = "Researchers", "Viewers"


def install_roles() -> None:
    ours = Permission.objects.filter(
        content_type__app_label__in=("sensitivity", "annotate", "analysis")
    )
    for name, permissions in {
        RESEARCHERS: ours,
        VIEWERS: ours.filter(codename__startswith="view_"),
    }.items():
        Group.objects.get_or_create(name=name)[0].permissions.add(*permissions)
