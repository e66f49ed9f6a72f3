"""A Helm client wrote the release's marks on the object, though no stored revision names it."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.note import Note
from release_gc.model.objects import HOOK, RESOURCE_POLICY, ReleaseId
from release_gc.plan.inquiry import Finding, Inquiry, once_per_pass


def find(inquiry: Inquiry) -> Iterator[Finding]:
    for subject in inquiry.subjects:
        for obj in inquiry.view.marked.get(subject.id, ()):
            declared = inquiry.candidates.get(obj.uid)
            if obj.ref not in subject.needed and obj.marked_by_helm and not (declared and declared.has("declared")):
                yield Finding(obj, subject, "marked", "Helm marked it as the release's", dropped=subject.lifetime.end)


@once_per_pass
def sign_of_life(inquiry: Inquiry, release_id: ReleaseId) -> str:
    """An uninstall would have deleted a marked object that is not kept, so the history may only be out of sight."""
    if release_id in inquiry.view.history.releases:
        return ""
    survivors = [
        obj.ref
        for obj in inquiry.view.marked.get(release_id, ())
        if obj.marked_by_helm and not (obj.deleted or {RESOURCE_POLICY, HOOK} & obj.annotations.keys() or Note.on(obj))
    ]
    if not survivors:
        return ""
    return f"{release_id} has no history but may be alive: an uninstall would have deleted {min(survivors)}"
