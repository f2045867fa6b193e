"""People, and what they do: studies, assignment, rewrites."""
