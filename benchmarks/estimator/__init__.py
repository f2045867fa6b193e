"""The estimator's speed and validity. docs/estimator-performance.md has the commands."""
