"""Who sent a request, and whether it travelled in private, when a proxy stands in front."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.utils.deprecation import MiddlewareMixin

from annotate.site.environment import LOOPBACK_HOSTS


class ProxyMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        meta = request.META
        # Each proxy appends the address that it saw. Anything further left is the client's word.
        hops = meta.get("HTTP_X_FORWARDED_FOR", "").split(",")
        if 0 < settings.PROXIES <= len(hops) and (address := _parse(hops[-settings.PROXIES])):
            meta["REMOTE_ADDR"] = address
        # A probe or `flipwise simulate` on this machine crosses no network, so needs no TLS. The
        # admin does, for its cookies.
        host, _port = split_domain_port(meta.get("HTTP_HOST", ""))
        if host in LOOPBACK_HOSTS and not request.path.startswith("/admin/"):
            meta.setdefault("HTTP_X_FORWARDED_PROTO", "https")


def _parse(address: str) -> str:
    try:
        return str(ip_address(address.strip().partition("%")[0]))
    except ValueError:
        return ""
