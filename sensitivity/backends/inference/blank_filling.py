"""The two kinds of language model that can fill any position: masked ones, and XLNet."""

from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

from sensitivity.backends.checkpoint import Checkpoint, load_config, load_pretrained
from sensitivity.engine.errors import ModelError


def load_language_model(checkpoint: Checkpoint, device: str, precision: str) -> tuple[Any, Any]:
    permuted = load_config(checkpoint).model_type == "xlnet"
    auto_class = AutoModelForCausalLM if permuted else AutoModelForMaskedLM
    if permuted:
        precision = "fp32"  # transformers makes some of its tensors in fp32, whatever the weights
    model, tokenizer = load_pretrained(
        checkpoint, auto_class, "masked language model", device, precision
    )
    if tokenizer.mask_token_id is None or not tokenizer.is_fast:
        raise ModelError(f"The {checkpoint} needs a fast tokenizer with a mask token.")
    return model, tokenizer


def logits_at(model: Any, inputs: dict[str, Tensor], positions: Tensor, mask_id: int) -> Tensor:
    """Logits for some masked `positions` of each row. On all, the head would double the cost."""
    if model.config.model_type == "xlnet":
        return _permuted_logits(model, inputs, positions, mask_id)

    def narrow(_module: Any, _inputs: Any, output: Any) -> None:
        hidden = output["last_hidden_state"]
        output["last_hidden_state"] = hidden.take_along_dim(positions[:, :, None], dim=1)

    with model.base_model.register_forward_hook(narrow):
        logits: Tensor = model(**inputs).logits
    return logits


def _permuted_logits(
    model: Any, inputs: dict[str, Tensor], positions: Tensor, mask_id: int
) -> Tensor:
    """XLNet never learnt a mask token. The blanks come last in its order, so nothing reads them."""
    blank = (inputs["input_ids"] == mask_id).to(model.dtype)
    width = blank.shape[1]
    logits: Tensor = model(
        **inputs | {"attention_mask": inputs["attention_mask"].to(model.dtype)},
        perm_mask=blank[:, None, :].repeat(1, width, 1),
        target_mapping=torch.nn.functional.one_hot(positions, width).to(model.dtype),
        use_mems=False,
    ).logits
    return logits
