"""A CRD from the chart's crds/, or from a subchart's, which Helm does not store."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.release import Role
from release_gc.model.kinds import CRD
from release_gc.model.objects import HOOK, Obj
from release_gc.plan.facts.profile import profile_of
from release_gc.plan.facts.programs import created_by_helm, is_kubernetes
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.lifetime import CLOCK_SKEW
from release_gc.plan.planning import Planning, once_per_pass
from release_gc.plan.scoped_release import ScopedRelease

# Helm creates crds/ one after another, waits until they are established, and then starts on the release.
_LONGEST_PAUSE = 4
_SLOW_INSTALL = 120
_TOO_EARLY = "Helm created it a while before the release, perhaps for another one"

CRDS = Rule("crds", object_agrees=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases:
        yield from _of_the_chart(planning, release)
        if not release.installed and release.lifetime.start:
            yield from _of_subcharts(planning, release)


def _of_the_chart(planning: Planning, release: ScopedRelease) -> Iterator[Finding]:
    for declaration in release.dropped_as(Role.CRDS):
        obj = planning.view.find(declaration.ref)
        if obj and created_by_helm(obj):
            began = _install_began(planning, release)
            detail = f"in crds/ of {declaration.origin}"
            doubt = _TOO_EARLY if obj.created < began else _rival(planning, release, obj, obj.name)
            end = release.lifetime.end
            yield Finding(obj, release, CRDS, detail, doubt, (), declaration.revision, began - _SLOW_INSTALL, end)


def _of_subcharts(planning: Planning, release: ScopedRelease) -> Iterator[Finding]:
    life = release.lifetime
    began = _install_began(planning, release)
    latest = life.start + (0 if life.exact else 2 * CLOCK_SKEW)
    born = [obj for obj in _helm_crds(planning) if began - _SLOW_INSTALL <= obj.created <= latest]
    profile = profile_of(planning, release) if born else None
    declared_kinds = {ref.kind for ref in release.dropped_by_ref}
    for obj in (obj for obj in born if obj.ref not in release.dropped_by_ref):
        plural, _, group = obj.name.partition(".")
        resource = planning.view.catalog.defined_by(obj.name)
        has_objects = resource and resource.kind in declared_kinds
        if has_objects or (profile and profile.names_api(group, plural)):
            doubt = (
                _rival(planning, release, obj, group) if life.exact else "the release's first revision is not stored"
            )
            doubt = _TOO_EARLY if obj.created < began else doubt
            detail = "Helm created it with the release, whose manifest names its API"
            yield Finding(obj, release, CRDS, detail, doubt, earliest=0, dropped=life.end)


@once_per_pass
def _helm_crds(planning: Planning) -> list[Obj]:
    crds = (obj for obj in planning.view.seen(CRD) if not obj.marks and HOOK not in obj.annotations)
    return sorted(filter(created_by_helm, crds), key=lambda obj: (-obj.created, obj.name))


@once_per_pass
def _install_began(planning: Planning, release: ScopedRelease) -> float:
    """The start of the unbroken run of CRDs that leads up to the release's first record."""
    life = release.lifetime
    pause = _LONGEST_PAUSE + life.start - life.prelude  # a slow server shows in how long the rendering took
    began = life.prelude - pause
    earlier_installs = (
        record.created
        for stored in planning.view.history.releases.values()
        for record in stored.records
        if record.name.endswith(".v1") and record.created < life.prelude
    )
    previous = max(earlier_installs, default=0)  # another release's install breaks the run
    for obj in _helm_crds(planning):
        established = (each.time for each in obj.managers if is_kubernetes(each) and each.time <= life.start)
        if previous < obj.created <= life.start and max((obj.created, *established)) >= began:
            began = min(began, obj.created - pause)
    return began


def _rival(planning: Planning, release: ScopedRelease, crd: Obj, word: str) -> str:
    """Another release that mentions `word`, and whose own install this CRD could have preceded."""
    for release_id, stored in sorted(planning.view.history.releases.items()):
        firsts = (record.created for record in stored.records if record.name.endswith(".v1"))
        in_between = release_id != release.id and any(crd.created <= each <= release.lifetime.start for each in firsts)
        if in_between and any(revision.may_mention(frozenset([word])) for revision in stored.revisions):
            return f"release {release_id} was installed in between, and may have made it"
    return ""
