"""The object was there before the release, or someone made it again afterwards."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules
from release_gc.model.note import Note
from release_gc.model.times import format_span
from release_gc.plan.findings import Candidate, Finding, Hold
from release_gc.plan.planning import Planning


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    if objection := out_of_time(candidate.best):
        yield Hold(hold_rules.AGE, objection)


def prefer_timely_evidence(planning: Planning) -> None:
    """Evidence from the wrong time must not lend its certainty to weaker evidence from the right one."""
    for candidate in planning.candidates.values():
        timely = [finding for finding in candidate.findings if not out_of_time(finding)]
        candidate.findings = timely or candidate.findings


def out_of_time(finding: Finding) -> str:
    obj, release = finding.obj, finding.release
    note = Note.on(obj)
    if finding.age_was_reset or (release and note and note.release == release.id):
        return ""
    start = release.lifetime.start if release else 0
    earliest = start if finding.earliest is None else finding.earliest
    if obj.created < earliest and not (release and obj.marks == release.id):
        elder = "its owner" if finding.rule.inherited and not start else "the release"
        return f"it is {format_span((start or earliest) - obj.created)} older than {elder}"
    if 0 < finding.dropped < obj.created:
        return f"it was made again {format_span(obj.created - finding.dropped)} after the release let go of it"
    return ""
