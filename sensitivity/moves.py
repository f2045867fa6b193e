"""Keeps every released module importable under its old name, from the table in `moves.toml`.

Each of the three packages installs the finder when it is imported. Our own code uses today's names
only, and mypy holds it to that, since it does not see the old ones.
"""

import sys
import tomllib
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.resources import files
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

MOVES: dict[str, str] = tomllib.loads(
    files("sensitivity").joinpath("moves.toml").read_text(encoding="utf-8")
)
_LOST_A_NAME = {old.partition(":")[0] for old in MOVES if ":" in old}


def install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MOVES:
            return ModuleSpec(name, _MovedModule())
        if name in _LOST_A_NAME and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _RemainingModule(name, str(spec.origin))
            return spec
        return None


class _MovedModule(Loader):
    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name in _LOST_A_NAME:
            vars(module)["__getattr__"] = partial(_look_up, name)
        else:  # the very same module, so that a patch to either name reaches both
            sys.modules[name] = import_module(MOVES[name])


class _RemainingModule(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_look_up, module.__name__)


def _look_up(module: str, name: str) -> Any:
    """A name that the module itself does not have."""
    if moved := MOVES.get(f"{module}:{name}"):
        return resolve_name(moved)
    home = import_module(MOVES.get(module, module))
    if name == "__all__":  # for `from module import *`
        moved_names = [old.partition(":")[2] for old in MOVES if old.startswith(f"{module}:")]
        return [*(one for one in vars(home) if not one.startswith("_")), *moved_names]
    if module in MOVES and not name.startswith("__"):
        return getattr(home, name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")
