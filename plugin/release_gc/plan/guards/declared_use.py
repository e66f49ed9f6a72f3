"""An installed release declares something that uses the object, such as a hook Job that exists only while it runs."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.kinds import CRD
from release_gc.model.objects import Ref, ReleaseId
from release_gc.plan.facts.references import can_refer, references, user_kinds
from release_gc.plan.guards.in_use import users_of
from release_gc.plan.inquiry import Candidate, Hold, Inquiry, once_per_pass


def check(inquiry: Inquiry, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    for user, release in _declared_users(inquiry).get(obj.ref, {}).items():
        named_as_live = any(live.ref == user and not inquiry.is_garbage(live) for live in users_of(inquiry, obj))
        if not named_as_live:
            yield Hold("in-use", f"used by {user.label(obj.namespace)}, which installed release {release} declares")


@once_per_pass
def _declared_users(inquiry: Inquiry) -> dict[Ref, dict[Ref, ReleaseId]]:
    usable = {kind for kind in {each.obj.kind for each in inquiry.candidates.values()} if user_kinds(kind)}
    wanted = {each.obj.ref for each in inquiry.candidates.values() if each.obj.kind in usable}
    names = frozenset(ref.name for ref in wanted)
    found: dict[Ref, dict[Ref, ReleaseId]] = {}
    revisions = (revision for release in inquiry.living_releases() for revision in release.current)
    for revision in (each for each in revisions if names and each.may_mention(names)):
        for document, _, _ in revision.entries:
            # A CRD is slow to parse, and is live for as long as its release is.
            if document.ref.kind != CRD and can_refer(document.ref.kind) and document.may_mention(names):
                user = inquiry.view.catalog.place(document.ref, revision.release.namespace)
                for ref in references(user, document.body) & wanted:
                    found.setdefault(ref, {})[user._replace(name=user.name or document.name_prefix)] = revision.release
    return found
