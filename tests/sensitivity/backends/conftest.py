import pytest
import torch
import transformers

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[unused0]", "good", "bad", "film", "##s"]


@pytest.fixture
def tiny_bert(tmp_path):
    """Saves a BERT of the given class, with random weights and 16 positions, to a folder."""

    def save(kind, *, words=(), tokenizer=True, **config):
        vocabulary = {word: token for token, word in enumerate([*WORDS, *words])}
        config = transformers.BertConfig(
            vocab_size=len(vocabulary),
            hidden_size=8,
            num_hidden_layers=1,
            num_attention_heads=1,
            intermediate_size=8,
            max_position_embeddings=16,
            initializer_range=0.5,
            **config,
        )
        torch.manual_seed(0)
        getattr(transformers, kind)(config).save_pretrained(tmp_path / kind)
        if tokenizer:
            transformers.BertTokenizer(vocab=vocabulary).save_pretrained(tmp_path / kind)
        return str(tmp_path / kind)

    return save
