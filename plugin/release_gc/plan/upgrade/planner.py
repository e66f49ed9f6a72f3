"""One pass over an upgrade. What goes is judged by `make_plan`, like any other removal."""

from __future__ import annotations

from dataclasses import replace

from release_gc.model.objects import Obj
from release_gc.model.plan import Plan, ReleaseSummary
from release_gc.plan.order import cascade_of
from release_gc.plan.planner import make_plan
from release_gc.plan.request import Request, Target
from release_gc.plan.upgrade import handovers, marks
from release_gc.plan.upgrade.comparison import Comparison
from release_gc.plan.upgrade.hooks import renewed_hooks
from release_gc.plan.upgrade.leftovers import find_adoptions
from release_gc.plan.upgrade.steps import Intent, Succession, UpgradePlan
from release_gc.plan.view import View


def plan_upgrade(intent: Intent, view: View, request: Request) -> UpgradePlan | None:
    """None means that `view.wants` has to be fetched first."""
    comparison = Comparison(view, request, intent)
    takeovers = handovers.find_takeovers(comparison)
    if view.wants:
        return None
    dropped = [obj for obj in comparison.dropped if not marks.is_kept(obj)]
    old_owners = {each.owner.uid for each in takeovers}
    successions = list(handovers.find_successions(comparison, [obj for obj in dropped if obj.uid not in old_owners]))
    request, plan = _judge(comparison, dropped, successions)
    adoptions = tuple(find_adoptions(comparison, {each.obj.uid for each in takeovers}))
    hooks, lost = list(renewed_hooks(comparison)), tuple(handovers.find_lost(comparison))
    if plan is None or view.wants:
        return None
    going = {item.obj.uid for item in plan.removals}
    upgrade = UpgradePlan(
        request,
        comparison.stored,
        plan,
        tuple(takeovers),
        adoptions,
        tuple(successions),
        drops=tuple(obj for obj in dropped if obj.uid in going),
        spared=tuple(obj for obj in dropped if obj.uid not in going),
        kept=tuple(filter(marks.is_kept, comparison.dropped)),
        renewed=frozenset(item.obj.uid for item in hooks),
        marked=tuple(comparison.marked),
        lost=lost,
    )
    _refuse_what_cannot_be_saved(comparison, upgrade)
    release, stored = comparison.release, comparison.stored
    whole = replace(
        plan,
        releases=(ReleaseSummary(release, stored.status if stored else "no history"),),
        items=(*(item for item in plan.items if item.obj.uid not in upgrade.renewed), *hooks),
        missing=(),
        not_found=(),
        obstacles=(*plan.obstacles, *((release, problem) for problem in dict.fromkeys(comparison.obstacles))),
    )
    return replace(upgrade, plan=whole)


def _judge(comparison: Comparison, dropped: list[Obj], successions: list[Succession]) -> tuple[Request, Plan | None]:
    """Data is never deleted to make room, so what turns out to be its key is taken out, and the rest judged again."""
    intent = comparison.intent
    staying = {each.obj.uid for each in successions if not handovers.may_make_room(comparison, each)}
    heirs = {each.obj.ref: each.heir for each in successions if handovers.is_replaceable(each.obj)}
    while True:
        drops = frozenset(obj.ref for obj in dropped if obj.uid not in staying)
        target = Target(comparison.target, drops, (*intent.hooks, *intent.companions), heirs)
        request = replace(comparison.request, target=target)
        plan = make_plan(comparison.view, request)
        if plan is None:
            return request, None
        items = filter(None, (plan.by_uid.get(each.obj.uid) for each in successions if each.obj.uid not in staying))
        precious = {item.obj.uid for item in items if any(each.loses_data for each in cascade_of(plan, [item]))}
        if not precious:
            return request, plan
        staying |= precious


def _refuse_what_cannot_be_saved(comparison: Comparison, upgrade: UpgradePlan) -> None:
    refuse, rolls_back_by = comparison.refuse, comparison.intent.rolls_back_by
    for obj in (*upgrade.drops, *upgrade.spared):
        if obj.marks not in (None, comparison.release) and not obj.deleted:  # our own marks there could be forgotten
            advice = "annotate it with helm.sh/resource-policy=keep first"
            refuse(obj.ref, f"Helm would delete it, but it is now release {obj.marks}'s; {advice}")
    for obj, _ in comparison.existing.values():
        if obj.deleted and marks.HANDOVER_FINALIZER in obj.finalizers:
            refuse(obj.ref, "an upgrade that was broken off is deleting it; run that upgrade again first")
    if not rolls_back_by:
        return
    for obj, document, _ in upgrade.adoptions:
        # The undoing of an install is an uninstall, which heeds only the manifest.
        if not document.helm_keeps and (upgrade.base is None or marks.is_kept(obj)):
            refuse(obj.ref, f"it exists already, and after a failure {rolls_back_by} would delete it; leave that out")
    for obj, heir, _ in upgrade.successions:
        if handovers.holds_data(comparison, obj):
            refuse(obj.ref, f"after a failure {rolls_back_by} would delete {heir}, which may own it; leave that out")
