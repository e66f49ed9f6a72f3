"""The one loop. Each turn takes a single step of a fresh plan, so every guard is checked before every wave."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import replace
from functools import partial

from release_gc.execute.approval import Approval, needs_consent
from release_gc.execute.follow import Follower
from release_gc.execute.looks import Looks
from release_gc.execute.notes import notes_due, write_note
from release_gc.execute.remover import Deletion, Remover
from release_gc.execute.results import Results
from release_gc.execute.run import Run
from release_gc.execute.standing import note_standing
from release_gc.execute.uninstall import Ending, uninstall
from release_gc.execute.wait import may_be_back
from release_gc.helm.program import Helm
from release_gc.kube.errors import ApiError
from release_gc.model.objects import Ref
from release_gc.model.plan import Item, Plan, ReleaseSummary, Wave
from release_gc.model.wording import some
from release_gc.plan.order import cascade_of, is_deleted_directly
from release_gc.plan.request import Request
from release_gc.survey.surveyor import Surveyor

_FRESH_SECONDS = 1
_MOST_CONFLICTS = 5
_MOST_COMEBACKS = 3


class Removal:
    """Carries out `plan`, which has been shown, and is the surveyor's latest answer to `request`."""

    def __init__(
        self, run: Run, surveyor: Surveyor, approval: Approval, helm: Helm | None, request: Request, plan: Plan
    ) -> None:
        self._run, self._surveyor, self._approval = run, surveyor, approval
        self._helm, self._request, self._first = helm if request.use_helm else None, request, plan
        self._remover = Remover(run, approval)
        self._results = Results(run, plan, approval.items, request.uninstall)
        self._look = Looks(surveyor, self._results, plan, approval.items).take
        self._follow = Follower(run, self._remover, self._results, bool(request.finalizers)).follow
        self._to_uninstall = {each.id: each.newest_record for each in plan.releases if each.to_uninstall}
        self._deleted_by_helm: list[Item] = []  # and not yet followed to their end
        self._noted: set[str] = set()
        self._conflicts: Counter[str] = Counter()
        self._deletions: Counter[Ref] = Counter()
        self._earlier_failures = len(run.outcome.failures)

    def carry_out(self) -> None:
        request, plan = self._request, self._first
        planned, finished, interrupted = time.monotonic(), False, False
        try:
            self._approval.ask(plan.removals, self._question())
            if request.uninstall and max(len(request.names), len(self._to_uninstall)) > 1:
                self._drive_a_stack()
            else:
                is_fresh = time.monotonic() - planned < _FRESH_SECONDS and not self._approval.will_ask
                self._drive(request, plan if is_fresh and not self._surveyor.is_outdated(request, plan) else None)
            finished = True
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            self._results.close(finished, hurried=interrupted)
            if self._run.outcome.acted and (self._run.outcome.failures or not finished):
                note_standing(self._run, [each.id for each in plan.releases if each.to_uninstall], interrupted)

    def _question(self) -> str:
        names, items = [release.name for release in self._to_uninstall], self._first.removals
        verb = f"Uninstall {some(names, 5)} and remove" if names else "Remove"
        return self._approval.question(verb, items) if names or any(map(needs_consent, items)) else ""

    def _drive_a_stack(self) -> None:
        """In the plan's order, with the later releases still protected; then what they shared."""
        self._clear_dead_callers()
        ended = []
        for release in self._first.releases:
            if self._may_go_on() and self._drive(replace(self._request, names=(release.id,)), None, shares=True):
                ended.append(release.id)
        if ended and self._may_go_on():
            self._drive(replace(self._request, names=tuple(ended)), None)

    def _clear_dead_callers(self) -> None:
        """A later release's dead webhook would block the earlier ones."""
        dead = {i.obj.uid for i in self._first.removals if i.wave is Wave.CALLERS and i.before_helm}
        if dead:
            look = partial(self._look, self._request)
            while self._approval.ask_about_news(plan := look({})):
                continue
            self._follow(self._delete(plan, [item for item in plan.removals if item.obj.uid in dead]), look)

    def _drive(self, request: Request, plan: Plan | None, shares: bool = False) -> bool:
        """False if a release could not be uninstalled."""
        look = partial(self._look, request)
        while self._may_go_on():
            plan, current = None, plan or look({})
            release = next((each for each in current.releases if each.to_uninstall), None)
            if release and not self._can_uninstall(current, release):
                return False
            if self._approval.ask_about_news(current):
                continue
            batch = self._next_batch(current, release, shares)
            if self._deleted_by_helm and not (batch and batch[0].wave is Wave.CALLERS):
                # Only now, since a webhook whose Service went with the release could block the cascade.
                self._follow(self._deleted_by_helm, look)
                self._deleted_by_helm = []
            elif not batch and not release:
                break
            elif self._write_notes(current, batch):
                continue
            elif batch:
                self._follow(self._delete(current, batch), look)
                if not request.uninstall and self._needs_no_last_look(current):
                    break
            elif release and not self._uninstall(current, release):
                return False
        return True

    def _needs_no_last_look(self, plan: Plan) -> bool:
        """All has gone, and none of it ran or had a controller, so nothing new can have come of its going."""
        items = self._approval.items.values()
        is_inert = all(item.wave is Wave.REST and item.obj.namespace and not item.obj.finalizers for item in items)
        is_done = all(self._results.by_uid.get(item.obj.uid) == "removed" for item in items)
        return is_inert and is_done and not plan.unknown and not may_be_back(self._run.api, [i.obj for i in items])

    def _may_go_on(self) -> bool:
        return self._run.best_effort or len(self._run.outcome.failures) == self._earlier_failures

    def _can_uninstall(self, plan: Plan, release: ReleaseSummary) -> bool:
        if self._to_uninstall.get(release.id) != release.newest_record:  # only the installation that was shown, once
            self._run.fail(f"release {release.id}", "it was installed or upgraded meanwhile, and is left alone")
            return False
        # Without Helm the one obstacle is that nothing would go, which this run's own removals would soon bring about.
        judged = plan if self._calls_helm(release) else self._first
        obstacles = [problem for whose, problem in judged.obstacles if whose == release.id]
        self._run.outcome.failures += obstacles
        return not obstacles

    def _calls_helm(self, release: ReleaseSummary) -> bool:
        return self._helm is not None and self._surveyor.view.history.releases[release.id].is_stored_at_home

    def _next_batch(self, plan: Plan, uninstalling: ReleaseSummary | None, shares: bool) -> list[Item]:
        handled = self._results.by_uid.keys() | {item.obj.uid for item in self._deleted_by_helm}
        pending = [item for item in plan.removals if is_deleted_directly(item) and item.obj.uid not in handled]
        if uninstalling:  # what a running operator makes again has to wait until the operator is gone
            pending = [item for item in pending if item.before_helm and not self._deletions[item.obj.ref]]
        if shares and all(item.wave >= Wave.OLD_HISTORY for item in pending):
            pending = [item for item in pending if not (item.release and self._results.is_unfinished(item.release))]
        first = min((item.wave for item in pending), default=None)
        return [item for item in pending if item.wave == first]

    def _write_notes(self, plan: Plan, batch: list[Item]) -> bool:
        """Before the evidence goes. True if an object has changed by it."""
        due = [each for each in notes_due(plan, batch) if each[0].obj.uid not in self._noted]
        for item, note, is_last_chance in due:
            self._noted.add(item.obj.uid)
            try:
                write_note(self._run.api, item.obj, note)
            except ApiError as error:
                if is_last_chance:
                    self._run.fail(item.obj.ref, f"could not be noted, so the history stays: {error}")
                    self._results.given_up[f"note on {item.obj.uid}"] = item.release
                else:
                    self._run.narrator.warn(f"{item.obj.ref} could not be noted, and may be overlooked: {error}")
        return bool(due)

    def _delete(self, plan: Plan, batch: list[Item]) -> list[Item]:
        """Return what is now on its way."""
        results = self._results
        for item in (item for item in batch if self._deletions[item.obj.ref] >= _MOST_COMEBACKS):
            results.give_up(item, "something keeps making it again")
        batch = [item for item in batch if item.obj.uid not in results.by_uid]
        deleted = []
        for item, deletion in zip(batch, self._remover.delete(plan, batch)):
            uid = item.obj.uid
            if deletion in (Deletion.GONE, Deletion.GOING):
                self._deletions[item.obj.ref] += 1
                deleted.append(item)
            elif deletion is Deletion.REPLACED:
                results.by_uid[uid] = "skipped"
            elif deletion is Deletion.FAILED:
                results.given_up[uid] = item.release
            else:
                self._conflicts[uid] += 1
                if self._conflicts[uid] == _MOST_CONFLICTS:
                    results.give_up(item, "something keeps writing to it")
        return [item for item in cascade_of(plan, deleted) if item.obj.uid not in results.by_uid]

    def _uninstall(self, plan: Plan, release: ReleaseSummary) -> bool:
        doomed = cascade_of(plan, (item for item in plan.removals if item.by_helm))
        self._approval.clear(doomed)
        del self._to_uninstall[release.id]
        stored = self._surveyor.view.history.releases[release.id]
        ending = uninstall(self._run, stored, self._helm, self._request.run_hooks)
        if ending is Ending.BY_HELM:
            self._deleted_by_helm = doomed
        if ending is not Ending.FAILED:
            self._run.narrator.say(f"Uninstalled {release.id}.")
        return ending is not Ending.FAILED
