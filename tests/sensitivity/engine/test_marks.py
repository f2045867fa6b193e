import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sensitivity.engine.search import estimate_texts
from sensitivity.engine.settings import Settings
from sensitivity.engine.shapes import Scale, hardened, two_sided
from sensitivity.engine.subsets import keep_final_stops, subset_family
from sensitivity.engine.text import Edit, Text


def marked_words(text):
    return [text.words[start:end] for start, end in text.marks]


def test_a_mark_may_cut_a_word_and_stand_in_either_segment():
    text = Text.parse_typed("the [[old dog]]'s bowl", "is [[it]].")
    assert text.strings == ("the old dog's bowl", "is it.")
    assert marked_words(text) == [("old", "dog"), ("it",)]
    assert text.protected == {1, 2, 6}
    assert Text.parse(*text.written()) == text


@given(st.lists(st.text("ab ⟦⟧[]", max_size=5), min_size=3, max_size=3))
def test_no_edit_moves_adds_or_removes_a_mark(replacements):
    text = Text.parse_typed("one [[two three]] four [[five]] six")
    edits = [Edit(n, n + 1, new.strip()) for n, new in zip((0, 3, 5), replacements, strict=True)]
    assert marked_words(Text.parse(*text.written(edits))) == [("two", "three"), ("five",)]


def test_a_marked_last_word_keeps_its_full_stop():
    text = Text.parse_typed("in the [[U.S.]]")
    assert keep_final_stops(text).written() == text.written()


def test_a_window_adds_every_subset_of_the_three_words_on_each_side():
    text = Text.parse_typed("a b c d [[e]] f g h i")
    family = subset_family(text, Settings(longest_run=1, window=7))
    assert len(family) == 2**6 - 1 + 2
    assert max(family, key=len) == (1, 2, 3, 5, 6, 7)


def test_the_task_model_finds_the_mark_in_neighbours_of_any_length():
    class Lengthening:
        def sample(self, requests):
            return [[[("no", "oh yes")[n % 2]] for n in range(one.count)] for one in requests]

    def yes_before_the_mark(texts):
        return two_sided(np.array([0.6 if "yes ⟦x⟧" in text else 0.4 for (text,) in texts]))

    text, settings = Text.parse_typed("no no [[x]] no"), Settings(longest_run=1)
    soft, hard = (
        estimate_texts([text], task, Lengthening(), settings)[0]
        for task in (yes_before_the_mark, hardened(yes_before_the_mark))
    )
    assert [block.words for block in hard.blocks] == [(1,)]
    assert (round(soft.value, 9), hard.value) == (0.04, 1)


def test_a_score_is_rescaled_to_the_range_of_f():
    scale = Scale(1, 5)
    assert two_sided(scale.share(np.array([0, 1, 3, 4, 9])))[:, 1].tolist() == [-1, -1, 0, 0.5, 1]
    assert [scale.half(score) for score in (1, 3, 3.1)] == [0, 0, 1]
