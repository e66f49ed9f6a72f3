"""An installed release declares something that uses the object, such as a hook Job that exists only while it runs."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules
from release_gc.model.kinds import CRD
from release_gc.model.objects import Ref, ReleaseId
from release_gc.plan.facts.references import can_refer, references, user_kinds
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.guards.in_use import users_of
from release_gc.plan.planning import Planning, once_per_pass


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    for user, release in _declared_users(planning).get(obj.ref, {}).items():
        named_as_live = any(live.ref == user and not planning.is_garbage(live) for live in users_of(planning, obj))
        if not named_as_live:
            yield Hold(
                hold_rules.IN_USE, f"used by {user.label(obj.namespace)}, which installed release {release} declares"
            )


@once_per_pass
def _declared_users(planning: Planning) -> dict[Ref, dict[Ref, ReleaseId]]:
    usable = {kind for kind in {each.obj.kind for each in planning.candidates.values()} if user_kinds(kind)}
    wanted = {each.obj.ref for each in planning.candidates.values() if each.obj.kind in usable}
    names = frozenset(ref.name for ref in wanted)
    found: dict[Ref, dict[Ref, ReleaseId]] = {}
    revisions = (revision for release in planning.living_releases() for revision in release.current)
    for revision in (each for each in revisions if names and each.may_mention(names)):
        for document, _, _ in revision.entries:
            # A CRD is slow to parse, and is live for as long as its release is.
            if document.ref.kind != CRD and can_refer(document.ref.kind) and document.may_mention(names):
                user = planning.view.catalog.place(document.ref, revision.release.namespace)
                for ref in references(user, document.body) & wanted:
                    found.setdefault(ref, {})[user._replace(name=user.name or document.name_prefix)] = revision.release
    return found
