"""What a set of workloads and roles runs, which names it mentions, and what it may create."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from release_gc.helm.release import Release
from release_gc.model import kinds
from release_gc.model.catalog import Resource
from release_gc.model.fields import Json, mappings, text, texts
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.programs import Words, programs_of, words_of
from release_gc.plan.facts.specs import (
    account_of,
    accounts_bound,
    containers,
    covers,
    grants_api,
    is_top_level,
    role_of,
    subjects_for,
)
from release_gc.plan.facts.writers import Writer, writer
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import View

_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_WRITES = frozenset(("create", "update", "patch", "*"))
_PROFILED = (*kinds.WORKLOADS, *kinds.ROLES)


class Workload(NamedTuple):
    ref: Ref
    body: Json
    live: Obj | None = None  # set where no manifest has it, so that it is known only while it exists


class Grant(NamedTuple):
    namespace: str
    rule: Json


class Profile:
    def __init__(self, objects: Iterable[tuple[Ref, Json]], managers: Iterable[str] = ()) -> None:
        self.programs: set[Words] = set(filter(None, map(words_of, managers)))
        self.arguments: set[str] = set()
        self._named: dict[str, list[Grant]] = defaultdict(list)
        self._qualified: set[str] = set()
        self._rules: list[Json] = []
        for ref, body in objects:
            if ref.kind in kinds.WORKLOADS:
                self._add_workload(ref, body)
            for rule in mappings(body, "rules") if ref.kind in kinds.ROLES else ():
                self._rules.append(rule)
                for name in texts(rule, "resourceNames"):
                    self._named[name].append(Grant(ref.namespace, rule))

    @property
    def names(self) -> set[str]:
        return self.arguments | self._named.keys()

    def mentions(self, ref: Ref, resource: Resource) -> bool:
        return ref.name in self.arguments or bool(self._grants(ref, resource))

    def points_at(self, ref: Ref, resource: Resource) -> bool:
        """It names the object's namespace too. An operator may copy a name that it was given into any namespace."""
        beside = ref.namespace != "default" and ref.namespace in self.arguments  # that word is everywhere
        spelled = f"{ref.namespace}/{ref.name}" in self._qualified or (beside and ref.name in self.arguments)
        return spelled or any(grant.namespace for grant in self._grants(ref, resource)) or self.may_write(ref, resource)

    def may_write(self, ref: Ref, resource: Resource) -> bool:
        return any(_WRITES.intersection(texts(grant.rule, "verbs")) for grant in self._grants(ref, resource))

    def names_api(self, group: str, plural: str) -> bool:
        return any(grants_api(rule, group, plural) for rule in self._rules)

    def _grants(self, ref: Ref, resource: Resource) -> list[Grant]:
        return [
            grant
            for grant in self._named.get(ref.name, ())
            if grant.namespace in ("", ref.namespace) and {"*", resource.plural} & set(texts(grant.rule, "resources"))
        ]

    def _add_workload(self, ref: Ref, body: Json) -> None:
        self.programs |= programs_of(ref.kind, body)
        for container in containers(ref.kind, body):
            values = (text(variable, "value") for variable in mappings(container, "env"))
            for value in (*texts(container, "command"), *texts(container, "args"), *values):
                self.arguments.update(_NAME.findall(value))
                self._qualified.update(re.split(r"[^\w./-]", value))


def workloads_of(planning: Planning, release: ScopedRelease) -> list[Workload]:
    """Those that the release declared, and those that its operator made."""
    declared = [Workload(each.ref, each.document.body) for each in release.dropped if each.ref.kind in kinds.WORKLOADS]
    was_made = release.memory.made if release.memory and not release.installed else ()
    remembered = [Workload(each.ref, each.body) for each in was_made if each.ref.kind in kinds.WORKLOADS]
    made = [
        Workload(obj.ref, planning.clues.body(obj), obj)
        for obj in planning.found(release, *kinds.WORKLOADS)
        if obj.ref not in release.dropped_by_ref and is_top_level(obj) and is_certain(planning, obj)
    ]
    return declared + remembered + made


def profile_of(planning: Planning, release: ScopedRelease) -> Profile:
    return _profile(planning, release, len(planning.found(release)))


@once_per_pass
def _profile(planning: Planning, release: ScopedRelease, _objects_found: int) -> Profile:
    roles = [(each.ref, each.document.body) for each in release.dropped if each.ref.kind in kinds.ROLES]
    workloads = ((workload.ref, workload.body) for workload in workloads_of(planning, release))
    remembered = release.memory.programs if release.memory and not release.installed else ()
    return Profile([*roles, *workloads], (*remembered, *pod_writers(planning.view, pods_of(planning, release))))


@once_per_pass
def current_profile(planning: Planning, release: Release) -> Profile:
    """Of what an installed release declares now."""
    documents = (entry.document for revision in release.current for entry in revision.entries)
    place = planning.view.place
    return Profile(
        (place(each.ref, release.id.namespace), each.body) for each in documents if each.ref.kind in _PROFILED
    )


def pods_of(planning: Planning, release: ScopedRelease) -> list[Obj]:
    return [pod for pod in planning.found(release, kinds.POD) if is_certain(planning, pod)]


def pod_writers(view: View, pods: Iterable[Obj]) -> set[str]:
    """The programs that write to these Pods and to no others, as a network plugin would."""
    ours = {pod.uid: pod for pod in pods}
    names = {each.name for pod in ours.values() for each in pod.managers if writer(each) is Writer.PROGRAM}
    others = (obj for obj in view.by_uid.values() if obj.kind == kinds.POD and obj.uid not in ours) if names else ()
    return names - {each.name for obj in others for each in obj.managers}


def may_create(planning: Planning, release: ScopedRelease, workload: Workload, obj: Obj) -> bool:
    """The release's own bindings allow the workload's account to create that kind there."""
    subjects = set(subjects_for(account_of(workload.ref, workload.body)))
    plural = planning.view.catalog.resources[obj.kind].plural
    for binding in (each for each in release.dropped if each.ref.kind in kinds.BINDINGS):
        body = binding.document.body
        if binding.ref.namespace in ("", obj.namespace) and subjects.intersection(accounts_bound(binding.ref, body)):
            role = role_of(binding.ref, body)
            bodies = [each.document.body for each in release.dropped_by_ref.get(role, ())]
            if not bodies and (live := planning.clues.find(role)):
                bodies = [planning.clues.body(live)]
            rules = (
                rule for each in bodies for rule in mappings(each, "rules") if covers(rule, obj.kind.group, plural)
            )
            if any({"create", "*"}.intersection(texts(rule, "verbs")) for rule in rules):
                return True
    return False


def is_certain(planning: Planning, obj: Obj) -> bool:
    """Guesses must not breed evidence: the object, and whatever owns it, has to be the release's for sure."""
    candidates = (planning.candidates.get(each.uid) for each in planning.lineage(obj))
    return not any(each.best.doubt or each.best.holds for each in candidates if each)
