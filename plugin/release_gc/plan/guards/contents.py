"""A CRD or a namespace takes everything in it along, so all of that has to be going."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.objects import Obj
from release_gc.plan.facts.system import is_bookkeeping, is_platforms, is_system
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning
from release_gc.plan.view import Blind


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    if obj.kind not in (kinds.CRD, kinds.NAMESPACE):
        return
    for inner in _instances(planning, obj) if obj.kind == kinds.CRD else _residents(planning, obj):
        label = inner.ref.label(obj.name)
        if inner.uid in planning.candidates:
            yield Hold(hold_rules.CONTENTS, f"would take {label} with it", inner)
        elif not obj.deleted:
            yield Hold(hold_rules.CONTENTS, f"nothing ties {label} to the release", inner)
    if obj.kind == kinds.NAMESPACE:
        for release in planning.living_releases():
            if release.id.namespace == obj.name and not obj.deleted:
                yield Hold(hold_rules.OTHER_RELEASE, f"release {release.id} is installed in it")


def _instances(planning: Planning, crd: Obj) -> list[Obj]:
    resource = planning.view.catalog.defined_by(crd.name)
    if resource is None and crd.deleted:
        return []
    if resource is None or not resource.removable:
        raise Blind(f"the objects of {crd.ref}", "the cluster serves no version of it")
    return planning.view.objects(resource.kind)


def _residents(planning: Planning, namespace: Obj) -> list[Obj]:
    view = planning.view
    namespaced = (resource.kind for resource in view.catalog.indexable if resource.namespaced)
    inside = [obj for kind in namespaced for obj in view.objects(kind, namespace.name)]
    for group, why in sorted(view.catalog.silent.items()):
        raise Blind(f"API {group}", why)

    def is_nobodys(obj: Obj) -> bool:
        return is_system(obj) or is_bookkeeping(obj) or is_platforms(planning, obj)

    return [obj for obj in inside if obj.uid in planning.candidates or not is_nobodys(obj)]
