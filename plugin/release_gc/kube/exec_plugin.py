"""Runs a kubeconfig's exec plugin as kubectl does.

The library's runner goes on as nobody when the plugin fails, hides its login prompt, and takes no answer in YAML.
"""

from __future__ import annotations

import base64
import json
import os
import subprocess
import sys
from pathlib import Path

from release_gc.kube.kubeconfig import Connection
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mapping, mappings, text, texts
from release_gc.model.times import parse_time
from release_gc.text.documents import load_yaml
from release_gc.text.limits import TextError

_SECONDS = 300  # long enough for a login in a browser


def run(connection: Connection) -> tuple[Json, float]:
    """Its answer in the form of a kubeconfig's user, and when that expires."""
    plugin = mapping(connection.user, "exec")
    try:
        status = mapping(load_yaml(_output(plugin, connection.cluster).decode(errors="replace")), "status")
    except TextError:
        status = {}
    user = {
        "token": text(status, "token"),
        "client-certificate-data": base64.b64encode(text(status, "clientCertificateData").encode()).decode(),
        "client-key-data": base64.b64encode(text(status, "clientKeyData").encode()).decode(),
    }
    if not any(user.values()):
        command = text(plugin, "command")
        raise Refusal(f"the credential plugin {command} printed no ExecCredential with a token or a certificate")
    return {key: value for key, value in user.items() if value}, parse_time(text(status, "expirationTimestamp"))


def _output(plugin: Json, cluster: Json) -> bytes:
    command = text(plugin, "command")
    interactive = text(plugin, "interactiveMode") != "Never" and sys.stdin is not None and sys.stdin.isatty()
    try:
        spec: Json = {"interactive": interactive}
        if plugin.get("provideClusterInfo"):
            spec["cluster"] = _told_of(cluster)
        request = {"apiVersion": text(plugin, "apiVersion"), "kind": "ExecCredential", "spec": spec}
        given = {text(entry, "name"): str(entry.get("value", "")) for entry in mappings(plugin, "env")}
        done = subprocess.run(
            [command, *texts(plugin, "args")],
            env={**os.environ, **given, "KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if interactive else subprocess.DEVNULL,  # a pipe may hold the manifests of --from
            stdout=subprocess.PIPE,
            timeout=_SECONDS,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        cause = "it did not finish" if isinstance(error, subprocess.TimeoutExpired) else error
        hint = " ".join(text(plugin, "installHint").split())
        raise Refusal(f"cannot run the credential plugin {command}: {cause}. {hint}".strip()) from None
    if done.returncode:
        raise Refusal(f"the credential plugin {command} failed with status {done.returncode}; see its message above")
    return done.stdout


def _told_of(cluster: Json) -> Json:
    extensions = {text(entry, "name"): entry.get("extension") for entry in mappings(cluster, "extensions")}
    authority, path = text(cluster, "certificate-authority-data"), text(cluster, "certificate-authority")
    facts = {
        **{key: cluster.get(key) for key in ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")},
        "certificate-authority-data": authority or (path and base64.b64encode(Path(path).read_bytes()).decode()),
        "config": extensions.get("client.authentication.k8s.io/exec"),
    }
    return {key: value for key, value in facts.items() if value}
