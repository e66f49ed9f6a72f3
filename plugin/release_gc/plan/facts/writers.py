"""What sort of client a field manager is. A name that is not known here is a program's, which proves nothing yet."""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import Enum
from functools import lru_cache

from release_gc.model.objects import Manager, Obj


class Writer(Enum):
    KUBERNETES = (
        r"kube-(controller-manager|apiserver|scheduler|proxy)|kubelet|kubeadm|kubelite|k3s|microshift"
        r"|clusterrole-aggregation-controller|before-first-apply|api-priority-and-fairness.*"
    )
    OURSELVES = "release-gc"
    PERSON = r".*kubectl.*|oc|k9s|curl|wget|mozilla"
    # Anyone may use these, so their name says nothing about who did.
    LIBRARY = (
        r"go-http-client|openapi-generator|swagger-codegen|fabric8.*|okhttp|python.*|node(-fetch)?|java|kr8s|pykube.*"
        r"|lightkube|kubernetes java client|unknown|(ba|a|da|z)?sh|env|busybox|tini|"
    )
    DEPLOYER = r".*helm.*|terraform.*|hashicorp|pulumi.*|ansible.*"
    PROGRAM = r"(?s:.*)"


@lru_cache(maxsize=4096)
def writer_named(name: str) -> Writer:
    return next(writer for writer in Writer if re.fullmatch(writer.value, name, re.IGNORECASE))


def writer(manager: Manager) -> Writer:
    """Whoever writes nothing but status only observes, as Kubernetes does under any name."""
    return Writer.KUBERNETES if manager.wrote_status_only else writer_named(manager.name)


def is_kubernetes(manager: Manager) -> bool:
    return writer(manager) in (Writer.KUBERNETES, Writer.OURSELVES)


def may_embed_helm(manager: Manager) -> bool:
    return manager.wrote_content and writer(manager) in (Writer.PROGRAM, Writer.DEPLOYER)


def authors(obj: Obj) -> list[Manager]:
    """Who wrote the object's spec or data, or its metadata if it has nothing else. The earliest comes first."""
    has_content = any(manager.wrote_content for manager in obj.managers)
    found = [each for each in obj.managers if (each.wrote_content or not has_content) and not is_kubernetes(each)]
    return sorted(found, key=lambda each: each.time) if len(found) > 1 else found


def created_by_helm(obj: Obj, is_helm: Callable[[Manager], bool] = lambda manager: manager.is_helm) -> bool:
    """Helm 4 also applies a CRD or a namespace that exists, and is then a manager too: a later one, or with no time."""
    first = min((each.time for each in obj.managers if is_helm(each) and each.time), default=0)
    others = [each.time for each in obj.managers if not is_helm(each) and not is_kubernetes(each)]
    return bool(first) and (not others or (first < min(others) and first <= obj.created + 1))
