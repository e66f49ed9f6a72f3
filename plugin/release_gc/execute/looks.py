"""The later looks of a run. One that comes after a history has gone knows less, so it may not free or find anything."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from release_gc.execute.results import Results
from release_gc.model.objects import ReleaseId
from release_gc.model.plan import Item, Plan, Wave
from release_gc.plan.request import Request
from release_gc.survey.surveyor import Surveyor


class Looks:
    def __init__(self, surveyor: Surveyor, results: Results, first: Plan, approved: Mapping[str, Item]) -> None:
        self._surveyor, self._results, self._approved = surveyor, results, approved
        self._informed = dict(first.by_uid)  # each object as it was last judged with the history

    def take(self, request: Request, following: dict[str, ReleaseId | None]) -> Plan:
        request = replace(request, failed=self._results.given_up, following=following)
        if self._has_erased(request):
            plan = self._surveyor.look(replace(request, reviewed=frozenset(self._approved)))
            items = (each if each.obj.uid in self._approved else self._as_held_before(each) for each in plan.items)
            plan = replace(plan, items=tuple(filter(None, items)))
        else:
            plan = self._surveyor.look(request)
            self._informed.update(plan.by_uid)
        self._results.saw(plan)
        return plan

    def _has_erased(self, request: Request) -> bool:
        records = (item for item in self._approved.values() if item.wave >= Wave.OLD_HISTORY)
        gone = (item for item in records if self._results.by_uid.get(item.obj.uid) == "removed")
        return any(request.covers(release) for item in gone for release in item.releases)

    def _as_held_before(self, item: Item) -> Item | None:
        before = self._informed.get(item.obj.uid)
        return before if before and not before.goes else None
