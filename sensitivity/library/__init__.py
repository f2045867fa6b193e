"""The estimator for scripts and notebooks. `docs/reference/library.md` is its manual. No Django."""
