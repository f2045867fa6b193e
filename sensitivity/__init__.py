"""Texts, and what models say about them. As a library, this needs no Django settings."""

from sensitivity import moves

moves.install()  # first, since some of the modules below have names that moved

from sensitivity.engine.packing import best_packing  # noqa: E402
from sensitivity.library.calls import block_sensitivities, block_sensitivity  # noqa: E402
from sensitivity.library.tables import sensitivity_table  # noqa: E402

__all__ = ["best_packing", "block_sensitivities", "block_sensitivity", "sensitivity_table"]
