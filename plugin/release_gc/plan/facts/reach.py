"""Which namespace an object works for, where it is not in one itself."""

from __future__ import annotations

from release_gc.model import kinds
from release_gc.model.fields import mappings
from release_gc.model.objects import Obj
from release_gc.plan.facts.rbac import bindings_of
from release_gc.plan.facts.specs import accounts_bound, services_called
from release_gc.plan.planning import Planning


def served_namespace(planning: Planning, obj: Obj) -> str:
    """The one that holds all its Services, subjects or dependents. Empty if there is no such namespace."""
    places = set(_places(planning, obj))
    return places.pop() if len(places) == 1 else ""


def _places(planning: Planning, obj: Obj) -> list[str]:
    """An empty one stands for a URL, a user or a group."""
    if obj.kind in kinds.CALLERS:
        return [each.namespace if each else "" for each in services_called(obj.kind, planning.clues.body(obj))]
    if obj.kind in kinds.BINDINGS:
        body = planning.clues.body(obj)
        accounts = [each.namespace for each in accounts_bound(obj.ref, body)]
        return accounts if len(accounts) == len(mappings(body, "subjects")) else [""]
    if obj.kind in kinds.ROLES:
        return [served_namespace(planning, binding) for binding in bindings_of(planning, obj)]
    return [each.namespace for each in planning.view.dependents.get(obj.uid, ()) if each.namespace]
