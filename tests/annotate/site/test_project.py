import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from testbed import services
from testbed.installation import Installation
from tests.browser.admin import log_in

ROOT = Path(__file__).parents[3]


def test_no_migration_is_missing(db, flipwise):
    assert "No changes" in flipwise("makemigrations", "--check", "--dry-run").out


def test_the_command_gives_our_version_and_lists_our_commands_first(embedded):
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert embedded.run("--version").stdout == f"{ours}\n"
    listed = re.findall(r"^  (\w+) +[A-Z]", embedded.run("--help").stdout, re.MULTILINE)
    commands = {path.stem for path in ROOT.glob("[as]*/**/management/commands/[!_]*.py")}
    assert set(listed[: len(commands)]) == commands
    assert listed[len(commands)] == "migrate"


def test_a_web_process_never_loads_torch(embedded):
    program = (
        "import sys, annotate.site.wsgi, annotate.site.urls;"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], env=embedded.env) == b"set()\n"


def test_the_browser_modules_type_check_and_pass_their_tests():
    npm = services.require("npm")
    if not (ROOT / "node_modules").exists():
        pytest.skip("the JavaScript tools are not installed: run `npm ci`")
    done = subprocess.run([npm, "test"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_wheel_serves_its_own_templates_and_static_files(tmp_path, page):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    unpacked = tmp_path / "unpacked"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(unpacked)
    for pattern in ("annotate/languages/locale/*", "annotate/design/builtin_examples/*/*"):
        assert {path.relative_to(unpacked) for path in unpacked.glob(pattern)} == {
            path.relative_to(ROOT) for path in ROOT.glob(pattern)
        }
    (unpacked / "annotate/site/static/from-the-wheel.txt").write_text("yes")
    failures = []
    page.on("response", lambda response: response.status >= 400 and failures.append(response.url))
    with Installation(tmp_path, PYTHONPATH=str(unpacked)).serving("demo", "--workers", 0) as site:
        assert page.request.get(f"{site['Site']}/static/from-the-wheel.txt").text() == "yes"
        page.goto(site["Annotate"])
        log_in(page, site)
        expect(page.get_by_role("heading", name="Running now")).to_have_count(1)
    assert failures == []


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({}, "Run `flipwise migrate` first"),
        ({"DATABASE_URL": "mysql://somewhere"}, "DATABASE_URL must look like"),
        ({"FLIPWISE_URL": "example.org"}, "FLIPWISE_URL must look like"),
    ],
)
def test_a_wrong_set_up_gets_one_message(tmp_path, variables, message):
    done = Installation(tmp_path, **variables).run("export", "flips", "--study", "x", fails=True)
    assert message in done.stderr
    assert done.stdout == ""
