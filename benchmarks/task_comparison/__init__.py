"""The paper's comparison across tasks. docs/task-comparison.md has the method and the results."""
