"""A ClusterRole that nobody wrote and that grants nothing, where no manifest says whose it was."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model import kinds
from release_gc.plan.facts.namesakes import named_after
from release_gc.plan.facts.system import is_bare_role
from release_gc.plan.findings import Finding, Rule
from release_gc.plan.planning import Planning

EMPTY_ROLE = Rule("orphaned")


def find(planning: Planning) -> Iterator[Finding]:
    for obj in filter(is_bare_role, planning.clues.objects(kinds.CLUSTER_ROLE)):
        release = named_after(planning, obj)
        if obj.uid not in planning.candidates and (release or planning.request.sweeps("")):
            body = planning.clues.body(obj)
            if body and not body.get("rules") and "aggregationRule" not in body:
                detail = "empty shell of an aggregated role, which Kubernetes made again"
                yield Finding(obj, release, EMPTY_ROLE, detail, "no manifest says whose role it was")
