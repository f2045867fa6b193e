"""Texts, and what models say about them."""
