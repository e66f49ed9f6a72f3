"""A pool of kept-alive connections to one server, with its TLS and its proxy."""

from __future__ import annotations

import ipaddress
import os
import ssl
import tempfile
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3

from release_gc.kube.credentials import pem
from release_gc.kube.kubeconfig import Connection
from release_gc.kube.parallel import CONNECTIONS
from release_gc.model.errors import Refusal
from release_gc.model.fields import text


def open_pool(connection: Connection, certificate: bytes) -> urllib3.PoolManager:
    options: dict[str, Any] = {"maxsize": CONNECTIONS, "block": True, "retries": False}
    if connection.server.startswith("https:"):
        options["ssl_context"] = _tls(connection, certificate)
        if name := text(connection.cluster, "tls-server-name"):
            options["server_hostname"] = name
        if connection.cluster.get("insecure-skip-tls-verify"):
            options["cert_reqs"] = "CERT_NONE"
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    proxy = text(connection.cluster, "proxy-url") or proxy_from_environment(connection.server)
    if not proxy:
        return urllib3.PoolManager(**options)
    try:
        return _proxied(proxy if "://" in proxy else f"http://{proxy}", options)
    except (ValueError, urllib3.exceptions.HTTPError):
        raise Refusal("the proxy's address is not an http, https or socks5 URL; see proxy-url or HTTPS_PROXY") from None


def is_loopback(server: str) -> bool:
    host = urlsplit(server).hostname or ""
    return host == "localhost" or _within(host, "127.0.0.0/8") or _within(host, "::1")


def proxy_from_environment(server: str) -> str:
    """As Go reads the variables, so that we take the route that kubectl and Helm take."""
    parts = urlsplit(server)
    host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    exceptions = filter(None, (entry.strip().lower() for entry in _variable("NO_PROXY").split(",")))
    if is_loopback(server) or any(_excepts(entry.removesuffix(f":{port}"), host) for entry in exceptions):
        return ""
    return _variable(f"{parts.scheme.upper()}_PROXY")


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _excepts(entry: str, host: str) -> bool:
    return entry in ("*", host) or host.endswith("." + entry.lstrip("*.")) or _within(host, entry)


def _within(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False


def _proxied(proxy: str, options: dict[str, Any]) -> urllib3.PoolManager:
    if proxy.startswith("socks5"):
        from urllib3.contrib.socks import SOCKSProxyManager

        return SOCKSProxyManager(proxy.replace("socks5:", "socks5h:"), **options)  # Go lets the proxy resolve names
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **options)


def _tls(connection: Connection, certificate: bytes) -> ssl.SSLContext:
    # Not create_default_context: from Python 3.13 on it rejects cluster CAs that every Go client accepts.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= getattr(ssl, "VERIFY_X509_PARTIAL_CHAIN", 0x80000)
    try:
        if connection.cluster.get("insecure-skip-tls-verify"):
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif authority := pem(connection.cluster, "certificate-authority"):
            context.load_verify_locations(cadata=authority.decode("ascii", errors="ignore"))
        else:
            context.load_default_certs()
        if certificate:
            with tempfile.NamedTemporaryFile() as file:  # mode 0600; OpenSSL takes keys only from files
                file.write(certificate)
                file.flush()
                context.load_cert_chain(file.name, password="")
    except (OSError, ValueError) as error:
        raise Refusal(f'a certificate or key of context "{connection.context}" cannot be used: {error}') from None
    return context
