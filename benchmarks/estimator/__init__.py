"""The estimator's speed and validity. docs/measurements/estimator.md has the commands."""
