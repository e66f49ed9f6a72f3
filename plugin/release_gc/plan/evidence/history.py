"""The records of a release that has ended: Helm's, and what --remember stored."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning

HISTORY = Rule("history", object_agrees=True, by_uid=True, is_history=True)
MEMORY = Rule("memory", object_agrees=True, by_uid=True, is_history=True, is_memory=True)


def find(planning: Planning) -> Iterator[Finding]:
    seen = planning.view.by_uid
    for release in planning.departed:
        for revision in release.stored.revisions if release.stored else ():
            record = seen.get(revision.record.uid, revision.record)
            yield Finding(record, release, HISTORY, "the release's history", revision=revision.number, earliest=0)
        memory = planning.view.history.memories.get(release.id)  # also that of an earlier installation
        for record in memory.records if memory else ():
            yield Finding(seen.get(record.uid, record), release, MEMORY, "what --remember stored", earliest=0)
