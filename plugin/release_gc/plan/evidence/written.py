"""One of the release's programs wrote the object: certain if the manifest also names it, otherwise likely."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.objects import Obj
from release_gc.plan.facts.copies import is_of_another_copy
from release_gc.plan.facts.locks import lock_in
from release_gc.plan.facts.made import made_by, writing_programs
from release_gc.plan.facts.profile import Profile, current_profile, pod_writers, pods_of, profile_of, workloads_of
from release_gc.plan.facts.programs import Fit, fit, programs_of
from release_gc.plan.facts.rbac import running
from release_gc.plan.facts.writers import authors
from release_gc.plan.findings import Finding, Hold, Rule, conditions
from release_gc.plan.lifetime import began
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease

_FIRST_START = 300
# No user saves anything in these through a program's UI.
_PLUMBING = (kinds.LEASE, kinds.SERVICE, kinds.ENDPOINTS, kinds.ENDPOINT_SLICE)

WRITTEN = Rule("written", from_manifest=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in (each for each in planning.releases.values() if each.dropped):
        profile = profile_of(planning, release)
        for manager in writing_programs(planning) if profile.programs else ():
            if quality := fit(manager, profile.programs):
                names, home = profile.names, release.id.namespace
                suspects = (obj for obj in made_by(planning, manager) if obj.namespace == home or obj.name in names)
                yield from filter(None, (_judge(planning, release, profile, obj, manager, quality) for obj in suspects))


def _judge(
    planning: Planning, release: ScopedRelease, profile: Profile, obj: Obj, manager: str, quality: Fit
) -> Finding | None:
    resource, lock = planning.view.catalog.resources[obj.kind], lock_in(planning, obj)
    named, at_home = profile.mentions(obj.ref, resource), obj.namespace == release.id.namespace
    is_lock = lock is not None and lock.is_timed
    if (
        obj.ref in release.needed
        or release.remembers_another(obj)
        or (lock and lock.is_being_renewed(planning.view.now))
    ):
        return None
    if not at_home and obj.namespace and not is_lock and not profile.points_at(obj.ref, resource):
        return None
    if not named and (not at_home or quality is Fit.COMMON or release.installed):
        return None
    if not named and is_of_another_copy(planning, release, obj):
        return None
    stranger = next((each.name for each in authors(obj) if not fit(each.name, profile.programs)), "")
    starts = map(began, release.revisions)
    at_first_start = any(0 <= obj.created - start <= _FIRST_START for start in starts)
    is_plumbing = obj.kind in _PLUMBING and (at_first_start or (named and not release.revisions))
    doubts = (
        (not named and not is_plumbing, "the manifest does not name it"),
        (not at_home and not is_lock and not is_plumbing, "it is outside the release's namespace"),
        (bool(stranger), f"{stranger} wrote to it too"),
        (quality is Fit.COMMON and not profile.may_write(obj.ref, resource), "many programs go by that name"),
        (release.installed and not is_lock, "it may still matter to the installed release"),
    )
    doubt = next((why for applies, why in doubts if applies), "")
    detail = f"written by the release's {manager}" + (", and named in its manifest" if named else "")
    holds = conditions(_other_authors(planning, obj, manager, quality, named))
    workloads = workloads_of(planning, release)
    writing = [each for each in workloads if fit(manager, programs_of(each.ref.kind, each.body))] or workloads
    pods = pods_of(planning, release)
    source = pods[0] if manager in pod_writers(planning.view, pods) else next((each.live for each in writing), None)
    writers = tuple(each.ref for each in writing) if obj.kind == kinds.SECRET else ()
    return Finding(
        obj, release, WRITTEN, detail, doubt, holds, dropped=release.lifetime.end, source=source, writers=writers
    )


def _other_authors(planning: Planning, obj: Obj, manager: str, quality: Fit, named: bool) -> Iterator[Hold]:
    """Programs are shared between releases, so the same manager may be someone else who stays."""
    resource = planning.view.catalog.resources[obj.kind]
    for release in planning.living_releases():
        near = release.id.namespace == obj.namespace
        if near or any(revision.may_mention(frozenset([obj.name])) for revision in release.current):
            theirs = current_profile(planning, release)
            reaches = near or obj.kind == kinds.LEASE or not obj.namespace
            if reaches and fit(manager, theirs.programs) and (not named or theirs.mentions(obj.ref, resource)):
                yield Hold(hold_rules.OTHER_RELEASE, f"installed release {release.id} runs {manager} too")
    for workload, match in running(planning, manager).values():
        near = workload.namespace == obj.namespace or obj.kind == kinds.LEASE
        wants_it = not named or obj.name in Profile([(workload.ref, planning.view.body(workload))]).arguments
        if (near and wants_it) or (match is Fit.EXACT and quality is Fit.AFFIX):
            yield Hold(hold_rules.IN_USE, f"{workload.ref.label(obj.namespace)} stays, and runs {manager}", workload)
