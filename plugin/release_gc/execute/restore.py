"""Puts a backup's objects back in a working order, and never over a live one."""

from __future__ import annotations

import copy
from dataclasses import dataclass

from release_gc.execute.recreate import is_account_token, is_half_restored, recreate, would_run_again
from release_gc.execute.run import Run
from release_gc.execute.wait import poll
from release_gc.helm.manifests import Document
from release_gc.helm.records import RECORD_SELECTOR, record_name
from release_gc.kube.api import UnknownKind
from release_gc.kube.errors import ApiError, Conflict
from release_gc.kube.parallel import each
from release_gc.model import kinds
from release_gc.model.fields import Json, mappings, text
from release_gc.model.kinds import Kind
from release_gc.model.objects import Ref
from release_gc.model.outcome import Change
from release_gc.model.wording import without_secrets

CREATE, LEAVE = "create", "leave"
_DERIVED = (kinds.POD, kinds.ENDPOINT_SLICE)  # their controller makes new ones


@dataclass
class _Saved:
    ref: Ref
    body: Json
    change: Change

    @property
    def uid(self) -> str:
        return text(self.body, "metadata", "uid")

    @property
    def owners(self) -> list[Json]:
        return mappings(self.body, "metadata", "ownerReferences")

    @property
    def tier(self) -> int:
        kind = self.ref.kind
        tiers = {
            0: kind == kinds.NAMESPACE,
            1: kind == kinds.CRD,
            # A binding can be refused before its role exists, and a token is deleted before its account does.
            3: kind in kinds.BINDINGS or is_account_token(self.body),
            4: kind in kinds.WORKLOADS,
            5: kind.is_custom,
            6: bool(record_name(self.ref)),
            # Until their Pods run, these could block everything else.
            7: kind in (*kinds.CALLERS, kinds.ADMISSION_POLICY_BINDING),
        }
        return next((rank for rank, fits in tiers.items() if fits), 2)


class Restore:
    def __init__(self, run: Run, objects: dict[Ref, Json], chosen: set[Ref]) -> None:
        self._run, self._api = run, run.api
        self._whole = objects
        self._saved = [_Saved(ref, body, Change(CREATE, ref, "")) for ref, body in objects.items() if ref in chosen]
        self._saved.sort(key=lambda saved: (saved.tier, saved.ref))

    def plan(self) -> list[Change]:
        for saved, reason in zip(self._saved, each(self._reason_to_leave, self._saved)):
            saved.change.action, saved.change.detail = (LEAVE, reason) if reason else (CREATE, _caveat(saved))
        return [saved.change for saved in self._saved]

    def carry_out(self) -> None:
        pending = [saved for saved in self._saved if saved.change.action == CREATE]
        try:
            self._create_in_order(pending)
        finally:
            for saved in pending:
                saved.change.result = saved.change.result or "skipped"

    def _create_in_order(self, pending: list[_Saved]) -> None:
        while pending:
            waiting = {saved.uid for saved in pending}
            ready = [s for s in pending if not any(text(owner, "uid") in waiting for owner in s.owners)] or pending[:1]
            batch = [saved for saved in ready if saved.tier == ready[0].tier]
            each(self._create, batch)
            self._await_kinds([saved for saved in batch if saved.ref.kind == kinds.CRD])
            pending = [saved for saved in pending if saved.change.result is None]

    def _reason_to_leave(self, saved: _Saved) -> str:
        scheduled = saved.ref.kind == kinds.JOB and any(text(owner, "kind") == "CronJob" for owner in saved.owners)
        if scheduled or (saved.ref.kind in _DERIVED and saved.owners):
            return "its owner makes a new one"
        if saved.ref.kind == kinds.POD and would_run_again(saved.ref, saved.body):
            return "it would run again"
        try:
            live = self._api.read_metadata(saved.ref)
        except UnknownKind:  # its CRD may be in the backup too
            return ""
        if live and live.deleted:
            self._run.fail(saved.ref, "it is still being deleted; restore again once it has gone")
            return "it is still being deleted"
        if live:
            return "" if is_half_restored(live) else "it exists"
        return "the release has another history now" if record_name(saved.ref) and self._has_new_history(saved) else ""

    def _has_new_history(self, saved: _Saved) -> bool:
        """Old revisions among those of a later installation would become its past, or its present."""
        selector = f"{RECORD_SELECTOR},name={text(saved.body, 'metadata', 'labels', 'name')}"
        for live in self._api.read_all(saved.ref.kind, saved.ref.namespace, lambda body: body, selector):
            known = self._whole.get(Document(live).ref, {})
            if text(known, "metadata", "uid") != text(live, "metadata", "uid") and known.get("data") != live.get(
                "data"
            ):
                return True
        return False

    def _create(self, saved: _Saved) -> None:
        saved.change.result = "unknown"  # should Ctrl-C come before the answer
        try:
            recreate(self._api, saved.ref, self._with_volume_if_any(saved), self._living_owners(saved))
            saved.change.result = "done"
        except Conflict:  # a controller was quicker
            saved.change.result = "exists"
        except ApiError as error:
            saved.change.result = "failed"
            self._run.fail(saved.ref, f"could not be created: {without_secrets(str(error), [saved.body])}")

    def _living_owners(self, saved: _Saved) -> list[Json]:
        """A reference to an owner that is gone would have the object collected at once."""
        found = []
        for owner in saved.owners:
            ref = Ref(Kind.of(text(owner, "apiVersion"), text(owner, "kind")), "", text(owner, "name"))
            if any(each.uid == text(owner, "uid") and each.change.result == "failed" for each in self._saved):
                raise ApiError(f"its owner {ref} could not be created")
            known = ref.kind in self._api.catalog.resources
            if known and (live := self._api.read_metadata(self._api.catalog.place(ref, saved.ref.namespace))):
                found.append({**owner, "uid": live.uid})
        return found

    def _with_volume_if_any(self, saved: _Saved) -> Json:
        """A claim that names a deleted volume would wait for it for ever."""
        volume = text(saved.body, "spec", "volumeName") if saved.ref.kind == kinds.CLAIM else ""
        volume_ref = Ref(kinds.VOLUME, "", volume)
        if not volume or any(each.ref == volume_ref for each in self._saved) or self._api.read_metadata(volume_ref):
            return saved.body
        body = copy.deepcopy(saved.body)
        del body["spec"]["volumeName"]
        return body

    def _await_kinds(self, crds: list[_Saved]) -> None:
        def unserved() -> str:
            catalog = self._api.rediscover()
            names = (saved.ref.name for saved in crds if saved.change.result != "failed")
            return next((f"CRD/{name} to be served" for name in names if not catalog.defined_by(name)), "")

        if crds:
            poll(self._run, unserved, self._run.timeout)


def _caveat(saved: _Saved) -> str:
    if saved.ref.kind in kinds.STORED_DATA:
        return "in the backup, without the volume's contents"
    return (
        "in the backup; suspended, so that it does not run again"
        if would_run_again(saved.ref, saved.body)
        else "in the backup"
    )
