"""Every table in one zip file, with a codebook and the settings that produced them."""

import io
import json
import tomllib
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from analysis.exports import TABLES, Scope
from analysis.reporting.sections.methods import refit_script
from annotate.design import examples
from annotate.design.files import as_document
from annotate.design.study_runs import run_among
from annotate.models import Study, Version
from sensitivity.access import visible
from sensitivity.files.csv_files import csv_lines
from sensitivity.models import Dataset, Run

_RUN = ("preset", "sampler", "sampler_revision", "task_model", "task_model_revision", "precision")


def run_settings(run: Run) -> dict[str, Any]:
    chosen = run.settings if run.imported else asdict(run.full_settings)
    prompts = {f"{role}_prompt": prompt for role, prompt in run.prompts.items()}
    named = (*_RUN, "scout", "scout_revision") if run.scout else _RUN
    sentences = {"sentences": "; then ".join(run.selections)} if run.selections else {}
    return {**chosen, **{name: getattr(run, name) for name in named}, **prompts, **sentences}


def codebook() -> str:
    book = tomllib.loads(files(__package__).joinpath("codebook.toml").read_text(encoding="utf-8"))
    lines = ["# Codebook", "", "Flags are 0 or 1. An empty cell is a missing value."]
    for name, table in TABLES.items():
        meanings = book["columns"] | book.get(name, {})
        lines += ["", f"## {name}.csv", "", f"One row per {book['tables'][name]}.", ""]
        lines += ["| Column | Meaning |", "|---|---|"]
        lines += [f"| `{column}` | {meanings[column]} |" for column in table.columns]
    return "\n".join(lines) + "\n"


def _terms(version: Version) -> dict[str, Any]:
    shown = version.study.items.filter(pk__in=version.examples)
    return version.content | {"examples": list(shown.values(*examples.CONTENT, "label__name"))}


def _described(dataset: Dataset) -> dict[str, Any]:
    return {
        "dataset": {name: getattr(dataset, name) for name in ("name", "description", "language")},
        "task": {"name": dataset.task.name, "labels": list(map(str, dataset.task.labels.all()))},
    }


def _settings(scope: Scope) -> str:
    studies = []
    for study in scope.studies:
        document = as_document(study)
        del document["exits"]  # completion codes are worth money, and archives get published
        document["consents"] = dict(study.consents.values_list("version", "text"))
        document["run"] = (run := run_among(study, scope.runs)) and run.pk
        document["versions"] = {one.number: _terms(one) for one in study.versions.all()}
        studies.append(document)
    settings = {
        "flipwise": version("flipwise"),
        **_described(scope.dataset),
        "other_datasets": list(map(_described, scope.datasets[1:])),
        "runs": {
            run.pk: run_settings(run)
            | {"label_map": run.label_map, "replies": run.replies, "corpus": run.corpus_ids()}
            for run in Run.objects.filter(dataset__in=scope.datasets)
        },
        "studies": studies,
    }
    return json.dumps(settings, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)


def _with_validations(scope: Scope) -> Scope:
    """Their judgements are what a study's verdicts and confirmed flips rest on."""
    judging = visible(scope.user, Study).filter(validates__in=scope.studies).order_by("pk")
    return replace(scope, others=(*scope.others, *(s for s in judging if s not in scope.studies)))


class _Pipe(io.RawIOBase):
    """Holds what the zip writer has produced since it was last drained."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.chunks.append(bytes(data))
        return len(data)

    def drain(self) -> list[bytes]:
        chunks, self.chunks = self.chunks, []
        return chunks


def archive(scope: Scope, *, excel: bool = False) -> Iterator[bytes]:
    scope = _with_validations(scope)
    members: dict[str, Iterable[str]] = {
        "codebook.md": [codebook()],
        "settings.json": [_settings(scope)],
        "refit.R": [refit_script()],
    }
    for name, table in TABLES.items():
        members[f"{name}.csv"] = csv_lines(table.columns, table.rows(scope), excel=excel)
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, lines in members.items():
            with zipped.open(name, "w", force_zip64=True) as member:
                for line in lines:
                    member.write(line.encode())
                    yield from pipe.drain()
    yield from pipe.drain()
