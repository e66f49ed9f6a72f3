"""The live objects that are a release's beyond doubt: those that Helm made for it, and what they own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from release_gc.helm.manifests import Document
from release_gc.helm.release import Revision, Role
from release_gc.model import kinds
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.claims import possible_sets
from release_gc.plan.facts.profile import pod_writers
from release_gc.plan.facts.writers import created_by_helm
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind, View


class Family(NamedTuple):
    uids: dict[Ref, str]
    made: list[Document]  # by an operator. They go with the release, and explain claims, Leases and webhooks that stay
    programs: set[str]  # the field managers that write to its Pods alone


def family_of(view: View, release: ScopedRelease, revisions: Sequence[Revision]) -> Family:
    own = _own(view, release, revisions)
    descendants = _descendants(view, own)
    wanted = (obj for obj in descendants if obj.kind in (*kinds.WORKLOADS, kinds.SERVICE))
    made = [obj for obj in wanted if not any(owner.kind in kinds.WORKLOADS for owner in obj.owners)]
    pods = [obj for obj in (*own.values(), *descendants) if obj.kind == kinds.POD]
    uids = {obj.ref: obj.uid for obj in (*own.values(), *made, *_claims(view, [*own.values(), *made]))}
    return Family(uids, list(_documents(view, made)), set(pod_writers(view, pods)))


def _own(view: View, release: ScopedRelease, revisions: Sequence[Revision]) -> dict[str, Obj]:
    own: dict[str, Obj] = {}
    ends = [*(each.record.created for each in revisions[1:]), float("inf")]
    for revision, end in zip(revisions, ends):
        for document, role, _ in revision.entries:
            obj = view.by_ref.get(release.place(document))
            if obj and _agrees(release, obj, role, revision, end):
                own[obj.uid] = obj
    return own


def _descendants(view: View, own: dict[str, Obj]) -> list[Obj]:
    descendants: dict[str, Obj] = {}
    pending = list(own.values())
    while pending:
        owner = pending.pop()
        for obj in view.dependents.get(owner.uid, ()):
            # Kubernetes ignores an owner in another namespace.
            if obj.uid not in own and obj.uid not in descendants and owner.namespace in ("", obj.namespace):
                descendants[obj.uid] = obj
                pending.append(obj)
    return sorted(descendants.values(), key=lambda obj: obj.ref)


def _claims(view: View, objects: list[Obj]) -> Iterator[Obj]:
    """By their name alone: a UID is no evidence, and only tells the object from a later one."""
    sets = {obj.ref for obj in objects if obj.kind == kinds.STATEFUL_SET}
    for namespace in {ref.namespace for ref in sets}:
        for claim in (obj for obj in view.by_namespace.get(namespace, ()) if obj.kind == kinds.CLAIM):
            if any(Ref(kinds.STATEFUL_SET, namespace, name) in sets for name in possible_sets(claim.name)):
                yield claim


def _documents(view: View, objects: list[Obj]) -> Iterator[Document]:
    for obj in objects:
        with suppress(Blind):  # the view reports it, and what was stored before stays
            if body := view.body(obj):
                yield Document(body)


def _agrees(release: ScopedRelease, obj: Obj, role: Role, revision: Revision, end: float) -> bool:
    """A record can name anything, so the object has to say so too."""
    if role is Role.MANIFEST:
        return obj.marks == release.id
    if role is Role.CRDS:
        return created_by_helm(obj) and not obj.marks
    return role is Role.HOOK and release.wrote_hook(obj) and revision.record.created <= obj.created <= end
