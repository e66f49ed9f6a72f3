"""The object's ownerReferences lead to a leftover, and every living owner is one."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.objects import Obj
from release_gc.plan.inquiry import Finding, Hold, Inquiry
from release_gc.plan.view import Blind


def find(inquiry: Inquiry) -> Iterator[Finding]:
    pending = [candidate.obj for candidate in inquiry.candidates.values() if inquiry.may_go(candidate)]
    visited = {obj.uid for obj in pending}
    while pending:
        owner = pending.pop()
        inquiry.view.want_all_kinds(owner.namespace)  # a cluster-scoped owner's dependents may be anywhere
        for dependent in inquiry.view.dependents.get(owner.uid, ()):
            if finding := _judge(inquiry, dependent):
                yield finding
                if dependent.uid not in visited:
                    visited.add(dependent.uid)
                    pending.append(dependent)


def _judge(inquiry: Inquiry, obj: Obj) -> Finding | None:
    holds: tuple[Hold, ...] = ()
    try:
        if any(map(inquiry.is_bystander, inquiry.view.living_owners(obj))):
            return None
    except Blind as blind:  # if that owner is gone, the cascade would take this object unjudged
        holds = (Hold("unknown", str(blind)),)
    found = (inquiry.candidates[each.uid] for each in obj.owners if each.uid in inquiry.candidates)
    owner = min(found, key=lambda candidate: candidate.obj.ref)
    subject = owner.best.subject
    # Older than both the release and its owner means that the owner adopted it.
    earliest = min(subject.lifetime.start, owner.obj.created) if subject else 0
    detail = f"owned by {owner.obj.ref.label(obj.namespace)}"
    return Finding(obj, subject, "owned", detail, "", holds, owner.best.revision, earliest)
