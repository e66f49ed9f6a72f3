"""Namespaces that a release has left: no release is installed there, and no workload stays."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from release_gc.model import hold_rules, kinds
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.life import sign_of_life
from release_gc.plan.facts.system import is_system_namespace
from release_gc.plan.facts.traces import known_in, undeclared_hooks
from release_gc.plan.facts.writers import created_by_helm
from release_gc.plan.findings import Hold
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind


class Vacancy(NamedTuple):
    namespace: str
    release: ScopedRelease | None  # the one that left, if only one did
    conditions: tuple[Hold, ...]  # the leftover workloads that have to go for it to be vacated
    since: float  # what is older was there before any of the releases

    def may_have_left(self, obj: Obj) -> bool:
        """For one release the age guard asks this, and says so."""
        return self.release is not None or obj.created >= self.since


def vacancies(planning: Planning) -> dict[str, Vacancy]:
    found = {}
    for namespace, releases in judged_namespaces(planning).items():
        if (conditions := vacated_if(planning, namespace)) is not None:
            since = min((release.lifetime.start for release in releases), default=0)
            found[namespace] = Vacancy(namespace, releases[0] if len(releases) == 1 else None, conditions, since)
    return found


def vacated_if(planning: Planning, namespace: str) -> tuple[Hold, ...] | None:
    """None if a workload stays there whatever this run does, or if that is unknown."""
    try:
        workloads = sorted(_workloads(planning, namespace))
    except Blind:
        return None
    if any(map(planning.is_bystander, workloads)):
        return None
    return tuple(Hold(hold_rules.LIKELY, f"{obj.ref} stays, so its namespace is in use", obj) for obj in workloads)


@once_per_pass
def judged_namespaces(planning: Planning) -> dict[str, list[ScopedRelease]]:
    """Where Helm left a trace, and every release that is known has departed and is in scope."""
    departed: dict[str, list[ScopedRelease]] = {name: [] for name in _touched_by_helm(planning)}
    for release in planning.departed:
        departed.setdefault(release.id.namespace, []).append(release)
    return {
        namespace: releases
        for namespace, releases in sorted(departed.items())
        if not is_system_namespace(namespace)
        and {release.id for release in releases} >= set(known_in(planning).get(namespace, ()))
        and not any(sign_of_life(planning, release.id) for release in releases)
    }


def _touched_by_helm(planning: Planning) -> Iterator[str]:
    cluster_scoped = planning.view.by_namespace.get("", ())
    created = (obj.name for obj in cluster_scoped if obj.kind == kinds.NAMESPACE and created_by_helm(obj))
    hooked = (obj.namespace for obj in undeclared_hooks(planning) if obj.namespace)
    for name in filter(planning.request.sweeps, (*created, *hooked)):
        namespace = planning.view.by_ref.get(Ref(kinds.NAMESPACE, "", name))
        if namespace is None or not namespace.marks:  # a release declares it, for whoever comes to use it
            yield name


def _workloads(planning: Planning, namespace: str) -> Iterator[Obj]:
    for obj in (obj for kind in kinds.WORKLOADS for obj in planning.view.objects(kind, namespace)):
        if not any(each.is_helm_hook and each.kind not in kinds.LONG_RUNNING for each in planning.lineage(obj)):
            yield obj
