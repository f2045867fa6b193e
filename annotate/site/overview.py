"""What `flipwise --help` says: our commands in the order of the work, and then Django's."""

import shutil
import textwrap

from django.core.management import get_commands, load_command_class

GROUPS = {
    "Start": ("demo", "serve"),
    "Texts and tasks": (
        *("import_dataset", "import_rewrites", "import_predictions", "import_sensitivities"),
        *("create_task", "export_task"),
    ),
    "Models": ("predict", "estimate", "train", "lab"),
    "Studies": (
        *("power", "create_study", "simulate", "extend_study", "pay"),
        *("export_study", "export_strings"),
    ),
    "Results": ("analyze", "export"),
    "Running a server": ("web", "worker", "sweep", "backup", "restore"),
}
_DJANGO = {
    "migrate": "Make the database, or bring it up to date.",
    "createsuperuser": "Add an account that may do everything.",
    "changepassword": "Give an account a new password.",
}


def overview() -> str:
    apps = get_commands()
    groups = {
        title: {name: _first_sentence(load_command_class(apps[name], name).help) for name in names}
        for title, names in GROUPS.items()
    }
    width = max(shutil.get_terminal_size().columns, 60)
    parts = ["Usage: flipwise COMMAND [options]. `flipwise COMMAND --help` lists the options."]
    for title, commands in (groups | {"From Django": _DJANGO}).items():
        lines = (
            textwrap.fill(f"  {name:22}{about}", width, subsequent_indent=" " * 24)
            for name, about in commands.items()
        )
        parts.append("\n".join([title, *lines]))
    return "\n\n".join([*parts, "`flipwise help --commands` also lists Django's other commands."])


def _first_sentence(text: str) -> str:
    return text.partition(". ")[0].removesuffix(".") + "."
