"""Speed, memory and validity, measured. docs/performance.md says how to run each."""
