"""When a release lived, by the server's clock wherever a record's own timestamps can tell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from release_gc.helm.release import Revision

CLOCK_SKEW = 300  # how far the clock of whoever ran Helm may be off


class Lifetime(NamedTuple):
    """Zero stands for unknown, or for an end that has not come."""

    start: float = 0
    # When Helm set to work. It makes the namespace and crds/ before it stores the first record.
    prelude: float = 0
    end: float = 0
    exact: bool = False

    @staticmethod
    def of(revisions: Sequence[Revision]) -> Lifetime:
        if not revisions:
            return Lifetime()
        first, last = revisions[0], revisions[-1]
        end = _end(last) if last.status == "uninstalled" else 0
        if first.number == 1 and first.record.created and not first.record.was_restored:
            start = first.record.created
            return Lifetime(start, first.first_deployed if 0 < start - first.first_deployed < 60 else start, end, True)
        guesses = (max(first.first_deployed - CLOCK_SKEW, 0), first.record.created)
        start = min(filter(None, guesses), default=0)
        return Lifetime(start, start, end)


def earliest_hook(revisions: Sequence[Revision]) -> float:
    """A record that was copied to where it is now is younger than the release's hooks."""
    start = Lifetime.of(revisions).start
    if not revisions or not _is_a_copy(revisions[0]):
        return start
    return min(start, revisions[0].first_deployed - CLOCK_SKEW)


def _is_a_copy(revision: Revision) -> bool:
    record = revision.record
    born_uninstalled = revision.status == "uninstalled" and all(each.time <= record.created for each in record.managers)
    by_helm = any(each.is_helm for each in record.managers)
    return not by_helm or (born_uninstalled and revision.last_deployed < record.created - 1)


def began(revision: Revision) -> float:
    record = revision.record
    return record.created if record.created and not record.was_restored else revision.last_deployed + CLOCK_SKEW


def _end(last: Revision) -> float:
    """Helm's last write to the record follows the last delete hook."""
    written = max((manager.time for manager in last.record.managers if manager.wrote_content), default=0)
    if written and not last.record.was_restored:
        return written
    return last.deleted + CLOCK_SKEW if last.deleted else 0
