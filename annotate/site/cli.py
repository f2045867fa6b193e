"""The `flipwise` entry point."""

import io
import os
import sys
from importlib import import_module
from importlib.metadata import version

from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility
from django.db import OperationalError

from annotate.site.overview import overview

SETTINGS = "annotate.site.settings"


class _Commands(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        return super().main_help_text(commands_only) if commands_only else overview()


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):
        print(version("flipwise"))
        return
    if sys.platform == "win32":
        sys.exit("Flipwise runs on Linux and macOS. On Windows, install it inside WSL 2.")
    # Not setdefault: a variable left over from another Django project must not redirect us.
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # exports are exact in any locale
    try:
        # Left to Django, an error in the settings would be reported as an unknown command.
        import_module(SETTINGS)
        _Commands(["flipwise", *sys.argv[1:]]).execute()
    except ImproperlyConfigured as error:
        sys.exit(f"Flipwise is not set up correctly: {error}")
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {str(error).strip()}")
    except BrokenPipeError:  # as in `flipwise export ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
