"""Linear layers for inference, on the fastest kernel that the machine has."""

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 512


class Dense(nn.Module):
    """One linear layer, or several side by side, and optionally the GELU after it.

    On a CPU the weights are laid out once for oneDNN. torch's usual path lays them out again at
    each call in bf16, and in fp32 calls a library that reaches half the speed on AMD processors.
    """

    def __init__(self, *layers: nn.Linear, gelu: bool = False) -> None:
        super().__init__()
        weight = torch.cat([layer.weight.detach() for layer in layers])
        self._bias = torch.cat([_bias(layer) for layer in layers])
        self._gelu = gelu
        self._onednn = weight.is_cpu and has_onednn(weight.dtype)
        self._weight = _laid_out(weight) if self._onednn else weight

    def forward(self, inputs: Tensor) -> Tensor:
        if self._onednn:
            return _onednn_linear(inputs, self._weight, self._bias, self._gelu)
        outputs = nn.functional.linear(inputs, self._weight, self._bias)
        return nn.functional.gelu(outputs) if self._gelu else outputs


def has_onednn(dtype: torch.dtype) -> bool:
    """The operators are private to torch, and absent from some builds, so they are tried out."""
    ones = torch.ones(2, 2, dtype=dtype)
    try:
        return bool(_onednn_linear(ones, _laid_out(ones), ones[0], gelu=False).eq(3).all())
    except (AttributeError, RuntimeError):
        return False


def _bias(layer: nn.Linear) -> Tensor:
    return layer.weight.new_zeros(layer.out_features) if layer.bias is None else layer.bias.detach()


def _laid_out(weight: Tensor) -> Tensor:
    result: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    return result


def _onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor, gelu: bool) -> Tensor:
    after: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
    result: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, *after)
    return result
