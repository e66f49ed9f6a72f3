"""An earlier run left its note on the object."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.note import COMPANION, Note
from release_gc.model.objects import Obj
from release_gc.plan.evidence.caller import while_services_stay
from release_gc.plan.facts.leases import has_lapsed, holder_of
from release_gc.plan.inquiry import Finding, Inquiry


def find(inquiry: Inquiry) -> Iterator[Finding]:
    for subject in (each for each in inquiry.subjects if not each.installed):
        for obj in inquiry.view.noted.get(subject.id, ()):
            note = Note.on(obj)
            if note is None or _has_a_new_holder(inquiry, obj, note):
                continue
            detail = "applied with the release" if note.rule == COMPANION else f"noted earlier: {note.detail}"
            doubt = "it was only likely when it was noted" if "likely" in note.classes else ""
            holds = while_services_stay(inquiry, obj) if note.rule == "caller" else ()
            yield Finding(obj, subject, "noted", detail, doubt, holds)


def _has_a_new_holder(inquiry: Inquiry, obj: Obj, note: Note) -> bool:
    if not note.holder:
        return False
    body = inquiry.view.body_if_readable(obj)
    return holder_of(body) != note.holder and not has_lapsed(body, inquiry.view.now)
