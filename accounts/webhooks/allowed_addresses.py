"""Which network addresses a webhook may reach. A user's URL must not lead into the gateway's own network."""

from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings


def may_reach(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return any(address in network for network in settings.WEBHOOK_NETWORKS) or _is_public(address)


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    # 6to4 and Teredo addresses carry an IPv4 address, to which a relay would pass the call on.
    if isinstance(address, IPv6Address) and (address.is_site_local or address.sixtofour or address.teredo):
        return False
    return address.is_global and not address.is_multicast and not address.is_reserved
