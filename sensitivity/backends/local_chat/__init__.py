"""Instruction-tuned models on this machine, causal or sequence-to-sequence."""
