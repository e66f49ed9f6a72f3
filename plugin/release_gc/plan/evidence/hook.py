"""A revision ran the hook, and the live object is a hook that a Helm client wrote."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.release import Role
from release_gc.model.kinds import SECRET
from release_gc.model.objects import HOOK
from release_gc.plan.inquiry import Finding, Inquiry
from release_gc.plan.lifetime import earliest_hook


def find(inquiry: Inquiry) -> Iterator[Finding]:
    for subject in inquiry.subjects:
        earliest = earliest_hook(subject.revisions)
        for declaration in subject.dropped_as(Role.HOOK):
            obj = inquiry.view.find(declaration.ref)
            if obj is None or (declaration.revision and not obj.is_helm_hook):
                continue
            doubt = ""
            if not obj.is_helm_hook:
                doubt = "the live object is not a hook that Helm wrote"
            elif subject.installed and obj.kind == SECRET:
                doubt = "it may have been generated once, and still matter to the installed release"
            events = ", ".join(declaration.events) or obj.annotations.get(HOOK, "")
            detail = f"{events} hook of {declaration.origin}".strip()
            yield Finding(obj, subject, "hook", detail, doubt, (), declaration.revision, earliest, declaration.dropped)
