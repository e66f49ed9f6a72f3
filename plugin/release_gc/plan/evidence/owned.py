"""The object's ownerReferences lead to a leftover, and every living owner is one."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules
from release_gc.model.objects import Obj
from release_gc.plan.findings import Finding, Hold, Rule
from release_gc.plan.planning import Planning
from release_gc.plan.view import Blind

OWNED = Rule("owned", object_agrees=True, by_uid=True, inherited=True)


def find(planning: Planning) -> Iterator[Finding]:
    pending = [candidate.obj for candidate in planning.candidates.values() if planning.may_go(candidate)]
    visited = {obj.uid for obj in pending}
    while pending:
        owner = pending.pop()
        planning.view.want_all_kinds(owner.namespace)  # for a user who may not list the whole cluster
        for dependent in planning.view.dependents.get(owner.uid, ()):
            if finding := _judge(planning, dependent):
                yield finding
                if dependent.uid not in visited:
                    visited.add(dependent.uid)
                    pending.append(dependent)


def _judge(planning: Planning, obj: Obj) -> Finding | None:
    if planning.request.target and any(obj.ref in release.needed for release in planning.releases.values()):
        return None  # the upgrade takes it from its owner first
    holds: tuple[Hold, ...] = ()
    try:
        if any(map(planning.is_bystander, planning.view.living_owners(obj))):
            return None
    except Blind as blind:  # if that owner is gone, the cascade would take this object unjudged
        holds = (Hold(hold_rules.UNKNOWN, str(blind)),)
    found = (planning.candidates[each.uid] for each in obj.owners if each.uid in planning.candidates)
    owner = min(found, key=lambda candidate: candidate.obj.ref)
    release = owner.best.release
    # Older than both the release and its owner means that the owner adopted it.
    start = release.lifetime.start if release else 0
    earliest = min(start or owner.obj.created, owner.obj.created)
    detail = f"owned by {owner.obj.ref.label(obj.namespace)}"
    return Finding(obj, release, OWNED, detail, "", holds, owner.best.revision, earliest)
