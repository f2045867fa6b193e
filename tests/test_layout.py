import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imported_packages(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]
            elif isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)


@pytest.mark.parametrize("folder", ["tests", "benchmarks", "testbed"])
def test_tests_and_benchmarks_share_only_the_test_bed(folder):
    assert set(imported_packages(folder)) & {"tests", "benchmarks", "testbed"} == {
        folder,
        "testbed",
    }


@pytest.mark.parametrize("app", ["sensitivity", "annotate", "analysis"])
def test_each_folder_of_tests_mirrors_one_of_the_source(app):
    folders = {
        path.parent.relative_to(ROOT / "tests") for path in ROOT.glob(f"tests/{app}/**/*.py")
    }
    assert folders
    assert [folder for folder in folders if not (ROOT / folder).is_dir()] == []
