"""An approved upgrade from start to end. Each step leaves marks from which the next run can go on."""

from __future__ import annotations

import time

from release_gc.execute.approval import Approval
from release_gc.execute.run import Run
from release_gc.execute.standing import newest_revision, note_standing
from release_gc.execute.upgrade import to_helm
from release_gc.execute.upgrade.companions import Companions
from release_gc.execute.upgrade.drops import Drops
from release_gc.execute.upgrade.helm_call import HelmCall
from release_gc.execute.upgrade.journal import Journal
from release_gc.execute.upgrade.keep import keep_for_now, remove_marks
from release_gc.execute.upgrade.retire import Retirement, old_owners
from release_gc.execute.upgrade.to_controller import Handover
from release_gc.execute.wait import remaining
from release_gc.helm.given_values import without_credentials
from release_gc.model.errors import Refusal
from release_gc.model.objects import Obj, Ref
from release_gc.model.wording import without_secrets
from release_gc.plan.upgrade import marks
from release_gc.plan.upgrade.changes import HAND_OVER, KEEP, PUT_BACK, REMOVE, REPLACE, TAKE_OVER
from release_gc.survey.surveyor import Surveyor


class Upgrade:
    def __init__(
        self, run: Run, surveyor: Surveyor, approval: Approval, helm: HelmCall, companions: Companions
    ) -> None:
        self._run, self._approval, self._helm, self._companions = run, approval, helm, companions
        self._plan, self._release = helm.upgrade, helm.upgrade.release
        self._journal: Journal = companions.journal
        self._drops = Drops(run, surveyor, approval, self._plan)
        self._handover = Handover(run, self._drops, self._plan)
        self._marked: list[Ref] = []  # by this run
        self._adopted: set[Ref] = set()  # although Helm failed
        self._helm_was_called = self._helm_succeeded = False
        self._first_revision = self._last_revision = self._plan.stored.revisions[-1].number if self._plan.stored else 0

    def carry_out(self) -> None:
        self._approval.clear(self._plan.plan.removals)
        outcome, finished, interrupted = self._run.outcome, False, False
        outcome.standing["marks"] = "Objects may still bear release-gc's temporary marks, which the next run reads."
        try:
            self._upgrade_or_put_back()
            self._after_helm()
            finished = True
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            self._report(finished, interrupted)

    def _upgrade_or_put_back(self) -> None:
        try:
            self._before_helm()
            self._call_helm()
        except BaseException:
            number, status = newest_revision(self._run.api, self._release) if self._helm_was_called else (0, "")
            # Helm may have finished all the same, and then the only way is forward. Its rollback is one revision later.
            self._helm_succeeded = (number, status) == (self._last_revision + 1, "deployed")
            if not self._helm_succeeded:
                self._put_back(status if number > self._first_revision else "")
            raise
        self._helm_succeeded = True

    def _before_helm(self) -> None:
        api, plan = self._run.api, self._plan
        for ref, document in plan.lost:
            to_helm.create_from_chart(api, ref, document, self._release)
        self._companions.apply_before_helm()
        for succession in plan.successions:  # a rollback deletes the heir, and with it what the heir has adopted
            self._journal.watch(succession.obj.ref)
        for obj in plan.spared:
            self._keep(obj, marks.TO_STAY)
        for obj in (*old_owners(plan), *(each.obj for each in plan.successions if each.obj in plan.drops)):
            self._keep(obj, marks.TO_GO)
        for obj in plan.taken:
            self._journal.remember(obj.ref, api.read(obj.ref))
        for adoption in plan.adoptions:
            to_helm.adopt(api, adoption, self._release)
        self._take_over()

    def _keep(self, obj: Obj, purpose: str) -> None:
        if marks.TEMPORARY_KEEP not in obj.annotations:  # an earlier run's mark has to outlast our failure
            self._marked.append(obj.ref)
        keep_for_now(self._run.api, obj, purpose)

    def _take_over(self) -> None:
        for takeover in self._plan.takeovers:
            to_helm.hand_to_helm(self._run.api, takeover, self._release)

    def _call_helm(self) -> None:
        if self._plan.takeovers:
            time.sleep(to_helm.CONTROLLER_REACTION)
        contested = self._is_contested()
        self._helm_was_called = True
        meanwhile = self._companions.apply_deferred  # a Pod that Helm waits for may need one in the new namespace
        result = self._helm.call(contested, meanwhile)
        if not result.ok and not contested and self._is_contested():  # its controller was slower than our look
            self._last_revision = newest_revision(self._run.api, self._release)[0]
            self._take_over()
            result = self._helm.call(True, meanwhile)
        if not result.ok:
            self._helm.finish_rollback(result)
            target = self._plan.request.target
            documents = (*target.documents.values(), *target.hooks) if target else ()
            bodies = [*(each.body for each in documents if each.ref.kind.name == "Secret"), *self._run.backup.objects]
            raise Refusal(f"helm upgrade failed: {without_secrets(without_credentials(result.complaint), bodies)}")

    def _is_contested(self) -> bool:
        return any(to_helm.was_taken_back(self._run.api.read_metadata(each.obj.ref)) for each in self._plan.takeovers)

    def _put_back(self, status: str) -> None:
        """`status` is that of the newest revision, if Helm has written one."""
        failures = len(self._run.outcome.failures)
        # A failed revision declares the leftovers that it took, and Helm would never mark them again.
        self._adopted = {each.obj.ref for each in self._plan.adoptions if status == "failed"}
        created = self._journal.put_back(but=self._adopted)
        if not status or status == "deployed":  # Helm did nothing, or has rolled back
            self._run.outcome.undo_first = ""
        # The marks are all that protects a detached object, and all that recalls a drop once Helm has passed it.
        is_pending = status.startswith("pending-")
        if len(self._run.outcome.failures) == failures and not is_pending:
            remove_marks(self._run, self._marked)
        try:
            self._drops.take_back(created)
        except Refusal as refusal:
            self._run.fail("--apply", f"its new objects could not be taken back: {refusal}")
        if len(self._run.outcome.failures) == failures and not (is_pending and self._marked):
            but = ", but the leftovers that the failed revision took are the release's now" if self._adopted else ""
            self._run.outcome.standing["marks"] = f"What release-gc changed for the upgrade is put back{but}."

    def _after_helm(self) -> None:
        run, plan, drops = self._run, self._plan, self._drops
        failures = len(run.outcome.failures)
        special = {obj.uid for obj in (*old_owners(plan), *(each.obj for each in plan.successions))} | plan.renewed
        Retirement(run, drops, plan).carry_out()
        self._handover.carry_out()
        # What an earlier run made Helm spare, and what Helm 3 failed to delete, which it only logs.
        left = remaining(run.api, [obj for obj in plan.drops if obj.uid not in special])
        drops.delete([obj for obj in left if not obj.deleted])
        drops.follow([item for item in plan.plan.removals if item.obj.uid not in plan.renewed])
        for obj in (obj for obj in plan.spared if obj.uid not in special and not obj.deleted):
            if not remaining(run.api, [obj]):
                run.fail(obj.ref, "it was to be kept, but it went during the upgrade; the backup has it")
        if len(run.outcome.failures) == failures:
            heirs = (each.heir for each in plan.successions)
            remove_marks(run, [*self._marked, *(obj.ref for obj in (*plan.marked, *plan.taken)), *heirs])
        if len(run.outcome.failures) == failures:
            del run.outcome.standing["marks"]
        self._companions.apply_after_helm()

    def _report(self, finished: bool, interrupted: bool) -> None:
        run, results = self._run, self._drops.results
        results.settle(hurried=interrupted)
        if run.outcome.failures or not finished:
            note_standing(run, [self._release], interrupted)
        by_ref = {item.obj.ref: results.by_uid.get(uid) for uid, item in self._approval.items.items()}
        done = "done" if self._helm_succeeded else "skipped"
        for change in run.outcome.changes:
            if change.ref is None:
                change.result = done if self._helm_succeeded or not self._helm_was_called else "failed"
            elif change.action in (REMOVE, REPLACE):
                change.result = "done" if by_ref.get(change.ref) == "removed" else by_ref.get(change.ref) or done
            elif change.action == HAND_OVER:
                change.result = self._handover.results.get(change.ref, "skipped")
            elif change.action in (TAKE_OVER, PUT_BACK):
                change.result = "done" if change.ref in self._adopted else done
            elif change.action != KEEP and not self._helm_succeeded and change.result != "failed":
                change.result = "skipped"
