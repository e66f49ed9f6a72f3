"""A revision ran the hook, and the live object is a hook that a Helm client wrote."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.release import Role
from release_gc.model.kinds import SECRET
from release_gc.model.objects import HOOK, Obj
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.lifetime import earliest_hook
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease

DECLARED_HOOK = Rule("hook", object_agrees=True, from_manifest=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases.values():
        earliest = earliest_hook(release.revisions)
        for declaration in release.dropped_as(Role.HOOK):
            obj = planning.clues.find(declaration.ref)
            is_from_a_file = not declaration.revision and not release.supplied.chart
            if obj and (release.wrote_hook(obj) or is_from_a_file):
                events = ", ".join(declaration.events) or obj.annotations.get(HOOK, "")
                detail, doubt = f"{events} hook of {declaration.origin}".strip(), _doubt(release, obj)
                revision, dropped = declaration.revision, declaration.dropped
                yield Finding(obj, release, DECLARED_HOOK, detail, doubt, (), revision, earliest, dropped)


def _doubt(release: ScopedRelease, obj: Obj) -> str:
    if not release.wrote_hook(obj):
        return "the live object is not a hook that Helm wrote"
    if not obj.is_helm_hook and obj.namespace != release.id.namespace:  # any tenant can write a record under any name
        return "only the release's own record says that its writer embeds Helm"
    if release.installed and obj.kind == SECRET:
        return "it may have been generated once, and still matter to the installed release"
    return ""
