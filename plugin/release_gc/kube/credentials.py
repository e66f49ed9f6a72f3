"""Turns a kubeconfig's user into a header or a client certificate, and renews it once for all threads."""

from __future__ import annotations

import base64
import copy
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

from release_gc.kube.kubeconfig import Connection
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mapping, mappings, text, texts
from release_gc.model.times import parse_time

_PLUGIN_SECONDS = 300  # long enough for a login in a browser


class Credential(NamedTuple):
    authorization: str = ""
    certificate: bytes = b""  # PEM: the chain and then the key
    expires: float = 0


class Credentials:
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


def pem(entry: Json, key: str) -> bytes:
    """A kubeconfig's certificate or key, given inline or as a file."""
    try:
        if text(entry, f"{key}-data"):
            return base64.b64decode(entry[f"{key}-data"])
    except ValueError:
        raise Refusal(f"the kubeconfig's {key}-data is not base64") from None
    return _read(text(entry, key), key) if text(entry, key) else b""


def _read(path: str, purpose: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise Refusal(f"cannot read the {purpose} {path}: {error.strerror}") from None


def _obtain(connection: Connection) -> Credential:
    user = connection.user
    certificate = (pem(user, "client-certificate") + b"\n" + pem(user, "client-key")).strip()
    token = text(user, "token")
    if text(user, "tokenFile"):
        token = _read(user["tokenFile"], "token file").decode(errors="replace")
    if token:
        return Credential(_bearer(token), certificate)
    if text(user, "username"):
        pair = f"{user['username']}:{text(user, 'password')}"
        return Credential(f"Basic {base64.b64encode(pair.encode()).decode()}", certificate)
    if mapping(user, "auth-provider"):
        return Credential(_from_auth_provider(connection), certificate)
    if mapping(user, "exec") and not certificate:
        return _from_plugin(user["exec"], connection)
    return Credential("", certificate)


def _bearer(token: str) -> str:
    token = token.strip()
    if not (token.isascii() and token.isprintable()):  # the HTTP library's complaint would quote it
        raise Refusal("the token holds a line break or another character that no token has")
    return f"Bearer {token}"


def _from_auth_provider(connection: Connection) -> str:
    # Imported here: loading the package takes longer than planning a release.
    from kubernetes.client import Configuration
    from kubernetes.config.kube_config import KubeConfigLoader

    provider = connection.user["auth-provider"]
    config = {
        **connection.as_kubeconfig(),
        "clusters": [{"name": "cluster", "cluster": {"server": "http://unused"}}],  # so that it writes no files
        "users": [{"name": "user", "user": {"auth-provider": copy.deepcopy(provider)}}],
    }
    # A refresh would spend the stored refresh token, and we never write its successor to the kubeconfig.
    mapping(config["users"][0], "user", "auth-provider", "config").pop("idp-issuer-url", None)
    loaded = Configuration()
    try:
        KubeConfigLoader(config).load_and_set(loaded)
        return str(loaded.api_key["authorization"])
    except Exception:  # the package raises whatever its own dependencies do
        name = text(provider, "name")
        raise Refusal(f'the auth-provider "{name}" has no valid token; run any kubectl command to renew it') from None


def _from_plugin(plugin: Json, connection: Connection) -> Credential:
    command = text(plugin, "command")
    interactive = text(plugin, "interactiveMode") != "Never" and sys.stdin is not None and sys.stdin.isatty()
    environment = {
        **os.environ,
        **{text(entry, "name"): str(entry.get("value", "")) for entry in mappings(plugin, "env")},
        "KUBERNETES_EXEC_INFO": json.dumps(_exec_info(plugin, connection, interactive)),
    }
    try:
        done = subprocess.run(
            [command, *texts(plugin, "args")],
            env=environment,
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if interactive else subprocess.PIPE,
            timeout=_PLUGIN_SECONDS,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        cause = "it did not finish" if isinstance(error, subprocess.TimeoutExpired) else error
        hint = " ".join(text(plugin, "installHint").split())
        raise Refusal(f"cannot run the credential plugin {command}: {cause}. {hint}".strip()) from None
    if done.returncode:
        said = " ".join((done.stderr or b"").decode(errors="replace").split())[-600:]
        raise Refusal(f"the credential plugin {command} failed with status {done.returncode}: {said or 'see above'}")
    try:
        status = mapping(json.loads(done.stdout), "status")
    except ValueError:
        status = {}
    token = text(status, "token")
    certificate = f"{text(status, 'clientCertificateData')}\n{text(status, 'clientKeyData')}".strip().encode()
    if not token and not certificate:
        raise Refusal(f"the credential plugin {command} printed no ExecCredential with a token or a certificate")
    return Credential(_bearer(token) if token else "", certificate, parse_time(text(status, "expirationTimestamp")))


def _exec_info(plugin: Json, connection: Connection, interactive: bool) -> Json:
    spec: Json = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        cluster = connection.cluster
        extensions = {text(entry, "name"): entry.get("extension") for entry in mappings(cluster, "extensions")}
        info = {
            **{key: cluster.get(key) for key in ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")},
            "certificate-authority-data": base64.b64encode(pem(cluster, "certificate-authority")).decode(),
            "config": extensions.get("client.authentication.k8s.io/exec"),
        }
        spec["cluster"] = {key: value for key, value in info.items() if value}
    return {"apiVersion": text(plugin, "apiVersion"), "kind": "ExecCredential", "spec": spec}
