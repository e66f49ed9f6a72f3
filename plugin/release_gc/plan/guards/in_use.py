"""Something that stays uses the object: it refers to it, or depends on it in a way that no field shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.fields import texts
from release_gc.model.objects import Obj
from release_gc.plan.facts.claims import live_sets, ordinal_of, parts_of
from release_gc.plan.facts.locks import lock_in, pods_holding
from release_gc.plan.facts.partial_views import in_sight
from release_gc.plan.facts.rbac import api_users, bearers, bearers_of, rules_in
from release_gc.plan.facts.specs import covers, may_convert, selects, services_called
from release_gc.plan.facts.users import declared_users_of, is_replaced, users_of
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning, once_per_pass


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj, target = candidate.obj, planning.request.target
    if candidate.is_history:
        return
    users = users_of(planning, obj)
    for user in (
        *users,
        *(each for needs in NEEDS for each in needs(planning, obj) if not is_replaced(planning, each)),
    ):
        if user.uid != obj.uid:
            yield Hold(hold_rules.IN_USE, f"used by {user.ref.label(obj.namespace)}", user)
    # What is declared counts even while it does not exist, as a hook Job does between upgrades.
    for ref, release in declared_users_of(planning, obj):
        is_heir = target is not None and target.heirs.get(obj.ref) == ref
        if not is_heir and not any(each.ref == ref and planning.is_bystander(each) for each in users):
            whose = "the upgrade" if target and release in planning.request.names else f"installed release {release}"
            yield Hold(hold_rules.IN_USE, f"used by {ref.label(obj.namespace)}, which {whose} declares")
    lock = None if any(each.rule.knows_holder for each in candidate.findings) else lock_in(planning, obj)
    if lock and lock.is_being_renewed(planning.view.now) and not pods_holding(planning, lock.holder):
        yield Hold(hold_rules.IN_USE, f"{lock.holder} is still renewing it")


def _by_permission(planning: Planning, obj: Obj) -> list[Obj]:
    """A workload needs the bindings of its account, the objects that its roles name, and the APIs that they name."""
    found = bearers(planning, obj) if obj.kind in kinds.BINDINGS else []
    if obj.kind == kinds.CRD:
        plural, _, group = obj.name.partition(".")
        found += api_users(planning, group, plural)
    for role, rule in _naming_rules(planning, obj.namespace).get(obj.name, ()):
        served = (planning.view.catalog.resources[ref.kind] for ref in planning.view.refs_of(obj))
        if any(covers(rule, each.kind.group, each.plural) for each in served) and (obj.namespace or not role.namespace):
            found += bearers_of(planning, role, obj.namespace)
    return found


@once_per_pass
def _naming_rules(planning: Planning, namespace: str) -> dict[str, list[tuple[Obj, dict[str, object]]]]:
    found = defaultdict(list)
    for role, rules in rules_in(planning, namespace):
        for rule in rules:
            for name in texts(rule, "resourceNames"):
                found[name].append((role, rule))
    return found


def _by_name_of_claim(planning: Planning, obj: Obj) -> list[Obj]:
    """A StatefulSet would use the claim again, and so would the operator of a resource that it is named after."""
    if obj.kind != kinds.CLAIM:
        return []
    sets = (each for each in live_sets(planning, obj) if each.namespace == obj.namespace)
    found = [each for each in sets if ordinal_of(obj.name, each.ref, planning.view.body(each)) is not None]
    for name in sorted(parts_of(obj.name).intersection(obj.labels.values())):
        found += [each for each in _resources_by_name(planning, obj.namespace).get(name, ()) if not each.owners]
    return found


@once_per_pass
def _resources_by_name(planning: Planning, namespace: str) -> dict[str, list[Obj]]:
    found = defaultdict(list)
    for obj in sorted(each for each in planning.view.by_namespace.get(namespace, ()) if each.kind.is_custom):
        found[obj.name].append(obj)
    return found


def _by_holding(planning: Planning, obj: Obj) -> list[Obj]:
    lock = lock_in(planning, obj)
    return pods_holding(planning, lock.holder) if lock else []


def _by_calling(planning: Planning, obj: Obj) -> list[Obj]:
    """A webhook that stays would block the cluster without the Pods behind its Service."""
    view = planning.view
    callers = _callers(planning).get(obj.namespace, ()) if obj.kind in kinds.LONG_RUNNING else ()
    return [caller for caller, service in callers if selects(view.body(service), obj.kind, view.body(obj))]


@once_per_pass
def _callers(planning: Planning) -> dict[str, list[tuple[Obj, Obj]]]:
    """With the Service that each calls, by that one's namespace."""
    view, found = planning.view, defaultdict(list)
    converted = filter(may_convert, in_sight(planning, kinds.CRD))
    for caller in sorted((*converted, *(obj for kind in kinds.CALLERS for obj in in_sight(planning, kind)))):
        for ref in services_called(caller.kind, view.body(caller)):
            if ref in view.by_ref:
                found[ref.namespace].append((caller, view.by_ref[ref]))
    return found


NEEDS = (_by_permission, _by_name_of_claim, _by_holding, _by_calling)
