"""The estimator's mathematics. It needs NumPy and SciPy, and neither Django nor torch."""
