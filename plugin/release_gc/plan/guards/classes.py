"""What is held by default, until --include names its class."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.note import Note
from release_gc.model.objects import RESOURCE_POLICY
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    if candidate.best.doubt and not candidate.is_deleting:
        yield Hold(hold_rules.LIKELY, candidate.best.doubt)
    # Past consent; or dropped by an upgrade, whose plan has already left out what Helm would keep.
    if obj.deleted or (planning.request.target and candidate.in_manifest):
        return
    if is_kept(candidate):
        yield Hold(hold_rules.KEPT, f"resource-policy: {obj.annotations.get(RESOURCE_POLICY, 'keep').strip()}")
    if candidate.in_manifest:  # --uninstall is the consent
        return
    if candidate.is_history and not candidate.best.rule.is_memory:
        yield Hold(hold_rules.HISTORY, "Helm's record of the release")
    if obj.kind == kinds.CRD:
        yield Hold(hold_rules.CRDS, "a CRD takes every resource of its kind along")
    if obj.kind == kinds.NAMESPACE:
        yield Hold(hold_rules.NAMESPACE, "a namespace takes all that is in it along")
    note = Note.on(obj)
    for name in note.classes if note else ():
        if name != "likely":  # the evidence carries that one, since better evidence may outrank it
            rule = next((each for each in hold_rules.CLASSES if each.name == name), hold_rules.NOTED)
            yield Hold(rule, f"noted as {name}")


def is_kept(candidate: Candidate) -> bool:
    obj = candidate.obj
    note = Note.on(obj)
    if RESOURCE_POLICY in obj.annotations or (note and "kept" in note.classes):
        return True
    declared = (release.dropped_by_ref.get(obj.ref) for release in candidate.releases)
    return any(declarations[0].document.is_kept for declarations in declared if declarations)
