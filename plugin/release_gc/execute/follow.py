"""Follows deleted objects to their end, and frees those that --remove-finalizer is meant for."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

from release_gc.execute.remover import Remover
from release_gc.execute.results import Results
from release_gc.execute.run import Run
from release_gc.execute.wait import remaining, wait_until_gone
from release_gc.kube.errors import ApiError
from release_gc.model.objects import Obj, ReleaseId
from release_gc.model.plan import Item, Plan, Stuck
from release_gc.model.times import format_span
from release_gc.model.wording import some

Look = Callable[[dict[str, "ReleaseId | None"]], Plan]  # a fresh plan, given what is on its way out
_SHORTEST_WAIT = 2
_UNSEEN_CONTROLLER = 10  # one that runs outside the cluster gets this long
_LONGEST_PAUSE = 5


@dataclass(frozen=True)
class Follower:
    run: Run
    remover: Remover
    results: Results
    may_lift_finalizers: bool

    def follow(self, items: list[Item], look: Look) -> None:
        run, by_uid, results = self.run, {item.obj.uid: item for item in items}, self.results.by_uid
        left = [item.obj for item in items]
        # What has been terminating for an hour already need not be given the whole timeout again.
        waited = min((run.api.client.now() - obj.deleted if obj.deleted else 0 for obj in left), default=0)
        deadline = time.monotonic() + max(run.timeout - max(waited, 0), min(_SHORTEST_WAIT, run.timeout))
        pause = 0.25
        while left:
            seconds = deadline - time.monotonic()
            found = wait_until_gone(run, left, min(seconds, pause) if self.may_lift_finalizers else seconds)
            self._strike_off(left, found)
            adopted = {o.uid for o in found if not o.deleted and set(o.owners) != set(by_uid[o.uid].obj.owners)}
            results.update(dict.fromkeys(adopted, "skipped"))
            left = [obj for obj in found if obj.uid not in adopted]
            if not left:
                return
            plan = look({obj.uid: by_uid[obj.uid].release for obj in left})
            overdue = time.monotonic() >= deadline
            judged = filter(None, (plan.by_uid.get(obj.uid) for obj in left))
            if sum(self._free(item, item.stuck, plan.now, overdue) for item in judged if item.goes and item.stuck):
                deadline, pause = time.monotonic() + run.timeout, 1
            elif overdue:
                # The look may have found the way to read a kind whose conversion webhook has just died.
                self._report_stuck(plan, self._strike_off(left, remaining(run.api, left)), by_uid)
                return
            pause = min(pause * 2, _LONGEST_PAUSE)

    def _strike_off(self, followed: list[Obj], found: list[Obj]) -> list[Obj]:
        self.results.by_uid.update(dict.fromkeys({obj.uid for obj in followed} - {obj.uid for obj in found}, "removed"))
        return found

    def _free(self, item: Item, stuck: Stuck, now: float, overdue: bool) -> bool:
        patience = self.run.timeout if stuck.may_be_finalized else min(self.run.timeout, _UNSEEN_CONTROLLER)
        if not stuck.releasable or not (overdue or now - item.obj.deleted >= patience):
            return False
        try:
            freed = self.remover.lift_finalizers(item, stuck.releasable)
        except ApiError as error:
            self.run.narrator.warn(f"could not remove the finalizer of {item.obj.ref}: {error}")
            return False
        if freed:
            self.run.narrator.say(f"Removed finalizer {some(stuck.releasable)} from {item.obj.ref}.")
        return freed

    def _report_stuck(self, plan: Plan, left: list[Obj], items: dict[str, Item]) -> None:
        uids = {obj.uid for obj in left}
        for obj in left:
            if not obj.deleted and any(owner.uid in uids for owner in obj.owners):
                continue  # it only waits for its owner
            item = plan.by_uid.get(obj.uid)
            why = f"has not gone within {format_span(self.run.timeout)}; raise --timeout, or run again later"
            if item and item.stuck:
                why = "; ".join([f"stuck: it {item.stuck.detail}", *(hold.detail for hold in item.holds[:1])])
                if item.stuck.way_out and not item.stuck.releasable:
                    why += f". To free it: {self.run.command} {item.stuck.way_out}"
            self.results.give_up(items[obj.uid], why, "stuck")
