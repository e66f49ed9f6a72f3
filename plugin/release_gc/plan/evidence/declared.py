"""A revision names the object, and the object carries the release's marks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from release_gc.helm.release import Role
from release_gc.model import hold_rules
from release_gc.model.kinds import CRD
from release_gc.model.objects import Obj
from release_gc.plan.facts.system import is_bare_role
from release_gc.plan.facts.writers import created_by_helm
from release_gc.plan.findings import Finding, Hold, Rule
from release_gc.plan.planning import Planning
from release_gc.plan.scoped_release import Declaration, ScopedRelease

_AGGREGATION_LAG = 60

DECLARED = Rule("declared", object_agrees=True, from_manifest=True)


def find(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases.values():
        for declaration in release.dropped_as(Role.MANIFEST):
            obj = planning.clues.find(declaration.ref)
            if obj and (finding := _judge(release, declaration, obj)):
                yield finding


def find_drops(planning: Planning) -> Iterator[Finding]:
    for release in planning.releases.values():
        for obj in filter(None, map(planning.clues.find, sorted(release.doomed))):
            revision = next((each.revision for each in release.dropped_by_ref.get(obj.ref, ())), 0)
            holds = _unless_marked(release, obj) if revision else ()
            yield Finding(obj, release, DECLARED, "the upgrade drops it", "", holds, revision, earliest=0)


def _judge(release: ScopedRelease, declaration: Declaration, obj: Obj) -> Finding | None:
    detail = f"declared by {declaration.origin}" + (", and since dropped" if release.installed else "")
    finding = Finding(obj, release, DECLARED, detail, revision=declaration.revision, dropped=declaration.dropped)
    if obj.marks == release.id:
        return finding
    if is_bare_role(obj) and "aggregationRule" in declaration.document.body:
        return replace(
            finding,
            detail=f"empty shell of an aggregated role of {declaration.origin}, which Kubernetes made again",
            dropped=declaration.dropped and declaration.dropped + _AGGREGATION_LAG,
        )
    if release.to_uninstall and obj.ref in release.doomed:  # shown, since Helm would delete it all the same
        return replace(finding, holds=_unless_marked(release, obj))
    # A file may be all there is of what was deployed without Helm. A chart stands only for Helm's history.
    is_from_a_file = not declaration.revision and not release.supplied.chart
    if is_from_a_file and not obj.marks and not (obj.kind == CRD and created_by_helm(obj)):
        return replace(finding, doubt="nothing on the live object ties it to the release")
    return None


def _unless_marked(release: ScopedRelease, obj: Obj) -> tuple[Hold, ...]:
    if obj.marks is None:
        return (Hold(hold_rules.UNMARKED, "it does not carry the release's marks"),)
    return (
        () if obj.marks == release.id else (Hold(hold_rules.OTHER_RELEASE, f"it is marked as release {obj.marks}'s"),)
    )
