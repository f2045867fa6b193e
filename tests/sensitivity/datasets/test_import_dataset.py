import pytest
from django.core.management import CommandError

from sensitivity.models import Dataset, Sentence

pytestmark = pytest.mark.django_db
GOOD = 'sentence\tlabel\n"so" good \t1\nbad\t0\nbad\t0\n'


@pytest.fixture
def load(flipwise, tmp_path):
    def load(content, *options, name="reviews", task="sentiment"):
        (tmp_path / "file.tsv").write_text(content)
        file = tmp_path / "file.tsv"
        return flipwise("import_dataset", file, "--name", name, "--task", task, *options)

    return load


def stored():
    return list(Sentence.objects.values_list("text", "label__name"))


def test_repeats_within_a_file_are_kept_and_a_second_import_adds_nothing(load):
    load(GOOD)
    assert "3 sentences are in “reviews” already" in load(GOOD).err
    assert stored() == [('"so" good ', "positive"), ("bad", "negative"), ("bad", "negative")]


def test_a_bad_row_stops_everything_unless_it_is_skipped(load):
    with pytest.raises(CommandError, match="Nothing was imported"):
        load(GOOD + "\t1\n")
    assert not Dataset.objects.exists()
    assert "ine 5" in load(GOOD + "\t1\n", "--skip-bad-rows").err
    assert len(stored()) == 3


def test_a_dry_run_stores_nothing(load):
    assert "Would import 3" in load(GOOD, "--dry-run").err
    assert not Dataset.objects.exists()


def test_a_changed_label_is_not_taken_silently(load):
    load(GOOD)
    with pytest.raises(CommandError, match="Nothing was imported"):
        load("sentence\tlabel\nbad\t1\n")


def test_an_unknown_task_lists_the_known_ones(load):
    with pytest.raises(CommandError, match=r"Choose from: .*sentiment"):
        load(GOOD, task="mood")


def test_trees_add_their_constituents_to_sentences_that_are_spelt_otherwise(load):
    load("sentence\tlabel\n( so ) good \t1\nnot bad\t1\n")
    trees = "(3 (2 -LRB-) (2 So) (2 -RRB-) (4 good))\n(2 (2 other) (2 words))\n(3 notbad)\n"
    options = ("--format", "trees", "--extra-only", "--skip-bad-rows")
    said = load(trees, *options).err
    assert "left out: 1 (lines 2)" in said
    assert "Line 3: The data set splits this text into other words" in said
    first, second = Sentence.objects.all()
    assert (first.extra["constituents"][-2:], second.extra) == ([["4", 3, 4], ["3", 0, 4]], {})
    assert "Imported 0" in load(trees, *options).err


THAI = "sentence\tlabel\nอร่อยมาก\t1\n"


def test_texts_that_are_not_plain_english_get_a_notice_until_a_language_is_stated(load):
    assert "language" not in load(GOOD, name="english").err
    assert "--language de" in load(THAI).err
    assert "It would become th." in load(THAI, "--language", "th", "--dry-run").err
    with pytest.raises(CommandError, match="Nothing was imported"):
        load(THAI + "\t1\n", "--language", "th")
    assert Dataset.objects.get(name="reviews").language == ""
    assert "It is now th." in load(THAI, "--language", "th").err
    assert "language" not in load(THAI).err
    assert Dataset.objects.get(name="reviews").language == "th"


@pytest.mark.parametrize(
    ("language", "error"), [("es", "its language is de, not es"), ("German", "a code such as de")]
)
def test_another_language_or_a_wrong_code_is_refused(load, language, error):
    load(GOOD, "--language", "de")
    with pytest.raises(CommandError, match=error):
        load(GOOD + "new\t1\n", "--language", language)
    assert (Dataset.objects.get().language, len(stored())) == ("de", 3)
