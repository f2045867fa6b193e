"""From the values in a file's label column to a task's labels, never by a risky guess."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress

from sensitivity.engine.label_names import is_number, label_key, label_names
from sensitivity.importing.results import ReadError, listing, quote


def map_labels(
    first_lines: Mapping[str, int],
    labels: Mapping[str, Sequence[str]],
    label_map: Mapping[str, str],
) -> dict[str, str]:
    """The label for each value that has one, or "" where the map says that it means no label.

    `first_lines` has the file's values, each with the line on which it first stands.
    """
    names = {label_key(name): name for name in labels}
    known = label_names(labels)
    explicit = _explicit(label_map, names)
    chosen = {value: labels_in(value) for value in first_lines}
    keys = {value: label_key(found[0]) for value, found in chosen.items() if len(found) == 1}
    numbers = [value for value, key in keys.items() if is_number(key)]
    ask = f"Give a label map that says which value is which of: {listing(labels)}."
    if "-1" in keys.values():
        ask += " Hugging Face writes -1 for no label, which in a map is -1= and nothing after it."
    if any(is_number(key) and (key, name) != ("-1", "") for key, name in explicit.items()):
        # Once the map names a number, the task's own numeric aliases no longer apply.
        known = {key: name for key, name in known.items() if not is_number(key)}
    elif strange := [value for value in numbers if keys[value] not in known | explicit]:
        raise ReadError(
            f"The file's labels include the numbers {listing(sorted(numbers))}, and the task has "
            f"no meaning for {strange[0]} (line {first_lines[strange[0]]}). {ask}"
        )
    known |= explicit
    mapping = {value: known[key] for value, key in keys.items() if key in known}
    # R writes NA for a missing value.
    missing = {value: "" for value, found in chosen.items() if found in ([], ["NA"])}
    if keys.keys() - missing.keys() and not mapping:
        values = listing([quote(value) for value in first_lines])
        if any("{" in value for value in first_lines):
            ask = "If the label lies inside, give its path as the column, as in answer.0.label."
        raise ReadError(f"None of the file's labels ({values}) is one of the task's. {ask}")
    return missing | mapping


def labels_in(value: str) -> list[str]:
    """A cell's distinct labels. Tools that allow several write them as a list."""
    if value.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(dict.fromkeys(str(label).strip() for label in json.loads(value)))
    return [value]


def why_unknown(value: str, labels: Mapping[str, Sequence[str]]) -> str:
    if len(names := labels_in(value)) > 1:
        return several_labels(names)
    return (
        f"The label {quote(value)} is none of: {listing(labels)}. Correct it, or add it to the "
        f"label map, where {quote(f'{value}=')} would mean no label."
    )


def several_labels(names: Sequence[str]) -> str:
    return f"A text can have one label, and this has several: {listing([*map(quote, names)])}."


def label_called(value: str, labels: Mapping[str, Sequence[str]]) -> str:
    for name, aliases in labels.items():
        if label_key(value) in map(label_key, (name, *aliases)):
            return name
    raise ReadError(f"The label {quote(value)} is none of: {listing(labels)}.")


def _explicit(label_map: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
    explicit: dict[str, str] = {}
    for value, target in label_map.items():
        name = names.get(label_key(target)) if target.strip() else ""
        if name is None:
            raise ReadError(
                f"The label map names {quote(target)}, "
                f"but the task's labels are: {listing(names.values())}."
            )
        if explicit.setdefault(label_key(value), name) != name:
            raise ReadError(f"The label map gives {quote(value)} two different labels.")
    return explicit
