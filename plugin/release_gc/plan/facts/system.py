"""Objects that belong to Kubernetes itself."""

from __future__ import annotations

from release_gc.model import kinds
from release_gc.model.objects import Obj
from release_gc.plan.facts.programs import is_kubernetes

TOKEN_OF = "kubernetes.io/service-account.name"
_IN_EVERY_NAMESPACE = ((kinds.SERVICE_ACCOUNT, "default"), (kinds.CONFIG_MAP, "kube-root-ca.crt"))
_SYSTEM_LABELS = ("kube-aggregator.kubernetes.io/automanaged", "kubernetes.io/bootstrapping")


def is_system(obj: Obj) -> bool:
    if obj.kind == kinds.NAMESPACE:
        return obj.name == "default" or obj.name.startswith("kube-")
    labelled = any(label in obj.labels for label in _SYSTEM_LABELS)
    return labelled or obj.kind == kinds.NODE or (obj.kind, obj.name) in _IN_EVERY_NAMESPACE


def is_bookkeeping(obj: Obj) -> bool:
    """Kubernetes derives it from another object, and removes it with that one."""
    derived = obj.kind in (kinds.ENDPOINTS, kinds.ENDPOINT_SLICE) or TOKEN_OF in obj.annotations
    return derived and all(map(is_kubernetes, obj.managers))
