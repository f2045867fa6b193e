"""Keeping a long-lived process small."""

import ctypes
import sys


def hand_back() -> None:
    """Tensors of ever new sizes leave holes in the heap, which glibc keeps unless it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
