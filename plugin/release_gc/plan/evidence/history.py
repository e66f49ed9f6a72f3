"""The records of a release that has ended."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning

HISTORY = Rule("history", object_agrees=True, by_uid=True, is_history=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases:
        for revision in release.stored.revisions if release.stored and not release.installed else ():
            record = planning.view.by_uid.get(revision.record.uid, revision.record)
            yield Finding(record, release, HISTORY, "the release's history", revision=revision.number, earliest=0)
