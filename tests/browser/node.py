"""Running the pages' own modules in Node."""

import json
import subprocess
from pathlib import Path

import pytest

from testbed import services

ROOT = Path(__file__).parents[2]


def run_script(name, given):
    """The script reads JSON and writes JSON."""
    if not (ROOT / "node_modules").exists():
        pytest.skip("the JavaScript tools are not installed: run `npm ci`")
    command = [services.require("node"), ROOT / "tests/js" / name]
    done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True)
    if done.returncode:
        pytest.fail(done.stderr)
    return json.loads(done.stdout)
