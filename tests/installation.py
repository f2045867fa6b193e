"""Flipwise as its users run it: separate processes, a data folder, and the command line."""

import csv
import io
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

from tests import services


class Installation:
    def __init__(self, folder, **variables):
        self.folder = folder
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("DJANGO_")}
        embedded = {"DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        self.env = inherited | embedded | {"FLIPWISE_DATA_DIR": str(folder / "data")} | variables

    def command(self, *arguments):
        return [sys.executable, "-P", "-m", "annotate.site", *map(str, arguments)]

    def run(self, *arguments, fails=False):
        done = subprocess.run(
            self.command(*arguments), env=self.env, cwd=self.folder, capture_output=True
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert bool(done.returncode) == fails, done.stderr
        return done

    def table(self, name, *scope):
        return list(
            csv.DictReader(io.StringIO(self.run("export", name, *scope).stdout, newline=""))
        )

    @contextmanager
    def serving(self, command="serve", *arguments):
        """Yields what the command printed, by heading. Ends as Ctrl-C would."""
        with services.running(
            self.command(command, "--port", 0, *arguments),
            stop=signal.SIGINT,
            env=self.env,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            printed = {}
            for line in process.stdout:
                heading, value = re.split(r":\s+", line.strip(), maxsplit=1)
                printed[heading] = value
                if heading == "Data folder":
                    break
            yield printed | {"Site": printed["Admin"].removesuffix("/admin/")}
        assert process.returncode == 0
