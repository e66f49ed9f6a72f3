"""A look at the cluster: feeds the planner what it asks for, until it has a plan."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from release_gc.kube.api import Api
from release_gc.kube.errors import ApiError, Forbidden
from release_gc.kube.parallel import each
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, text
from release_gc.model.objects import Obj, Ref
from release_gc.model.plan import Plan
from release_gc.plan.planner import make_plan
from release_gc.plan.request import Request
from release_gc.plan.view import EVERYWHERE, Blind, History, View, Wants
from release_gc.survey.bodies import Bodies
from release_gc.survey.listings import Listings
from release_gc.survey.memories import Memories
from release_gc.survey.records import Records

_ATTEMPTS = 4
_FEW_NAMESPACES = 4

T = TypeVar("T")


class Surveyor:
    """Every look lists afresh. Only what a resourceVersion proves unchanged is kept from the look before."""

    def __init__(self, api: Api, log: Callable[[str], None]) -> None:
        self._api, self._log = api, log
        self._records, self._listings, self._bodies = Records(api), Listings(api), Bodies(api)
        self._memories = Memories(api)
        self._record_index: tuple[list[Obj], list[Blind]] = ([], [])
        self.view: View

    def begin(self, request: Request, with_objects: bool = False) -> View:
        """A view with discovery and the history, and on request with every object's metadata."""
        view = View(self._api.rediscover(), History({}), self._api.client.now())
        if with_objects:
            view.want_all_kinds(EVERYWHERE)
            listings, view.wants = view.wants.listings, Wants()
            steps = (partial(self._records.read_ahead, request), partial(self._listings.fetch, view, listings))
            each(lambda step: step(), steps)
        self._record_index = self._records.index(request, view)
        memories, unread = self._memories.read(request.covers)
        warnings = tuple(gap for gap in unread if not gap.forbidden)
        history = self._records.read(request, *self._record_index)
        view.history = replace(history, memories=memories, unread_memories=warnings)
        self.view = view
        return view

    def answer(self, request: Request, planner: Callable[[View, Request], T | None], view: View | None = None) -> T:
        """Feed a planner until it wants nothing more. It goes on with `view`, or else starts from a new one."""
        view = view or self.begin(request)
        while (answer := planner(view, request)) is None:
            self.fetch_wants(request)
        return answer

    def look(self, request: Request) -> Plan:
        started = time.monotonic()
        for _ in range(_ATTEMPTS):
            plan = self.answer(request, make_plan, self.begin(request, with_objects=True))
            # What a revision made after the records were listed would look left over.
            if not self._lost_a_kind() and not self.is_outdated(request, plan):
                self._log(f"looked at {plan.looked_at} in {time.monotonic() - started:.3f}s")
                return plan
        raise Refusal("releases or CRDs keep changing while they are read; run again when Helm has finished")

    def is_outdated(self, request: Request, plan: Plan) -> bool:
        """Helm has worked on a release that the plan is about, or where it takes what belongs to none.

        Another release cannot take an object without writing to it, which a delete's preconditions catch.
        """
        removals = plan.removals
        releases = {release for item in removals for release in item.releases}
        stored = (self.view.history.releases.get(release) for release in releases)
        homes = {release.namespace for release in releases}
        homes |= {record.namespace for release in stored if release for record in release.records}
        swept = {item.obj.namespace for item in removals if not item.releases}
        names = {release.name for release in releases}
        changed = self._changed_records(request, homes | swept) if removals else []
        return any(obj.labels.get("name") in names or swept & {"", obj.namespace} for obj in changed)

    def fetch_wants(self, request: Request) -> None:
        view = self.view
        wants, view.wants = view.wants, Wants()
        if wants.every_revision:
            whole = self._records.read(request, *self._record_index, every_revision=True)
            view.history = replace(view.history, releases=whole.releases, has_every_revision=True)
        self._listings.fetch(view, wants.listings)
        view.bodies.update(self._bodies.fetch(view, wants.bodies.values()))
        view.probed.update(each(self._probe, wants.probes))

    def read_whole(self, objects: Iterable[Obj]) -> list[Json]:
        """For a backup: all of them that still exist, or a refusal."""
        found = []
        for uid, body in self._bodies.fetch(self.view, objects).items():
            if isinstance(body, Blind):
                raise Refusal(f"cannot back up {body.what}: {body.why}; --no-backup goes on without a backup")
            if text(body, "metadata", "uid") == uid:
                found.append(body)
        return found

    def _lost_a_kind(self) -> bool:
        """A CRD that went between discovery and its list is absent, not unknown."""
        failed = {listing.kind for listing, gap in self.view.listed.items() if gap and not gap.forbidden}
        return bool(failed) and not failed <= self._api.rediscover().resources.keys()

    def _changed_records(self, request: Request, namespaces: set[str]) -> list[Obj]:
        """New ones, and those that were written to. One that has gone makes nothing less of a leftover."""
        records, gaps = self._record_index
        known = {(obj.uid, obj.version) for obj in records}
        few = not gaps and "" not in namespaces and len(namespaces) <= _FEW_NAMESPACES
        now = self._records.index_in(namespaces) if few else self._records.index(request)[0]
        return [obj for obj in now if (obj.uid, obj.version) not in known]

    def _probe(self, ref: Ref) -> tuple[Ref, Obj | Blind | None]:
        try:
            return ref, self._api.read_metadata(ref)
        except ApiError as error:
            return ref, Blind(str(ref), str(error), isinstance(error, Forbidden))
