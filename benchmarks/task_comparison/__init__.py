"""The paper's comparison across tasks. docs/measurements/tasks.md has the method and results."""
