"""An installed release declares the object, or has marked it."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import CALLERS, CRD
from release_gc.model.note import Note
from release_gc.model.objects import Obj, Ref, ReleaseId
from release_gc.plan.facts.declarers import declarers
from release_gc.plan.facts.profile import current_profile
from release_gc.plan.facts.references import services_called
from release_gc.plan.inquiry import Candidate, Hold, Inquiry, once_per_pass


def check(inquiry: Inquiry, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    for ref in (obj.ref, *_dead_services(inquiry, candidate)):
        if release := _declared(inquiry).get(ref):
            yield Hold("other-release", f"installed release {release} declares {'it' if ref == obj.ref else ref}")
    ours = {subject.id for subject in candidate.subjects}
    if obj.marks and obj.marks not in ours and not inquiry.is_ending(obj.marks):
        yield Hold("other-release", f"it is marked as release {obj.marks}'s")
    note = Note.on(obj)
    if note and note.release in inquiry.view.history.releases and not inquiry.is_ending(note.release):
        yield Hold("other-release", f"it is noted as installed release {note.release}'s")
    if obj.kind == CRD:
        yield from _api_users(inquiry, obj)
    for gap in inquiry.view.history.gaps:
        if not (gap.forbidden and obj.namespace in inquiry.request.namespaces):
            raise gap


def _dead_services(inquiry: Inquiry, candidate: Candidate) -> list[Ref]:
    """A Service that an installed release declares is missing, not gone for good."""
    if candidate.obj.kind not in CALLERS or candidate.best.rule != "caller":
        return []
    return list(filter(None, services_called(candidate.obj.kind, inquiry.view.body_if_readable(candidate.obj))))


@once_per_pass
def _declared(inquiry: Inquiry) -> dict[Ref, ReleaseId]:
    refs = [ref for each in inquiry.candidates.values() for ref in (each.obj.ref, *_dead_services(inquiry, each))]
    revisions = [revision for release in inquiry.living_releases() for revision in release.current]
    return declarers(inquiry.view, revisions, refs)


def _api_users(inquiry: Inquiry, crd: Obj) -> Iterator[Hold]:
    """Helm does not store a subchart's crds/, so a release's RBAC is the only sign that it ships the same CRD."""
    plural, _, group = crd.name.partition(".")
    for release in inquiry.living_releases():
        mentioned = any(revision.may_mention(frozenset([group])) for revision in release.current)
        if mentioned and current_profile(inquiry, release).names_api(group, plural):
            yield Hold("in-use", f"the RBAC of installed release {release.id} names its API")
