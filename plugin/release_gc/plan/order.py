"""The order of removal, and which objects go by another's cascade."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from release_gc.model import kinds
from release_gc.model.objects import Obj
from release_gc.model.plan import Item, Plan, Wave
from release_gc.plan.findings import Candidate

_WAVES = {
    **dict.fromkeys(kinds.CALLERS, Wave.CALLERS),
    **dict.fromkeys(kinds.WORKLOADS, Wave.WORKLOADS),
    **dict.fromkeys(kinds.STORED_DATA, Wave.CLAIMS),
    kinds.CRD: Wave.CRDS,
    kinds.NAMESPACE: Wave.NAMESPACES,
}


def wave_of(candidate: Candidate) -> Wave:
    best, kind = candidate.best, candidate.obj.kind
    if best.rule.is_memory:
        return Wave.MEMORY
    if best.release and best.rule.is_history:
        return Wave.NEWEST_HISTORY if best.revision == best.release.revisions[-1].number else Wave.OLD_HISTORY
    return _WAVES.get(kind, Wave.CUSTOM_RESOURCES if kind.is_custom else Wave.REST)


def family_trees(objects: Mapping[str, Obj]) -> dict[str, str]:
    """For each object that has an owner among these, one such owner. A ring of owners is opened at one place."""
    dependents: dict[str, list[str]] = {}
    for uid, obj in objects.items():
        for owner in obj.owners:
            dependents.setdefault(owner.uid, []).append(uid)
    parents: dict[str, str] = {}
    placed: set[str] = set()
    for root in sorted(objects, key=lambda uid: any(owner.uid in objects for owner in objects[uid].owners)):
        pending = [] if root in placed else [root]
        placed.add(root)
        while pending:
            parent = pending.pop()
            for uid in (uid for uid in dependents.get(parent, ()) if uid not in placed):
                placed.add(uid)
                parents[uid] = parent
                pending.append(uid)
    return parents


def is_deleted_directly(item: Item) -> bool:
    """A dead webhook could block the deletion of its own owner, and a stuck object's owner may wait for it."""
    return not item.goes_with or item.wave is Wave.CALLERS or bool(item.obj.deleted)


def cascade_of(plan: Plan, deleted: Iterable[Item]) -> list[Item]:
    """These, and what Kubernetes will remove once they are gone."""
    found = {item.obj.uid: item for item in deleted}
    rest = [item for item in plan.removals if item.obj.owners]
    while True:
        more = {
            item.obj.uid: item
            for item in rest
            if item.obj.uid not in found
            and (owners := {owner.uid for owner in item.obj.owners} & plan.by_uid.keys())
            and owners <= found.keys()
        }
        if not more:
            return list(found.values())
        found.update(more)
