"""Finds the workloads that could be an object's controller."""

from __future__ import annotations

from collections.abc import Iterable

from release_gc.model import kinds
from release_gc.model.fields import Json, mappings, text
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.profile import grants_api, is_top_level
from release_gc.plan.facts.programs import fit, programs_of
from release_gc.plan.facts.references import account_of, accounts_bound, role_of
from release_gc.plan.planning import Planning, once_per_pass


def controllers(planning: Planning, group: str, plural: str, written: Iterable[Obj]) -> list[Obj]:
    """Workloads, ready or not, that RBAC ties to the API or that run a manager of `written`. Needs complete lists."""
    managers = frozenset(manager.name for obj in written for manager in obj.managers)
    return _controllers(planning, group, plural, managers)


@once_per_pass
def top_level_workloads(planning: Planning, namespace: str) -> list[tuple[Obj, Json]]:
    """With their bodies; what a workload stamps out only repeats its template."""
    view = planning.view
    objects = [obj for kind in kinds.WORKLOADS for obj in view.objects(kind, namespace) if is_top_level(obj)]
    return [(obj, view.body(obj)) for obj in sorted(objects, key=lambda obj: obj.ref)]


@once_per_pass
def permitted_workloads(planning: Planning) -> list[tuple[Obj, Json]]:
    """The same, of every namespace that the user may see."""
    view = planning.view
    objects = [obj for kind in kinds.WORKLOADS for obj in view.permitted(kind) if is_top_level(obj)]
    return [(obj, view.body(obj)) for obj in sorted(objects, key=lambda obj: obj.ref)]


@once_per_pass
def _controllers(planning: Planning, group: str, plural: str, managers: frozenset[str]) -> list[Obj]:
    accounts, groups = _granted(planning, group, plural)
    return [
        obj
        for obj, body in top_level_workloads(planning, "")
        if account_of(obj.ref, body) in accounts
        or groups & {"system:serviceaccounts", f"system:serviceaccounts:{obj.namespace}"}
        or any(fit(manager, programs_of(obj.kind, body)) for manager in managers)
    ]


def _granted(planning: Planning, group: str, plural: str) -> tuple[set[Ref], set[str]]:
    view = planning.view
    roles = {
        role.ref
        for kind in kinds.ROLES
        for role in view.objects(kind)
        if any(grants_api(rule, group, plural) for rule in mappings(view.body(role), "rules"))
    }
    accounts: set[Ref] = set()
    groups: set[str] = set()
    for binding in (binding for kind in kinds.BINDINGS for binding in view.objects(kind)):
        body = view.body(binding)
        if role_of(binding.ref, body) in roles:
            accounts.update(accounts_bound(binding.ref, body))
            groups.update(text(each, "name") for each in mappings(body, "subjects") if text(each, "kind") == "Group")
    return accounts, groups
