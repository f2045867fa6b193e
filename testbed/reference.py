"""Writes the reference pages that follow from the code: `python -m testbed.reference`."""

import argparse
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import django
from django.core.management import get_commands, load_command_class

from annotate.site.cli import SETTINGS
from annotate.site.overview import GROUPS

FOLDER = Path(__file__).parents[1] / "docs/reference"
MARK = "<!-- `make reference` writes the rest of this page. -->"


def page(name: str) -> str:
    """What a person wrote above the mark, and then what the code says."""
    written = (FOLDER / name).read_text().partition(MARK)[0]
    return "\n\n".join([written + MARK, *PAGES[name]()]) + "\n"


def _table(header: list[str], rows: list[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def _code(values: Any) -> str:
    return ", ".join(f"`{value}`" for value in values)


def _commands() -> Iterator[str]:
    for title, names in GROUPS.items():
        yield f"## {title}"
        for name in names:
            command = load_command_class(get_commands()[name], name)
            actions = command.create_parser("flipwise", name)._actions
            shown = [one for one in actions if one.help != argparse.SUPPRESS and one.dest != "help"]
            yield from (f"### {name}", command.help)
            if shown:
                yield _table(["Argument", "Meaning"], [*map(_option, shown)])


def _option(action: argparse.Action) -> list[str]:
    if not action.help:
        raise ValueError(f"{action.dest} has no help text")
    value = "" if action.nargs == 0 else str(action.metavar or action.dest).upper()
    value += "..." * (action.nargs in ("+", "*"))
    forms = [f"{flag} {value}".strip() for flag in action.option_strings] or [value]
    notes = re.split(r"; (?=default: )", action.help)
    if action.choices:
        notes.append(f"one of {_code(action.choices)}")
    if action.required and action.option_strings:
        notes.append("it is required")
    elif action.default not in (None, "", False, []) and "default" not in action.help.lower():
        notes.append(f"default: `{action.default}`")
    return [_code(forms), " ".join(f"{note[0].upper()}{note[1:]}." for note in notes)]


def _api() -> Iterator[str]:
    from drf_spectacular.generators import SchemaGenerator  # needs the apps

    schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    known = schema["components"]["schemas"]

    def resolved(node: Any) -> Any:
        (inner,) = node.get("allOf", [node])
        return known[inner["$ref"].rpartition("/")[2]] | node if "$ref" in inner else node

    def kind(node: Any) -> str:
        if "enum" in (node := resolved(node)):
            return _code(node["enum"])
        if node.get("type") == "array":
            return f"list of {kind(node['items'])}s"
        return "file" if node.get("format") == "binary" else str(node.get("type", "any"))

    def fields(node: Any, prefix: str = "") -> Iterator[list[str]]:
        for name, field in node.get("properties", {}).items():
            meaning = field["description"].partition("\n")[0]
            needed = " Required." * (name in node.get("required", ()))
            default = field.get("default")
            usual = f" Default: `{default}`." * (default not in (None, "", False))
            yield [f"`{prefix}{name}`", kind(field), meaning + needed + usual]
            yield from fields(resolved(field.get("items", {})), f"{name}[].")

    def answer(node: Any) -> str:
        names = resolved(node).get("properties", {})
        if "results" in names:
            return f"a page of rows with {answer(names['results']['items'])}"
        return _code(names)

    del schema["paths"]["/api/v1/schema/"]
    for route, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield f"### {method.upper()} {route.removeprefix('/api/v1/')}"
            if about := operation.get("description"):
                yield about
            for body in list(operation.get("requestBody", {}).get("content", {}).values())[:1]:
                yield _table(["Field", "Type", "Meaning"], [*fields(resolved(body["schema"]))])
            status, response = min(operation["responses"].items())
            found = response.get("content", {}).get("application/json", {}).get("schema", {})
            if found.get("type") == "array":
                yield f"It answers {status} with a list of rows with {answer(found['items'])}."
            else:
                yield f"It answers {status} with {answer(found) or 'a file'}."


def _columns() -> Iterator[str]:
    from analysis.exports.archive import codebook  # needs the apps

    yield "## " + codebook().partition("## ")[2].strip()


PAGES = {"commands.md": _commands, "api.md": _api, "tables.md": _columns}

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    django.setup()
    for one in PAGES:
        (FOLDER / one).write_text(page(one))
