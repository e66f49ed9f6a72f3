"""Where contexts, clusters and users come from: kubeconfig files, or the Pod's own account."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path

from release_gc.kube import library
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mapping, mappings, text
from release_gc.model.wording import some
from release_gc.text.documents import load_yaml
from release_gc.text.limits import TextError

SERVICE_ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_SECTIONS = ("contexts", "clusters", "users")
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class Kubeconfigs(library.KubeConfigMerger):  # type: ignore[misc]
    """The library's merger, except that files are read as Go reads them, and the first current context wins."""

    def __init__(self, chosen: str) -> None:
        self.current_context = ""
        super().__init__("")
        self.config_merged = library.ConfigNode("kubeconfig", {section: [] for section in _SECTIONS})
        if chosen:  # it has to exist, and may have a colon in its name
            self.load_config(os.path.expanduser(chosen))
        else:
            self._load_config_from_file_path(os.environ.get("KUBECONFIG") or "~/.kube/config")

    def load_config(self, path: str) -> None:
        config = _read(path)
        self.current_context = self.current_context or name_in(config, "current-context")
        for section in _SECTIONS:
            entries = [{**entry, "name": str(entry.get("name"))} for entry in mappings(config, section)]
            self._merge(section, entries, path)

    def names(self, section: str) -> list[str]:
        return sorted(node["name"] for node in self.config[f"{section}s"].value)

    def entry(self, section: str, name: str) -> Json:
        """With absolute paths, since Helm gets the entry in a file of its own."""
        if not name:
            return {}
        node = self.config[f"{section}s"].get_with_name(name, safe=True)
        if node is None:
            known = some(self.names(section), 8) or "none"
            raise Refusal(f'the kubeconfig has no {section} "{name}"; it has: {known}')
        entry, folder = mapping(node.value, section), Path(node.path).absolute().parent
        entry = {**entry, **{key: str(folder / entry[key]) for key in _PATH_KEYS if text(entry, key)}}
        if os.sep in (command := text(entry, "exec", "command")):
            entry["exec"] = {**entry["exec"], "command": str(folder / command)}
        return entry


def name_in(entry: Json, key: str) -> str:
    """YAML reads a bare 123 or no as something else, and taking that for unset would lead to a default."""
    if not isinstance(entry.get(key), (str, type(None))):
        raise Refusal(f"the kubeconfig's {key} is not text; put it in quotes")
    return text(entry, key)


def pod_account() -> tuple[Json, Json]:
    """The cluster and the user of the Pod that we run in."""
    token, found = str(SERVICE_ACCOUNT_FOLDER / "token"), library.Configuration()
    if not _is_in_a_pod():
        looked = os.environ.get("KUBECONFIG") or "~/.kube/config"
        raise Refusal(f"found no cluster in {looked}; set KUBECONFIG or pass --kubeconfig")
    try:
        library.InClusterConfigLoader(token, str(SERVICE_ACCOUNT_FOLDER / "ca.crt")).load_and_set(found)
    except (library.ConfigException, OSError, ValueError) as error:
        raise Refusal(f"cannot use the Pod's service account in {SERVICE_ACCOUNT_FOLDER}: {error}") from None
    return {"server": found.host, "certificate-authority": found.ssl_ca_cert}, {"tokenFile": token}


def default_namespace() -> str:
    """For a context that names none. In a Pod, kubectl and Helm take the Pod's, whichever cluster they talk to."""
    with suppress(OSError, ValueError):
        if _is_in_a_pod():
            own = os.environ.get("POD_NAMESPACE") or (SERVICE_ACCOUNT_FOLDER / "namespace").read_text().strip()
            return own or "default"
    return "default"


def _is_in_a_pod() -> bool:
    has_address = all(os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    return has_address and os.path.isfile(SERVICE_ACCOUNT_FOLDER / "token")


def _read(path: str) -> Json:
    try:
        raw = Path(path).read_bytes()
        config = load_yaml(raw.decode(json.detect_encoding(raw)))
    except OSError as error:
        raise Refusal(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Refusal(f"the kubeconfig {path} is not Unicode text; save it as UTF-8") from None
    except TextError as error:
        raise Refusal(f"the kubeconfig {path} is not valid YAML (line {error.line})") from None
    if config is not None and not isinstance(config, dict):
        raise Refusal(f"{path} is not a kubeconfig")
    return config or {}
