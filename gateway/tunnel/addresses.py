"""Where the tunnel process and the apps are, if the settings do not say."""

from urllib.parse import urlsplit

USUAL_TUNNEL_PORT = 8001


def tunnel_url(public_url: str, port: int, is_behind_proxy: bool) -> str:
    host = urlsplit(public_url).hostname or ""
    return public_url if is_behind_proxy else f"http://{f'[{host}]' if ':' in host else host}:{port}"


def apps_url(tunnel: str) -> str:
    """Browsers take every name under `localhost` for their own machine, so loopback needs no wildcard name."""
    parts = urlsplit(tunnel)
    is_local = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "localhost", "::1")
    return f"http://localhost:{parts.port or 80}" if is_local else ""
