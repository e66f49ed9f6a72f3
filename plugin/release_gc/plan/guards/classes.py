"""What is held by default, until --include names its class."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.fields import text
from release_gc.model.note import Note
from release_gc.model.objects import RESOURCE_POLICY
from release_gc.plan.facts.claims import claims_by_secret
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.planning import Planning

_GARBAGE_COLLECTORS = ("foregroundDeletion", "orphan")


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    if candidate.best.doubt and not candidate.is_deleting:
        yield Hold(hold_rules.LIKELY, candidate.best.doubt)
    if obj.deleted:  # past consent
        return
    if is_kept(candidate):
        yield Hold(hold_rules.KEPT, f"resource-policy: {obj.annotations.get(RESOURCE_POLICY, 'keep').strip()}")
    if candidate.in_manifest:  # --uninstall is the consent
        return
    if candidate.is_history:
        yield Hold(hold_rules.HISTORY, "Helm's record of the release")
    if obj.kind == kinds.CRD:
        yield Hold(hold_rules.CRDS, candidate.best.detail)
    if obj.kind == kinds.NAMESPACE:
        yield Hold(hold_rules.NAMESPACE, candidate.best.detail)
    yield from _data(planning, candidate)
    note = Note.on(obj)
    for name in note.classes if note else ():
        if name != "likely":  # the evidence carries that one, since better evidence may outrank it
            yield Hold(
                next((each for each in hold_rules.CLASSES if each.name == name), hold_rules.NOTED), f"noted as {name}"
            )


def is_kept(candidate: Candidate) -> bool:
    obj = candidate.obj
    note = Note.on(obj)
    if RESOURCE_POLICY in obj.annotations or (note and "kept" in note.classes):
        return True
    declared = (release.dropped_by_ref.get(obj.ref) for release in candidate.releases)
    return any(declarations[0].document.is_kept for declarations in declared if declarations)


def _data(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    if obj.kind in kinds.STORED_DATA:
        yield Hold(hold_rules.DATA, f"{candidate.best.detail}, and holds data")
    if obj.kind == kinds.SECRET:
        planning.view.objects(kinds.CLAIM, obj.namespace)
        for claim in claims_by_secret(planning).get(obj.ref, {}).values():
            yield Hold(hold_rules.DATA, f"the data on {claim.ref.label(obj.namespace)} needs it", claim)
    if is_kept(candidate):
        return
    if obj.kind == kinds.SERVICE and text(planning.view.body(obj), "spec", "type") == "LoadBalancer":
        yield Hold(hold_rules.DATA, "it stands for a load balancer and its address")
    finalizers = [name for name in obj.finalizers if name not in _GARBAGE_COLLECTORS]
    if obj.kind.is_custom and finalizers:
        yield Hold(hold_rules.DATA, f"its finalizer {finalizers[0]} may delete something outside the cluster")
