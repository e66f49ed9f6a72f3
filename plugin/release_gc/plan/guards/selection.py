"""--exclude and --only, and what this run has already failed to remove."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.objects import Obj
from release_gc.plan.inquiry import Candidate, Hold, Inquiry


def check(inquiry: Inquiry, candidate: Candidate) -> Iterator[Hold]:
    request, obj = inquiry.request, candidate.obj
    for pattern in request.exclude:
        if pattern.fits(obj.ref, inquiry.view.catalog):
            yield Hold("excluded", f"--exclude {pattern.text}")
    if request.only and not _is_chosen(inquiry, obj, set()):
        yield Hold("only", "--only does not name it")
    if obj.uid in request.failed:
        yield Hold("failed", "its removal did not finish")


def _is_chosen(inquiry: Inquiry, obj: Obj, seen: set[str]) -> bool:
    """Choosing an object chooses what it owns, which cannot stay without it."""
    seen.add(obj.uid)
    if any(pattern.fits(obj.ref, inquiry.view.catalog) for pattern in inquiry.request.only):
        return True
    owners = (inquiry.candidates.get(owner.uid) for owner in obj.owners if owner.uid not in seen)
    return any(_is_chosen(inquiry, owner.obj, seen) for owner in owners if owner)
