"""A revision ran the hook, and the live object is a hook that a Helm client wrote."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.release import Role
from release_gc.model.kinds import SECRET
from release_gc.model.objects import HOOK
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.lifetime import earliest_hook
from release_gc.plan.planning import Planning

DECLARED_HOOK = Rule("hook", object_agrees=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases:
        earliest = earliest_hook(release.revisions)
        for declaration in release.dropped_as(Role.HOOK):
            obj = planning.view.find(declaration.ref)
            if obj is None or (declaration.revision and not obj.is_helm_hook):
                continue
            doubt = ""
            if not obj.is_helm_hook:
                doubt = "the live object is not a hook that Helm wrote"
            elif release.installed and obj.kind == SECRET:
                doubt = "it may have been generated once, and still matter to the installed release"
            events = ", ".join(declaration.events) or obj.annotations.get(HOOK, "")
            detail = f"{events} hook of {declaration.origin}".strip()
            yield Finding(
                obj, release, DECLARED_HOOK, detail, doubt, (), declaration.revision, earliest, declaration.dropped
            )
