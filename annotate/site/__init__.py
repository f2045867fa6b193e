"""The Django project that wires the apps together. Nothing imports it."""
