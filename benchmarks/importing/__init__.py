"""How exactly, and how fast, files are imported."""
