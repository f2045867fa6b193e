"""A study as one TOML file. docs/studies.md describes the format."""

from collections.abc import Collection

import tomli_w
from django.db import models, transaction

from annotate.design.studies import create_study, describe_design, label_named
from annotate.models import Exit, Item, Question, Study, StudyLabel
from annotate.models.items import EXAMPLES
from sensitivity.access import Someone, by_name, run_by_id
from sensitivity.errors import FlipwiseError
from sensitivity.files.toml_files import Document, checked
from sensitivity.models import Dataset
from sensitivity.validation import validate

MAX_STUDY_BYTES = 2**20
_SETTINGS = (
    *("name", "kind", "source", "limit", "sampling", "per_block", "seed", "lease_minutes"),
    *Study.LOCKABLE,
)
_REFERENCES = {"dataset": str, "run": int, "validates": str}
_SECTIONS = ("labels", "exits", "questions", "examples")
_LABEL = ("target", "statement", "request")
_EXIT = ("code", "url")
_QUESTION = ("name", "prompt", "required")
_EXAMPLE = ("role", "text", "text_pair", "prompt", "explanation", "expected", "steps")


@transaction.atomic
def create_from(document: Document, state: str, user: Someone = None) -> tuple[Study, list[str]]:
    """Create the study that a parsed file describes. Returns it with remarks on the design."""
    sections = dict(zip(_SECTIONS, (dict, dict, list, list), strict=True))
    fields = checked(document, "the study", Study, _SETTINGS, _REFERENCES | sections)
    labels, exits, questions, examples = (fields.pop(name, None) for name in _SECTIONS)
    if "validates" in fields:
        source = fields["validates"] = by_name(Study, fields["validates"], user)
        inherited = {"dataset": source.dataset.name, "recruiter": source.recruiter}
        fields = {"source": "rewrites", "id_parameter": source.id_parameter, **inherited, **fields}
    if fields.get("source", Study.Source.SENTENCES) != Study.Source.SENTENCES:
        fields.setdefault("kind", Study.Kind.LABEL)
    for needed in ("name", "dataset"):
        if needed not in fields:
            raise FlipwiseError(f"The study needs a {needed}.")
    fields["dataset"] = by_name(Dataset, fields["dataset"], user)
    if "run" in fields:
        fields["run"] = run_by_id(fields["run"], user)
    if examples is not None:
        examples = [
            checked(example, f"example {number}", Item, _EXAMPLE, {"label": str})
            for number, example in enumerate(examples, 1)
        ]
    study = Study(state=state, owner_id=user.pk if user else None, **fields)
    remarks = create_study(study, examples)

    for name, wording in (labels or {}).items():
        _reword(study, name, checked(wording, f"labels.{name}", StudyLabel, _LABEL))
    for reason, given in checked(
        exits or {}, "exits", Exit, (), dict.fromkeys(Exit.Reason, dict)
    ).items():
        _save(study.exits.get(reason=reason), checked(given, f"exits.{reason}", Exit, _EXIT))
    for number, given in enumerate(questions or [], 1):
        question = checked(given, f"question {number}", Question, _QUESTION, {"choices": list})
        question["choices"] = "\n".join(map(str, question.get("choices", [])))
        _save(Question(study=study), question)
    return study, remarks


def _reword(study: Study, name: str, wording: Document) -> None:
    if target := wording.get("target"):
        if label_named(study, target).name == name:
            raise FlipwiseError(f"The target of “{name}” must be another label.")
        wording.setdefault("request", study.dataset.task.labels.get(name=target).request)
    _save(label_named(study, name), wording)


def _save(instance: models.Model, fields: Document) -> None:
    vars(instance).update(fields)
    validate(instance)
    instance.save()


def as_document(study: Study) -> Document:
    document = {name: value for name in _SETTINGS if (value := getattr(study, name)) is not None}
    document["dataset"] = study.dataset.name
    if study.run_id:
        document["run"] = study.run_id
    if study.validates:
        document["validates"] = study.validates.name
    examples = study.items.filter(sentence=None, role__in=EXAMPLES)
    return document | {
        "labels": {one.name: _values(one, _LABEL) for one in study.labels.all()},
        "exits": {one.reason: _values(one, _EXIT) for one in study.exits.all()},
        "questions": [
            _values(one, _QUESTION) | {"choices": one.options} for one in study.questions.all()
        ],
        "examples": [
            {name: value for name, value in _values(one, _EXAMPLE).items() if value}
            | ({"label": one.label.name} if one.label else {})
            for one in examples
        ],
    }


def _values(instance: models.Model, names: Collection[str]) -> Document:
    return {name: getattr(instance, name) for name in names}


def as_toml(study: Study) -> str:
    body = tomli_w.dumps(as_document(study), multiline_strings=True)
    return f"# {' '.join(describe_design(study).split())}\n{body}"


def clone(study: Study, user: Someone = None) -> Study:
    """A draft with the same wording and rules. Its codes are new, as its recruitment will be."""
    document = as_document(study)
    document["prolific_study_id"] = ""
    for given in document["exits"].values():
        if given["code"]:
            del given["code"]
    number = 2
    while Study.objects.filter(name=(name := f"{study.name[:90]}-{number}")).exists():
        number += 1
    return create_from(document | {"name": name}, Study.State.DRAFT, user)[0]
