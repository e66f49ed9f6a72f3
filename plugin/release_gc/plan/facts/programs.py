"""Ties a field manager to the programs that a workload runs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from release_gc.model.fields import Json, mappings, text, texts
from release_gc.model.kinds import Kind
from release_gc.model.objects import Manager, Obj
from release_gc.plan.facts.references import pod_template

Words = tuple[str, ...]

_KUBERNETES = re.compile(
    r"kube-(controller-manager|apiserver|scheduler|proxy)|kubelet|kubeadm|k3s|clusterrole-aggregation-controller"
    r"|before-first-apply|api-priority-and-fairness.*|release-gc",
    re.IGNORECASE,
)
# Anyone may run these, so their name says nothing about who did.
_GENERAL_CLIENTS = re.compile(
    r".*(kubectl|helm).*|go-http-client|openapi-generator|swagger-codegen|fabric8.*|okhttp|python.*|node(-fetch)?|java"
    r"|curl|wget|mozilla|oc|k9s|terraform.*|hashicorp|pulumi.*|ansible.*|unknown|(ba|a|da|z)?sh|env|busybox|tini|",
    re.IGNORECASE,
)
# Half of all operators are called one of these.
_COMMON_WORDS = frozenset(("agent", "app", "controller", "main", "manager", "operator", "server", "webhook"))


class Fit(IntEnum):
    NONE = 0
    COMMON = 1  # they share no more than a common word
    AFFIX = 2
    EXACT = 3


def is_kubernetes(manager: Manager) -> bool:
    return bool(_KUBERNETES.fullmatch(manager.name))


def is_general_client(manager: Manager) -> bool:
    return bool(_GENERAL_CLIENTS.fullmatch(manager.name))


def authors(obj: Obj) -> list[Manager]:
    """Who wrote the object's spec or data, or its metadata if it has nothing else."""
    managers = [manager for manager in obj.managers if not is_kubernetes(manager)]
    has_content = any(manager.wrote_content for manager in obj.managers)
    return [manager for manager in managers if manager.wrote_content or not has_content]


def created_by_helm(obj: Obj) -> bool:
    """Helm 4 also applies a CRD or a namespace that exists, and is then a manager too: a later one, or with no time."""
    first = min((each.time for each in obj.managers if each.is_helm and each.time), default=0)
    others = [each.time for each in obj.managers if not each.is_helm and not is_kubernetes(each)]
    return bool(first) and (not others or (first < min(others) and first <= obj.created + 1))


def containers(kind: Kind, body: Json) -> list[Json]:
    template = pod_template(kind, body)
    return [*mappings(template, "spec", "containers"), *mappings(template, "spec", "initContainers")]


def programs_of(kind: Kind, body: Json) -> set[Words]:
    names = []
    for container in containers(kind, body):
        names.append(text(container, "image").partition("@")[0].rpartition("/")[2].partition(":")[0])
        started = [*texts(container, "command")[:1], *(arg for arg in texts(container, "args")[:1] if arg[:1] == "/")]
        names += [path.rpartition("/")[2] for path in started]
    return set(filter(None, map(_words, names)))


def fit(manager: str, programs: Iterable[Words]) -> Fit:
    ours = _words(manager.removesuffix("-leader-election"))  # client-go's addition to a user agent
    return max((_compare(ours, program) for program in programs if ours), default=Fit.NONE)


@lru_cache(maxsize=4096)
def _words(name: str) -> Words:
    if _GENERAL_CLIENTS.fullmatch(name) or _KUBERNETES.fullmatch(name):
        return ()
    return tuple(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name[:256]).lower()))


def _compare(one: Words, other: Words) -> Fit:
    short, long = sorted((one, other), key=lambda words: len("".join(words)))
    ends = {"".join(part) for cut in range(len(long)) for part in (long[:cut], long[cut:])}
    if "".join(short) not in ends:
        return Fit.NONE
    if "".join(short) == "".join(long):
        return Fit.EXACT
    return Fit.COMMON if set(short) <= _COMMON_WORDS else Fit.AFFIX
