"""An earlier run left its note on the object."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import CALLERS
from release_gc.model.note import COMPANION, Note
from release_gc.model.objects import Obj
from release_gc.plan.evidence.caller import CALLER, while_services_stay
from release_gc.plan.facts.locks import lock_in
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning

NOTED = Rule("noted", object_agrees=True, by_uid=True, knows_holder=True, from_manifest=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.departed:
        for obj in planning.view.noted.get(release.id, ()):
            note = Note.on(obj)
            if note is None or _has_a_new_holder(planning, obj, note):
                continue
            detail = "applied with the release" if note.rule == COMPANION else f"noted earlier: {note.detail}"
            doubt = "it was only likely when it was noted" if "likely" in note.classes else ""
            holds = while_services_stay(planning, obj) if obj.kind in CALLERS and note.rule == CALLER.name else ()
            yield Finding(obj, release, NOTED, detail, doubt, holds)


def _has_a_new_holder(planning: Planning, obj: Obj, note: Note) -> bool:
    lock = lock_in(planning, obj)
    return lock is not None and lock.holder != note.holder and lock.is_being_renewed(planning.view.now)
