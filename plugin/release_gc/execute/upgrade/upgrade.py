"""An upgrade from plan to end: what is done before Helm, after it, and if it fails."""

from __future__ import annotations

import time

from release_gc.execute.run import Run
from release_gc.execute.upgrade import old_owners, to_controller, to_helm
from release_gc.execute.upgrade.companions import Companions
from release_gc.execute.upgrade.journal import Journal, is_kept
from release_gc.execute.upgrade.target import render
from release_gc.helm.manifests import Document
from release_gc.helm.program import Helm, HelmResult
from release_gc.helm.records import DRIVERS
from release_gc.helm.release import Release, Role, State
from release_gc.model.errors import Refusal
from release_gc.model.objects import Obj, Ref, ReleaseId
from release_gc.model.outcome import Change
from release_gc.model.wording import without_secrets
from release_gc.plan.request import Request
from release_gc.survey.surveyor import Surveyor


class Upgrade:
    def __init__(
        self,
        run: Run,
        helm: Helm,
        surveyor: Surveyor,
        release_id: ReleaseId,
        companions: list[Document],
        chart: str,
        helm_args: tuple[str, ...],
    ) -> None:
        """Renders the target and reads the cluster, and changes nothing."""
        self._run, self._helm, self._surveyor, self._id = run, helm, surveyor, release_id
        self._chart, self._helm_args = chart, helm_args
        self._journal = Journal(run)
        self._companions = Companions(run, self._journal, release_id, companions)
        self._request = Request(release_id.namespace, (release_id,))
        view = surveyor.begin(self._request)
        self.release = _upgradable(view.history.releases.get(release_id))
        self._driver = DRIVERS[self.release.records[0].kind] if self.release else ""
        self._target = render(run, helm, chart, helm_args, release_id, self.release, self._driver)
        declared = self._declared_now()
        self._dropped = self._find_dropped([ref for ref in declared if ref not in self._target])
        self._takeovers = to_helm.find_takeovers(view, self._target, self._dropped)
        self._orphans = to_helm.siblings(view, self._takeovers)
        added = {ref: document for ref, document in self._target.items() if ref not in declared}
        free = [obj for obj in self._dropped if obj.uid not in {each.owner.uid for each in self._takeovers}]
        self._successions = list(to_controller.find_successions(view.catalog, added, free))
        self._changes: dict[Ref | None, Change] = {}

    def plan(self) -> list[Change]:
        verb = "upgrade" if self.release and self.release.state is State.INSTALLED else "install"
        changes = [
            Change(verb, None, f"helm {verb}s {self._id} from {self._chart}"),
            *(Change("remove", obj.ref, "the new chart drops it") for obj in self._dropped if not is_kept(obj)),
            *(Change("remove", obj.ref, "its owner is dropped") for obj in self._orphans),
            *(Change("take over", t.obj.ref, f"from {t.owner.ref}; it keeps its UID") for t in self._takeovers),
            *(Change("hand over", s.obj.ref, f"kept for the controller of {s.heir}") for s in self._successions),
        ]
        self._changes = {change.ref: change for change in changes}
        return [*self._changes.values(), *self._companions.plan()]

    def carry_out(self) -> None:
        if self._surveyor.records_changed(self._request, only=self._id):
            raise Refusal(f"release {self._id} has changed since the plan; nothing was done, so run the upgrade again")
        affected = [*self._dropped, *self._orphans, *(each.obj for each in self._takeovers)]
        self._run.backup.add(self._surveyor.read_whole(affected))
        try:
            self._before_helm()
            self._upgrade()
        except BaseException:
            self._journal.put_back()
            for change in self._run.outcome.changes:
                change.result = "failed" if change.result == "failed" or not change.ref else "skipped"
            raise
        self._after_helm()

    def _declared_now(self) -> list[Ref]:
        """Helm compares the target with the last deployed revision."""
        entries = self.release.current[0].entries if self.release and self.release.current else []
        place = self._run.api.catalog.place
        return [place(entry.document.ref, self._id.namespace) for entry in entries if entry.role is Role.MANIFEST]

    def _find_dropped(self, refs: list[Ref]) -> list[Obj]:
        view = self._surveyor.view
        for namespace in {self._id.namespace, *(ref.namespace for ref in refs)}:  # its own, for what a killed run left
            view.want_all_kinds(namespace)
        self._surveyor.fetch_wants(self._request)
        for ref in (*refs, *(ref for ref in self._target if ref.namespace in {each.namespace for each in refs})):
            if gap := view.gap(ref.kind, ref.namespace):
                raise Refusal(f"cannot tell whether {ref} changes hands: {gap.why}; nothing was changed")
        dropped = [obj for ref in refs if (obj := view.by_ref.get(ref)) and not obj.deleted]
        for obj in dropped:
            if obj.marks not in (None, self._id) and not is_kept(obj):
                raise Refusal(
                    f"Helm would delete {obj.ref}, which is now release {obj.marks}'s; "
                    "annotate it with helm.sh/resource-policy=keep first"
                )
        return dropped

    def _before_helm(self) -> None:
        view = self._surveyor.view
        old_owners.lift_stale_pins(self._run.api, view, self._id, self._declared_now())
        self._journal.lift_stale_shields(obj for obj in view.by_uid.values() if obj.marks == self._id)
        self._companions.apply_before_helm()
        for succession in self._successions:  # a rollback deletes the heir, and with it what the heir has adopted
            self._journal.remember(succession.obj.ref, self._run.api.read(succession.obj.ref))
            self._journal.shield(succession.obj)
        for takeover in self._takeovers:
            self._journal.shield(takeover.owner)
            self._journal.remember(takeover.obj.ref, self._run.api.read(takeover.obj.ref))
        self._take_over()

    def _take_over(self) -> None:
        for takeover in self._takeovers:
            to_helm.hand_to_helm(self._run.api, takeover, self._id)
            if not takeover.document.is_kept:  # or the rollback of a failed upgrade would delete it
                self._journal.shield(takeover.obj._replace(annotations={}))

    def _upgrade(self) -> None:
        if self._takeovers:
            time.sleep(to_helm.CONTROLLER_REACTION)
        contested = self._is_contested()
        result = self._call_helm(force=contested)
        if not result.ok and not contested and self._is_contested():  # its controller was slower than our look
            self._take_over()
            result = self._call_helm(force=True)
        if not result.ok:
            self._finish_rollback(result)
            documents = (*self._target.values(), *self._companions.documents)
            secrets = [each.body for each in documents if each.ref.kind.name == "Secret"]
            complaint = without_secrets(result.complaint, [*secrets, *self._run.backup.objects])
            raise Refusal(f"helm upgrade failed: {complaint}; what release-gc changed for it is put back")

    def _finish_rollback(self, failure: HelmResult) -> None:
        """Helm 3's rollback stops at an object that we made it spare. A second one expects it, and gets through."""
        spared = (*(each.owner for each in self._takeovers), *(each.obj for each in self._successions))
        is_our_doing = any(f'no {obj.kind.name} with the name "{obj.name}" found' in failure.errors for obj in spared)
        if not (self.release and is_our_doing and "rolling back" in failure.errors):
            return
        revision = str(self.release.current[0].number)
        result = self._helm.run(
            ["rollback", "--namespace", self._id.namespace, "--", self._id.name, revision],
            driver=self._driver,
            tick=lambda: self._run.narrator.progress(f"waiting for helm rollback {self._id.name}"),
        )
        if result.ok:
            self._run.narrator.warn(
                f"Helm's own rollback stopped early, so {self._id} was rolled back to revision {revision} again; "
                f"what only the failed revision made is left for: {self._run.command} {self._id}"
            )
        else:
            self._run.fail(f"release {self._id}", f"could not be rolled back: {result.complaint}")

    def _is_contested(self) -> bool:
        return any(to_helm.was_taken_back(self._run.api.read_metadata(each.obj.ref)) for each in self._takeovers)

    def _declares_a_strangers_object(self) -> bool:
        """Helm has to refuse such an object, and its flags cannot single out ours."""
        api = self._run.api
        known = {*self._declared_now(), *(each.obj.ref for each in self._takeovers)}
        added = (ref for ref in self._target if ref not in known and ref.kind in api.catalog.resources)
        return any(obj and obj.marks != self._id for obj in map(api.read_metadata, added))

    def _call_helm(self, force: bool) -> HelmResult:
        options = [] if self.release and self.release.state is State.INSTALLED else ["--install"]
        if self._takeovers and self._helm.version >= (3, 17) and not self._declares_a_strangers_object():
            options.append("--take-ownership")  # the old owner's controller may wipe Helm's marks again
        if force and self._helm.version >= (4, 0):
            self._run.narrator.warn("the old owner's controller keeps writing, so Helm is given --force-conflicts")
            options.append("--force-conflicts")

        def meanwhile() -> None:
            self._run.narrator.progress(f"waiting for helm upgrade {self._id.name}")
            self._companions.apply_deferred()  # a Pod that Helm waits for may need one in the new namespace

        arguments = [self._id.name, self._chart, "--namespace", self._id.namespace, *options, *self._helm_args]
        return self._helm.run(["upgrade", *arguments], driver=self._driver, tick=meanwhile)

    def _after_helm(self) -> None:
        for change in self._changes.values():
            change.result = "done"
        try:
            old_owners.retire(self._run, self._takeovers, self._orphans, self._id)
        finally:  # not before: an owner's webhook may refuse the edit
            self._journal.lift_shields()
        for ref, result in to_controller.complete(self._run, self._successions).items():
            self._changes[ref].result = result
        self._companions.apply_after_helm()


def _upgradable(release: Release | None) -> Release | None:
    for record, why in release.flaws() if release else ():
        raise Refusal(f"{record.ref}: {why}; nothing was changed")
    if release and release.state is State.IN_PROGRESS:
        raise Refusal(f"release {release.id} is {release.status}; wait, roll it back, or end it with --uninstall")
    if release and not release.is_stored_at_home:
        raise Refusal(f"release {release.id} is stored where the helm program would not find it; use what installed it")
    return release
