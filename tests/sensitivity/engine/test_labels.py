import pytest

from sensitivity.engine.errors import ModelError
from sensitivity.engine.labels import match_labels
from sensitivity.importing.labels import label_called

TWO_WAY = {"neutral": "not_entailment", "contradiction": "not_entailment"}


def test_names_match_whatever_their_order_case_and_separators():
    matches = match_labels(["NOT-ENTAILMENT", "Entailment"], ["entailment", "not entailment"], {})
    assert matches == {"NOT-ENTAILMENT": "not entailment", "Entailment": "entailment"}


def test_a_minus_sign_is_not_a_separator():
    assert match_labels(["-1", "1"], ["1", "-1"], {}) == {"-1": "-1", "1": "1"}


def test_a_map_wins_over_names():
    assert match_labels(["a", "b"], ["a", "b"], {"a": "b", "b": "a"}) == {"a": "b", "b": "a"}


def test_one_map_serves_a_three_way_and_a_two_way_model():
    labels = ["entailment", "not_entailment"]
    three_way = match_labels(["contradiction", "entailment", "neutral"], labels, TWO_WAY)
    assert three_way == {**TWO_WAY, "entailment": "entailment"}
    assert match_labels(labels, labels, TWO_WAY) == {label: label for label in labels}


@pytest.mark.parametrize(
    ("model_labels", "labels", "label_map", "message"),
    [
        (["LABEL_0", "LABEL_1"], ["bad", "good"], {}, "'LABEL_0' matches no label.*label map"),
        (["LABEL_0", "LABEL_1"], ["0", "1"], {}, "'LABEL_0' matches no label"),
        (["LABEL_0", "LABEL_1"], ["bad", "good"], {"LABEL_0": "bad"}, "'LABEL_1' matches no"),
        (["bad", "so-so", "good"], ["bad", "good"], {}, "'so-so' matches no label"),
        (["bad", "good"], ["bad", "so-so", "good"], {}, "stands for 'so-so'"),
        (["bad", "good"], ["bad", "good"], {"bad": "good"}, "stands for 'bad'"),
        (["bad", "good"], ["bad", "good"], {"bad": "poor"}, "sends 'bad' to 'poor'"),
        (["good", "GOOD"], ["bad", "good"], {}, "cannot be told apart"),
        (["a", "b"], ["all"], {"a": "all", "b": "all"}, "at least two labels"),
    ],
)
def test_labels_are_never_guessed(model_labels, labels, label_map, message):
    with pytest.raises(ModelError, match=message):
        match_labels(model_labels, labels, label_map)


@pytest.mark.parametrize("spelling", ["TRÈS-BON", "tre\u0300s  bon", "très__bon", "ｔｒèｓ bon"])
def test_a_model_and_a_file_may_spell_a_label_in_the_same_ways(spelling):
    assert match_labels([spelling, "bad"], ["très bon", "bad"], {})[spelling] == "très bon"
    assert label_called(spelling, {"très bon": [], "bad": []}) == "très bon"


def test_a_models_classes_are_not_read_as_numbers():
    codes = ["1.1", "1.10", "01", "1"]
    assert match_labels(codes, codes[::-1], {}) == {code: code for code in codes}
