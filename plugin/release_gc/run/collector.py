"""The one loop. Each turn takes a single step of a fresh plan, so every guard is checked before every wave."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import replace
from functools import partial

from release_gc.actions.edits import write_note
from release_gc.actions.remove import Deletion, delete_all
from release_gc.actions.uninstall import Ending, uninstall
from release_gc.kube.errors import ApiError
from release_gc.model.objects import Ref, ReleaseId
from release_gc.model.plan import Item, Plan, ReleaseSummary, Wave
from release_gc.plan.order import cascade_of, is_deleted_directly
from release_gc.plan.request import Request
from release_gc.run.follow import follow
from release_gc.run.job import Job
from release_gc.run.ledger import Ledger

_FRESH_SECONDS = 1
_MOST_CONFLICTS = 5
_MOST_COMEBACKS = 3


class Collector:
    def __init__(self, job: Job, request: Request) -> None:
        self._job, self._session, self._request = job, job.session, request
        self._ledger: Ledger
        self._deleted_by_helm: list[Item] = []  # and not yet followed to their end
        self._noted: set[str] = set()
        self._conflicts: Counter[str] = Counter()
        self._deletions: Counter[Ref] = Counter()
        self._earlier_failures = len(job.session.outcome.failures)

    def collect(self, plan: Plan) -> None:
        self._ledger = Ledger(self._job, plan)
        planned, finished = time.monotonic(), False
        try:
            self._ledger.agree_to_first()
            if self._request.uninstall and len(self._request.names) > 1:
                self._collect_a_stack(plan)
            else:
                is_fresh = time.monotonic() - planned < _FRESH_SECONDS and not self._job.consent.will_ask
                unchanged = is_fresh and not self._job.surveyor.is_outdated(self._request, plan)
                self._drive(self._request, plan if unchanged else None)
            finished = True
        finally:
            self._ledger.close(verify=finished)

    def _collect_a_stack(self, plan: Plan) -> None:
        """In the order given, with the later releases still protected; then what they shared."""
        self._clear_dead_callers(plan)
        ended = []
        for release in plan.releases:
            if self._may_go_on() and self._drive(replace(self._request, names=(release.id,)), None, shares=True):
                ended.append(release.id)
        if ended and self._may_go_on():
            self._drive(replace(self._request, names=tuple(ended)), None)

    def _clear_dead_callers(self, first: Plan) -> None:
        """A later release's dead webhook would block the earlier ones."""
        dead = {i.obj.uid for i in first.removals if i.wave is Wave.CALLERS and i.before_helm}
        if dead:
            look = partial(self._look, self._request)
            plan = look({})
            batch = [item for item in plan.removals if item.obj.uid in dead]
            follow(self._session, self._ledger, self._delete(plan, batch), look)

    def _look(self, request: Request, following: dict[str, ReleaseId | None]) -> Plan:
        fresh = self._job.surveyor.look(replace(request, failed=self._ledger.failed, following=following))
        self._ledger.note_plan(fresh)
        return fresh

    def _drive(self, request: Request, plan: Plan | None, shares: bool = False) -> bool:
        """False if a release could not be uninstalled."""
        look = partial(self._look, request)
        while self._may_go_on():
            plan, current = None, plan or look({})
            release = next((each for each in current.releases if each.to_uninstall), None)
            if release and not self._can_uninstall(current, release):
                return False
            if self._ledger.agree_to_news(current):
                continue
            batch = self._next_batch(current, release, shares)
            if self._deleted_by_helm and not (batch and batch[0].wave is Wave.CALLERS):
                # Only now, since a webhook whose Service went with the release could block the cascade.
                follow(self._session, self._ledger, self._deleted_by_helm, look)
                self._deleted_by_helm = []
            elif not batch and not release:
                break
            elif self._write_notes(current, batch):
                continue
            elif batch:
                follow(self._session, self._ledger, self._delete(current, batch), look)
            elif release and not self._uninstall(current, release):
                return False
        return True

    def _may_go_on(self) -> bool:
        return self._session.settings.best_effort or len(self._session.outcome.failures) == self._earlier_failures

    def _can_uninstall(self, plan: Plan, release: ReleaseSummary) -> bool:
        if not self._ledger.may_uninstall(release):
            self._session.fail(f"release {release.id}", "it was installed or upgraded meanwhile, and is left alone")
            return False
        self._session.outcome.failures += [problem for _, problem in plan.obstacles]
        return not plan.obstacles

    def _next_batch(self, plan: Plan, uninstalling: ReleaseSummary | None, shares: bool) -> list[Item]:
        ledger = self._ledger
        handled = ledger.results.keys() | {item.obj.uid for item in self._deleted_by_helm}
        pending = [item for item in plan.removals if is_deleted_directly(item) and item.obj.uid not in handled]
        if uninstalling:  # what a running operator makes again has to wait until the operator is gone
            pending = [item for item in pending if item.before_helm and not self._deletions[item.obj.ref]]
        if shares and all(item.wave >= Wave.OLD_HISTORY for item in pending):
            pending = [item for item in pending if not (item.release and ledger.is_unfinished(item.release))]
        first = min((item.wave for item in pending), default=None)
        return [item for item in pending if item.wave == first]

    def _write_notes(self, plan: Plan, batch: list[Item]) -> bool:
        """Before the evidence goes. True if an object has changed by it."""
        late = bool(batch) and batch[0].wave >= Wave.NAMESPACES  # a namespace takes its records along
        losing_history = {item.release for item in plan.removals if late and item.wave >= Wave.OLD_HISTORY}
        skipped = self._noted | {item.obj.uid for item in batch}
        due = [i for i in plan.items if i.obj.uid not in skipped and (i.note_at_once or i.release in losing_history)]
        notes = [(item, item.note) for item in due if item.note]
        for item, note in notes:
            self._noted.add(item.obj.uid)
            try:
                write_note(self._session.api, item.obj, note)
            except ApiError as error:
                if item.release in losing_history:
                    self._session.fail(item.obj.ref, f"could not be noted, so the history stays: {error}")
                    self._ledger.failed[f"note on {item.obj.uid}"] = item.release
                else:
                    self._session.narrator.warn(f"{item.obj.ref} could not be noted, and may be overlooked: {error}")
        return bool(notes)

    def _delete(self, plan: Plan, batch: list[Item]) -> list[Item]:
        """Return what is now on its way."""
        ledger = self._ledger
        for item in (item for item in batch if self._deletions[item.obj.ref] >= _MOST_COMEBACKS):
            self._give_up(item, "something keeps making it again")
        batch = [item for item in batch if item.obj.uid not in ledger.results]
        ledger.back_up(cascade_of(plan, batch))
        deleted = []
        for item, deletion in zip(batch, delete_all(self._session, [item.obj for item in batch])):
            uid = item.obj.uid
            if deletion in (Deletion.GONE, Deletion.GOING):
                self._deletions[item.obj.ref] += 1
                deleted.append(item)
            elif deletion is Deletion.REPLACED:
                ledger.results[uid] = "skipped"
            elif deletion is Deletion.FAILED:
                ledger.failed[uid] = item.release
            else:
                self._conflicts[uid] += 1
                if self._conflicts[uid] == _MOST_CONFLICTS:
                    self._give_up(item, "something keeps writing to it")
        return [item for item in cascade_of(plan, deleted) if item.obj.uid not in ledger.results]

    def _give_up(self, item: Item, why: str) -> None:
        self._session.fail(item.obj.ref, why)
        self._ledger.results[item.obj.uid] = "failed"
        self._ledger.failed[item.obj.uid] = item.release

    def _uninstall(self, plan: Plan, release: ReleaseSummary) -> bool:
        doomed = cascade_of(plan, (item for item in plan.removals if item.by_helm))
        self._ledger.back_up(doomed)
        self._ledger.uninstalled(release.id)
        ending = uninstall(self._session, self._job.surveyor.view.history.releases[release.id])
        if ending is Ending.BY_HELM:
            self._deleted_by_helm = doomed
        if ending is not Ending.FAILED:
            self._session.narrator.say(f"Uninstalled {release.id}.")
        return ending is not Ending.FAILED
