"""One of the release's programs wrote the object: certain if the manifest also names it, otherwise likely."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.model.objects import Obj
from release_gc.plan.facts.controllers import permitted_workloads
from release_gc.plan.facts.leases import has_lapsed
from release_gc.plan.facts.profile import Profile, current_profile, profile_of
from release_gc.plan.facts.programs import Fit, authors, fit
from release_gc.plan.facts.system import is_system
from release_gc.plan.inquiry import Finding, Hold, Inquiry
from release_gc.plan.subject import Subject
from release_gc.plan.view import Blind

_WRITTEN_ELSEWHERE = (kinds.SECRET, kinds.CONFIG_MAP, kinds.SERVICE)


def find(inquiry: Inquiry) -> Iterator[Finding]:
    for subject in (each for each in inquiry.subjects if each.dropped or not each.installed):
        profile = profile_of(inquiry, subject)
        for obj in _suspects(inquiry, subject, profile) if profile.programs else ():
            if finding := _judge(inquiry, subject, profile, obj):
                yield finding


def _suspects(inquiry: Inquiry, subject: Subject, profile: Profile) -> list[Obj]:
    view, names = inquiry.view, profile.names
    view.seen(kinds.LEASE)
    for namespace in (obj.name for obj in view.seen(kinds.NAMESPACE) if obj.name in names):
        for kind in _WRITTEN_ELSEWHERE:
            view.seen(kind, namespace)
    named = [obj for obj in view.by_uid.values() if obj.name in names and obj.namespace != subject.id.namespace]
    suspects = [*view.by_namespace.get(subject.id.namespace, ()), *named]
    return [obj for obj in suspects if not (obj.owners or obj.marks or is_system(obj) or obj.kind == kinds.NAMESPACE)]


def _judge(inquiry: Inquiry, subject: Subject, profile: Profile, obj: Obj) -> Finding | None:
    writers = sorted(authors(obj), key=lambda each: (each.time, fit(each.name, profile.programs)))
    quality = (
        fit(writers[0].name, profile.programs) if writers else Fit.NONE
    )  # if someone else wrote first, it is theirs
    if not quality or obj.ref in subject.needed:
        return None
    resource = inquiry.view.catalog.resources[obj.kind]
    named, at_home = profile.mentions(obj.ref, resource), obj.namespace == subject.id.namespace
    if not at_home and obj.namespace and obj.kind != kinds.LEASE and not profile.points_at(obj.ref, resource):
        return None
    if not named and (not at_home or quality is Fit.COMMON or subject.installed):
        return None
    if obj.kind == kinds.LEASE and not has_lapsed(inquiry.view.body_if_readable(obj), inquiry.view.now):
        return None
    stranger = next((each.name for each in writers if not fit(each.name, profile.programs)), "")
    doubts = (
        (not named, "the manifest does not name it"),
        (not at_home and obj.kind != kinds.LEASE, "it is outside the release's namespace"),
        (bool(stranger), f"{stranger} wrote to it too"),
        (quality is Fit.COMMON and not profile.may_write(obj.ref, resource), "many programs go by that name"),
        (subject.installed and obj.kind != kinds.LEASE, "it may still matter to the installed release"),
    )
    doubt = next((why for applies, why in doubts if applies), "")
    detail = f"written by the release's {writers[0].name}" + (", and named in its manifest" if named else "")
    try:
        holds = tuple(_other_authors(inquiry, obj, writers[0].name, quality, named))
    except Blind as blind:
        holds = (Hold("unknown", str(blind)),)
    return Finding(obj, subject, "written", detail, doubt, holds, dropped=subject.lifetime.end)


def _other_authors(inquiry: Inquiry, obj: Obj, manager: str, quality: Fit, named: bool) -> Iterator[Hold]:
    """Programs are shared between releases, so the same manager may be someone else who stays."""
    view = inquiry.view
    resource = view.catalog.resources[obj.kind]
    for release in inquiry.living_releases():
        near = release.id.namespace == obj.namespace
        if near or any(revision.may_mention(frozenset([obj.name])) for revision in release.current):
            theirs = current_profile(inquiry, release)
            reaches = near or obj.kind == kinds.LEASE or not obj.namespace
            if reaches and fit(manager, theirs.programs) and (not named or theirs.mentions(obj.ref, resource)):
                yield Hold("other-release", f"installed release {release.id} runs {manager} too")
    roles = [
        (role.ref, view.body(role)) for role in view.permitted(kinds.ROLE, obj.namespace) if inquiry.is_bystander(role)
    ]
    granted = Profile(roles).mentions(obj.ref, resource)
    for workload, body in permitted_workloads(inquiry):
        theirs = Profile([(workload.ref, body)])
        match = fit(manager, theirs.programs)
        near = workload.namespace == obj.namespace or obj.kind == kinds.LEASE
        wants_it = granted or not named or obj.name in theirs.arguments
        if (match and near and wants_it) or (match is Fit.EXACT and quality is Fit.AFFIX):
            yield Hold("in-use", f"{workload.ref.label(obj.namespace)} stays, and runs {manager}", workload)
