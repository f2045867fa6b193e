"""How well samplers write other languages, and whether the checks on neighbours notice."""
