"""What has become of each approved object, and the plan as the last looks saw it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from release_gc.execute.run import Run
from release_gc.execute.standing import last_read
from release_gc.execute.wait import states
from release_gc.model.objects import Obj, ReleaseId
from release_gc.model.outcome import Result
from release_gc.model.plan import Item, Plan, Wave


class Results:
    def __init__(self, run: Run, first: Plan, approved: Mapping[str, Item], uninstalls: bool = False) -> None:
        self._run, self._first, self._approved, self._uninstalls = run, first, approved, uninstalls
        self.by_uid = run.outcome.results
        self.given_up: dict[str, ReleaseId | None] = {}  # later looks hold what these need
        self._latest: dict[ReleaseId | None, Plan] = {}

    def give_up(self, item: Item, why: str, result: Result = "failed") -> None:
        self._run.fail(item.obj.ref, why)
        self.by_uid[item.obj.uid] = result
        self.given_up[item.obj.uid] = item.release

    def saw(self, plan: Plan) -> None:
        self._latest.pop(None, None)
        self._latest.update(dict.fromkeys([*(release.id for release in plan.releases), None], plan))

    def is_unfinished(self, release: ReleaseId) -> bool:
        return any(release in item.releases and item.wave < Wave.OLD_HISTORY for item in self._open_items())

    def settle(self, hurried: bool) -> None:
        """Give every approved object a result. The cluster is asked, since Helm or a cascade may have gone further."""
        objects = [item.obj for item in self._open_items()] if self._run.outcome.acted else []
        now = last_read(lambda: states(self._run.api, objects), hurried) or {}
        for obj in objects:
            live = now.get(obj.uid, obj)
            is_going = live and live.deleted and not (obj.deleted and self._is_held_now(obj))
            known: Result = "removed" if live is None else "deleting" if is_going else "skipped"
            self.by_uid.setdefault(obj.uid, known if obj.uid in now else "unknown")

    def close(self, finished: bool, hurried: bool) -> None:
        outcome = self._run.outcome
        self.settle(hurried)
        outcome.plan = self._final_plan()
        for item in (item for item in outcome.plan.items if self.by_uid.get(item.obj.uid) == "skipped"):
            if item.holds and item.holds[0].rule.fails_run:
                self._run.fail(item.obj.ref, f"not removed: {item.holds[0].detail}")
            elif finished and not outcome.failures:
                why = item.holds[0].detail if item.holds else "it changed after the plan, and is no longer a leftover"
                self._run.narrator.warn(f"{item.obj.ref} was judged again and stays: {why}")
        for item in (item for item in outcome.plan.items if finished and self.by_uid.get(item.obj.uid) == "unknown"):
            self._run.fail(item.obj.ref, "it could not be read, so whether it has gone is unknown")

    def _is_held_now(self, obj: Obj) -> bool:
        item = self._latest.get(None, self._first).by_uid.get(obj.uid)
        return item is not None and not item.goes

    def _open_items(self) -> list[Item]:
        return [item for uid, item in self._approved.items() if uid not in self.by_uid]

    def _final_plan(self) -> Plan:
        last = self._latest.get(None, self._first)
        now = {i.obj.uid: i for owner, plan in self._latest.items() for i in plan.items if i.release == owner}
        held = (i for i in self._first.items if not i.goes and i.release not in self._latest)
        items = {**{item.obj.uid: item for item in held}, **now}
        for uid, item in self._approved.items():
            if uid not in now or self.by_uid.get(uid) == "removed":
                items[uid] = item
            elif self.by_uid.get(uid) != "skipped":
                items[uid] = replace(item, stuck=now[uid].stuck)
        if not self._approved:
            items.update(self._first.by_uid)
        ordered = tuple(sorted(items.values(), key=lambda item: (item.wave, item.obj.ref)))
        # Without an uninstall the last look covers all, and may have seen what the first could not.
        earlier = self._first.failures if self._uninstalls else ()
        return replace(self._first, items=ordered, unknown=last.unknown, failures=(*earlier, *last.failures))
