"""A hook that a Helm client wrote and that no stored release declares: what a plain uninstall leaves."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from release_gc.helm.release import Release
from release_gc.model import hold_rules, kinds
from release_gc.model.fields import mappings, text
from release_gc.model.objects import HOOK, Obj, ReleaseId
from release_gc.plan.facts.life import life_of
from release_gc.plan.facts.profile import is_certain
from release_gc.plan.facts.rbac import api_users
from release_gc.plan.facts.reach import served_namespace
from release_gc.plan.facts.traces import known_as, traces, undeclared_hooks
from release_gc.plan.facts.vacancy import judged_namespaces, vacancies
from release_gc.plan.findings import Finding, Hold, Rule
from release_gc.plan.lifetime import Lifetime, began
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease

STRAY_HOOK = Rule("hook", object_agrees=True)


def find(planning: Planning) -> Iterator[Finding]:
    hooks = undeclared_hooks(planning)
    known = {ref for each in planning.releases.values() if hooks for ref in (*each.needed, *each.dropped_by_ref)}
    vacated = vacancies(planning) if hooks else {}
    for obj in (obj for obj in hooks if obj.ref not in known):
        detail = f"{obj.annotations[HOOK]} hook that no stored release declares"
        pruned = [stored for stored in planning.living_releases() if _may_have_made(stored, obj)]
        if pruned:
            yield from _of_a_pruned_revision(planning, obj, pruned, detail)
            continue
        release, doubt = _whose(planning, obj)
        is_swept = planning.request.sweeps(obj.namespace)
        holds = tuple(_running_nearby(planning, obj, release))
        doubt = doubt or _may_be_anothers(planning, obj, release)
        if release is None and not obj.instance:
            release, is_guessed = _by_place(planning, obj, vacated)
            doubt = doubt or ("nothing on it says which release ran it" if is_guessed and not is_swept else "")
        if release or is_swept:
            # It may be of an earlier installation under the same name.
            yield Finding(obj, release, STRAY_HOOK, detail, doubt, holds, earliest=0 if is_swept else None)


def _whose(planning: Planning, hook: Obj) -> tuple[ScopedRelease | None, str]:
    """By its own label, or by that of what it owns."""
    names = {hook.instance} if hook.instance else {each.instance for each in planning.view.dependents.get(hook.uid, ())}
    name = names.pop() if len(names) == 1 else ""
    if hook.namespace:
        release = planning.releases.get(ReleaseId(hook.namespace, name))
        return release if release and not release.installed else None, ""
    ours = [release for release in planning.departed if release.id.name == name]
    others = [each for each in known_as(planning).get(name, ()) if each not in [release.id for release in ours]]
    rivals = [each for each in others if each not in planning.view.history.releases]
    return next(iter(ours), None), f"it may as well be of release {rivals[0]}" if ours and rivals else ""


def _by_place(planning: Planning, hook: Obj, vacated: Collection[str]) -> tuple[ScopedRelease | None, bool]:
    """The only release of the namespace that it is in or serves, and whether that is no more than a guess."""
    place = hook.namespace or served_namespace(planning, hook)
    releases = judged_namespaces(planning).get(place, [])
    if len(releases) != 1 or releases[0].dropped:
        return None, False
    if _is_of_its_api(planning, releases[0], hook):
        return releases[0], False
    runs_things_there = not hook.namespace and hook.uid in planning.view.dependents
    return releases[0] if place in vacated or runs_things_there else None, True


def _is_of_its_api(planning: Planning, release: ScopedRelease, hook: Obj) -> bool:
    """The CRD of its kind came with the release, and no workload is left that could be its controller."""
    resource = planning.view.catalog.resources[hook.kind]
    crds = (each for each in planning.found(release, kinds.CRD) if each.name == resource.full_name)
    if not any(is_certain(planning, each) for each in crds):
        return False
    return not any(map(planning.is_bystander, api_users(planning, hook.kind.group, resource.plural)))


def _of_a_pruned_revision(planning: Planning, hook: Obj, pruned: list[Release], detail: str) -> Iterator[Finding]:
    labelled = [stored for stored in pruned if stored.id.name == hook.instance]
    release = next((planning.releases[each.id] for each in labelled or pruned if each.id in planning.releases), None)
    if planning.request.sweeps(hook.namespace) or (release and release.id.namespace == hook.namespace):
        is_done = len(labelled) == 1 and _has_finished(planning, hook)
        doubt = "" if is_done else f"it may be from a revision of {pruned[0].id} that Helm no longer stores"
        yield Finding(hook, release, STRAY_HOOK, "finished hook of a pruned revision" if is_done else detail, doubt)


def _has_finished(planning: Planning, hook: Obj) -> bool:
    states = mappings(planning.clues.body(hook), "status", "conditions") if hook.kind == kinds.JOB else ()
    return any(text(each, "type") in ("Complete", "Failed") and text(each, "status") == "True" for each in states)


def _may_have_made(release: Release, hook: Obj) -> bool:
    revisions = release.revisions
    if not revisions or revisions[0].number == 1:
        return False
    if not Lifetime.of(revisions).start <= hook.created <= began(revisions[0]):
        return False
    reaches = (entry.document.ref.namespace for revision in revisions for entry in revision.entries)
    return hook.namespace in ("", release.id.namespace) or hook.namespace in reaches


def _running_nearby(planning: Planning, hook: Obj, release: ScopedRelease | None) -> Iterator[Hold]:
    """A release that runs without a history counts the undeclared hooks of its namespace as its own."""
    if release is None or not planning.request.names:
        for other in (each for each in _nearby(planning, hook, release) if life_of(planning, each).runs):
            yield Hold(hold_rules.OTHER_RELEASE, f"it may be a hook of {other}, which runs without a history")


def _may_be_anothers(planning: Planning, hook: Obj, release: ScopedRelease | None) -> str:
    history = planning.view.history
    if history.gaps or any(stored.damage for stored in history.releases.values() if not hook.instance):
        return "some release records could not be read"
    signs = (life_of(planning, each).sign for each in _nearby(planning, hook, release) if release is None)
    return next(filter(None, signs), "")


def _nearby(planning: Planning, hook: Obj, release: ScopedRelease | None) -> Iterator[ReleaseId]:
    """The other releases without a history that could have run it."""
    for other, objects in traces(planning).items():
        reaches = hook.namespace == other.namespace or any(obj.namespace == hook.namespace for obj in objects)
        if (reaches if hook.namespace else release is None) and not (release and release.id == other):
            yield other
