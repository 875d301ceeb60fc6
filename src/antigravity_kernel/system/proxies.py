"""Which proxy a request goes through, by the usual variables and the system's settings."""

import ipaddress
from urllib.parse import urlsplit

from ..errors import AccessError


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> str | None:
    """None for this machine, and for a host that NO_PROXY names."""
    parts = urlsplit(url)
    if is_loopback(parts.hostname or ""):
        return None
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    if proxy.startswith("socks"):
        raise AccessError("SOCKS proxies are not supported.", "set HTTPS_PROXY to an HTTP proxy")
    return proxy if "://" in proxy else f"http://{proxy}"
