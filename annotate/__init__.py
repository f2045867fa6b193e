"""People, and what they do: studies, assignment, rewrites."""

from sensitivity import moves

moves.install()

NONSENSE = "makes no sense"
"""The answer that every label study offers besides its task's labels."""
