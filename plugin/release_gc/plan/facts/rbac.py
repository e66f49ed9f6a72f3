"""Which live workloads bear which permissions, and so which could be an object's controller."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from release_gc.model import kinds
from release_gc.model.fields import Json, mappings
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.partial_views import in_sight
from release_gc.plan.facts.programs import Fit, Words, fit, programs_of
from release_gc.plan.facts.specs import account_of, accounts_bound, grants_api, is_top_level, role_of, subjects_for
from release_gc.plan.planning import Planning, once_per_pass


@once_per_pass
def live_workloads(planning: Planning) -> list[tuple[Obj, Json]]:
    """Those in sight that no other workload stamped out, with their bodies."""
    objects = [obj for kind in kinds.WORKLOADS for obj in in_sight(planning, kind) if is_top_level(obj)]
    return [(obj, planning.view.body(obj)) for obj in sorted(objects, key=lambda obj: obj.ref)]


@once_per_pass
def running(planning: Planning, manager: str) -> dict[str, tuple[Obj, Fit]]:
    """By UID, the workloads with a program that could write under that name."""
    found: dict[str, tuple[Obj, Fit]] = {}
    fits = ((fit(manager, [program]), workloads) for program, workloads in _by_program(planning).items())
    for quality, workloads in sorted((pair for pair in fits if pair[0]), key=lambda pair: pair[0]):
        found.update((obj.uid, (obj, quality)) for obj in workloads)
    return found


def still_runs(planning: Planning, manager: str) -> bool:
    """A workload that is no leftover could write under that name."""
    return any(planning.is_bystander(workload) for workload, _ in running(planning, manager).values())


def bearers(planning: Planning, binding: Obj) -> list[Obj]:
    """The workloads that run under the binding's subjects."""
    accounts = accounts_bound(binding.ref, planning.view.body(binding))
    return [obj for account in accounts for obj in _by_subject(planning).get(account, ())]


def bearers_of(planning: Planning, role: Obj, namespace: str = "") -> list[Obj]:
    """With a namespace, only those that bear the role there."""
    bindings = _bindings_by_role(planning).get(role.ref, ())
    reaching = (each for each in bindings if not namespace or each.namespace in ("", namespace))
    return [obj for binding in reaching for obj in bearers(planning, binding)]


def bindings_of(planning: Planning, role: Obj) -> list[Obj]:
    return _bindings_by_role(planning).get(role.ref, [])


def roles_with(planning: Planning, namespace: str, has: Callable[[Json], bool]) -> list[Obj]:
    """The roles with such a rule that can apply in that namespace, or with none in any."""
    return [role for role, rules in rules_in(planning, namespace) if any(map(has, rules))]


@once_per_pass
def rules_in(planning: Planning, namespace: str) -> list[tuple[Obj, list[Json]]]:
    roles = (role for kind in kinds.ROLES for role in in_sight(planning, kind, namespace))
    # Kubernetes' own roles name every API that anyone aggregated into them.
    own = sorted(role for role in roles if "kubernetes.io/bootstrapping" not in role.labels)
    return [(role, mappings(planning.view.body(role), "rules")) for role in own]


@once_per_pass
def api_users(planning: Planning, group: str, plural: str) -> list[Obj]:
    roles = roles_with(planning, "", lambda rule: grants_api(rule, group, plural))
    return [obj for role in roles for obj in bearers_of(planning, role)]


def controllers(planning: Planning, group: str, plural: str, written: Iterable[Obj]) -> list[Obj]:
    """Workloads, ready or not, that RBAC ties to the API or that run a manager of `written`. Needs complete lists."""
    for kind in (*kinds.WORKLOADS, *kinds.ROLES, *kinds.BINDINGS):
        if gap := planning.view.gap(kind):
            raise gap
    managers = {manager.name for obj in written for manager in obj.managers}
    found = [*api_users(planning, group, plural), *(obj for m in managers for obj, _ in running(planning, m).values())]
    return sorted({obj.uid: obj for obj in found}.values(), key=lambda obj: obj.ref)


@once_per_pass
def _by_program(planning: Planning) -> dict[Words, list[Obj]]:
    found = defaultdict(list)
    for obj, body in live_workloads(planning):
        for program in programs_of(obj.kind, body):
            found[program].append(obj)
    return found


@once_per_pass
def _by_subject(planning: Planning) -> dict[Ref, list[Obj]]:
    found = defaultdict(list)
    for obj, body in live_workloads(planning):
        for subject in subjects_for(account_of(obj.ref, body)):
            found[subject].append(obj)
    return found


@once_per_pass
def _bindings_by_role(planning: Planning) -> dict[Ref, list[Obj]]:
    found = defaultdict(list)
    for binding in sorted(each for kind in kinds.BINDINGS for each in in_sight(planning, kind)):
        found[role_of(binding.ref, planning.view.body(binding))].append(binding)
    return found
