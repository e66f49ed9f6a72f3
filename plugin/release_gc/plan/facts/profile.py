"""What a set of workloads and roles runs, and which names it mentions."""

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
from release_gc.plan.facts.programs import Words, containers, programs_of
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease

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
    def __init__(self, objects: Iterable[tuple[Ref, Json]]) -> None:
        self.programs: set[Words] = set()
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


def grants_api(rule: Json, group: str, plural: str = "") -> bool:
    """A rule for every API group ties nobody to this one. Without a plural, any resource of the group will do."""
    resources = {resource.partition("/")[0] for resource in texts(rule, "resources")}
    return group in texts(rule, "apiGroups") and (not plural or bool(resources & {plural, "*"}))


def workloads_of(planning: Planning, release: ScopedRelease) -> list[Workload]:
    """Those that the release declared, and those that its operator made."""
    declared = [Workload(each.ref, each.document.body) for each in release.dropped if each.ref.kind in kinds.WORKLOADS]
    made = [
        Workload(obj.ref, planning.view.body_if_readable(obj), obj)
        for obj in planning.found(release, *kinds.WORKLOADS)
        if obj.ref not in release.dropped_by_ref and is_top_level(obj) and _is_certain(planning, obj)
    ]
    return declared + made


def is_top_level(obj: Obj) -> bool:
    return not any(owner.kind in kinds.WORKLOADS for owner in obj.owners)


def profile_of(planning: Planning, release: ScopedRelease) -> Profile:
    roles = [(each.ref, each.document.body) for each in release.dropped if each.ref.kind in kinds.ROLES]
    return Profile([*roles, *((workload.ref, workload.body) for workload in workloads_of(planning, release))])


@once_per_pass
def current_profile(planning: Planning, release: Release) -> Profile:
    """Of what an installed release declares now."""
    documents = (entry.document for revision in release.current for entry in revision.entries)
    place = planning.view.catalog.place
    return Profile(
        (place(each.ref, release.id.namespace), each.body) for each in documents if each.ref.kind in _PROFILED
    )


def _is_certain(planning: Planning, obj: Obj) -> bool:
    """Guesses must not breed evidence: the workload, and whatever owns it, has to be the release's for sure."""
    seen, pending = {obj.uid}, [obj]
    while pending:
        candidate = planning.candidates[pending.pop().uid]
        if candidate.best.doubt or candidate.best.holds:
            return False
        owners = {owner.uid for owner in candidate.obj.owners if owner.uid in planning.candidates} - seen
        seen |= owners
        pending += [planning.candidates[uid].obj for uid in owners]
    return True
