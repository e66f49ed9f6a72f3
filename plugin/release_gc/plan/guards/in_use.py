"""Something that stays uses the object."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.fields import mapping
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.claims import claims_by_secret, ordinal_of
from release_gc.plan.facts.controllers import permitted_workloads, top_level_workloads
from release_gc.plan.facts.leases import has_lapsed, holder_of, pods_holding
from release_gc.plan.facts.references import account_of, accounts_bound, pod_template, references, user_kinds
from release_gc.plan.facts.system import TOKEN_OF, is_bookkeeping
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.view import Blind

# A Pod's spec inside a custom resource can name these.
_USED_BY_CUSTOM = (kinds.SECRET, kinds.CONFIG_MAP, kinds.CLAIM, kinds.SERVICE_ACCOUNT)


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    special = _SPECIAL_USERS.get(obj.kind)
    for user in [*users_of(planning, obj), *(special(planning, obj) if special else ())]:
        if user.uid != obj.uid:
            yield Hold(hold_rules.IN_USE, f"used by {user.ref.label(obj.namespace)}", user)
    if obj.kind == kinds.SECRET:
        for claim in claims_by_secret(planning).get(obj.ref, {}).values():
            if claim.uid in planning.candidates:
                yield Hold(hold_rules.IN_USE, f"the data on {claim.ref.label(obj.namespace)} needs it", claim)
    if obj.kind == kinds.LEASE and not any(each.rule.knows_holder for each in candidate.findings):
        body = planning.view.body(obj)
        if not has_lapsed(body, planning.view.now) and not pods_holding(planning, holder_of(body)):
            yield Hold(hold_rules.IN_USE, f"{holder_of(body)} is still renewing it")


def users_of(planning: Planning, obj: Obj) -> list[Obj]:
    return _users(planning, obj.kind, obj.namespace).get(obj.ref, [])


@once_per_pass
def _users(planning: Planning, target: Kind, namespace: str) -> dict[Ref, list[Obj]]:
    view = planning.view
    users: list[Obj] = []
    for kind in user_kinds(target):
        resource = view.catalog.resources.get(kind)
        # For a namespaced object its own namespace is enough; the stock `admin` role cannot list PodTemplates.
        optional = kind == kinds.POD_TEMPLATE or (namespace and resource and not resource.namespaced)
        users += (view.permitted if optional else view.objects)(kind, namespace)
    if target == kinds.SERVICE_ACCOUNT:
        users += [each for each in view.indexed(kinds.ROLE_BINDING) if each.namespace != namespace]
    if target in _USED_BY_CUSTOM:
        custom = [each.kind for each in view.catalog.indexable if each.namespaced and each.kind.is_custom]
        users += [each for kind in custom for each in view.permitted(kind, namespace)]
    found: dict[Ref, list[Obj]] = {}
    for user in users:
        body = view.body_if_readable(user) if user.kind.is_custom else view.body(user)
        for ref in (ref for ref in references(user.ref, body) if ref.kind == target):
            found.setdefault(ref, []).append(user)
    return found


def _of_binding(planning: Planning, binding: Obj) -> list[Obj]:
    """A workload needs the permissions of its ServiceAccount."""
    accounts = set(accounts_bound(binding.ref, planning.view.body(binding)))
    workloads = []
    for namespace in sorted({account.namespace for account in accounts}):
        try:
            workloads += top_level_workloads(planning, namespace)
        except Blind as blind:
            if not (blind.forbidden and binding.namespace not in ("", namespace)):
                raise
            workloads += permitted_workloads(planning)
    return [obj for obj, body in workloads if account_of(obj.ref, body) in accounts]


def _of_account(planning: Planning, account: Obj) -> list[Obj]:
    """Someone outside the cluster may hold its token, and the token goes with the account."""
    planning.view.permitted(kinds.ROLE_BINDING)
    secrets = planning.view.objects(kinds.SECRET, account.namespace)
    return [each for each in secrets if each.annotations.get(TOKEN_OF) == account.name and not is_bookkeeping(each)]


def _of_claim(planning: Planning, claim: Obj) -> list[Obj]:
    sets = planning.view.objects(kinds.STATEFUL_SET, claim.namespace)
    return [each for each in sets if ordinal_of(claim, each.ref, planning.view.body(each)) is not None]


def _of_lease(planning: Planning, lease: Obj) -> list[Obj]:
    planning.view.objects(kinds.POD, lease.namespace)
    planning.view.permitted(kinds.POD)
    return pods_holding(planning, holder_of(planning.view.body(lease)))


def _of_backend(planning: Planning, workload: Obj) -> list[Obj]:
    """A webhook that stays would block the cluster without the Pods behind its Service."""
    view = planning.view
    services = view.objects(kinds.SERVICE, workload.namespace)
    callers = []
    for service in services:
        selector = mapping(view.body(service), "spec", "selector")
        labels = mapping(pod_template(workload.kind, view.body(workload)), "metadata", "labels")
        if selector and selector.items() <= labels.items():
            callers += [user for user in users_of(planning, service) if user.kind in (*kinds.CALLERS, kinds.CRD)]
    return callers


_SPECIAL_USERS = {
    **dict.fromkeys(kinds.BINDINGS, _of_binding),
    **dict.fromkeys((kinds.DEPLOYMENT, kinds.STATEFUL_SET, kinds.DAEMON_SET), _of_backend),
    kinds.SERVICE_ACCOUNT: _of_account,
    kinds.CLAIM: _of_claim,
    kinds.LEASE: _of_lease,
}
