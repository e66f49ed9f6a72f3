"""Ties claims to the workloads that stamp them out or mount them."""

from __future__ import annotations

import re

from release_gc.model import kinds
from release_gc.model.fields import Json, mappings, text
from release_gc.model.objects import Obj, Ref
from release_gc.plan.facts.profile import workloads_of
from release_gc.plan.facts.references import references
from release_gc.plan.planning import Planning, once_per_pass


def ordinal_of(claim: Obj, workload: Ref, body: Json) -> int | None:
    """The ordinal for which this StatefulSet would give a claim that name."""
    if workload.kind != kinds.STATEFUL_SET or workload.namespace != claim.namespace:
        return None
    stem, _, ordinal = claim.name.rpartition("-")
    templates = mappings(body, "spec", "volumeClaimTemplates")
    named = any(stem == f"{text(template, 'metadata', 'name')}-{workload.name}" for template in templates)
    return int(ordinal) if named and re.fullmatch(r"0|[1-9][0-9]*", ordinal) else None


@once_per_pass
def claims_by_secret(planning: Planning) -> dict[Ref, dict[str, Obj]]:
    """For each Secret that a release's workload read, the claims that workload kept its data on."""
    found: dict[Ref, dict[str, Obj]] = {}
    for ref, body, _ in (workload for release in planning.releases for workload in workloads_of(planning, release)):
        used = references(ref, body)
        claims = planning.view.seen(kinds.CLAIM, ref.namespace)
        mounted = {
            claim.uid: claim for claim in claims if claim.ref in used or ordinal_of(claim, ref, body) is not None
        }
        for secret in (each for each in used if each.kind == kinds.SECRET):
            found.setdefault(secret, {}).update(mounted)
    return found
