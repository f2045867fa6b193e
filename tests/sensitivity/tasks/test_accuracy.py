import pytest

from sensitivity.tasks.accuracy import Accuracy


def test_sentences_without_a_label_or_a_prediction_do_not_count():
    answers = [("a", "a"), ("a", "a"), ("b", "b"), ("b", "a"), (None, "a"), ("a", None)]
    assert Accuracy.of(answers) == Accuracy(4, 0.75, 0.5)
    assert Accuracy.of(answers).error_reduction == 0.5
    assert Accuracy.of([(None, "a")]) is None


@pytest.mark.parametrize(
    ("accuracy", "near"),
    [
        (Accuracy(20, 0.70, 0.5), True),  # 14 heads in 20 tosses: p = 0.058
        (Accuracy(20, 0.75, 0.5), False),  # 15: p = 0.021
        (Accuracy(100_000, 0.52, 0.5), True),
        (Accuracy(1000, 0.9, 0.9), True),
        (Accuracy(5, 0.4, 0.6), False),
        (Accuracy(50, 0.9, 1.0), False),
    ],
)
def test_near_chance_is_a_small_gain_or_a_lucky_one(accuracy, near):
    assert accuracy.near_chance is near
