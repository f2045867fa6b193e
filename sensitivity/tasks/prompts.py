"""A task's prompt: the researcher's own, or else one from its labels and wording."""

from collections.abc import Mapping, Sequence

from sensitivity.backends.prompts.prompt import Example, Prompt
from sensitivity.backends.prompts.wording import default_template, scale_points
from sensitivity.engine.errors import ModelError
from sensitivity.engine.label_names import label_key
from sensitivity.engine.text import MARK, Text
from sensitivity.models import Label, Task

MAX_EXAMPLES = 50
Examples = Sequence[Mapping[str, str]]
"""Each has a `text`, perhaps a `text_pair`, and a `label`, which for a score is a number."""


def prompt_of(
    task: Task,
    template: str = "",
    examples: Examples | None = None,
    labels: Sequence[Label] | None = None,
) -> Prompt:
    """`template` and `examples` stand in for the task's own. `labels` are for an unsaved task."""
    labels = list(task.labels.all()) if labels is None else labels
    examples = task.examples if examples is None else examples
    if len(examples) > MAX_EXAMPLES:
        raise ModelError(f"A prompt can have at most {MAX_EXAMPLES} examples.")
    if scale := task.shape.scale:
        answers = scale_points(scale)
        spelt = {answer: answer for answer in answers}
    else:
        answers = tuple(label.said_as for label in labels)
        spelt = {label.name: label.said_as for label in labels}
    template = "\n".join((template or task.prompt).strip().splitlines()) or default_template(
        {label.said_as: label.statement for label in labels}, task.segment_names, task.shape
    )
    prompt = Prompt(template, answers, tuple(_example(task, one, spelt) for one in examples))
    prompt.require_fit(pair=task.is_pair)
    return prompt


def _example(task: Task, given: Mapping[str, str], answers: Mapping[str, str]) -> Example:
    strings = (given.get("text", ""), *filter(None, [given.get("text_pair")]))
    known = {label_key(name): answer for name, answer in answers.items()}
    label = given.get("label", "")
    if label_key(label) not in known:
        raise ModelError(f"An example has the label “{label}”. Choose from: {', '.join(answers)}.")
    if not strings[0].strip():
        raise ModelError("An example needs a text.")
    if task.marks:
        strings = Text.parse_typed(*strings).written()
    return Example(strings, known[label_key(label)])


def examples_of(task: Task, prompt: Prompt) -> list[dict[str, str]]:
    """A prompt's examples, in the form in which a task keeps them."""
    names = {} if task.shape.scale else {one.said_as: one.name for one in task.labels.all()}
    return [
        {"label": names.get(answer, answer)}
        | {
            key: MARK.sub(r"[[\1]]", string) if task.marks else string
            for key, string in zip(("text", "text_pair"), strings, strict=False)
        }
        for strings, answer in prompt.examples
    ]


def examples_from_lines(lines: str, task: Task) -> list[dict[str, str]]:
    """From `label: text` on each line, or `label: text | second text` for pairs."""
    examples = []
    for number, line in enumerate(lines.splitlines(), 1):
        if not line.strip():
            continue
        label, colon, rest = line.partition(": ")
        texts = rest.split(" | ") if task.is_pair else [rest]
        if not colon or len(texts) != len(task.segment_names):
            form = "label: first text | second text" if task.is_pair else "label: text"
            raise ModelError(f"Write each example as “{form}”. Line {number} is not.")
        fields = zip(("label", "text", "text_pair"), (label, *texts), strict=False)
        examples.append({name: value.strip() for name, value in fields})
    return examples


def examples_as_lines(examples: Examples) -> str:
    def line(one: Mapping[str, str]) -> str:
        texts = " | ".join(filter(None, (one.get("text"), one.get("text_pair"))))
        return " ".join(f"{one.get('label')}: {texts}".splitlines())

    return "\n".join(map(line, examples))
