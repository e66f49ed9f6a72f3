"""The records of a release that has ended."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.plan.inquiry import Finding, Inquiry


def find(inquiry: Inquiry) -> Iterator[Finding]:
    for subject in inquiry.subjects:
        for revision in subject.release.revisions if subject.release and not subject.installed else ():
            record = inquiry.view.by_uid.get(revision.record.uid, revision.record)
            yield Finding(record, subject, "history", "the release's history", revision=revision.number, earliest=0)
