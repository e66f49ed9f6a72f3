"""Changes made around an upgrade, remembered so that they can be put back if Helm fails."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from release_gc.execute.recreate import recreate, restore_authorship
from release_gc.execute.run import Run
from release_gc.execute.upgrade.conflicts import retry_on_conflict
from release_gc.kube.api import FIELD_MANAGER
from release_gc.kube.errors import ApiError, NotFound
from release_gc.model import kinds
from release_gc.model.fields import Json, mappings, text
from release_gc.model.objects import RESOURCE_POLICY, Obj, Ref

_CONTAINERS = (kinds.NAMESPACE, kinds.CRD, *kinds.STORED_DATA)
# Tells our temporary keep from the user's own, should a killed run leave it behind.
SHIELD = "release-gc/shield"


class Journal:
    def __init__(self, run: Run) -> None:
        self._run, self._api = run, run.api
        self._before: dict[Ref, Json | None] = {}
        self._shielded: dict[Ref, str] = {}

    def remember(self, ref: Ref, live: Json | None) -> None:
        """Call before the first change; None for an object that is about to be created."""
        if ref not in self._before:
            self._run.backup.add([live] if live else [])
            self._before[ref] = live

    def shield(self, obj: Obj) -> None:
        """In an upgrade Helm spares a dropped object whose live state says keep."""
        if not is_kept(obj):
            self._shielded[obj.ref] = obj.uid
            self._api.patch_metadata(obj.ref, obj.uid, {"annotations": {RESOURCE_POLICY: "keep", SHIELD: "true"}})

    def lift_stale_shields(self, objects: Iterable[Obj]) -> None:
        """Those that a killed run left."""
        self._shielded.update((obj.ref, obj.uid) for obj in objects if SHIELD in obj.annotations)
        self.lift_shields()

    def lift_shields(self) -> None:
        for ref, uid in self._shielded.items():
            try:
                live = self._api.read_metadata(ref)
                if live and live.uid == uid and SHIELD in live.annotations:
                    self._api.patch_metadata(ref, uid, {"annotations": {RESOURCE_POLICY: None, SHIELD: None}})
            except NotFound:
                continue
            except ApiError as error:
                self._run.fail(ref, f"its temporary {RESOURCE_POLICY} could not be removed: {error}")
        self._shielded.clear()

    def put_back(self) -> None:
        for ref, before in reversed(self._before.items()):
            try:
                retry_on_conflict(partial(self._put_back, ref, before))
            except ApiError as error:
                self._run.fail(ref, f"could not be put back: {error}")
        self.lift_shields()

    def _put_back(self, ref: Ref, before: Json | None) -> None:
        live = self._api.read_metadata(ref)
        if before is None and live:
            self._take_back(live)
        elif before and live is None:
            recreate(self._api, ref, before, mappings(before, "metadata", "ownerReferences"))
        elif before and live and live.uid == text(before, "metadata", "uid"):
            body = {**before, "metadata": {**before["metadata"], "resourceVersion": live.version}}
            restore_authorship(self._api, ref, self._api.replace(ref, body), before)

    def _take_back(self, created: Obj) -> None:
        if not any(manager.name == FIELD_MANAGER for manager in created.managers):
            return  # someone else made it, where we could not
        if created.kind in _CONTAINERS:
            self._run.narrator.warn(f"{created.ref} is new, but stays: something may be in it by now")
        else:
            self._api.delete(created.ref, created.uid, created.version)


def is_kept(obj: Obj) -> bool:
    return obj.annotations.get(RESOURCE_POLICY) == "keep" and SHIELD not in obj.annotations
