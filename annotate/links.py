from django.conf import settings

DEFAULT_PORT = 8000


def absolute_url(path: str, fallback: str = f"http://127.0.0.1:{DEFAULT_PORT}") -> str:
    """A link to hand to people: at FLIPWISE_URL if that is set, else at `fallback`."""
    return (settings.PUBLIC_URL or fallback.rstrip("/")) + path
