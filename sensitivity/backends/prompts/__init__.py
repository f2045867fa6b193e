"""Instruction-tuned models as task models and samplers, whether local or behind an endpoint.

This folder says what to ask and what a reply means. `local_chat` and `endpoints` do the asking.
"""
