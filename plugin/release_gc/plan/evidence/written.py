"""One of the release's programs wrote the object: certain if the manifest also names it, otherwise likely."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.objects import Obj
from release_gc.plan.facts.controllers import permitted_workloads
from release_gc.plan.facts.leases import has_lapsed
from release_gc.plan.facts.profile import Profile, current_profile, profile_of
from release_gc.plan.facts.programs import Fit, authors, fit
from release_gc.plan.facts.system import is_system
from release_gc.plan.findings import Finding, Hold, Rule
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import ScopedRelease
from release_gc.plan.view import Blind

_WRITTEN_ELSEWHERE = (kinds.SECRET, kinds.CONFIG_MAP, kinds.SERVICE)

WRITTEN = Rule("written")


def find(planning: Planning) -> Iterator[Finding]:
    for release in (each for each in planning.releases if each.dropped or not each.installed):
        profile = profile_of(planning, release)
        for obj in _suspects(planning, release, profile) if profile.programs else ():
            if finding := _judge(planning, release, profile, obj):
                yield finding


def _suspects(planning: Planning, release: ScopedRelease, profile: Profile) -> list[Obj]:
    view, names = planning.view, profile.names
    view.seen(kinds.LEASE)
    for namespace in (obj.name for obj in view.seen(kinds.NAMESPACE) if obj.name in names):
        for kind in _WRITTEN_ELSEWHERE:
            view.seen(kind, namespace)
    named = [obj for obj in view.by_uid.values() if obj.name in names and obj.namespace != release.id.namespace]
    suspects = [*view.by_namespace.get(release.id.namespace, ()), *named]
    return [obj for obj in suspects if not (obj.owners or obj.marks or is_system(obj) or obj.kind == kinds.NAMESPACE)]


def _judge(planning: Planning, release: ScopedRelease, profile: Profile, obj: Obj) -> Finding | None:
    writers = sorted(authors(obj), key=lambda each: (each.time, fit(each.name, profile.programs)))
    quality = (
        fit(writers[0].name, profile.programs) if writers else Fit.NONE
    )  # if someone else wrote first, it is theirs
    if not quality or obj.ref in release.needed:
        return None
    resource = planning.view.catalog.resources[obj.kind]
    named, at_home = profile.mentions(obj.ref, resource), obj.namespace == release.id.namespace
    if not at_home and obj.namespace and obj.kind != kinds.LEASE and not profile.points_at(obj.ref, resource):
        return None
    if not named and (not at_home or quality is Fit.COMMON or release.installed):
        return None
    if obj.kind == kinds.LEASE and not has_lapsed(planning.view.body_if_readable(obj), planning.view.now):
        return None
    stranger = next((each.name for each in writers if not fit(each.name, profile.programs)), "")
    doubts = (
        (not named, "the manifest does not name it"),
        (not at_home and obj.kind != kinds.LEASE, "it is outside the release's namespace"),
        (bool(stranger), f"{stranger} wrote to it too"),
        (quality is Fit.COMMON and not profile.may_write(obj.ref, resource), "many programs go by that name"),
        (release.installed and obj.kind != kinds.LEASE, "it may still matter to the installed release"),
    )
    doubt = next((why for applies, why in doubts if applies), "")
    detail = f"written by the release's {writers[0].name}" + (", and named in its manifest" if named else "")
    try:
        holds = tuple(_other_authors(planning, obj, writers[0].name, quality, named))
    except Blind as blind:
        holds = (Hold(hold_rules.UNKNOWN, str(blind)),)
    return Finding(obj, release, WRITTEN, detail, doubt, holds, dropped=release.lifetime.end)


def _other_authors(planning: Planning, obj: Obj, manager: str, quality: Fit, named: bool) -> Iterator[Hold]:
    """Programs are shared between releases, so the same manager may be someone else who stays."""
    view = planning.view
    resource = view.catalog.resources[obj.kind]
    for release in planning.living_releases():
        near = release.id.namespace == obj.namespace
        if near or any(revision.may_mention(frozenset([obj.name])) for revision in release.current):
            theirs = current_profile(planning, release)
            reaches = near or obj.kind == kinds.LEASE or not obj.namespace
            if reaches and fit(manager, theirs.programs) and (not named or theirs.mentions(obj.ref, resource)):
                yield Hold(hold_rules.OTHER_RELEASE, f"installed release {release.id} runs {manager} too")
    roles = [
        (role.ref, view.body(role)) for role in view.permitted(kinds.ROLE, obj.namespace) if planning.is_bystander(role)
    ]
    granted = Profile(roles).mentions(obj.ref, resource)
    for workload, body in permitted_workloads(planning):
        theirs = Profile([(workload.ref, body)])
        match = fit(manager, theirs.programs)
        near = workload.namespace == obj.namespace or obj.kind == kinds.LEASE
        wants_it = granted or not named or obj.name in theirs.arguments
        if (match and near and wants_it) or (match is Fit.EXACT and quality is Fit.AFFIX):
            yield Hold(hold_rules.IN_USE, f"{workload.ref.label(obj.namespace)} stays, and runs {manager}", workload)
