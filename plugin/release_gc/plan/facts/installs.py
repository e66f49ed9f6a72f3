"""Which install a CRD came with. Helm creates crds/ one after another, waits for them, and then starts the release."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from release_gc.helm.release import Revision
from release_gc.model import kinds
from release_gc.model.objects import HOOK, Obj, ReleaseId
from release_gc.plan.facts.life import sign_of_life
from release_gc.plan.facts.traces import known_in, traces
from release_gc.plan.facts.writers import created_by_helm, is_kubernetes
from release_gc.plan.lifetime import CLOCK_SKEW, Lifetime
from release_gc.plan.planning import Planning, once_per_pass

_LONGEST_PAUSE = 10
SLOW_INSTALL = 120


class Install(NamedTuple):
    time: float
    namespace: str
    name: str  # empty where only the namespace that Helm created shows it
    is_alive: bool
    prelude: float = 0  # how long before `time` Helm was at work already
    slack: float = 0  # how far off `time` may be
    version: str = ""  # the resourceVersion of the object that `time` comes from

    @property
    def release(self) -> ReleaseId:
        return ReleaseId(self.namespace, self.name)


class Origin(NamedTuple):
    """The installs that followed a CRD, the earliest first."""

    at_once: list[Install]
    possible: list[Install]


def origin_of(planning: Planning, crd: Obj) -> Origin:
    installs, times = _installs(planning)
    nearby = installs[bisect_left(times, crd.created - CLOCK_SKEW) : bisect_left(times, crd.created + 2 * CLOCK_SKEW)]
    nearby = [each for each in nearby if not _was_just_before(each, crd)]
    later = [each for each in nearby if each.time + min(each.slack, 2) >= crd.created]
    ready = _end_of_run(planning, crd.created, later[0].time) if later else 0
    at_once = [each for each in later if each.time - each.prelude <= ready + _LONGEST_PAUSE]
    possible = (each for each in nearby if -each.slack <= each.time - crd.created <= SLOW_INSTALL + each.slack)
    return Origin(at_once, list(dict.fromkeys((*at_once, *possible))))


def _was_just_before(install: Install, crd: Obj) -> bool:
    """Times count whole seconds. Within one, the order of writes tells, unless the CRD has been written to again."""
    if install.time != crd.created or not (install.version.isdecimal() and crd.version.isdecimal()):
        return False
    has_one_author = crd.generation <= 1 and sum(not each.wrote_status_only for each in crd.managers) == 1
    is_as_made = has_one_author and all(each.time <= crd.created + 1 for each in crd.managers)
    return is_as_made and int(install.version) < int(crd.version)


@once_per_pass
def unmarked_crds(planning: Planning) -> list[Obj]:
    """The oldest first."""
    crds = (obj for obj in planning.clues.objects(kinds.CRD) if not obj.marks and HOOK not in obj.annotations)
    return sorted(crds, key=lambda obj: (obj.created, obj.name))


@once_per_pass
def _end_of_run(planning: Planning, start: float, until: float) -> float:
    """When the unbroken run of CRDs that begins then was established."""
    ready = start
    for obj in unmarked_crds(planning):
        if start <= obj.created <= min(until, ready + _LONGEST_PAUSE):
            established = (each.time for each in obj.managers if is_kubernetes(each) and each.time <= until)
            ready = max((ready, obj.created, *established))
    return ready


@once_per_pass
def _installs(planning: Planning) -> tuple[list[Install], list[float]]:
    of_releases = sorted(_of_releases(planning))
    first_in = {each.namespace: each for each in reversed(of_releases)}
    namespaces = (obj for obj in planning.clues.objects(kinds.NAMESPACE) if not obj.marks and created_by_helm(obj))
    installs = [*of_releases, *(_of_namespace(planning, obj, first_in.get(obj.name)) for obj in namespaces)]
    installs.sort(key=lambda each: (each.time, not each.is_alive, each))
    return installs, [each.time for each in installs]


def _of_releases(planning: Planning) -> Iterator[Install]:
    history = planning.view.history
    for release_id, stored in history.releases.items():
        scoped = planning.releases.get(release_id)
        first = [each for each in stored.records if each.name.endswith(".v1") and not each.was_restored]
        is_alive = not planning.is_ending(release_id)
        if first and not scoped:  # only its current revisions have been read
            yield Install(first[0].created, *release_id, is_alive, _LONGEST_PAUSE, version=first[0].version)
        elif revisions := scoped.revisions if scoped else stored.revisions:
            yield _of_revisions(revisions, is_alive)
    for release_id, objects in traces(planning).items():
        is_alive = bool(sign_of_life(planning, release_id))
        if release_id in history.memories:
            yield _of_revisions(list(history.memories[release_id].revisions), is_alive)
        elif made := [obj for obj in objects if obj.kind != kinds.CRD or obj.marks]:
            oldest = min(made, key=lambda obj: obj.created)
            yield Install(oldest.created, *release_id, is_alive, version=oldest.version)


def _of_revisions(revisions: list[Revision], is_alive: bool) -> Install:
    life, first = Lifetime.of(revisions), revisions[0]
    if life.exact:
        return Install(life.start, *first.release, is_alive, life.start - life.prelude, version=first.record.version)
    return Install(first.first_deployed, *first.release, is_alive, slack=CLOCK_SKEW)


def _of_namespace(planning: Planning, namespace: Obj, first: Install | None) -> Install:
    """A trace may be much younger than its release, whereas a stored history says when that began."""
    known = known_in(planning).get(namespace.name, [])
    if first and (first.time - namespace.created <= SLOW_INSTALL or first.release in traces(planning)):
        return Install(namespace.created, namespace.name, first.name, first.is_alive, version=namespace.version)
    presumed = [each.name for each in planning.releases if each.namespace == namespace.name and each not in known]
    name = presumed[0] if len(presumed) == 1 else ""
    return Install(namespace.created, namespace.name, name, False, version=namespace.version)
