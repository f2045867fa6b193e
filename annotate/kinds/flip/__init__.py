"""Flip studies, in which people rewrite a text so that its label changes."""
