"""Takes the route that kubectl and Helm take.

The library ignores proxy-url and NO_PROXY, sends HTTPS to HTTP_PROXY, and knows neither SOCKS nor a proxy's password.
"""

from __future__ import annotations

import ipaddress
import os
import ssl
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3

from release_gc.model.errors import Refusal


def is_loopback(server: str) -> bool:
    host = urlsplit(server).hostname or ""
    return host == "localhost" or _within(host, "127.0.0.0/8") or _within(host, "::1")


def proxy_from_environment(server: str) -> str:
    """As Go reads the variables."""
    parts = urlsplit(server)
    host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    exceptions = filter(None, (entry.strip().lower() for entry in _variable("NO_PROXY").split(",")))
    if is_loopback(server) or any(_excepts(entry, host, port) for entry in exceptions):
        return ""
    return _variable(f"{parts.scheme.upper()}_PROXY")


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _excepts(entry: str, host: str, port: int) -> bool:
    is_bare_ipv6 = entry.count(":") > 1 and not entry.startswith("[")  # its last group is no port
    entry = entry if is_bare_ipv6 else entry.removesuffix(f":{port}").removeprefix("[").removesuffix("]")
    return entry in ("*", host) or host.endswith("." + entry.lstrip("*.")) or _within(host, entry)


def _within(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False


def proxied(proxy: str, options: dict[str, Any]) -> urllib3.PoolManager:
    """A pool with these options that goes through the proxy."""
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    try:
        if proxy.startswith("socks5"):
            from urllib3.contrib.socks import SOCKSProxyManager

            return SOCKSProxyManager(proxy.replace("socks5:", "socks5h:"), **options)  # Go lets it resolve names
        login = urllib3.util.parse_url(proxy).auth
        headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
        trust = ssl.create_default_context() if proxy.startswith("https:") else None  # beside the cluster's authority
        return urllib3.ProxyManager(proxy, proxy_headers=headers, proxy_ssl_context=trust, **options)
    except (ValueError, urllib3.exceptions.HTTPError):
        raise Refusal("the proxy's address is not an http, https or socks5 URL; see proxy-url or HTTPS_PROXY") from None
