"""A CRD that Helm created from crds/. The history has the top chart's; for the others, only the time tells."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.release import Role
from release_gc.model import hold_rules
from release_gc.model.objects import Obj
from release_gc.plan.facts.installs import SLOW_INSTALL, Install, origin_of, unmarked_crds
from release_gc.plan.facts.writers import created_by_helm
from release_gc.plan.findings import Finding, Hold, Rule
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import Declaration, ScopedRelease

_TOO_EARLY = "Helm created it a while before the release, perhaps for another one"

DECLARED_CRD = Rule("crds", object_agrees=True, from_manifest=True)
UNACCOUNTED_CRD = Rule("crds", object_agrees=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases.values():
        for declaration in release.dropped_as(Role.CRDS):
            obj = planning.clues.find(declaration.ref)
            if obj and (declaration.revision or not obj.marks) and created_by_helm(obj, release.is_helm_client):
                yield _declared(planning, release, declaration, obj)
    if planning.departed or not planning.request.names:
        crds = unmarked_crds(planning)
        known = {ref for each in planning.releases.values() if crds for ref in (*each.needed, *each.dropped_by_ref)}
        yield from filter(None, (_unaccounted(planning, obj) for obj in crds if obj.ref not in known))


def _declared(planning: Planning, release: ScopedRelease, declaration: Declaration, crd: Obj) -> Finding:
    life, at_once = release.lifetime, origin_of(planning, crd).at_once
    ours = next((each for each in at_once if each.release == release.id), None)
    earlier = [each for each in at_once if each.name and (ours is None or each.time < ours.time)]
    holds = [Hold(hold_rules.OTHER_RELEASE, _came_with(each)) for each in earlier[:1] if each.is_alive]
    doubt = _TOO_EARLY if earlier or (ours is None and crd.created < life.prelude) else ""
    earliest = 0 if ours else life.prelude - SLOW_INSTALL
    detail = f"in crds/ of {declaration.origin}"
    return Finding(crd, release, DECLARED_CRD, detail, doubt, tuple(holds), declaration.revision, earliest, life.end)


def _unaccounted(planning: Planning, crd: Obj) -> Finding | None:
    at_once, possible = origin_of(planning, crd)
    first = next(iter(at_once or possible), None)
    release = planning.releases.get(first.release) if first else None
    if not (created_by_helm(crd, release.is_helm_client) if release else created_by_helm(crd)):
        return None
    if at_once and at_once[0].is_alive:
        return None
    release = release if release and not release.installed else None
    is_swept = planning.request.sweeps(first.namespace if first and at_once else "")
    if release is None and not is_swept:
        return None
    # A slow install is a rival only if no departed one came first.
    living = [each for each in possible if each.is_alive and (not at_once or each in at_once or each.slack)]
    doubt = f"it may have come with release {living[0].release}, which is installed" if living else ""
    if first and not is_swept:
        doubt = doubt or _whose_doubt(crd, first, at_once)
    if release and at_once:
        return Finding(crd, release, UNACCOUNTED_CRD, "Helm created it with the release", doubt, earliest=0)
    detail = "Helm created it, and no installed release came with it"
    return Finding(crd, None if is_swept else release, UNACCOUNTED_CRD, detail, doubt, earliest=0)


def _whose_doubt(crd: Obj, first: Install, at_once: list[Install]) -> str:
    if first.slack:
        return "the release's first revision is not stored"
    rivals = [each for each in at_once if each.release != first.release and first.time in (each.time, crd.created)]
    return (
        f"another install, in namespace {rivals[0].namespace}, may have made it"
        if rivals
        else ""
        if at_once
        else _TOO_EARLY
    )


def _came_with(install: Install) -> str:
    return f"it came with release {install.release}, which is installed"
