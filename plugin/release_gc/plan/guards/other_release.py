"""An installed release declares the object, or has marked it."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules
from release_gc.model.kinds import CRD
from release_gc.model.note import Note
from release_gc.model.objects import Obj, Ref, ReleaseId
from release_gc.plan.facts.declarers import declarers
from release_gc.plan.facts.life import life_of
from release_gc.plan.facts.profile import current_profile
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.upgrade.marks import ORPHANED


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    # A Service that an installed release declares is missing, not gone for good.
    for ref in (obj.ref, *candidate.best.dead_services):
        if release := _declared(planning).get(ref):
            what = "it" if ref == obj.ref else ref
            yield Hold(hold_rules.OTHER_RELEASE, f"installed release {release} declares {what}")
    ours = {release.id for release in candidate.releases}
    if obj.marks and obj.marks not in ours and not planning.is_ending(obj.marks):
        yield Hold(hold_rules.OTHER_RELEASE, f"it is marked as release {obj.marks}'s")
    note = Note.on(obj)
    is_dropped = candidate.in_manifest or (note and note.detail == ORPHANED and note.release in ours)
    if note and _is_installed(planning, note.release) and not is_dropped:
        yield Hold(hold_rules.OTHER_RELEASE, f"it is noted as installed release {note.release}'s")
    if (unreadable := _unreadable(planning).get(obj.namespace)) and not candidate.is_history:
        yield Hold(hold_rules.OTHER_RELEASE, f"release {unreadable} has no readable record, and may declare it")
    if obj.kind == CRD:
        yield from _api_users(planning, obj)
    for gap in planning.view.history.gaps:
        if not (gap.forbidden and obj.namespace in planning.request.namespaces):
            raise gap


def _is_installed(planning: Planning, release: ReleaseId) -> bool:
    lives = release in planning.view.history.releases or life_of(planning, release).runs
    return lives and not planning.is_ending(release)


@once_per_pass
def _declared(planning: Planning) -> dict[Ref, ReleaseId]:
    refs = [ref for each in planning.candidates.values() for ref in (each.obj.ref, *each.best.dead_services)]
    revisions = [revision for release in planning.living_releases() for revision in release.current]
    return declarers(planning.view, revisions, refs)


@once_per_pass
def _unreadable(planning: Planning) -> dict[str, ReleaseId]:
    return {each.id.namespace: each.id for each in planning.living_releases() if not each.revisions}


def _api_users(planning: Planning, crd: Obj) -> Iterator[Hold]:
    """Helm does not store a subchart's crds/, so a release's RBAC is the only sign that it ships the same CRD."""
    plural, _, group = crd.name.partition(".")
    for release in planning.living_releases():
        mentioned = any(revision.may_mention(frozenset([group])) for revision in release.current)
        if mentioned and current_profile(planning, release).names_api(group, plural):
            yield Hold(hold_rules.IN_USE, f"the RBAC of installed release {release.id} names its API")
