"""Where a request comes from, and keeping the gateway to the university's networks."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from gateway.api.errors import http_problem
from gateway.auth.errors import error_page, is_for_programs
from gateway.monitoring.json_logs import View

PROBES = ("/healthz", "/readyz")


def client_of(request: HttpRequest) -> str:
    """Identify the client for rate limits. With IPv6 that is its network, since one machine has many addresses."""
    address = _address(request)
    return str(ip_network((address, 64), strict=False) if isinstance(address, IPv6Address) else address)


def only_own_networks(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if (
            not settings.NETWORKS
            or request.path_info.removesuffix("/") in PROBES
            or not (why := network_obstacle(request))
        ):
            return view(request)
        if is_for_programs(request):
            return http_problem(403, *why)
        return error_page(None, 403, "Not from this network", " ".join(why))

    return middleware


def network_obstacle(request: HttpRequest) -> tuple[str, str] | None:
    # In both cases a proxy's own address would count. It is likely one of the university's, and would let the world in.
    hops = len(request.headers["X-Forwarded-For"].split(",")) if "X-Forwarded-For" in request.headers else 0
    if hops and not settings.PROXIES:
        return "The request came by a proxy that the gateway does not know.", "An administrator sets JOBGATE_PROXIES."
    if hops < settings.PROXIES and request.path_info != "/metrics":  # Prometheus asks each web process directly
        return (
            "A proxy was passed by, or does not set X-Forwarded-For.",
            f"Use {settings.PUBLIC_URL}, or mend the proxy.",
        )
    address = _address(request)
    if address and any(address in network for network in settings.NETWORKS):
        return None
    detail = f"The gateway is open to the university's networks only, and your address is {address or 'unknown'}."
    return detail, "Connect from the campus, or through its VPN."


def _address(request: HttpRequest) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(BaseThrottle().get_ident(Request(request)))
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
