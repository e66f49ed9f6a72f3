"""What shows that a release with no stored history was there."""

from __future__ import annotations

from collections import defaultdict

from release_gc.model import kinds
from release_gc.model.objects import Obj, ReleaseId
from release_gc.plan.facts.claims import is_left_by_a_set
from release_gc.plan.facts.declarers import declarers
from release_gc.plan.planning import Planning, once_per_pass


@once_per_pass
def traces(planning: Planning) -> dict[ReleaseId, list[Obj]]:
    """Marks, notes, labelled hooks and labelled claims. A release that is only remembered has an empty list."""
    view = planning.view
    found: dict[ReleaseId, list[Obj]] = defaultdict(list, {release_id: [] for release_id in view.history.memories})
    for release_id, objects in view.marked.items():
        if release_id not in view.history.releases and (marked := [obj for obj in objects if obj.marked_by_helm]):
            found[release_id] += marked
    for release_id, objects in view.noted.items():
        # A noted namespace counts only for someone who asks for it.
        if "namespace" in planning.request.include or any(obj.kind != kinds.NAMESPACE for obj in objects):
            found[release_id] += objects
    for hook in (obj for obj in undeclared_hooks(planning) if obj.instance):
        found[ReleaseId(hook.namespace, hook.instance)].append(hook)
    for release_id, objects in view.labelled.items():
        if release_id not in view.history.releases:
            for claim in (obj for obj in objects if is_left_by_a_set(planning, obj)):
                found[release_id].append(claim)
    return {key: found[key] for key in sorted(found) if key.namespace and key not in view.history.releases}


@once_per_pass
def known_releases(planning: Planning) -> list[ReleaseId]:
    return sorted({*planning.view.history.releases, *traces(planning)})


@once_per_pass
def known_in(planning: Planning) -> dict[str, list[ReleaseId]]:
    by_namespace = defaultdict(list)
    for release_id in known_releases(planning):
        by_namespace[release_id.namespace].append(release_id)
    return dict(by_namespace)


@once_per_pass
def known_as(planning: Planning) -> dict[str, list[ReleaseId]]:
    by_name = defaultdict(list)
    for release_id in known_releases(planning):
        by_name[release_id.name].append(release_id)
    return dict(by_name)


@once_per_pass
def undeclared_hooks(planning: Planning) -> list[Obj]:
    """Hooks that Helm wrote and no stored revision declares, as far as they can concern this run."""
    view, request = planning.view, planning.request
    names = {name.name for name in request.names}

    def concerns(obj: Obj) -> bool:
        return not request.namespace or obj.namespace in ("", *request.namespaces) or obj.instance in names

    hooks = [obj for obj in view.hooks if concerns(obj) and obj.is_helm_hook]
    revisions = [revision for stored in view.history.releases.values() for revision in stored.revisions]
    declared = declarers(view, revisions, (obj.ref for obj in hooks))
    undeclared = sorted(obj for obj in hooks if obj.ref not in declared)
    if undeclared:
        view.every_release()  # another release's older revision may declare it
    return undeclared
