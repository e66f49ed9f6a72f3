"""Helm has spared these objects. A controller adopts each, or else gets room for its own."""

from __future__ import annotations

from collections import defaultdict

from release_gc.execute.recreate import recreate
from release_gc.execute.run import Run
from release_gc.execute.upgrade.drops import Drops
from release_gc.execute.upgrade.keep import WITHOUT_KEEP
from release_gc.execute.wait import poll
from release_gc.kube.errors import ApiError, Conflict
from release_gc.model.fields import Json
from release_gc.model.objects import RELEASE_NAME, RELEASE_NAMESPACE, Obj, Ref
from release_gc.plan.upgrade.marks import MADE_ROOM, TEMPORARY_KEEP, room_for
from release_gc.plan.upgrade.steps import Succession, UpgradePlan

_CONTROLLER_SECONDS = 15


class Handover:
    def __init__(self, run: Run, drops: Drops, upgrade: UpgradePlan) -> None:
        self._run, self._api, self._drops, self._upgrade = run, run.api, drops, upgrade
        self._seconds = min(run.timeout, _CONTROLLER_SECONDS)
        self.results: dict[Ref, str] = {}

    def carry_out(self) -> None:
        successions = self._upgrade.successions
        poll(self._run, self._unadopted, self._seconds)
        saved = {each.obj.ref: self._api.read(each.obj.ref) for each in successions}
        in_the_way = [each for each in successions if self._is_in_the_way(each, saved[each.obj.ref])]
        promised = [each for each in in_the_way if each.promised]
        self._tell_heirs(promised)
        try:
            self._drops.follow(self._drops.delete([each.obj for each in in_the_way]))
            poll(self._run, self._absent, self._seconds)
        finally:  # also after Ctrl-C
            for each in successions:
                self.results[each.obj.ref] = self._settle(each, saved[each.obj.ref])

    def _unadopted(self) -> str:
        for each in self._upgrade.successions:
            live = self._api.read_metadata(each.obj.ref)
            if live and live.uid == each.obj.uid and not each.is_adopted(live):
                return f"a controller to adopt {live.ref}"
        return ""

    def _is_in_the_way(self, succession: Succession, body: Json | None) -> bool:
        live = Obj.of(succession.obj.kind, body["metadata"]) if body else None
        unadopted = live is not None and live.uid == succession.obj.uid and not succession.is_adopted(live)
        return unadopted and succession.obj in self._upgrade.drops

    def _tell_heirs(self, promised: list[Succession]) -> None:
        """Should the run die while the room is empty, the next one learns here what to put back."""
        rooms = defaultdict(list)
        for each in promised:
            rooms[each.heir].append(room_for(each.obj.ref))
        for ref, names in rooms.items():
            heir = self._api.read_metadata(ref)
            if heir is None:
                raise ApiError(f"{ref} does not exist after the upgrade, so no room is made for its controller")
            self._api.patch_metadata(ref, heir.uid, {"annotations": {MADE_ROOM: " ".join(names)}})

    def _absent(self) -> str:
        promised = (each.obj.ref for each in self._upgrade.successions if each.promised)
        return next((f"a controller to make {ref}" for ref in promised if not self._api.read_metadata(ref)), "")

    def _settle(self, succession: Succession, saved: Json | None) -> str:
        obj, live = succession.obj, self._api.read_metadata(succession.obj.ref)
        if live is None:
            return self._put_back(succession, saved) if succession.promised else "removed"
        if live.uid != obj.uid:
            return "replaced"
        self._drops.leave([obj])
        if not succession.is_adopted(live):
            return "failed" if live.deleted else "kept"
        marks = dict.fromkeys((RELEASE_NAME, RELEASE_NAMESPACE) if live.marked_by_helm else ())
        if annotations := {**marks, **(WITHOUT_KEEP if TEMPORARY_KEEP in live.annotations else {})}:
            self._api.patch_metadata(obj.ref, obj.uid, {"annotations": annotations})
        return "adopted"

    def _put_back(self, succession: Succession, saved: Json | None) -> str:
        ref, heir = succession.obj.ref, succession.heir
        if saved is None:  # its controller wiped our keep before Helm saw it
            self._run.fail(ref, f"it went during the upgrade, and no controller has made it again for {heir}")
            return "failed"
        try:
            recreate(self._api, ref, saved, [])
        except Conflict:  # the controller came at the last moment
            return "replaced"
        self._run.narrator.warn(f"no controller took {ref} over for {heir}, so it was put back as it was")
        return "put back"
