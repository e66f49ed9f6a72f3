"""A lock that nobody renews or holds, in a namespace that a release has left or with that release's name."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.objects import Obj
from release_gc.plan.facts.locks import Lock, could_hold, locks, pods_holding
from release_gc.plan.facts.namesakes import named_after
from release_gc.plan.facts.rbac import running
from release_gc.plan.facts.vacancy import vacancies
from release_gc.plan.facts.writers import authors
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning

LAPSED = Rule("lapsed")


def find(planning: Planning) -> Iterator[Finding]:
    vacated = vacancies(planning)
    homes = {release.id.namespace: release for release in reversed(planning.departed)}
    for obj, lock in locks(planning) if vacated or homes else ():
        known = planning.candidates.get(obj.uid)
        is_answered_for = obj.owners or obj.marks or obj.is_helm_hook
        if (known and not known.best.doubt) or is_answered_for or not lock.has_lapsed(planning.view.now):
            continue
        vacancy, release = vacated.get(obj.namespace), named_after(planning, obj) or homes.get(obj.namespace)
        if not (vacancy or release) or _has_a_holder(planning, obj, lock):
            continue
        if vacancy and vacancy.may_have_left(obj):
            detail, doubt = "a lapsed lock in a vacated namespace", _may_be_taken_again(planning, obj, lock)
            yield Finding(obj, vacancy.release, LAPSED, detail, doubt, vacancy.conditions)
        elif release and not known and (obj.namespace in homes or not _may_be_taken_again(planning, obj, lock)):
            where = "with the release's name" if named_after(planning, obj) else "in the release's namespace"
            yield Finding(obj, release, LAPSED, f"a lapsed lock {where}", "nothing else ties it to the release")


def _has_a_holder(planning: Planning, obj: Obj, lock: Lock) -> bool:
    nearby = (each for each in could_hold(planning, lock.holder) if each.namespace == obj.namespace)
    return any(not planning.is_garbage(each) for each in (*pods_holding(planning, lock.holder), *nearby))


def _may_be_taken_again(planning: Planning, obj: Obj, lock: Lock) -> str:
    """A workload elsewhere that is scaled to zero, or between two runs, has let its lock lapse too."""
    writers = (workload for each in authors(obj) for workload, _ in running(planning, each.name).values())
    others = (each for each in (*could_hold(planning, lock.holder), *writers) if planning.is_bystander(each))
    return next((f"it may be the lock of {each.ref}" for each in others), "")
