"""A Helm client wrote the release's marks on the object, though no stored revision names it."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.note import Note
from release_gc.model.objects import HOOK, RESOURCE_POLICY, ReleaseId
from release_gc.plan.evidence.declared import DECLARED
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning, once_per_pass

MARKED = Rule("marked", object_agrees=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases:
        for obj in planning.view.marked.get(release.id, ()):
            declared = planning.candidates.get(obj.uid)
            if (
                obj.ref not in release.needed
                and obj.marked_by_helm
                and not (declared and any(each.rule is DECLARED for each in declared.findings))
            ):
                yield Finding(obj, release, MARKED, "Helm marked it as the release's", dropped=release.lifetime.end)


@once_per_pass
def sign_of_life(planning: Planning, release_id: ReleaseId) -> str:
    """An uninstall would have deleted a marked object that is not kept, so the history may only be out of sight."""
    if release_id in planning.view.history.releases:
        return ""
    survivors = [
        obj.ref
        for obj in planning.view.marked.get(release_id, ())
        if obj.marked_by_helm and not (obj.deleted or {RESOURCE_POLICY, HOOK} & obj.annotations.keys() or Note.on(obj))
    ]
    if not survivors:
        return ""
    return f"{release_id} has no history but may be alive: an uninstall would have deleted {min(survivors)}"
