"""Dotted paths, such as data.text, which make a column of what lies inside another."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from sensitivity.importing.json_files import as_cell
from sensitivity.importing.results import Row, Table

_SAMPLE_ROWS = 100
_MOST_OFFERED = 200


def with_paths(table: Table, paths: Iterable[object]) -> Table:
    """Add a column for each path that leads to something in some row."""
    for path in paths:
        if not isinstance(path, str) or path in table.columns:
            continue
        starts = [name for name in table.columns if path.startswith(f"{name}.")]
        if start := max(starts, key=len, default=None):
            steps, index = path.removeprefix(f"{start}.").split("."), table.columns.index(start)
            found = [
                follow((row.values or {}).get(start, row.cells[index]), steps) for row in table.rows
            ]
            if any(value not in (None, []) for value in found):
                table = with_column(table, path, found)
    return table


def with_column(table: Table, name: str, values: Iterable[Any]) -> Table:
    """Add a last column, or fill the one that has this name anew."""
    index = table.columns.index(name) if name in table.columns else len(table.columns)

    def filled(row: Row, value: Any) -> Row:
        cell, plain = as_cell(value)
        typed = {key: one for key, one in (row.values or {}).items() if key != name}
        typed |= {} if isinstance(plain, str) else {name: plain}
        cells = (*row.cells[:index], cell, *row.cells[index + 1 :])
        return row._replace(cells=cells, values=typed or None)

    columns = (*table.columns[:index], name, *table.columns[index + 1 :])
    return replace(table, columns=columns, rows=list(map(filled, table.rows, values)))


def follow(value: Any, steps: Iterable[str]) -> Any:
    """A number picks from a list, counting from 0. A name is looked up in each of its items."""
    for step in steps:
        if isinstance(value, str) and value.startswith(("{", "[")):  # JSON in a table's cell
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if isinstance(value, dict):
            value = value.get(step)
        elif not isinstance(value, list):
            return None
        elif step.isdecimal():
            value = dict(zip(map(str, range(len(value))), value, strict=True)).get(step)
        else:
            found = (item.get(step) for item in value if isinstance(item, dict))
            value = [one for item in found for one in as_list(item)]
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def paths_of(table: Table) -> tuple[str, ...]:
    """Those of the first rows, for a page to offer."""
    found = (path for row in table.rows[:_SAMPLE_ROWS] for path in _leaves(row.values or {}, ""))
    new = dict.fromkeys(path for path in found if path not in table.columns)
    return tuple(islice(new, _MOST_OFFERED))


def _leaves(value: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for key, item in value.items():
        inner = [one for one in as_list(item) if isinstance(one, dict)]
        yield from _leaves(inner[0], f"{prefix}{key}.") if inner else [prefix + key]
