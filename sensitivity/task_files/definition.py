"""What a task is, and the rules that every task obeys."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sensitivity.engine.label_names import label_key
from sensitivity.engine.shapes import Scale, Shape
from sensitivity.estimator import DEFAULT_SAMPLER

KINDS = CLASSES, SCORE, CONTINUATION = ("classes", "score", "continuation")
Examples = Sequence[Mapping[str, str]]
"""Each has a `text`, perhaps a `text_pair`, and a `label`, which for a score is a number."""


@dataclass(frozen=True)
class LabelDefinition:
    name: str = ""
    aliases: str = ""
    statement: str = ""
    request: str = ""
    answer: str = ""

    @property
    def said_as(self) -> str:
        return self.answer.strip() or self.name

    @property
    def spellings(self) -> list[str]:
        return [alias.strip() for alias in self.aliases.split(",") if alias.strip()]


@dataclass(frozen=True)
class Definition:
    """The keys of a task file. `sensitivity.models.Task` explains each."""

    name: str = ""
    kind: str = CLASSES
    first_segment: str = ""
    second_segment: str = ""
    lowest_score: float | None = None
    highest_score: float | None = None
    marks: int = 0
    treebank_layer: str = ""
    hard_labels: bool = False
    editable: str = "all"
    open_request: str = ""
    task_model: str = ""
    label_map: Mapping[str, str] = field(default_factory=dict)
    sampler: str = DEFAULT_SAMPLER
    sampler_prefix: str = ""
    window: int = 0
    prompt: str = ""
    examples: Examples = field(default_factory=list)
    labels: Sequence[LabelDefinition] = field(default_factory=list)

    @property
    def shape(self) -> Shape:
        low, high = self.lowest_score, self.highest_score
        return Shape(
            scale=None if low is None or high is None else Scale(low, high),
            continuations=self.kind == CONTINUATION,
            marks=self.marks,
            layer=self.treebank_layer,
            hard_labels=self.hard_labels,
        )

    @property
    def is_pair(self) -> bool:
        return bool(self.second_segment)

    @property
    def segment_names(self) -> list[str]:
        return [self.first_segment, self.second_segment] if self.is_pair else [""]

    def problems(self) -> list[str]:
        """The settings that contradict each other."""
        ends = [end for end in (self.lowest_score, self.highest_score) if end is not None]
        has_scale = len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf
        scored, continued = self.kind == SCORE, self.kind == CONTINUATION
        problems = {
            "A score needs a lowest score, and a highest one above it.": scored and not has_scale,
            "Only a score has a lowest and a highest score.": ends and not scored,
            "A continuation follows one text without marks.": continued
            and (self.is_pair or self.marks),
            "A treebank layer gives one marked word of one text a label.": self.treebank_layer
            and (self.marks != 1 or self.is_pair or self.kind != CLASSES),
            "A window needs marked words.": self.window and not self.marks,
        }
        return [problem for problem, applies in problems.items() if applies]

    def label_problem(self, names: Sequence[str]) -> str | None:
        if len(names) < 2:
            return "A task needs at least two labels."
        if self.kind == SCORE and len(names) != 2:
            return "A score has two labels: for its lower half, then its upper."
        if len(set(map(label_key, names))) < len(names):
            return "Two labels differ only in case or spacing, or not at all."
        return None

    def label_map_for(self, model: object) -> dict[str, str]:
        """The task's map describes its default model. On another model it could swap labels."""
        return dict(self.label_map) if model == self.task_model else {}
