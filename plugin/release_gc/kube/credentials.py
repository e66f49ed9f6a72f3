"""Has the library turn a connection into credentials and TLS settings, and renews them once for all threads."""

from __future__ import annotations

import copy
import os
import threading
import time
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from release_gc.kube import exec_plugin, library
from release_gc.kube.kubeconfig import Connection
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mapping, text

_AUTHORITY_KEYS = ("certificate-authority", "certificate-authority-data")
_TEXT_KEYS = ("token", "tokenFile", "username", "password", "client-certificate", "client-certificate-data",
              "client-key", "client-key-data")


class Credential(NamedTuple):
    authorization: str
    configuration: Any  # the library's
    certificate: bytes
    expires: float = 0


class Credentials:
    """The library renews without a lock, never after a 401, and never a certificate. So it is asked anew each time."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._current = _obtain(connection)

    def current(self) -> Credential:
        credential = self._current
        return self.renew(credential) if 0 < credential.expires < time.time() else credential

    def renew(self, rejected: Credential) -> Credential:
        with self._lock:
            if self._current is rejected:  # otherwise another thread has just done it
                fresh = _obtain(self._connection)
                # One that arrives expired means a wrong clock, and would be renewed for every request.
                self._current = fresh if fresh.expires > time.time() else fresh._replace(expires=0)
            return self._current


def _obtain(connection: Connection) -> Credential:
    user, expires = _static_user(connection.user), 0.0
    if not user and mapping(connection.user, "exec"):
        user, expires = exec_plugin.run(connection)
    configuration, certificate = _load(connection, user)
    authorization = configuration.api_key.get("authorization", "")
    if "auth-provider" in user and not authorization:
        raise _no_valid_token(user)
    scheme, _, token = authorization.partition(" ")
    token = token.strip()  # the library keeps the line break at the end of a token file
    if not (token.isascii() and token.isprintable()):  # urllib3's complaint would quote it
        raise Refusal("the token holds a line break or another character that no token has")
    return Credential(f"{scheme} {token}" if token else "", configuration, certificate, expires)


def _static_user(written: Json) -> Json:
    """The user without its exec plugin, put so that the library chooses what kubectl would."""
    user: Json = {key: written[key] for key in _TEXT_KEYS if text(written, key)}
    if "token" in user and _can_be_read(user.get("tokenFile", "")):
        del user["token"]  # the file is the one that is kept fresh
    if "username" in user:
        user.setdefault("password", "")
    if mapping(written, "auth-provider") and not user.keys() & {"token", "tokenFile", "username"}:
        user["auth-provider"] = copy.deepcopy(written["auth-provider"])
        # A refresh would spend the stored refresh token, and we never write its successor to the kubeconfig.
        mapping(user, "auth-provider", "config").pop("idp-issuer-url", None)
    return user


def _can_be_read(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK) and os.path.getsize(path) > 0


def _load(connection: Connection, user: Json) -> tuple[Any, bytes]:
    config = connection.as_kubeconfig()
    config["users"][0]["user"] = user
    cluster = config["clusters"][0]["cluster"]
    unwanted = _AUTHORITY_KEYS if cluster.get("insecure-skip-tls-verify") else ()
    config["clusters"][0]["cluster"] = {key: value for key, value in cluster.items() if value and key not in unwanted}
    configuration = library.Configuration()
    if hasattr(os, "memfd_create") and os.path.isdir("/proc/self/fd"):
        library.kube_config._create_temp_file_with_content = _file_in_memory
    try:
        library.KubeConfigLoader(config).load_and_set(configuration)
        return configuration, Path(configuration.cert_file).read_bytes() if configuration.cert_file else b""
    except Exception as error:  # the library raises whatever its own dependencies do
        if "auth-provider" in user and "File does not exist" not in str(error):
            raise _no_valid_token(user) from None
        told = isinstance(error, (OSError, library.ConfigException))
        cause = error if told else "a token file is not text, or a certificate or key is not base64"
        raise Refusal(f'cannot use the credentials of context "{connection.context}": {cause}') from None


@cache
def _file_in_memory(content: bytes, folder: str | None, force_recreate: bool) -> str:
    """The library's temporary files need a writable folder, and leave the private key in it if we are killed."""
    descriptor = vars(os)["memfd_create"]("kubeconfig")
    os.write(descriptor, content)
    return f"/proc/self/fd/{descriptor}"


def _no_valid_token(user: Json) -> Refusal:
    name = text(user, "auth-provider", "name")
    return Refusal(f'the auth-provider "{name}" has no valid token; run any kubectl command to renew it')
