"""Deleting the object would make Kubernetes delete something that is held."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.view import Blind

# Without these lists the cascade is unknown. Other built-in kinds may be forbidden, as they are to the `edit` role.
_ESSENTIAL = (*kinds.WORKLOADS, kinds.CLAIM, kinds.SECRET, kinds.CONFIG_MAP, kinds.SERVICE, kinds.SERVICE_ACCOUNT)


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    if not planning.may_go(candidate):
        return
    for dependent in planning.view.dependents.get(obj.uid, ()):
        if (
            dependent.uid in planning.candidates
            and not dependent.deleted
            and not _has_another_owner(planning, dependent)
        ):
            yield Hold(hold_rules.CASCADE, f"would take {dependent.ref.label(obj.namespace)} with it", dependent)
    if gap := _gap(planning, obj.namespace, obj.kind.group if obj.kind.is_custom else None):
        raise gap


def _has_another_owner(planning: Planning, obj: Obj) -> bool:
    owners = (planning.view.by_uid.get(owner.uid) for owner in obj.owners)
    return any(planning.is_bystander(owner) for owner in owners if owner)


@once_per_pass
def _gap(planning: Planning, namespace: str, custom_group: str | None) -> Blind | None:
    """A custom resource's dependents are often of its own API group, so that group's lists are needed too."""

    def matters(kind: Kind, gap: Blind) -> bool:
        if kind.is_custom:
            return kind.group == custom_group
        return kind in _ESSENTIAL or not gap.forbidden or not namespace

    kinds_in_reach = (each.kind for each in planning.view.catalog.indexable if each.namespaced or not namespace)
    gaps = [(kind, planning.view.gap(kind, namespace)) for kind in (*_ESSENTIAL, *kinds_in_reach)]
    return next((gap for kind, gap in gaps if gap and matters(kind, gap)), None)
