"""List the public names of a release, with their parameters, for `test_modules.py`.

python tests/release/public_names.py CHECKOUT > tests/data/releases/VERSION/names.txt
"""

import ast
import sys
from pathlib import Path

# The members of these packages' classes are settings for Django, and no program calls them.
DECLARATIVE = {"admin", "api", "management"}


def parameters(arguments, skip=0):
    """As Python writes them, without annotations, and with `...` for each default."""
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    arguments.args = arguments.args[skip:]
    arguments.defaults = [ast.Constant(...) for _ in arguments.defaults]
    arguments.kw_defaults = [one and ast.Constant(...) for one in arguments.kw_defaults]
    return f"({ast.unparse(arguments)})"


def names_in(body, members=False, within_class=False):
    for node in body:
        match node:
            case ast.FunctionDef(name=name, decorator_list=[]):
                yield name + parameters(node.args, skip=within_class)
            case ast.FunctionDef(name=name):
                wrappers = set(map(ast.unparse, node.decorator_list))
                plain = wrappers <= {"transaction.atomic", "contextmanager"}
                yield name + parameters(node.args, skip=within_class) * plain
            case ast.ClassDef(name=name) if name != "Meta":
                yield name
                inner = names_in(node.body, members, within_class=True) if members else ()
                yield from (f"{name}.{one}" for one in inner if not one.startswith("_"))
            case ast.Assign(targets=[ast.Name("__all__")]):
                yield from ast.literal_eval(node.value)
            case ast.Assign() if not ast.unparse(node.value).startswith(("TypeVar", "logging.")):
                targets = (one for target in node.targets for one in ast.walk(target))
                yield from (one.id for one in targets if isinstance(one, ast.Name))
            case ast.AnnAssign(target=ast.Name(name)):
                yield name


def main(checkout):
    for package in ("analysis", "annotate", "sensitivity"):
        for path in sorted(Path(checkout, package).rglob("*.py")):
            parts = path.relative_to(checkout).with_suffix("").parts
            if "migrations" not in parts and "__main__" not in parts:
                found = names_in(ast.parse(path.read_text()).body, DECLARATIVE.isdisjoint(parts))
                public = dict.fromkeys(name for name in found if not name.startswith("_"))
                print(".".join(parts).removesuffix(".__init__"), *public, sep="\t")


if __name__ == "__main__":
    main(sys.argv[1])
