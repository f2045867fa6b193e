import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForMaskedLM

from sensitivity.backends.checkpoint import find_checkpoint, load_pretrained
from sensitivity.backends.network import Network, batches
from sensitivity.engine.errors import TextError
from sensitivity.estimator import DEFAULT_SAMPLER


def masked_lm(name):
    found = find_checkpoint(name, "", "sampler")
    return Network(found, *load_pretrained(found, AutoModelForMaskedLM, "LM", "cpu", "fp32"))


@given(st.lists(st.integers(1, 80)), st.integers(0, 200), st.integers(0, 20))
def test_batches_hold_each_row_once_within_both_budgets(lengths, tokens, padding):
    found = list(batches(lengths, tokens=tokens, padding=padding))
    assert sorted(index for batch in found for index in batch) == list(range(len(lengths)))
    for batch in found:
        sizes = [lengths[index] for index in batch]
        assert len(sizes) == 1 or max(sizes) * len(sizes) <= tokens
        assert max(sizes) * len(sizes) - sum(sizes) <= padding


@pytest.mark.parametrize("real", [False, True])
def test_padded_rows_with_a_narrowed_head_equal_plain_passes(real, tiny_bert):
    network = masked_lm(DEFAULT_SAMPLER if real else tiny_bert("BertForMaskedLM"))
    texts, positions = [("good film",), ("bad bad films", "good"), ("bad",)], [2, 6, 1]
    ((batch, logits),) = network.logits([network.encode(text)[0] for text in texts], positions)
    for index, found in zip(batch, logits, strict=True):
        plain = network.model(**network.tokenizer(*texts[index], return_tensors="pt")).logits
        torch.testing.assert_close(found, plain[0, positions[index]], atol=1e-3, rtol=0)


def test_the_longest_text_runs_and_one_word_more_is_refused(tiny_bert):
    network = masked_lm(tiny_bert("BertForMaskedLM"))
    row, _ = network.encode(("good " * 14,))
    assert next(network.logits([row], [14]))[1].isfinite().all()
    with pytest.raises(TextError, match="17 subwords, and the model takes 16"):
        network.encode(("good " * 15,))
    with pytest.raises(TextError, match="not valid Unicode"):
        network.encode(("good \ud800",))
