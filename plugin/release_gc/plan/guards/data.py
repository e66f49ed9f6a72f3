"""The object is data, or the key to data that stays."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import hold_rules, kinds
from release_gc.model.fields import text
from release_gc.plan.facts.data import ties_of
from release_gc.plan.findings import Candidate, Hold
from release_gc.plan.guards.classes import is_kept
from release_gc.plan.planning import Planning

_GARBAGE_COLLECTORS = ("foregroundDeletion", "orphan")


def check(planning: Planning, candidate: Candidate) -> Iterator[Hold]:
    obj = candidate.obj
    for claim, detail, is_binding in ties_of(planning, candidate):
        yield from [] if candidate.in_manifest else [Hold(hold_rules.DATA, detail, claim)]
        yield from [Hold(hold_rules.IN_USE, detail, claim)] if is_binding else []
    if candidate.in_manifest:  # --uninstall or --upgrade is the consent
        return
    if obj.kind in kinds.STORED_DATA:
        yield Hold(hold_rules.DATA, candidate.best.detail if obj.kind == kinds.VOLUME else "it holds data")
    if is_kept(candidate):
        return
    if obj.kind == kinds.SERVICE and text(planning.view.body(obj), "spec", "type") == "LoadBalancer":
        yield Hold(hold_rules.DATA, "it stands for a load balancer and its address")
    finalizers = [name for name in obj.finalizers if name not in _GARBAGE_COLLECTORS]
    if obj.kind.is_custom and finalizers:
        yield Hold(hold_rules.DATA, f"its finalizer {finalizers[0]} may delete something outside the cluster")
