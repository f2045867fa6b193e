"""What stands between the internet and the views. docs/deployment.md states the limits."""
