"""Many commands in one process, since starting a process costs more than most commands do."""

import io
import json

from django.core.management import call_command


def outputs(lines):
    """What each command line writes to standard output."""
    found = {}
    for line in lines:
        call_command(*line.split(), stdout=(out := io.StringIO()), stderr=io.StringIO())
        found[line] = out.getvalue()
    return found


def evaluate(installation, path, call):
    """The result of a call to a function of the file at `path`, in the installation's shell."""
    code = f"import json, runpy; print(json.dumps(eval({call!r}, runpy.run_path({path!r}))))"
    return json.loads(installation.run("shell", "--no-imports", "--command", code).stdout)


def outputs_of(installation, lines):
    return evaluate(installation, __file__, f"outputs({list(lines)!r})")
