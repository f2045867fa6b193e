"""What stands between the internet and the views. docs/reference/server.md states the limits."""
