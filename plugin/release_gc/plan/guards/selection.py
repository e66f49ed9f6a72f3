"""--exclude and --only, and what this run has already failed to remove."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules
from release_gc.model.objects import Obj
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    request, obj = planning.request, candidate.obj
    for pattern in request.exclude:
        if pattern.fits(obj.ref, planning.view.catalog):
            yield Hold(hold_rules.EXCLUDED, f"--exclude {pattern.text}")
    if request.only and not _is_chosen(planning, obj, set()):
        yield Hold(hold_rules.ONLY, "--only does not name it")
    if obj.uid in request.failed:
        yield Hold(hold_rules.FAILED, "its removal did not finish")


def _is_chosen(planning: Planning, obj: Obj, seen: set[str]) -> bool:
    """Choosing an object chooses what it owns, which cannot stay without it."""
    seen.add(obj.uid)
    if any(pattern.fits(obj.ref, planning.view.catalog) for pattern in planning.request.only):
        return True
    owners = (planning.candidates.get(owner.uid) for owner in obj.owners if owner.uid not in seen)
    return any(_is_chosen(planning, owner.obj, seen) for owner in owners if owner)
