"""Setting a study up: its items, examples and wording, from a form, a command or a file."""
