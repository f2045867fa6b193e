from urllib.parse import urlsplit

from django.conf import settings

DEFAULT_PORT = 8000


def absolute_url(path: str, site: str = "") -> str:
    """A link to hand to people: at FLIPWISE_URL if that is set, else at `site`."""
    return (settings.PUBLIC_URL or site.rstrip("/") or f"http://127.0.0.1:{DEFAULT_PORT}") + path


def is_local(site: str) -> bool:
    return urlsplit(absolute_url("/", site)).hostname in ("localhost", "127.0.0.1", "::1")
