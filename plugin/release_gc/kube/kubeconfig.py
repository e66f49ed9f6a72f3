"""Chooses the cluster and the user exactly as kubectl does.

The `kubernetes` package's own merger lets the last file's current-context win where kubectl takes the
first, which would point a deletion at another cluster. It also knows nothing of proxy-url.
"""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mapping, mappings, text
from release_gc.model.settings import ConnectionFlags
from release_gc.model.wording import some

SERVICE_ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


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
    files = [(path, _read(path)) for path in _paths(flags)]
    name = flags.context or next(filter(None, (_name(config, "current-context") for _, config in files)), "")
    is_current = bool(name) and not (flags.context or flags.server or flags.cluster)
    context = _entry(files, "context", name)
    cluster = _entry(files, "cluster", flags.cluster or _name(context, "cluster"))
    user = _entry(files, "user", flags.user or _name(context, "user"))
    if not name and not cluster and not flags.server:
        if any(mappings(config, "contexts") for _, config in files):
            raise Refusal("the kubeconfig has no current context; choose one with --context")
        if not files and (listed := os.environ.get("KUBECONFIG")):  # a typo must not lead to the Pod's own cluster
            raise Refusal(f"the kubeconfig {listed} does not exist; correct or unset KUBECONFIG")
        name, (context, cluster, user) = "in-cluster", _in_cluster()
    cluster, user = _override_cluster(cluster, flags), _override_user(user, flags)
    if not text(cluster, "server"):
        raise Refusal(f'context "{name}" names no server; mend the kubeconfig, or pass --server')
    if flags.server or flags.cluster:  # the plan's heading must not suggest the context's own cluster
        name = f"{name} at {cluster['server']}" if name else cluster["server"]
    return Connection(name, _name(context, "namespace") or "default", cluster, user, flags, is_current)


def _paths(flags: ConnectionFlags) -> list[Path]:
    if flags.kubeconfig:
        return [Path(flags.kubeconfig).expanduser()]
    listed = os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
    return [Path(entry) for entry in listed.split(os.pathsep) if entry and os.path.exists(entry)]


def _read(path: Path) -> Json:
    try:
        raw = path.read_bytes()
        config = json.loads(raw) if raw.startswith(b'{"') else yaml.load(raw, _loader())
    except OSError as error:
        raise Refusal(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)  # the error's own text would quote a credential
        raise Refusal(f"the kubeconfig {path} is not valid YAML{f' (line {mark.line + 1})' if mark else ''}") from None
    if config is not None and not isinstance(config, dict):
        raise Refusal(f"{path} is not a kubeconfig")
    return config or {}


def _loader() -> type[yaml.SafeLoader]:
    return getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _name(entry: Json, key: str) -> str:
    """YAML reads a bare 123 or no as something else, and taking that for unset would lead to a default."""
    if not isinstance(entry.get(key), (str, type(None))):
        raise Refusal(f"the kubeconfig's {key} is not text; put it in quotes")
    return text(entry, key)


def _entry(files: list[tuple[Path, Json]], section: str, name: str) -> Json:
    """The first file that has the name wins, and its relative paths start at that file."""
    if not name:
        return {}
    entries = [(path, entry) for path, config in files for entry in mappings(config, f"{section}s")]
    for path, entry in entries:
        if str(entry.get("name")) == name:
            return _with_absolute_paths(mapping(entry, section), path.absolute().parent)
    known = some(sorted({str(entry.get("name")) for _, entry in entries}), 8) or "none"
    raise Refusal(f'the kubeconfig has no {section} "{name}"; it has: {known}')


def _with_absolute_paths(entry: Json, folder: Path) -> Json:
    entry = {**entry, **{key: str(folder / entry[key]) for key in _PATH_KEYS if text(entry, key)}}
    command = text(entry, "exec", "command")
    if os.sep in command:
        entry["exec"] = {**entry["exec"], "command": str(folder / command)}
    return entry


def _in_cluster() -> tuple[Json, Json, Json]:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    token, namespace = SERVICE_ACCOUNT_FOLDER / "token", SERVICE_ACCOUNT_FOLDER / "namespace"
    if not (host and port and token.is_file()):
        looked = os.environ.get("KUBECONFIG") or "~/.kube/config"
        raise Refusal(f"found no cluster in {looked}; set KUBECONFIG or pass --kubeconfig")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return (
        {"namespace": namespace.read_text().strip() if namespace.is_file() else ""},
        {"server": server, "certificate-authority": str(SERVICE_ACCOUNT_FOLDER / "ca.crt")},
        {"tokenFile": str(token)},
    )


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
