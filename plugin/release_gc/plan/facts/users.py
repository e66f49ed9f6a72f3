"""Who refers to which candidate: live objects, and what installed releases or an upgrade's target declare."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from release_gc.helm.manifests import Document
from release_gc.helm.mentions import names_in
from release_gc.model import kinds
from release_gc.model.fields import Json, mapping
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj, Ref, ReleaseId
from release_gc.plan.facts.references import (
    ANY_NAMESPACE,
    NO_REFERENCES_IN_CONTENT,
    Reference,
    could_refer,
    references,
)
from release_gc.plan.facts.specs import is_top_level, may_convert
from release_gc.plan.facts.system import is_bookkeeping
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.view import Blind, View

User = TypeVar("User")
_RBAC = (kinds.SERVICE_ACCOUNT, *kinds.ROLES)


class Declared(NamedTuple):
    ref: Ref
    release: ReleaseId


class _Index(Generic[User]):
    def __init__(self) -> None:
        self._users: dict[tuple[str, str], list[tuple[Reference, User]]] = defaultdict(list)

    def add(self, user: User, found: Iterable[Reference]) -> None:
        for reference in found:
            self._users[reference.namespace, reference.name].append((reference, user))

    def of(self, refs: Iterable[Ref]) -> Iterator[User]:
        for kind, namespace, name in refs:
            for where in (namespace, ANY_NAMESPACE) if namespace else ("",):
                yield from (user for each, user in self._users.get((where, name), ()) if each.may_be(kind))


def users_of(planning: Planning, obj: Obj) -> list[Obj]:
    """An owner's mention of what it owns is no use of it: the owner guard speaks for that."""
    index, unread = _live_users(planning)
    for user, blind in unread:
        if not blind.forbidden or (not user.kind.is_custom and obj.namespace in ("", user.namespace)):
            raise blind
    users = {user.uid: user for user in index.of(planning.view.refs_of(obj))}
    for each in planning.lineage(obj) if users else ():
        users.pop(each.uid, None)
    return sorted(users.values(), key=lambda user: user.ref)


def want_possible_users(planning: Planning) -> None:
    for obj in _worth_reading(planning):
        with suppress(Blind):
            planning.view.body(obj)


def declared_users_of(planning: Planning, obj: Obj) -> list[Declared]:
    return sorted(set(_declared_users(planning).of(planning.view.refs_of(obj))))


def references_of(view: View, ref: Ref, body: Json) -> set[Reference]:
    part = could_refer(ref.kind, body, mapping(body, "metadata", "annotations"))
    return references(ref, part, view.catalog.kind_names)


def refers_to(found: Iterable[Reference], ref: Ref) -> bool:
    places = (ref.namespace, ANY_NAMESPACE) if ref.namespace else ("",)
    return any(each.name == ref.name and each.namespace in places and each.may_be(ref.kind) for each in found)


def is_replaced(planning: Planning, obj: Obj) -> bool:
    """The upgrade gives it another spec, or it is a hook of the old revision; the target says what is needed then."""
    if planning.request.target is None:
        return False
    roots = (each for each in planning.lineage(obj) if each is obj or each.kind in kinds.WORKLOADS)
    return any(
        each.ref in release.needed or (each.ref in release.dropped_by_ref and each.kind == kinds.JOB)
        for each in roots
        for release in planning.releases.values()
    )


@once_per_pass
def _used(planning: Planning) -> list[Obj]:
    """The candidates whose use matters. What a workload stamps out is interchangeable, and only Helm reads a record."""
    asked_for = (each for each in planning.candidates.values() if planning.may_go(each) or not each.best.rule.is_hint)
    candidates = (each for each in asked_for if not each.is_history and not each.obj.deleted)
    return [each.obj for each in candidates if each.obj.kind not in kinds.WORKLOADS or is_top_level(each.obj)]


