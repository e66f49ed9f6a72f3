"""The object was there before the release, or someone made it again afterwards."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.note import Note
from release_gc.model.times import format_span
from release_gc.plan.inquiry import Candidate, Finding, Hold, Inquiry


def check(inquiry: Inquiry, candidate: Candidate) -> Iterator[Hold]:
    if objection := out_of_time(candidate.best):
        yield Hold("age", objection)


def prefer_timely_evidence(inquiry: Inquiry) -> None:
    """Evidence from the wrong time must not lend its certainty to weaker evidence from the right one."""
    for candidate in inquiry.candidates.values():
        timely = [finding for finding in candidate.findings if not out_of_time(finding)]
        candidate.findings = timely or candidate.findings


def out_of_time(finding: Finding) -> str:
    obj, subject = finding.obj, finding.subject
    if subject is None or obj.was_restored:
        return ""
    note = Note.on(obj)
    if note and note.release == subject.id:
        return ""
    earliest = subject.lifetime.start if finding.earliest is None else finding.earliest
    if obj.created < earliest and obj.marks != subject.id:
        return f"it is {format_span(subject.lifetime.start - obj.created)} older than the release"
    if 0 < finding.dropped < obj.created:
        return f"it was made again {format_span(obj.created - finding.dropped)} after the release let go of it"
    return ""
