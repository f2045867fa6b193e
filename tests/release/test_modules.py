"""Every module of a release imports under its old name, with its names and their parameters."""

import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

from sensitivity.moves import MOVES

LISTS = sorted((Path(__file__).parents[1] / "data/releases").glob("*/names.txt"))


def problems_with(module, entry):
    path, _, parameters = entry.partition("(")
    *owners, name = path.split(".")
    owner = resolve_name(f"{module}:{'.'.join(owners)}")
    if not (name in dir(owner) or hasattr(owner, name)):
        declared = (vars(one).get("__annotations__", {}) for one in getattr(owner, "__mro__", ()))
        return [] if any(name in fields for fields in declared) else [f"{module}:{path} is gone"]
    if not parameters:
        return []
    released = inspect.signature(eval(f"lambda {parameters.removesuffix(')')}: None"))
    today = inspect.signature(getattr(owner, name))
    unbound = inspect.isclass(owner) and inspect.isfunction(getattr(owner, name))
    try:
        for arguments, keywords in calls(released):
            bound = today.bind(*["self"] * unbound, *arguments, **keywords)
            named = {k: v for k, v in list(bound.arguments.items())[unbound:] if isinstance(v, str)}
            if any(key != value for key, value in named.items()):
                raise TypeError("the parameters have another order")
    except TypeError as error:
        return [f"{module}:{entry} is now {today}: {error}"]
    return []


def calls(signature):
    """The fullest call by position, the fullest by keyword, and the shortest."""
    given = signature.parameters.values()
    named = [one for one in given if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
    by_position = [one.name for one in named if one.kind != one.KEYWORD_ONLY]
    yield by_position, {one.name: one.name for one in named if one.name not in by_position}
    yield [], {one.name: one.name for one in named}
    yield [], {one.name: one.name for one in named if one.default is one.empty}


@pytest.mark.parametrize("listing", LISTS, ids=lambda path: path.parent.name)
def test_each_released_name_can_be_imported_and_called_as_before(listing):
    problems = []
    for module, *entries in (line.split("\t") for line in listing.read_text().splitlines()):
        import_module(module)
        problems += [problem for entry in entries for problem in problems_with(module, entry)]
    assert problems == []


@pytest.mark.parametrize(
    "entry", ["gone", "take(other)", "take(jobs, more)", "fail(error, jobs)", "fail(jobs)"]
)
def test_the_check_notices_a_break(entry):
    assert problems_with("sensitivity.claims", entry)


def test_each_move_leads_to_todays_code_and_hides_no_file():
    for old, new in MOVES.items():
        assert resolve_name(new) is not None
        assert new not in MOVES, f"{old} must lead straight to where it is today"
        stem = Path(__file__).parents[2] / old.replace(".", "/")
        assert not stem.with_suffix(".py").exists()
        assert not (stem / "__init__.py").exists()


def test_each_form_of_import_works_in_a_program_without_django():
    program = """
import sys
import sensitivity.accuracy
from sensitivity import held_out
from sensitivity.backends.function import FunctionTask
from sensitivity.boolean.tables import *
from sensitivity.engine.search import Scorer, Task
from sensitivity.backends.task_models import seen_texts
assert held_out is seen_texts and Task is Scorer and Table is TruthTable
assert sensitivity.accuracy.Accuracy.of([(1, 1)]).share == 1
print({"django", "torch"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"set()\n"


def test_a_name_that_no_release_had_is_still_an_error():
    for module in ("sensitivity.trainers", "sensitivity.engine.search", "sensitivity.claims"):
        with pytest.raises(AttributeError, match="nothing"):
            _ = import_module(module).nothing
    with pytest.raises(ModuleNotFoundError):
        import_module("sensitivity.nothing")
