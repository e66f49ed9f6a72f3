"""The history is the evidence for what is left, so it stays while any of that is in doubt."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules
from release_gc.model.kinds import CRD, NAMESPACE
from release_gc.plan.facts.unread import unread_objects
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    release = candidate.best.release
    if release is None or not candidate.is_history or "history" not in planning.request.include:
        return
    if release.id in planning.request.failed.values():
        yield Hold(hold_rules.FAILED, "a removal did not finish, and the next run needs the history")
    for problem in unread_objects(planning.view, release)[:1]:
        yield Hold(hold_rules.UNKNOWN, f"it names {problem.what}, which could not be read")
    for other in planning.candidates.values():
        if other.best.release is release and not other.is_history and other.obj.kind not in (CRD, NAMESPACE):
            yield Hold(
                hold_rules.UNKNOWN,
                f"{other.obj.ref} could not be judged",
                other.obj,
                lambda cause: cause is hold_rules.UNKNOWN,
            )
    if candidate.best.revision == release.revisions[-1].number:  # without it the others would look installed
        for revision in release.revisions[:-1]:
            if revision.record.uid in planning.candidates:
                yield Hold(hold_rules.IN_USE, f"revision {revision.number} stays", revision.record)
