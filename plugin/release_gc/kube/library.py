"""The parts of the `kubernetes` package that we use. Import this only where a cluster is needed.

Importing any part of that package runs its `__init__` files, which load a thousand generated classes in half a second.
So those files are put off until someone asks for a name that they define, which release-gc never does.
"""

# ruff: noqa: E402

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any


def _put_off(name: str, *callables: str) -> Any:
    """Import a package without running it yet. Its `callables` can be imported, and run it when they are called."""
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if spec is None or spec.loader is None:
        return importlib.import_module(name)
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    run = spec.loader.exec_module

    def real(attribute: str) -> Any:
        if vars(package).pop("__getattr__", None):
            run(package)
        return getattr(package, attribute)

    def call(attribute: str, *arguments: Any, **options: Any) -> Any:
        return real(attribute)(*arguments, **options)

    vars(package).update({each: partial(call, each) for each in callables}, __getattr__=real)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)
    return package


@contextmanager
def _standing_in(name: str, function: str) -> Iterator[None]:
    """Within the block, that function can be imported without its package, which is loaded if it is ever called."""

    def call(*arguments: Any, **options: Any) -> Any:
        return getattr(importlib.import_module(name), function)(*arguments, **options)

    stand_in = ModuleType(name)
    setattr(stand_in, function, call)
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        if sys.modules[name] is stand_in:
            del sys.modules[name]


_put_off("kubernetes")
_client = _put_off("kubernetes.client", "ApiClient")
# These serve only to renew an OIDC token, which is left to kubectl.
_put_off("oauthlib.oauth2")
_put_off("requests_oauthlib", "OAuth2Session")

from kubernetes.client.configuration import Configuration

_client.Configuration = Configuration

with _standing_in("requests.utils", "should_bypass_proxies"):  # all of `requests`, for what proxies.py does
    from kubernetes.client.rest import RESTClientObject
from kubernetes.config import ConfigException, kube_config
from kubernetes.config.incluster_config import InClusterConfigLoader
from kubernetes.config.kube_config import ConfigNode, KubeConfigLoader, KubeConfigMerger

__all__ = [
    "ConfigException",
    "ConfigNode",
    "Configuration",
    "InClusterConfigLoader",
    "KubeConfigLoader",
    "KubeConfigMerger",
    "RESTClientObject",
    "kube_config",
]
