"""The estimator for scripts and notebooks. `docs/library.md` is its manual. No Django."""
