import math

import pytest

from sensitivity.backends.task_models.function import FunctionTask
from sensitivity.engine.errors import ModelError


def test_a_function_gets_strings_or_pairs_and_its_probabilities_become_f():
    table = {"one": [0.25, 0.75], ("a", "pair"): [1, 0]}
    task = FunctionTask(lambda texts: [table[text] for text in texts], None)
    assert task([("one",), ("a", "pair")]).tolist() == [[-0.5, 0.5], [1, -1]]


@pytest.mark.parametrize(
    ("answer", "classes", "message"),
    [
        ([0.5], None, "two or more class probabilities"),
        ([[1.0]], None, "two or more class probabilities"),
        ([[0.5, 0.5]], 3, "3 class probabilities"),
        ([[0.5, 0.5]] * 2, None, r"shape \(2, 2\)"),
        (["positive"], None, "rows of numbers"),
        ([[-2.0, 3.0]], None, "between 0 and 1"),
        ([[0.9, 0.9]], None, "sum to 1"),
        ([[math.nan, 1]], None, "nan"),
    ],
)
def test_anything_but_class_probabilities_is_refused(answer, classes, message):
    with pytest.raises(ModelError, match=message):
        FunctionTask(lambda _: answer, classes)([("text",)])
