"""The one way in which background work is claimed, retried and shown."""
