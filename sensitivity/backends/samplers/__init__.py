"""Samplers, which write a text's neighbours."""
