import string

import pytest
import tokenizers
import torch
import transformers

SPECIAL = ["<unk>", "<end>", "<turn>"]
LETTERS = [*string.ascii_letters, *string.digits, *" \n<>_?:"]
TEMPLATE = (
    "{% for one in messages %}<turn>{{ one.role[0] }}:{{ one.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}<turn>a:{% endif %}"
)
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "initializer_range": 0.3}
HEADS = {"intermediate_size": 16, "num_attention_heads": 2, "num_key_value_heads": 2}
DESIGNS = {
    "llama": SIZES | HEADS | {"max_position_embeddings": 128},
    "mistral": SIZES | HEADS | {"sliding_window": 6},
    "lfm2": SIZES | HEADS | {"layer_types": ["conv", "full_attention"]},
    "gpt2": SIZES | {"n_head": 2},
    "bloom": SIZES | {"n_head": 2},
    "mamba": SIZES,
    "openai-gpt": SIZES | {"n_head": 2},
    "t5": {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "decoder_start_token_id": 2},
}


@pytest.fixture
def tiny_writer(tmp_path):
    """Saves a language model with random weights, and a token for each character, to a folder."""

    def save(design="llama", template=TEMPLATE):
        vocabulary = {piece: token for token, piece in enumerate([*SPECIAL, *LETTERS])}
        backend = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="<unk>"))
        backend.decoder = tokenizers.decoders.Fuse()
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=backend, unk_token="<unk>", eos_token="<end>", bos_token="<turn>"
        )
        tokenizer.chat_template = template
        ids = {"vocab_size": len(vocabulary), "eos_token_id": 1, "bos_token_id": 2}
        config = transformers.AutoConfig.for_model(design, **ids, **DESIGNS[design])
        torch.manual_seed(0)
        auto = "AutoModelForSeq2SeqLM" if design == "t5" else "AutoModelForCausalLM"
        getattr(transformers, auto).from_config(config).save_pretrained(tmp_path / design)
        tokenizer.save_pretrained(tmp_path / design)
        return str(tmp_path / design)

    return save
