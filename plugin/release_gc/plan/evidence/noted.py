"""An earlier run left its note on the object."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.note import COMPANION, Note
from release_gc.model.objects import Obj
from release_gc.plan.evidence.caller import while_services_stay
from release_gc.plan.facts.leases import has_lapsed, holder_of
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning

NOTED = Rule("noted", object_agrees=True, by_uid=True, knows_holder=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in (each for each in planning.releases if not each.installed):
        for obj in planning.view.noted.get(release.id, ()):
            note = Note.on(obj)
            if note is None or _has_a_new_holder(planning, obj, note):
                continue
            detail = "applied with the release" if note.rule == COMPANION else f"noted earlier: {note.detail}"
            doubt = "it was only likely when it was noted" if "likely" in note.classes else ""
            holds = while_services_stay(planning, obj) if note.rule == "caller" else ()
            yield Finding(obj, release, NOTED, detail, doubt, holds)


def _has_a_new_holder(planning: Planning, obj: Obj, note: Note) -> bool:
    if not note.holder:
        return False
    body = planning.view.body_if_readable(obj)
    return holder_of(body) != note.holder and not has_lapsed(body, planning.view.now)
