"""Speed, memory and validity, measured. docs/measurements/ says how to run each."""
