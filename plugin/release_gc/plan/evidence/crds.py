"""A CRD from the chart's crds/, or from a subchart's, which Helm does not store."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.release import Role
from release_gc.model.kinds import CRD
from release_gc.model.objects import HOOK, Obj
from release_gc.plan.facts.profile import profile_of
from release_gc.plan.facts.programs import created_by_helm, is_kubernetes
from release_gc.plan.inquiry import Finding, Inquiry, once_per_pass
from release_gc.plan.lifetime import CLOCK_SKEW
from release_gc.plan.subject import Subject

# Helm creates crds/ one after another, waits until they are established, and then starts on the release.
_LONGEST_PAUSE = 4
_SLOW_INSTALL = 120
_TOO_EARLY = "Helm created it a while before the release, perhaps for another one"


def find(inquiry: Inquiry) -> Iterator[Finding]:
    for subject in inquiry.subjects:
        yield from _of_the_chart(inquiry, subject)
        if not subject.installed and subject.lifetime.start:
            yield from _of_subcharts(inquiry, subject)


def _of_the_chart(inquiry: Inquiry, subject: Subject) -> Iterator[Finding]:
    for declaration in subject.dropped_as(Role.CRDS):
        obj = inquiry.view.find(declaration.ref)
        if obj and created_by_helm(obj):
            began = _install_began(inquiry, subject)
            detail = f"in crds/ of {declaration.origin}"
            doubt = _TOO_EARLY if obj.created < began else _rival(inquiry, subject, obj, obj.name)
            end = subject.lifetime.end
            yield Finding(obj, subject, "crds", detail, doubt, (), declaration.revision, began - _SLOW_INSTALL, end)


def _of_subcharts(inquiry: Inquiry, subject: Subject) -> Iterator[Finding]:
    life = subject.lifetime
    began = _install_began(inquiry, subject)
    latest = life.start + (0 if life.exact else 2 * CLOCK_SKEW)
    born = [obj for obj in _helm_crds(inquiry) if began - _SLOW_INSTALL <= obj.created <= latest]
    profile = profile_of(inquiry, subject) if born else None
    declared_kinds = {ref.kind for ref in subject.dropped_by_ref}
    for obj in (obj for obj in born if obj.ref not in subject.dropped_by_ref):
        plural, _, group = obj.name.partition(".")
        resource = inquiry.view.catalog.defined_by(obj.name)
        has_objects = resource and resource.kind in declared_kinds
        if has_objects or (profile and profile.names_api(group, plural)):
            doubt = _rival(inquiry, subject, obj, group) if life.exact else "the release's first revision is not stored"
            doubt = _TOO_EARLY if obj.created < began else doubt
            detail = "Helm created it with the release, whose manifest names its API"
            yield Finding(obj, subject, "crds", detail, doubt, earliest=0, dropped=life.end)


@once_per_pass
def _helm_crds(inquiry: Inquiry) -> list[Obj]:
    crds = (obj for obj in inquiry.view.seen(CRD) if not obj.marks and HOOK not in obj.annotations)
    return sorted(filter(created_by_helm, crds), key=lambda obj: (-obj.created, obj.name))


@once_per_pass
def _install_began(inquiry: Inquiry, subject: Subject) -> float:
    """The start of the unbroken run of CRDs that leads up to the release's first record."""
    life = subject.lifetime
    pause = _LONGEST_PAUSE + life.start - life.prelude  # a slow server shows in how long the rendering took
    began = life.prelude - pause
    earlier_installs = (
        record.created
        for release in inquiry.view.history.releases.values()
        for record in release.records
        if record.name.endswith(".v1") and record.created < life.prelude
    )
    previous = max(earlier_installs, default=0)  # another release's install breaks the run
    for obj in _helm_crds(inquiry):
        established = (each.time for each in obj.managers if is_kubernetes(each) and each.time <= life.start)
        if previous < obj.created <= life.start and max((obj.created, *established)) >= began:
            began = min(began, obj.created - pause)
    return began


def _rival(inquiry: Inquiry, subject: Subject, crd: Obj, word: str) -> str:
    """Another release that mentions `word`, and whose own install this CRD could have preceded."""
    for release_id, release in sorted(inquiry.view.history.releases.items()):
        firsts = (record.created for record in release.records if record.name.endswith(".v1"))
        in_between = release_id != subject.id and any(crd.created <= each <= subject.lifetime.start for each in firsts)
        if in_between and any(revision.may_mention(frozenset([word])) for revision in release.revisions):
            return f"release {release_id} was installed in between, and may have made it"
    return ""
