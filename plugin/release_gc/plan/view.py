"""The cluster as far as it has been read.

Asking for something unread records a want and gets an empty answer; the survey fetches the wants and the
planner starts again, so a plan only ever comes from a pass that wanted nothing. Asking for something that
could not be read raises Blind, or says in its docstring that it does not.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from release_gc.helm.release import Memory, Release
from release_gc.model.catalog import Catalog
from release_gc.model.fields import Json
from release_gc.model.kinds import Kind
from release_gc.model.note import NOTE, Note
from release_gc.model.objects import HOOK, Obj, Ref, ReleaseId

EVERYWHERE = ""


class Blind(Exception):
    """Something could not be read, so it is unknown."""

    def __init__(self, what: str, why: str, forbidden: bool = False) -> None:
        super().__init__(f"{what} could not be read")
        self.what, self.why, self.forbidden = what, why, forbidden


class Listing(NamedTuple):
    kind: Kind
    namespace: str = EVERYWHERE
    only_marked: bool = False


@dataclass(frozen=True)
class History:
    releases: Mapping[ReleaseId, Release]
    has_every_revision: bool = True  # otherwise, of releases out of scope, only the current ones
    gaps: tuple[Blind, ...] = ()  # records in other namespaces that could not be read
    memories: Mapping[ReleaseId, Memory] = field(default_factory=dict)


@dataclass
class Wants:
    listings: set[Listing] = field(default_factory=set)
    bodies: dict[str, Obj] = field(default_factory=dict)
    probes: set[Ref] = field(default_factory=set)
    every_revision: bool = False

    def __bool__(self) -> bool:
        return bool(self.listings or self.bodies or self.probes or self.every_revision)


class View:
    def __init__(self, catalog: Catalog, history: History, now: float) -> None:
        self.catalog, self.history, self.now = catalog, history, now
        self.wants = Wants()
        self.listed: dict[Listing, Blind | None] = {}
        self.bodies: dict[str, Json | Blind] = {}
        self.probed: dict[Ref, Obj | Blind | None] = {}
        self.by_uid: dict[str, Obj] = {}
        self.by_ref: dict[Ref, Obj] = {}
        self.by_namespace: dict[str, list[Obj]] = defaultdict(list)
        self.dependents: dict[str, list[Obj]] = defaultdict(list)
        self.marked: dict[ReleaseId, list[Obj]] = defaultdict(list)
        self.noted: dict[ReleaseId, list[Obj]] = defaultdict(list)
        self.hooks: list[Obj] = []
        self.terminating: list[Obj] = []
        # For what follows from the history alone, and so outlasts a pass.
        self.memo: dict[Any, Any] = {}
        self._by_kind: dict[Kind, dict[str, list[Obj]]] = defaultdict(lambda: defaultdict(list))
        self._wanted_whole: set[tuple[str, bool]] = set()

    def add(self, listing: Listing, objects: Iterable[Obj]) -> None:
        self.listed[listing] = None
        for obj in objects:
            if obj.uid in self.by_uid:
                continue
            self.by_uid[obj.uid] = self.by_ref[obj.ref] = obj
            self._by_kind[obj.kind][obj.namespace].append(obj)
            self.by_namespace[obj.namespace].append(obj)
            for owner in obj.owners:
                self.dependents[owner.uid].append(obj)
            if marks := obj.marks:
                self.marked[marks].append(obj)
            if NOTE in obj.annotations and (note := Note.on(obj)):
                self.noted[note.release].append(obj)
            if HOOK in obj.annotations:
                self.hooks.append(obj)
            if obj.deleted:
                self.terminating.append(obj)

    def place(self, ref: Ref, default_namespace: str) -> Ref:
        """Where a manifest's object is in this view."""
        return self.catalog.place(ref, default_namespace)

    def refs_of(self, obj: Obj) -> list[Ref]:
        """Every name under which the cluster serves it."""
        return [obj.ref]

    def want_all_kinds(self, namespace: str, only_marked: bool = False) -> None:
        """Have every namespaced kind indexed there, and every cluster-scoped one."""
        if (namespace, only_marked) not in self._wanted_whole:
            self._wanted_whole.add((namespace, only_marked))
            for resource in self.catalog.indexable:
                self.gap(resource.kind, namespace, only_marked and resource.namespaced)

    def gap(self, kind: Kind, namespace: str = EVERYWHERE, only_marked: bool = False) -> Blind | None:
        """Want this list, and say why it failed if it did. A kind that discovery lacks is simply absent."""
        resource = self.catalog.resources.get(kind)
        if resource is None or not resource.removable:
            silent = self.catalog.silent.get(kind.group)
            return Blind(f"API {kind.group}", silent) if silent else None
        if self.has_everywhere(kind):
            return None
        listing = Listing(kind, namespace if resource.namespaced else EVERYWHERE, only_marked)
        if listing not in self.listed:
            self.wants.listings.add(listing)
        return self.listed.get(listing)

    def has_everywhere(self, kind: Kind) -> bool:
        return self.listed.get(Listing(kind), True) is None

    def objects(self, kind: Kind, namespace: str = EVERYWHERE) -> list[Obj]:
        if gap := self.gap(kind, namespace):
            raise gap
        return self.indexed(kind, namespace)

    def permitted(self, kind: Kind, namespace: str = EVERYWHERE) -> list[Obj]:
        """As `objects`, but a refusal or someone's broken custom API only narrows the answer."""
        gap = self.gap(kind, namespace)
        if gap and not gap.forbidden and not kind.is_custom:
            raise gap
        return self.indexed(kind, namespace)

    def seen(self, kind: Kind, namespace: str = EVERYWHERE) -> list[Obj]:
        """As `objects`, but never Blind. For evidence, where seeing less only finds less."""
        self.gap(kind, namespace)
        return self.indexed(kind, namespace)

    def indexed(self, kind: Kind, namespace: str = EVERYWHERE) -> list[Obj]:
        """What has been listed already. It wants nothing."""
        by_namespace = self._by_kind.get(kind, {})
        if namespace and EVERYWHERE not in by_namespace:
            return by_namespace.get(namespace, [])
        return [obj for objects in by_namespace.values() for obj in objects]

    def find(self, ref: Ref) -> Obj | None:
        """Never Blind: None does not prove absence unless `gap` agrees."""
        self.gap(ref.kind, ref.namespace)
        return self.by_ref.get(ref)

    def probe(self, ref: Ref) -> Obj | None:
        """Ask for this one object, later than any list. None is the server's own NotFound."""
        if ref not in self.probed:
            self.wants.probes.add(ref)
        answer = self.probed.get(ref)
        if isinstance(answer, Blind):
            raise answer
        return answer

    def body(self, obj: Obj) -> Json:
        if obj.uid not in self.bodies:
            self.wants.bodies[obj.uid] = obj
        answer = self.bodies.get(obj.uid, {})
        if isinstance(answer, Blind):
            raise answer
        return answer

    def body_if_readable(self, obj: Obj) -> Json:
        try:
            return self.body(obj)
        except Blind:
            return {}

    def every_release(self) -> History:
        self.wants.every_revision |= not self.history.has_every_revision
        return self.history

    def living_owners(self, obj: Obj) -> list[Obj]:
        """The owners that exist. An owner that is gone is left out, and one that cannot be seen is Blind."""
        for owner in obj.owners:
            if owner.uid in self.by_uid:
                continue
            resource = self.catalog.resources.get(owner.kind)
            if resource is None or not resource.removable or (resource.namespaced and not obj.namespace):
                raise Blind(f"its owner {owner.kind.name}/{owner.name}", "the cluster cannot look up such an owner")
            if gap := self.gap(owner.kind, obj.namespace):
                raise gap
        return [self.by_uid[owner.uid] for owner in obj.owners if owner.uid in self.by_uid]

    def gaps(self) -> list[Blind]:
        answers = (*self.listed.values(), *self.bodies.values(), *self.probed.values())
        silent = [Blind(f"API {group}", why) for group, why in self.catalog.silent.items()]
        return [*silent, *self.history.gaps, *(answer for answer in answers if isinstance(answer, Blind))]
