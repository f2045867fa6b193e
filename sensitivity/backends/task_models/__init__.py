"""Task models, which give f for a text."""
