from ipaddress import ip_address
from urllib.parse import urlsplit

from django.conf import settings

DEFAULT_PORT = 8000


def absolute_url(path: str, site: str = "") -> str:
    """A link to hand to people: at FLIPWISE_URL if that is set, else at `site`."""
    return (settings.PUBLIC_URL or site.rstrip("/") or f"http://127.0.0.1:{DEFAULT_PORT}") + path


def is_local(site: str) -> bool:
    """Whether the links lead to this machine or to a private network."""
    return is_private(absolute_url("/", site))


def is_private(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return host.rpartition(".")[2] in ("localhost", "local", "internal", "lan")
