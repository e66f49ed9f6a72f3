"""A Helm client wrote the release's marks on the object, though no stored revision names it."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.note import Note
from release_gc.model.objects import Obj
from release_gc.plan.evidence.declared import DECLARED
from release_gc.plan.facts.life import is_closed, survivors
from release_gc.plan.facts.rbac import bindings_of
from release_gc.plan.facts.reach import served_namespace
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease

MARKED = Rule("marked", object_agrees=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases.values():
        for obj in planning.view.marked.get(release.id, ()):
            known = planning.candidates.get(obj.uid)
            is_declared = known and any(each.rule is DECLARED for each in known.findings)
            if not is_declared and obj.ref not in release.needed and release.has_marked(obj):
                detail, doubt = "Helm marked it as the release's", _doubt(planning, release, obj)
                yield Finding(obj, release, MARKED, detail, doubt, dropped=release.lifetime.end)


def _doubt(planning: Planning, release: ScopedRelease, obj: Obj) -> str:
    """A release that was never uninstalled, but lost its namespace, may still serve from what it has elsewhere."""
    home = release.id.namespace
    if release.stored or planning.request.uninstall:
        return ""
    if (note := Note.on(obj)) and "likely" in note.classes:  # it had its marks then too, so they settle nothing
        return "it was only likely when it was noted"
    if not survivors(planning, release.id):
        return ""
    if not is_closed(planning, home) or obj.namespace == home or _serves_only(planning, release, obj):
        return ""
    return f"namespace {home} went without an uninstall, and this may serve more than was in it"


def _serves_only(planning: Planning, release: ScopedRelease, obj: Obj) -> bool:
    bindings = bindings_of(planning, obj) if obj.kind in kinds.ROLES else []
    is_wiring = obj.kind in (*kinds.CALLERS, *kinds.BINDINGS, *kinds.ROLES) and all(map(release.has_marked, bindings))
    return is_wiring and served_namespace(planning, obj) == release.id.namespace