@once_per_pass
def _names(planning: Planning) -> frozenset[str]:
    return frozenset(obj.name for obj in _used(planning))


@once_per_pass
def _live_users(planning: Planning) -> tuple[_Index[Obj], list[tuple[Obj, Blind]]]:
    view, names = planning.view, _names(planning)
    index: _Index[Obj] = _Index()
    unread, bodies = [], {}
    for obj in _worth_reading(planning):
        try:
            bodies[obj.uid] = view.body(obj)
        except Blind as blind:
            unread.append((obj, blind))
    if view.wants or not names:
        return index, unread
    known: dict[str, list[Reference]] = view.memo.setdefault((_live_users, names, frozenset(bodies)), {})
    for obj in [each for each in view.by_uid.values() if each.annotations or each.uid in bodies]:
        if obj.uid not in known:
            part = could_refer(obj.kind, bodies.get(obj.uid, {}), obj.annotations)
            may_name = part and any(names_in(json.dumps(part, ensure_ascii=False), names))
            found = references(obj.ref, part, view.catalog.kind_names) if may_name else ()
            known[obj.uid] = [each for each in found if each.name in names]
        if known[obj.uid] and not is_bookkeeping(obj) and not is_replaced(planning, obj):
            index.add(obj, known[obj.uid])
    return index, unread


def _worth_reading(planning: Planning) -> Iterator[Obj]:
    """Those in whose content a candidate could be named."""
    view, used = planning.view, _used(planning)
    homes, used_kinds = {obj.namespace for obj in used}, {obj.kind for obj in used}
    skipped = {*NO_REFERENCES_IN_CONTENT, *(kinds.BINDINGS if used_kinds.isdisjoint(_RBAC) else ())}
    sampled: set[tuple[Kind, str]] = set()
    for namespace, objects in view.by_namespace.items() if used else ():
        is_home = namespace in homes
        for obj in (each for each in objects if each.ref.kind not in skipped):
            if obj.kind == kinds.CRD:
                yield from [obj] if kinds.SERVICE in used_kinds and may_convert(obj) else ()
            elif is_home or not namespace:
                yield obj
            elif is_top_level(obj):
                yield from [obj] if obj.kind != kinds.SERVICE_ACCOUNT else ()  # it names only Secrets beside it
            elif obj.kind != kinds.REPLICA_SET and (obj.kind, obj.owners[0].uid) not in sampled:
                sampled.add((obj.kind, obj.owners[0].uid))  # one of its Pods shows what admission has added to all
                yield obj


@once_per_pass
def _declared_users(planning: Planning) -> _Index[Declared]:
    view, names = planning.view, _names(planning)
    key = (_declared_users, names)
    if key not in view.memo:
        view.memo[key] = index = _Index[Declared]()
        for release, document in _declared(planning, names) if names else ():
            ref = view.place(document.ref, release.namespace)
            found = references_of(view, ref, document.body)
            if not document.body:  # unreadable, so it may use whatever its text holds
                spelled = (obj for obj in _used(planning) if document.may_mention(frozenset([obj.name])))
                found = {Reference(obj.namespace, obj.name) for obj in spelled if obj.namespace in ("", ref.namespace)}
            index.add(Declared(ref._replace(name=ref.name or document.name_prefix), release), found)
    found_before: _Index[Declared] = view.memo[key]
    return found_before


def _declared(planning: Planning, names: frozenset[str]) -> Iterator[tuple[ReleaseId, Document]]:
    current = (revision for release in planning.living_releases() for revision in release.current)
    documents = [
        (each.release, entry.document) for each in current if each.may_mention(names) for entry in each.entries
    ]
    if target := planning.request.target:
        documents += [(planning.request.names[0], each) for each in (*target.documents.values(), *target.hooks)]
    # A CRD is slow to parse, and is live for as long as its release is.
    return ((release, each) for release, each in documents if each.ref.kind != kinds.CRD and each.may_mention(names))
