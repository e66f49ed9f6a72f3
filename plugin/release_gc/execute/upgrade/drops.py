"""Removes what an upgrade drops and Helm has left to us. Each is judged again first, as in any run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from release_gc.execute.approval import Approval
from release_gc.execute.follow import Follower
from release_gc.execute.remover import Deletion, Remover
from release_gc.execute.results import Results
from release_gc.execute.run import Run
from release_gc.execute.upgrade.conflicts import ATTEMPTS
from release_gc.model.objects import Obj, Ref, ReleaseId
from release_gc.model.plan import Item, Plan
from release_gc.plan.order import cascade_of
from release_gc.plan.upgrade.comparison import CONTAINERS
from release_gc.plan.upgrade.steps import UpgradePlan
from release_gc.survey.surveyor import Surveyor


class Drops:
    def __init__(self, run: Run, surveyor: Surveyor, approval: Approval, upgrade: UpgradePlan) -> None:
        self._run, self._surveyor, self._approval, self._request = run, surveyor, approval, upgrade.request
        self.plan = upgrade.plan
        self.remover = Remover(run, approval)
        self.results = Results(run, upgrade.plan, approval.items)

    def judge(self, objects: list[Obj]) -> tuple[Plan, list[Item]]:
        """A fresh plan, and its items for those of these UIDs that may still go."""
        while objects:
            plan = self._look([obj.ref for obj in objects])
            items = [plan.by_uid[obj.uid] for obj in objects if obj.uid in plan.by_uid]
            free = [item for item in items if item.goes]
            if not self._approval.ask_about_news(replace(plan, items=tuple(cascade_of(plan, free)))):
                for item in (item for item in items if not item.goes):
                    self._stays(item)
                return plan, free
        return Plan(), []

    def delete(self, objects: list[Obj], policy: str = "Background") -> list[Item]:
        """Return those that are now on their way."""
        deleted: list[Item] = []
        for _ in range(ATTEMPTS):
            plan, items = self.judge(objects)
            answers = list(zip(items, self.remover.delete(plan, items, policy)))
            deleted += [item for item, answer in answers if answer in (Deletion.GONE, Deletion.GOING)]
            objects = [item.obj for item, answer in answers if answer is Deletion.CHANGED]
            self.leave(item.obj for item, answer in answers if answer is Deletion.FAILED)
        for obj in objects:
            self._run.fail(obj.ref, "the upgrade dropped it, but something keeps writing to it")
        self.leave(objects)
        return deleted

    def follow(self, items: list[Item]) -> None:
        def look(following: dict[str, ReleaseId | None]) -> Plan:
            return self._look([item.obj.ref for item in items if not item.goes_with], following)

        open_items = [item for item in items if item.obj.uid not in self.results.by_uid]
        Follower(self._run, self.remover, self.results, may_lift_finalizers=False).follow(open_items, look)

    def leave(self, objects: Iterable[Obj]) -> None:
        """These stay after all, and so does what hangs on them."""
        planned = filter(None, (self.plan.by_uid.get(obj.uid) for obj in objects))
        for item in cascade_of(self.plan, (item for item in planned if item.goes)):
            self.results.by_uid.setdefault(item.obj.uid, "skipped")

    def take_back(self, created: list[Obj]) -> None:
        """What this run itself made before Helm failed. The user's consent covered its undoing."""
        plan = self._look([obj.ref for obj in created]) if created else Plan()
        for obj in created:
            item = plan.by_uid.get(obj.uid)
            going = cascade_of(plan, [item]) if item and item.goes else []
            if item and going and not any(each.loses_data or each.obj.kind in CONTAINERS for each in going):
                self._approval.ask(going, "")
                self.remover.delete(plan, [item])
            else:
                self._run.narrator.warn(f"{obj.ref} is new, but stays: something may be in it, or use it, by now")

    def _stays(self, item: Item) -> None:
        self.leave([item.obj])
        hold = item.holds[0]
        if hold.rule.fails_run or item.way_out or item.obj.deleted:
            self._run.fail(item.obj.ref, f"not removed: {hold.detail}")
        else:
            self._run.narrator.warn(f"{item.obj.ref} was judged again and stays: {hold.detail}")

    def _look(self, refs: list[Ref], following: dict[str, ReleaseId | None] | None = None) -> Plan:
        assert self._request.target
        target = replace(self._request.target, drops=frozenset(refs))
        return self._surveyor.look(replace(self._request, target=target, following=following or {}))
