"""Where the models run, and in which precision."""

import torch

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def resolve_precision(precision: str, device: str) -> str:
    """Turn `auto` into bf16 only where it is native: emulated, it is slower than fp32."""
    if precision != "auto":
        return precision
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # The probe is private to torch. Should it go, fp32 is always right.
        probe = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
        native = device == "cpu" and probe is not None and probe()
    return "bf16" if native else "fp32"
