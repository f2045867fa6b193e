"""Writing other languages than English, with tiny random models that draw whatever is allowed."""

import re

import pytest
import torch
import transformers

from sensitivity import block_sensitivity
from tests.sensitivity.backends.samplers.test_subwords import fills_of, sampler


@pytest.fixture
def tiny_xlm(tmp_path):
    def save(*pieces):
        special = ["<s>", "<pad>", "</s>", "<unk>"]
        vocabulary = [(piece, -1.0) for piece in (*special, "▁", *pieces, "<mask>")]
        config = transformers.XLMRobertaConfig(
            vocab_size=len(vocabulary),
            hidden_size=8,
            num_hidden_layers=1,
            num_attention_heads=1,
            intermediate_size=8,
            max_position_embeddings=32,
        )
        torch.manual_seed(0)
        transformers.XLMRobertaForMaskedLM(config).save_pretrained(tmp_path)
        transformers.XLMRobertaTokenizer(vocab=vocabulary).save_pretrained(tmp_path)
        return str(tmp_path)

    return save


def written(folder, alphabet, string, words):
    return set(fills_of(sampler(folder, alphabet=alphabet), string, words=words, count=200))


@pytest.mark.parametrize(
    ("alphabet", "string", "expected"),
    [
        ("ßäöü", "sehr gut", {"sehr", "gut", "schön"}),
        ("ßäöü", "sehr café", {"sehr", "gut", "schön", "café"}),
        ("", "sehr gut", {"sehr", "gut"}),
        ("", "sehr café", {"sehr", "gut", "schön", "café", "хорошо"}),
    ],
)
def test_fills_keep_to_the_alphabet(tiny_xlm, alphabet, string, expected):
    folder = tiny_xlm("▁sehr", "▁gut", "▁schön", "▁café", "▁хорошо")
    assert written(folder, alphabet, string, (1,)) == expected


def test_a_subword_that_reaches_past_the_blank_is_cut_there(tiny_xlm, monkeypatch):
    model = sampler(tiny_xlm("电影", "很好", "电", "影", "很", "好"), alphabet="Han")
    rows, logits = [], model.network.logits
    monkeypatch.setattr(model.network, "logits", lambda *args: rows.append(args) or logits(*args))
    fills_of(model, "电影很好", words=(1,), count=1)
    (((row,), (position,)),) = rows
    space, electric, very_good, mask = 4, 7, 6, 11
    assert (row.ids, position) == ((0, space, electric, mask, very_good, 2), 3)


def test_a_lone_space_is_not_filled(tiny_xlm):
    assert written(tiny_xlm("很", "好", "▁ok"), "Han", "很好", (0,)) == {"很", "好"}


def test_chinese_gets_its_own_comma(tiny_xlm):
    assert written(tiny_xlm("很", "好", ","), "Han", "很好", (1,)) == {"很", "好", "，"}


def test_a_fill_never_begins_with_a_combining_mark(tiny_xlm):
    assert written(tiny_xlm("ม", "ก", "\u0e48"), "Thai", "มกม", (1,)) == {"ม", "ก"}


def test_a_spanish_question_keeps_both_its_marks(tiny_xlm):
    folder = tiny_xlm("▁¿", "Qué", "Cómo", "▁es", "▁va", "?")
    assert written(folder, "áéíñóúü", "¿Qué es?", (0,)) == {"¿Qué", "¿Cómo"}
    assert {"es?", "va?"} == written(folder, "áéíñóúü", "¿Qué es?", (1,))


def test_the_library_follows_the_language():
    """With the real multilingual model, which can give an umlaut to a text that has none."""
    found = block_sensitivity(
        "Sehr gut.",
        language="de",
        task_model=lambda texts: [[1.0, 0.0] if "schön" in one else [0.0, 1.0] for one in texts],
        longest_run=1,
        samples=40,
        fresh_samples=2,
    )
    neighbours = {one.strings[0] for block in found.blocks for one in block.neighbours}
    assert "Sehr schön." in neighbours
    assert all(re.fullmatch(r"[ -~ßäöüÄÖÜ]+", one) for one in neighbours)
