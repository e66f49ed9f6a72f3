"""What a program that no longer runs anywhere wrote, in a vacated namespace or under the release's name."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.objects import Obj
from release_gc.plan.facts.copies import is_of_another_copy
from release_gc.plan.facts.locks import lock_in
from release_gc.plan.facts.made import maker_of, writing_programs
from release_gc.plan.facts.namesakes import named_after
from release_gc.plan.facts.rbac import running
from release_gc.plan.facts.vacancy import vacancies
from release_gc.plan.findings import Finding, Hold, Rule
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease

ORPHANED = Rule("orphaned")


def find(planning: Planning) -> Iterator[Finding]:
    vacated = vacancies(planning)
    for manager in writing_programs(planning) if planning.departed or vacated else ():
        for obj in planning.view.by_manager[manager].values():
            vacancy = vacated.get(obj.namespace)
            release = vacancy.release if vacancy else named_after(planning, obj)
            if obj.uid not in planning.candidates and (vacancy.may_have_left(obj) if vacancy else release):
                where = "in a vacated namespace" if vacancy else "under the release's name"
                yield from _judge(planning, release, obj, manager, where)


def _judge(planning: Planning, release: ScopedRelease | None, obj: Obj, manager: str, where: str) -> Iterator[Finding]:
    if maker_of(planning, obj) != manager or _has_a_rule_of_its_own(planning, obj):
        return
    if release and is_of_another_copy(planning, release, obj):
        return
    workloads = [workload for workload, _ in running(planning, manager).values()]
    if not any(map(planning.is_bystander, workloads)):
        holds = (Hold(hold_rules.IN_USE, f"{each.ref} stays, and runs {manager}", each) for each in workloads)
        detail, doubt = f"written by {manager} {where}", f"nothing shows that {manager} was the release's"
        yield Finding(obj, release, ORPHANED, detail, doubt, tuple(holds))


def _has_a_rule_of_its_own(planning: Planning, obj: Obj) -> bool:
    """Whether these are dead can be told, so a name is not enough. A workload is a sign that someone is there."""
    lock = lock_in(planning, obj)
    return obj.kind in (*kinds.CALLERS, *kinds.WORKLOADS) or bool(obj.marks) or (lock is not None and lock.is_timed)
