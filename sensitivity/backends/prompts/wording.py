"""The prompt that a task gets from its labels and wording, until a researcher writes another."""

import math
from collections.abc import Mapping, Sequence

from sensitivity.backends.prompts.prompt import TEXT, TEXT_PAIR
from sensitivity.engine.shapes import Scale, Shape

_MOST_STEPS = 10


def scale_points(scale: Scale) -> tuple[str, ...]:
    """Evenly spaced answers for a score: its own whole numbers if they are few, else 0 to 10."""
    low, high = scale.low, scale.high
    if not (low == math.floor(low) and high == math.floor(high) and 2 <= high - low <= _MOST_STEPS):
        low, high = 0, _MOST_STEPS
    return tuple(map(str, range(int(low), int(high) + 1)))


def default_template(
    statements: Mapping[str, str], segment_names: Sequence[str] = ("",), shape: Shape | None = None
) -> str:
    """`statements` has each label's answer, with what it says about a text, which may be empty.

    What is the same for every text comes first, so that a model need only read it once.
    """
    shape = shape or Shape()
    if shape.scale:
        first, *_, last = scale_points(shape.scale)
        low, high = (statement or answer for answer, statement in statements.items())
        rules = [f"Rate this from {first} to {last}.", f"{first}: {low}", f"{last}: {high}"]
        request = f"Reply with only a whole number from {first} to {last}."
    else:
        rules = ["Choose the answer that fits."]
        rules += [f"{answer}: {statement}" for answer, statement in statements.items() if statement]
        request = f"Reply with only one of these: {', '.join(statements)}."
    if shape.marks:
        rules.append("The question is about the words in square brackets.")
    slots = zip(segment_names, (TEXT, TEXT_PAIR), strict=False)
    texts = [f"{name or 'Text'}: {slot}" for name, slot in slots]
    return "\n\n".join(["\n".join(rules), "\n".join(texts), request])
