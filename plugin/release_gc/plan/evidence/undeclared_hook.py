"""A hook that a Helm client wrote and that no stored release declares: what a plain uninstall leaves."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.release import Release
from release_gc.model.objects import HOOK, Obj
from release_gc.plan.evidence.marked import sign_of_life
from release_gc.plan.facts.declarers import declarers
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.lifetime import Lifetime, began
from release_gc.plan.planning import Planning

UNDECLARED_HOOK = Rule("hook", object_agrees=True)


def find(planning: Planning) -> Iterator[Finding]:
    strays = _strays(planning)
    if not strays:
        return
    history = planning.view.every_release()
    revisions = [revision for stored in history.releases.values() for revision in stored.revisions]
    declared = declarers(planning.view, revisions, (obj.ref for obj in strays))
    unreadable = history.gaps or any(stored.damage for stored in history.releases.values())
    for obj in (obj for obj in strays if obj.ref not in declared):
        detail = f"{obj.annotations[HOOK]} hook that no stored release declares"
        pruned = [stored for stored in planning.living_releases() if _may_have_made(planning, stored, obj)]
        release = next((each for each in planning.releases if each.stored in pruned and each.installed), None)
        if pruned:
            doubt = f"it may be from a revision of {pruned[0].id} that Helm no longer stores"
        elif unreadable:
            doubt = "some release records could not be read"
        else:
            doubt = _release_without_history(planning, obj)
        if planning.request.sweeps(obj.namespace) or (release and release.id.namespace == obj.namespace):
            yield Finding(obj, release, UNDECLARED_HOOK, detail, doubt)


def _strays(planning: Planning) -> list[Obj]:
    homes = {
        release.id.namespace for release in planning.releases if release.installed and not release.has_whole_history
    }
    hooks = [
        obj
        for obj in planning.view.hooks
        if obj.is_helm_hook and (planning.request.sweeps(obj.namespace) or obj.namespace in homes)
    ]
    known = {ref for release in planning.releases if hooks for ref in (*release.needed, *release.dropped_by_ref)}
    return [obj for obj in hooks if obj.ref not in known]


def _may_have_made(planning: Planning, release: Release, hook: Obj) -> bool:
    revisions = release.revisions
    if not revisions or revisions[0].number == 1:
        return False
    if not Lifetime.of(revisions).start <= hook.created <= began(revisions[0]):
        return False
    reaches = (entry.document.ref.namespace for revision in revisions for entry in revision.entries)
    return hook.namespace in ("", release.id.namespace) or hook.namespace in reaches


def _release_without_history(planning: Planning, hook: Obj) -> str:
    for release_id, marked in sorted(planning.view.marked.items()):
        near = hook.namespace in ("", release_id.namespace) or any(obj.namespace == hook.namespace for obj in marked)
        if near and (sign := sign_of_life(planning, release_id)):
            return sign
    return ""
