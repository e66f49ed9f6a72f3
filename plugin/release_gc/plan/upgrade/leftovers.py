"""What the target declares and the cluster has already: a departed release's leftover changes hands, nothing else."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from release_gc.helm.release import State
from release_gc.model import hold_rules
from release_gc.model.objects import MANAGED_BY, Obj, ReleaseId
from release_gc.model.plan import Item, Plan
from release_gc.plan.facts.life import sign_of_life
from release_gc.plan.planner import make_plan
from release_gc.plan.planning import Planning
from release_gc.plan.request import Request
from release_gc.plan.upgrade.comparison import Comparison
from release_gc.plan.upgrade.steps import Adoption

# These only say what a deletion would cost. Any other hold may mean that the object is someone's.
_ABOUT_LOSS = (hold_rules.IN_USE, hold_rules.CONTENTS, hold_rules.CASCADE)
_CLASSES = frozenset(rule.name for rule in hold_rules.CLASSES if rule is not hold_rules.LIKELY)


def find_adoptions(comparison: Comparison, taken_over: set[str]) -> Iterator[Adoption]:
    view, intent, asked = comparison.view, comparison.intent, comparison.request

    @cache
    def judge(namespace: str, names: tuple[ReleaseId, ...]) -> tuple[Request, Plan | None]:
        """The plan of a plain run, so that a leftover means here what it means there."""
        request = Request(namespace, names, asked.include | _CLASSES, asked.exclude, ignore_not_found=True)
        view.every_release()
        return request, None if view.wants else make_plan(view, request)

    companions = set(map(comparison.place, intent.companions))
    for obj, document in comparison.existing.values():
        is_new = obj.ref not in comparison.declared
        if (
            obj.uid in taken_over
            or obj.ref in companions
            or not (is_new or obj.marks not in (None, comparison.release))
        ):
            continue
        if obj.marks == comparison.release and obj.labels.get(MANAGED_BY) == "Helm":
            yield Adoption(obj, document, obj.marks)  # as Helm would by itself
            continue
        request, plan = judge(obj.marks.namespace, (obj.marks,)) if obj.marks else judge(obj.namespace, ())
        if plan is None:
            continue
        item = plan.by_uid.get(obj.uid)
        why = _objection(Planning(view, request), comparison.release, obj, item)
        if item and item.release and not why:
            yield Adoption(obj, document, item.release)
        elif is_new and (obj.marks or not intent.takes_ownership):
            comparison.refuse(obj.ref, f"the chart declares it, and it exists: {why}")


def _sign_of_life(planning: Planning, release: ReleaseId) -> str:
    history = planning.view.history
    if stored := history.releases.get(release):
        return "" if stored.state is State.UNINSTALLED else f"it is {stored.status}"
    return sign_of_life(planning, release)


def _objection(planning: Planning, heir: ReleaseId, obj: Obj, item: Item | None) -> str:
    for release in dict.fromkeys(filter(None, (obj.marks, *(item.releases if item else ())))):
        if release != heir and (sign := _sign_of_life(planning, release)):
            return f"it belongs to release {release} ({sign}); uninstall that release first, or rename the object"
    if item is None or item.release is None:
        return "nothing shows that a release left it; delete it, or give Helm --take-ownership if it has no release"
    holds = (f"{hold.detail} ({hold.rule.remedy})" for hold in item.holds if hold.rule not in _ABOUT_LOSS)
    return "it is being deleted; wait until it has gone" if obj.deleted else next(holds, "")
