"""Whether a release with no stored history is alive: in Helm's SQL storage, say, or taken over by another deployer."""

from __future__ import annotations

from typing import NamedTuple

from release_gc.model import kinds
from release_gc.model.note import Note
from release_gc.model.objects import HOOK, RESOURCE_POLICY, Obj, Ref, ReleaseId
from release_gc.plan.facts.specs import is_top_level
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.view import Blind


class Life(NamedTuple):
    sign: str = ""  # empty if nothing suggests that it lives
    runs: bool = False  # so it counts as installed
    is_helms: bool = True  # every sign is an object that Helm marked, which --uninstall takes along


def sign_of_life(planning: Planning, release_id: ReleaseId) -> str:
    return life_of(planning, release_id).sign


@once_per_pass
def life_of(planning: Planning, release_id: ReleaseId) -> Life:
    view = planning.view
    if release_id in view.history.releases:
        return Life()
    may_be = f"{release_id} has no history but may be alive"
    if gap := next(filter(None, (view.gap(kind, release_id.namespace) for kind in kinds.WORKLOADS)), None):
        return Life(f"{may_be}: {gap}", True, False)
    marked = view.marked.get(release_id, [])
    namespaces = {release_id.namespace, *(obj.namespace for obj in marked if obj.marked_by_helm)}
    labelled = [obj for each in namespaces for obj in view.labelled.get(ReleaseId(each, release_id.name), ())]
    workloads = sorted(obj for obj in (*marked, *labelled) if _runs_as(planning, release_id, obj))
    if workloads:
        return Life(f"{may_be}: {workloads[0].ref} runs", True, all(obj.marked_by_helm for obj in workloads))
    if (left := survivors(planning, release_id)) and not is_closed(planning, release_id.namespace):
        return Life(f"{may_be}: an uninstall would have deleted {left[0].ref}")
    return Life()


@once_per_pass
def survivors(planning: Planning, release_id: ReleaseId) -> list[Obj]:
    """Marked objects that an uninstall would have deleted."""
    marked = planning.view.marked.get(release_id, ())
    return sorted(obj for obj in marked if obj.marked_by_helm and not _outlives_an_uninstall(obj))


def is_closed(planning: Planning, name: str) -> bool:
    """The namespace is terminating, or certainly gone."""
    ref = Ref(kinds.NAMESPACE, "", name)
    try:
        namespace = planning.view.by_ref.get(ref) or planning.view.probe(ref)
    except Blind:
        return False
    return namespace is None or bool(namespace.deleted)


def _runs_as(planning: Planning, release_id: ReleaseId, obj: Obj) -> bool:
    if obj.kind not in kinds.WORKLOADS or obj.marks not in (None, release_id) or planning.is_garbage(obj):
        return False
    if not is_top_level(obj) and obj.marks:  # a controller's copy of its owner's marks
        return False
    # A chart does not run bare Pods, so with its manifests at hand those are judged as what its programs made.
    has_manifests = release_id in planning.view.history.memories or planning.request.supplied is not None
    if has_manifests and not obj.marks and not any(each.kind in kinds.LONG_RUNNING for each in planning.lineage(obj)):
        return False
    return not any(map(_outlives_an_uninstall, planning.lineage(obj)))


def _outlives_an_uninstall(obj: Obj) -> bool:
    return bool(obj.deleted or {RESOURCE_POLICY, HOOK} & obj.annotations.keys() or Note.on(obj))
