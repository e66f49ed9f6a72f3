"""A hook that a Helm client wrote and that no stored release declares: what a plain uninstall leaves."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.release import Release
from release_gc.model.objects import HOOK, Obj
from release_gc.plan.evidence.marked import sign_of_life
from release_gc.plan.facts.declarers import declarers
from release_gc.plan.inquiry import Finding, Inquiry
from release_gc.plan.lifetime import Lifetime, began


def find(inquiry: Inquiry) -> Iterator[Finding]:
    strays = _strays(inquiry)
    if not strays:
        return
    history = inquiry.view.every_release()
    revisions = [revision for release in history.releases.values() for revision in release.revisions]
    declared = declarers(inquiry.view, revisions, (obj.ref for obj in strays))
    unreadable = history.gaps or any(release.damage for release in history.releases.values())
    for obj in (obj for obj in strays if obj.ref not in declared):
        detail = f"{obj.annotations[HOOK]} hook that no stored release declares"
        pruned = [release for release in inquiry.living_releases() if _may_have_made(inquiry, release, obj)]
        subject = next((each for each in inquiry.subjects if each.release in pruned and each.installed), None)
        if pruned:
            doubt = f"it may be from a revision of {pruned[0].id} that Helm no longer stores"
        elif unreadable:
            doubt = "some release records could not be read"
        else:
            doubt = _release_without_history(inquiry, obj)
        if inquiry.request.sweeps(obj.namespace) or (subject and subject.id.namespace == obj.namespace):
            yield Finding(obj, subject, "hook", detail, doubt)


def _strays(inquiry: Inquiry) -> list[Obj]:
    homes = {
        subject.id.namespace for subject in inquiry.subjects if subject.installed and not subject.has_whole_history
    }
    hooks = [
        obj
        for obj in inquiry.view.hooks
        if obj.is_helm_hook and (inquiry.request.sweeps(obj.namespace) or obj.namespace in homes)
    ]
    known = {ref for subject in inquiry.subjects if hooks for ref in (*subject.needed, *subject.dropped_by_ref)}
    return [obj for obj in hooks if obj.ref not in known]


def _may_have_made(inquiry: Inquiry, release: Release, hook: Obj) -> bool:
    revisions = release.revisions
    if not revisions or revisions[0].number == 1:
        return False
    if not Lifetime.of(revisions).start <= hook.created <= began(revisions[0]):
        return False
    reaches = (entry.document.ref.namespace for revision in revisions for entry in revision.entries)
    return hook.namespace in ("", release.id.namespace) or hook.namespace in reaches


def _release_without_history(inquiry: Inquiry, hook: Obj) -> str:
    for release_id, marked in sorted(inquiry.view.marked.items()):
        near = hook.namespace in ("", release_id.namespace) or any(obj.namespace == hook.namespace for obj in marked)
        if near and (sign := sign_of_life(inquiry, release_id)):
            return sign
    return ""
