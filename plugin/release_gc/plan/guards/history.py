"""The history is the evidence for what is left, so it stays while any of that is in doubt."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import CRD, NAMESPACE
from release_gc.plan.facts.unread import unread_objects
from release_gc.plan.inquiry import Candidate, Hold, Inquiry


def check(inquiry: Inquiry, candidate: Candidate) -> Iterator[Hold]:
    subject = candidate.best.subject
    if subject is None or not candidate.has("history") or "history" not in inquiry.request.include:
        return
    if subject.id in inquiry.request.failed.values():
        yield Hold("failed", "a removal did not finish, and the next run needs the history")
    for problem in unread_objects(inquiry.view, subject)[:1]:
        yield Hold("unknown", f"it names {problem.what}, which could not be read")
    for other in inquiry.candidates.values():
        if other.best.subject is subject and not other.has("history") and other.obj.kind not in (CRD, NAMESPACE):
            yield Hold("unknown", f"{other.obj.ref} could not be judged", other.obj, lambda cause: cause == "unknown")
    if candidate.best.revision == subject.revisions[-1].number:  # without it the others would look installed
        for revision in subject.revisions[:-1]:
            if revision.record.uid in inquiry.candidates:
                yield Hold("in-use", f"revision {revision.number} stays", revision.record)
