"""Chooses the cluster and the user as kubectl does, and applies its flags, which the library knows nothing of."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, text
from release_gc.model.settings import ConnectionFlags


@dataclass(frozen=True)
class Connection:
    """One context, with the flags applied. `cluster` and `user` keep the kubeconfig's own keys."""

    context: str
    namespace: str
    cluster: Json
    user: Json = field(repr=False)
    flags: ConnectionFlags = field(repr=False)
    is_current_context: bool = False  # no flag chose or changed it

    @property
    def server(self) -> str:
        server = text(self.cluster, "server").rstrip("/")
        return server if "://" in server else f"https://{server}"

    def as_kubeconfig(self) -> Json:
        """A kubeconfig that can lead nowhere else."""
        context = {"cluster": "cluster", "user": "user", "namespace": self.namespace}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": self.context,
            "contexts": [{"name": self.context, "context": context}],
            "clusters": [{"name": "cluster", "cluster": {**self.cluster, "server": self.server}}],
            "users": [{"name": "user", "user": self.user}],
        }


def load_connection(flags: ConnectionFlags) -> Connection:
    # Here, so that a run with no cluster never loads the library.
    from release_gc.kube.sources import Kubeconfigs, default_namespace, name_in, pod_account

    files = Kubeconfigs(flags.kubeconfig)
    name = flags.context or files.current_context
    is_current = bool(name) and not (flags.context or flags.server or flags.cluster)
    context = files.entry("context", name)
    cluster = files.entry("cluster", flags.cluster or name_in(context, "cluster"))
    user = files.entry("user", flags.user or name_in(context, "user"))
    if not name and not cluster and not flags.server:
        if files.names("context"):
            raise Refusal("the kubeconfig has no current context; choose one with --context")
        # A typo must not lead to the Pod's own cluster.
        if not (flags.kubeconfig or files.paths) and (listed := os.environ.get("KUBECONFIG")):
            raise Refusal(f"the kubeconfig {listed} does not exist; correct or unset KUBECONFIG")
        name, (cluster, user) = "in-cluster", pod_account()
    cluster, user = _override_cluster(cluster, flags), _override_user(user, flags)
    if not text(cluster, "server"):
        raise Refusal(f'context "{name}" names no server; mend the kubeconfig, or pass --server')
    if cluster.get("insecure-skip-tls-verify") not in (None, True, False):  # a quoted "false" would count as true
        raise Refusal("the kubeconfig's insecure-skip-tls-verify is neither true nor false; take off its quotes")
    if flags.server or flags.cluster:  # the plan's heading must not suggest the context's own cluster
        name = f"{name} at {cluster['server']}" if name else cluster["server"]
    return Connection(name, name_in(context, "namespace") or default_namespace(), cluster, user, flags, is_current)


def _override_cluster(cluster: Json, flags: ConnectionFlags) -> Json:
    if flags.insecure or flags.certificate_authority:
        cluster = _without(cluster, "certificate-authority", "certificate-authority-data", "insecure-skip-tls-verify")
    if flags.server:
        cluster = _without(cluster, "tls-server-name")
    given = {
        "server": flags.server,
        "tls-server-name": flags.tls_server_name,
        "insecure-skip-tls-verify": flags.insecure,
        "certificate-authority": "" if flags.insecure else _absolute(flags.certificate_authority),
    }
    return {**cluster, **{key: value for key, value in given.items() if value}}


def _override_user(user: Json, flags: ConnectionFlags) -> Json:
    if flags.token:  # a certificate beside it would outrank the token on the server
        user = {key: value for key, value in user.items() if key in ("as", "as-uid", "as-groups", "as-user-extra")}
    if flags.client_certificate:
        user = _without(user, "client-certificate-data", "client-key-data")
    given = {
        "token": flags.token,
        "client-certificate": _absolute(flags.client_certificate),
        "client-key": _absolute(flags.client_key),
        "as": flags.as_user,
        "as-uid": flags.as_uid,
        "as-groups": list(flags.as_groups),
    }
    return {**user, **{key: value for key, value in given.items() if value}}


def _without(entry: Json, *keys: str) -> Json:
    return {key: value for key, value in entry.items() if key not in keys}


def _absolute(path: str) -> str:
    return os.path.abspath(path) if path else ""
