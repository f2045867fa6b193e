"""Filling in and correcting labels. The texts are model-written and model-labelled."""

import pytest
from django.core.management import CommandError

from annotate.design import files, studies
from sensitivity.models import Dataset, Relabelling
from tests.factories import make_participant, make_study, make_user, table, work

pytestmark = pytest.mark.django_db


@pytest.fixture
def load(flipwise, tmp_path):
    def load(content, *options):
        (path := tmp_path / "reviews.csv").write_text(content)
        return flipwise("import_dataset", path, "--name", "r", "--task", "sentiment", *options).err

    return load


def stored():
    return list(Dataset.objects.get().sentences.values_list("label__name", flat=True))


def test_a_label_column_that_was_missed_is_filled_in(load, flipwise):
    content = "v1,v2\npositive,Lovely staff.\nnegative,The soup was cold.\n"
    load(content, "--header", "--text-column", "v2", "--label-column", "")
    again = (content, "--header", "--label-column", "v1")
    assert "Would set the labels of 2" in load(*again, "--dry-run")
    assert stored() == [None, None]
    assert "Imported 0 sentences into “r”. Set the labels of 2" in load(*again)
    assert "2 sentences are in “r” already" in load(*again)
    record = table(flipwise("export", "relabellings", "--dataset", "r"))
    assert [(row["old_label"], row["label"]) for row in record] == [
        ("", "positive"),
        ("", "negative"),
    ]
    assert record[0]["source"] == "the file 'reviews.csv'"


def test_repeated_texts_each_keep_or_get_one_label(load):
    load("text,label\nfine,\nfine,1\n")
    load("text,label\nfine,0\nfine,1\nfine,1\n")
    assert stored() == ["negative", "positive", "positive"]


def test_a_correction_is_asked_for_and_a_study_keeps_the_label_that_it_showed(load, flipwise):
    load("text,label\na warm film,0\na dull film,0\n")
    study = make_study(dataset=Dataset.objects.get())
    work(make_participant(study))
    corrected = "text,label\na warm film,1\na dull film,0\n"
    with pytest.raises(CommandError, match="Nothing was imported"):
        load(corrected)
    assert not Relabelling.objects.exists()
    load(corrected, "--correct-labels")
    assert stored() == ["positive", "negative"]
    assert {row["label"] for row in table(flipwise("export", "rewrites", "--study", study))} == {
        "negative"
    }
    assert any("since been corrected in the data set: 1" in one for one in studies.warnings(study))
    shown = files.clone(study).items.filter(role="main").values_list("label__name", flat=True)
    assert list(shown) == ["positive", "negative"]


def test_an_exported_table_can_be_corrected_and_imported_again(load, flipwise):
    load("id,split,text,label\n7,dev,a warm film,0\n8,test,a dull film,0\n")
    exported = flipwise("export", "sentences", "--dataset", "r").out
    load(exported.replace("negative", "positive", 1), "--correct-labels")
    assert stored() == ["positive", "negative"]


def test_a_label_is_corrected_on_its_page_by_those_who_may(load, client):
    load("text,label\na warm film,0\n")
    dataset, owner, viewer = Dataset.objects.get(), make_user(), make_user()
    Dataset.objects.update(owner=owner)
    dataset.viewers.add(viewer)
    url = f"/admin/sensitivity/sentence/{dataset.sentences.get().pk}/label/"
    client.force_login(viewer)
    assert client.post(url, {"label": "positive"}).status_code == 404
    client.force_login(owner)
    assert "There is no label “x”" in client.post(url, {"label": "x"}, follow=True).text
    page = client.post(url, {"label": "positive", "reason": "<b>misread"}, follow=True).text
    assert "From negative to positive: <bdi>&lt;b&gt;misread" in page
    assert (stored(), Relabelling.objects.get().author) == (["positive"], owner.username)


def test_corrections_need_not_repeat_the_ids_and_splits(load):
    load("id,split,text,label\n7,dev,a warm film,0\n8,test,a dull film,0\n")
    load("text,label\na warm film,1\n", "--correct-labels")
    assert stored() == ["positive", "negative"]
