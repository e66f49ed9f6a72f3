"""The library's pool of connections, made to trust the servers that kubectl trusts."""

from __future__ import annotations

import ssl
from typing import Any

import urllib3

from release_gc.kube import library
from release_gc.kube.kubeconfig import Connection
from release_gc.kube.parallel import CONNECTIONS
from release_gc.kube.proxies import proxied, proxy_from_environment
from release_gc.model.errors import Refusal
from release_gc.model.fields import text


def open_pool(connection: Connection, configuration: Any) -> urllib3.PoolManager:
    _check_certificates(connection, configuration)
    configuration.proxy, configuration.retries = None, False
    pool: urllib3.PoolManager = library.RESTClientObject(configuration, maxsize=CONNECTIONS).pool_manager
    # With no authority named, the library would trust certifi's list, and not the system's.
    pool.connection_pool_kw.update(block=True, ca_certs=configuration.ssl_ca_cert)
    vars(urllib3.connection)["create_urllib3_context"] = _context_like_gos
    if not configuration.verify_ssl:
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    proxy = text(connection.cluster, "proxy-url") or proxy_from_environment(connection.server)
    return proxied(proxy, pool.connection_pool_kw) if proxy else pool


def _context_like_gos(**options: Any) -> ssl.SSLContext:
    """Go takes an intermediate as the authority, and the bare certificates that Python rejects from 3.13 on.

    It replaces urllib3's function: a context that we passed in would be shared, and loaded by all threads at once.
    """
    context = urllib3.util.create_urllib3_context(**options)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= getattr(ssl, "VERIFY_X509_PARTIAL_CHAIN", 0x80000)
    return context


def _check_certificates(connection: Connection, configuration: Any) -> None:
    """Otherwise a damaged one would look like a server that does not answer."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if configuration.ssl_ca_cert:
            context.load_verify_locations(configuration.ssl_ca_cert)
        if configuration.cert_file or configuration.key_file:
            context.load_cert_chain(configuration.cert_file or configuration.key_file, configuration.key_file, "")
    except (OSError, ValueError) as error:
        raise Refusal(f'a certificate or key of context "{connection.context}" cannot be used: {error}') from None
