"""The `flipwise` entry point."""

import io
import os
import sys
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

SETTINGS = "annotate.site.settings"


def main() -> None:
    # Not setdefault: a variable left over from another Django project must not redirect us.
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # exports are exact in any locale
    try:
        # Left to Django, an error in the settings would be reported as an unknown command.
        import_module(SETTINGS)
        execute_from_command_line(["flipwise", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(f"Flipwise is not set up correctly: {error}")
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {str(error).strip()}")
    except BrokenPipeError:  # as in `flipwise export ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
