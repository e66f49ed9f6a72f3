"""An owner is alive and stays. The one exception is a Deployment left running under a kept custom resource."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules
from release_gc.model.fields import mapping, mappings
from release_gc.model.kinds import DEPLOYMENT
from release_gc.model.objects import Obj
from release_gc.plan.facts.rbac import controllers
from release_gc.plan.facts.specs import pod_template
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.guards.classes import is_kept
from release_gc.plan.planning import Planning
from release_gc.plan.view import Blind

_STATEFUL_VOLUMES = frozenset(("persistentVolumeClaim", "ephemeral", "hostPath"))


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    owners = planning.view.living_owners(obj)
    usual = [
        Hold(hold_rules.OWNER, f"owned by {owner.ref.label(obj.namespace)}, which stays", owner) for owner in owners
    ]
    resources = _kept_resources_above(planning, candidate)
    try:
        running = [(each, kept) for kept in resources for each in _controllers(planning, kept, obj)]
    except Blind:  # only complete lists can show that no controller is left
        resources = []
    if not resources:
        yield from usual
        return
    for kept in resources:
        yield Hold(
            hold_rules.OWNER, f"runs under {kept.ref.label(obj.namespace)}, which stays", kept, _is_an_objection, True
        )
    if "kept" in planning.request.include:
        yield from usual if running else ()
        return
    for controller, kept in running:
        yield Hold(
            hold_rules.KEPT,
            f"owned by {kept.ref.label(obj.namespace)}, whose controller {controller.ref} stays",
            controller,
        )


def _is_an_objection(cause: hold_rules.HoldRule) -> bool:
    """These only say that the resource stays, which the exception takes for granted."""
    return cause is not hold_rules.KEPT and not cause.is_choice


def _controllers(planning: Planning, resource: Obj, deployment: Obj) -> list[Obj]:
    plural = planning.view.catalog.resources[resource.kind].plural
    found = controllers(planning, resource.kind.group, plural, (resource, deployment))
    return [each for each in found if each.uid != deployment.uid]


def _kept_resources_above(planning: Planning, candidate: Candidate) -> list[Obj]:
    """All the owners above a Deployment that the exception may cover; none if it does not."""
    obj, release = candidate.obj, candidate.best.release
    if obj.kind != DEPLOYMENT or release is None or obj.namespace != release.id.namespace:
        return []
    above: dict[str, Obj] = {}
    pending = planning.view.living_owners(obj)
    while pending:
        owner = pending.pop()
        if not owner.kind.is_custom or owner.uid not in planning.candidates:
            return []
        if owner.uid not in above:
            above[owner.uid] = owner
            pending += planning.view.living_owners(owner)
    if not any(is_kept(planning.candidates[uid]) for uid in above):
        return []
    spec = mapping(pod_template(obj.kind, planning.view.body(obj)), "spec")
    has_state = any(_STATEFUL_VOLUMES & volume.keys() for volume in mappings(spec, "volumes"))
    return [] if has_state or spec.get("hostNetwork") else sorted(above.values())
