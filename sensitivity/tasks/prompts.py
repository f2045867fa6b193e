"""A stored task's prompt, and its examples as a form shows them."""

from collections.abc import Mapping, Sequence

from sensitivity.backends.prompts.prompt import Prompt
from sensitivity.engine.errors import ModelError
from sensitivity.engine.text import MARK
from sensitivity.models import Label, Task
from sensitivity.task_files.definition import Examples
from sensitivity.task_files.questions import question_of


def prompt_of(
    task: Task,
    template: str = "",
    examples: Examples | None = None,
    labels: Sequence[Label] | None = None,
) -> Prompt:
    """`question_of` a stored task. `labels` are for an unsaved one."""
    return question_of(
        task.definition(task.labels.all() if labels is None else labels), template, examples
    )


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


def examples_from_lines(lines: str, task: Task, stored: Examples = ()) -> list[dict[str, str]]:
    """From `label: text` on each line, or `label: text | second text` for pairs.

    A line cannot show every text exactly, so one that was left alone stays the `stored` example.
    """
    examples, untouched = [], {examples_as_lines([one]).strip(): dict(one) for one in stored}
    for number, line in enumerate(lines.splitlines(), 1):
        if not line.strip():
            continue
        if line.strip() in untouched:
            examples.append(untouched[line.strip()])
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
