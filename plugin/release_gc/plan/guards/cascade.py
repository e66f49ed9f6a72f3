"""Deleting the object would make Kubernetes delete something that is held."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj
from release_gc.plan.inquiry import Candidate, Hold, Inquiry, once_per_pass
from release_gc.plan.view import Blind

# Without these lists the cascade is unknown. Other built-in kinds may be forbidden, as they are to the `edit` role.
_ESSENTIAL = (*kinds.WORKLOADS, kinds.CLAIM, kinds.SECRET, kinds.CONFIG_MAP, kinds.SERVICE, kinds.SERVICE_ACCOUNT)


def check(inquiry: Inquiry, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    if not inquiry.may_go(candidate):
        return
    for dependent in inquiry.view.dependents.get(obj.uid, ()):
        if dependent.uid in inquiry.candidates and not dependent.deleted and not _has_another_owner(inquiry, dependent):
            yield Hold("cascade", f"would take {dependent.ref.label(obj.namespace)} with it", dependent)
    if gap := _gap(inquiry, obj.namespace, obj.kind.group if obj.kind.is_custom else None):
        raise gap


def _has_another_owner(inquiry: Inquiry, obj: Obj) -> bool:
    owners = (inquiry.view.by_uid.get(owner.uid) for owner in obj.owners)
    return any(inquiry.is_bystander(owner) for owner in owners if owner)


@once_per_pass
def _gap(inquiry: Inquiry, namespace: str, custom_group: str | None) -> Blind | None:
    """A custom resource's dependents are often of its own API group, so that group's lists are needed too."""

    def matters(kind: Kind, gap: Blind) -> bool:
        if kind.is_custom:
            return kind.group == custom_group
        return kind in _ESSENTIAL or not gap.forbidden or not namespace

    kinds_in_reach = (each.kind for each in inquiry.view.catalog.indexable if each.namespaced or not namespace)
    gaps = [(kind, inquiry.view.gap(kind, namespace)) for kind in (*_ESSENTIAL, *kinds_in_reach)]
    return next((gap for kind, gap in gaps if gap and matters(kind, gap)), None)
