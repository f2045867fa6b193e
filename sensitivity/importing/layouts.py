"""Where each annotation tool's export has its texts and its answers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sensitivity.importing.paths import as_list, follow

Exported = Mapping[str, Any]
"""A row, by column."""


class Vote(NamedTuple):
    """One person's answer to one question about a text."""

    question: str
    labels: list[Any]
    """Empty if they skipped it, or their answer was withdrawn."""
    weight: int = 1
    """-1 if they said that the label does not apply."""


class Unreadable(Exception):
    """A row whose answers are not as its tool's are."""


@dataclass(frozen=True)
class Layout:
    tool: str
    columns: set[str]
    """A file that has all of these comes from this tool."""
    votes: Callable[[Exported], Iterator[Vote]]
    texts: str = ""
    """What the columns or paths of the researcher's own data begin with."""
    same_text: str = ""
    """The column that the rows about one text have in common, if each answer has its own row."""


def _label_studio(task: Exported) -> Iterator[Vote]:
    for annotation in as_list(task["annotations"]):
        for result in as_list(follow(annotation, ["result"])):
            if choices := as_list(follow(result, ["value", "choices"])):
                skipped = annotation.get("was_cancelled")
                yield Vote(str(result.get("from_name", "label")), [] if skipped else choices)


def _label_studio_table(row: Exported) -> Iterator[Vote]:
    """Nothing tells an answer's column from one of data, so each could be the question."""
    own = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
    for name in (name for name in row if name not in own | {"agreement", "history"}):
        yield Vote(name, as_list(follow(row[name], ["choices"]) or row[name]))


def _doccano(row: Exported) -> Iterator[Vote]:
    label = row["label"]
    joined = isinstance(label, str) and all(label.split("#"))  # as in its CSV
    yield Vote("label", label.split("#") if joined else as_list(label))


def _prodigy(task: Exported) -> Iterator[Vote]:
    """To reject a label is to say that it is wrong, which names no other."""
    answer = task["answer"]
    if answer not in ("accept", "reject", "ignore"):
        raise Unreadable("Its answer is none of: accept, reject, ignore.")
    if task.get("accept") is not None:
        names = {
            str(follow(one, ["id"])): follow(one, ["text"]) for one in as_list(task.get("options"))
        }
        chosen = [
            names.get(str(one), one) if type(one) is int else one for one in as_list(task["accept"])
        ]
        yield Vote("accept", chosen if answer == "accept" else [])
    elif labels := as_list(task.get("label")):
        yield Vote("label", [] if answer == "ignore" else labels, -1 if answer == "reject" else 1)


def _spacy(doc: Exported) -> Iterator[Vote]:
    cats = doc["cats"] or {}
    if not isinstance(cats, dict):
        yield Vote("cats", as_list(cats))
    elif any(value not in (0, 1, None) for value in cats.values()):
        raise Unreadable("Its cats are a model's scores, and not labels, which are 0 or 1.")
    else:
        yield Vote("cats", [label for label, value in cats.items() if value])


def _argilla(record: Exported) -> Iterator[Vote]:
    """This form does not tell a draft from an answer, so only completed records are labelled."""
    done = record.get("status") in ("completed", None)
    for name, responses in dict(record["responses"] or {}).items():
        for response in as_list(responses):
            yield Vote(f"responses.{name}", as_list(follow(response, ["value"])) if done else [])


def _argilla_table(record: Exported) -> Iterator[Vote]:
    for name in (name for name in record if name.endswith(".responses") and record[name]):
        if not isinstance(record[name], list):
            raise Unreadable("CSV loses Argilla's lists. Export the records as JSON or Parquet.")
        for value, status in zip(record[name], record[f"{name}.status"], strict=True):
            yield Vote(name, as_list(value) if status == "submitted" else [])


def _mturk(row: Exported) -> Iterator[Vote]:
    """It writes {} for a field that was left empty. A requester fills in Reject to upload it."""
    rejected = row["AssignmentStatus"] == "Rejected" or row.get("Reject")
    for name in (name for name in row if name.startswith("Answer.")):
        yield Vote(name, [] if rejected or row[name] == "{}" else as_list(row[name]))


LAYOUTS = {
    "label-studio": Layout("Label Studio", {"data", "annotations"}, _label_studio, "data."),
    "label-studio-table": Layout(
        "Label Studio", {"annotation_id", "annotator", "lead_time"}, _label_studio_table, "", "id"
    ),
    "doccano": Layout("doccano", {"label", "Comments"}, _doccano, "", "id"),
    "prodigy": Layout("Prodigy", {"answer", "_input_hash"}, _prodigy, "", "_input_hash"),
    "spacy": Layout("spaCy", {"text", "cats"}, _spacy),
    "argilla": Layout("Argilla", {"fields", "responses"}, _argilla, "fields."),
    "argilla-table": Layout("Argilla", {"_server_id", "status"}, _argilla_table),
    "mturk": Layout("MTurk", {"HITId", "AssignmentStatus"}, _mturk, "Input.", "HITId"),
}
NO_LAYOUT = "none"
